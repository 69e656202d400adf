//! Choices that outlast the window, in `hyperframes/preferences.ron` of the user's settings folder.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use hyperframes_engine::atomic;
use hyperframes_engine::schema::workspace::Tile;
use hyperframes_model::{Span, Time};
use serde::{Deserialize, Serialize};

use super::Snap;

const MAX_RECENT: usize = 10;

/// What is drawn over the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch of its own")]
pub struct Overlays {
    pub windows: bool,
    pub keyframes: bool,
    pub scenes: bool,
    pub scores: bool,
}

impl Default for Overlays {
    fn default() -> Self {
        Self { windows: true, keyframes: true, scenes: true, scores: false }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Theme {
    #[default]
    Dark,
    Light,
    System,
}

/// The size of the window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub window: (f32, f32),
}

impl Default for Layout {
    fn default() -> Self {
        Self { window: (1600.0, 900.0) }
    }
}

/// A project, or the inputs of a recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recent {
    pub inputs: Vec<PathBuf>,
    /// Where a project was left: the playhead, and the start and end of the view.
    place_ns: Option<(i64, i64, i64)>,
}

impl Recent {
    pub fn name(&self) -> String {
        let first = self.inputs.first().and_then(|first| first.file_name()).unwrap_or_default().display();
        if self.inputs.len() > 1 { format!("{first} and {} more", self.inputs.len() - 1) } else { first.to_string() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Preference {
    SetLabels(Vec<String>),
    /// Saves a layout under a name, or deletes it.
    SetLayout(String, Option<Tile>),
    SetKeys(BTreeMap<String, String>),
    ToggleScrubbingAloud,
    ToggleAlarm,
    SetSnap(Snap),
    SetVolume(f32),
    ToggleMute,
    SetOverlays(Overlays),
    SetTheme(Theme),
    /// By so many tenths; by none, back to the usual.
    Scale(i8),
}

/// Absent fields take their defaults and unknown ones are passed over, so any release reads any other's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// From 0 to 1.
    pub volume: f32,
    pub is_muted: bool,
    pub scrubs_aloud: bool,
    /// Whether a live stream that has stopped sounds an alarm.
    pub sounds_alarm: bool,
    pub overlays: Overlays,
    pub layout: Layout,
    /// Those that the user has saved, by name.
    pub layouts: BTreeMap<String, Tile>,
    /// The layouts as they were last rearranged outside a project.
    pub rearranged: BTreeMap<String, Tile>,
    /// For each key that was changed, such as `Ctrl+E`, the one that stands in for it.
    pub keys: BTreeMap<String, String>,
    pub theme: Theme,
    /// Of all text and controls, over the screen's own.
    scale: f32,
    /// Those of the keys 1 to 9.
    pub labels: Vec<String>,
    pub snap: Snap,
    pub shortest_clean_ns: i64,
    /// The latest first.
    pub recent: Vec<Recent>,
    /// The latest queue's folder.
    pub queue: Option<PathBuf>,
    /// A small window shows a smaller scale than is wanted, and steps go from the one that is shown.
    #[serde(skip)]
    pub shown_scale: f32,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            volume: 1.0,
            is_muted: false,
            overlays: Overlays::default(),
            layout: Layout::default(),
            scrubs_aloud: true,
            sounds_alarm: false,
            layouts: BTreeMap::new(),
            rearranged: BTreeMap::new(),
            keys: BTreeMap::new(),
            theme: Theme::default(),
            scale: 1.0,
            labels: Vec::new(),
            snap: Snap::default(),
            shortest_clean_ns: 2_000_000_000,
            recent: Vec::new(),
            queue: None,
            shown_scale: 1.0,
            file: None,
        }
    }
}

