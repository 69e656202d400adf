//! What a profile knows of a rig's files before they are judged: how to read them, and how far their clocks are off.

use std::sync::Arc;

use hyperframes_formats::{ImportOptions, InputFile, Source};
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, Finding, FindingKind};
use wildmatch::WildMatch;

use super::{Alignment, Alignments};
use crate::schema::profile::{Known, Profile};

/// `*` stands for any text and `?` for any letter. The letter case does not matter.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(name)
}

pub(crate) fn name_of(file: &InputFile) -> String {
    file.within_recording(0).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Profile {
    pub(crate) fn known(&self, file: &InputFile) -> Option<&Known> {
        self.sources.iter().find(|known| fits(&known.file, &name_of(file)))
    }

    /// A pattern that fits no file may be mistyped.
    pub(crate) fn unused_sources(&self, sources: &[Arc<Source>]) -> Vec<Finding> {
        let unused = self.sources.iter().filter(|known| {
            sources.iter().flat_map(|source| source.file.listed_apart()).all(|file| !fits(&known.file, &name_of(&file)))
        });
        unused
            .map(|known| {
                Finding::new(
                    FindingKind::Skipped,
                    format!("No file is {}, so what the profile knows of it is not used", known.file),
                )
            })
            .collect()
    }

    pub(crate) fn import_for(&self, file: &InputFile) -> Option<ImportOptions> {
        self.known(file).map(|known| known.import.0.clone())
    }

    /// For the sources whose clocks it knows, and which `places` has where those clocks put them.
    pub(crate) fn corrected(&self, sources: &[Arc<Source>], places: &Alignments) -> Alignments {
        let correct = |source: &Arc<Source>| {
            let known = self.known(&source.file)?;
            let place = places.get(&source.file.identity)?;
            let is_off = (known.later.0, known.drift_ppm.0, known.sound_shift.0) != (Delta::ZERO, 0, Delta::ZERO);
            let moved = Alignment {
                start: place.start + known.later.0,
                drift_ppb: known.drift_ppm.0,
                sound_shift: known.sound_shift.0,
                basis: Basis::Profile,
                pauses: place.pauses.clone(),
            };
            (is_off && !place.basis.is_correction()).then(|| (Arc::clone(&source.file.identity), moved))
        };
        sources.iter().filter_map(correct).collect()
    }
}