impl Preferences {
    pub fn usual_file() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("hyperframes").join("preferences.ron"))
    }

    /// A file with a mistake in it is not written to, so that it can be mended.
    pub fn load(file: PathBuf) -> Result<Self, String> {
        let text = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => "()".to_owned(),
            text => text.map_err(|error| format!("{}: {error}", file.display()))?,
        };
        let read: Self = ron::from_str(&text)
            .map_err(|error| format!("{}: line {}: {}", file.display(), error.span.end.line, error.code))?;
        Ok(Self { file: Some(file), ..read })
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.save_with(|_| {})
    }

    /// The labels, layouts and keys in the file stay but for `change`, as another window may have set them.
    fn save_with(&mut self, change: impl FnOnce(&mut Self)) -> io::Result<()> {
        let stored = self.file.clone().map(Self::load).transpose();
        if let Ok(Some(stored)) = &stored {
            self.labels.clone_from(&stored.labels);
            self.layouts.clone_from(&stored.layouts);
            self.keys.clone_from(&stored.keys);
        }
        change(self);
        stored.map_err(io::Error::other)?;
        let Some(file) = &self.file else { return Ok(()) };
        let text = ron::ser::to_string_pretty(self, ron::ser::PrettyConfig::default()).map_err(io::Error::other)?;
        std::fs::create_dir_all(file.with_file_name(""))?;
        atomic::write_whole(file, |out| out.write_all(text.as_bytes()))
    }

    /// Without a place, it keeps the one that is known.
    pub fn note_recent(&mut self, inputs: &[PathBuf], place: Option<(Time, Span)>) {
        let whole = |input: &PathBuf| dunce::canonicalize(input).ok().filter(|path| path.to_str().is_some());
        let Some(inputs) = inputs.iter().map(whole).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) else {
            return;
        };
        let known = self.recent.extract_if(.., |each| each.inputs == inputs).last().and_then(|each| each.place_ns);
        let place_ns = place.map(|(playhead, view)| (playhead.as_nanos(), view.start.as_nanos(), view.end.as_nanos()));
        self.recent.insert(0, Recent { inputs, place_ns: place_ns.or(known) });
        self.recent.truncate(MAX_RECENT);
    }

    /// The playhead and the view with which a project was left.
    pub fn place_in(&self, project: &Path) -> Option<(Time, Span)> {
        let inputs = [dunce::canonicalize(project).ok()?];
        let (playhead, start, end) = self.recent.iter().find(|each| each.inputs == inputs)?.place_ns?;
        Some((Time::from_nanos(playhead), Span::new(Time::from_nanos(start), Time::from_nanos(end))))
    }

    pub fn scale(&self) -> f32 {
        if self.scale.is_finite() { self.scale.clamp(0.7, 3.0) } else { 1.0 }
    }

    /// Only labels, layouts and keys are saved at once, so only they can fail.
    pub(super) fn apply(&mut self, action: Preference) -> io::Result<()> {
        match action {
            Preference::SetLabels(labels) => return self.save_with(|own| own.labels = labels),
            Preference::SetKeys(keys) => return self.save_with(|own| own.keys = keys),
            Preference::SetLayout(name, Some(tile)) => return self.save_with(|own| _ = own.layouts.insert(name, tile)),
            Preference::SetLayout(name, None) => return self.save_with(|own| _ = own.layouts.remove(&name)),
            Preference::ToggleScrubbingAloud => self.scrubs_aloud ^= true,
            Preference::ToggleAlarm => self.sounds_alarm ^= true,
            Preference::SetSnap(snap) => self.snap = snap,
            Preference::SetVolume(volume) => {
                self.volume = volume;
                self.is_muted = false;
            }
            Preference::ToggleMute => self.is_muted ^= true,
            Preference::SetOverlays(overlays) => self.overlays = overlays,
            Preference::SetTheme(theme) => self.theme = theme,
            Preference::Scale(0) => self.scale = 1.0,
            Preference::Scale(tenths) => self.scale = self.shown_scale + 0.1 * f32::from(tenths),
        }
        Ok(())
    }

    /// The square of the volume is about how loudness is heard.
    pub fn gain(&self) -> f32 {
        if self.is_muted { 0.0 } else { self.volume.clamp(0.0, 1.0).powi(2) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_other_fields_still_opens() {
        let read: Preferences = ron::from_str("(volume: 0.5, overlays: (scenes: false), later: [1])").unwrap();
        assert_eq!((read.gain(), read.overlays.scenes, read.overlays.windows), (0.25, false, true));
    }

    #[test]
    fn no_window_overwrites_the_labels_of_another_or_a_file_that_it_cannot_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("preferences.ron");
        let [mut first, mut second] = [0, 1].map(|_| Preferences::load(file.clone()).unwrap());
        first.apply(Preference::SetLabels(vec!["brake".to_owned()])).unwrap();
        second.save().unwrap();
        assert_eq!(Preferences::load(file.clone()).unwrap().labels, ["brake"]);

        std::fs::write(&file, b"(labels: [\"\xe9\"])").unwrap();
        assert!(second.save().is_err());
        assert!(Preferences::load(file).is_err());
    }
}
