//! Choices that outlast the window, in `hyperframes/preferences.ron` of the user's settings folder.

use std::io;
use std::path::PathBuf;

use hyperframes_engine::output;
use serde::{Deserialize, Serialize};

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

/// Absent fields take their defaults and unknown ones are passed over, so any release reads any other's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// From 0 to 1.
    pub volume: f32,
    pub is_muted: bool,
    pub overlays: Overlays,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { volume: 1.0, is_muted: false, overlays: Overlays::default() }
    }
}

fn folder() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("hyperframes"))
}

const FILE: &str = "preferences.ron";

impl Preferences {
    pub fn load() -> Self {
        let text = folder().and_then(|folder| std::fs::read_to_string(folder.join(FILE)).ok());
        text.and_then(|text| ron::from_str(&text).ok()).unwrap_or_default()
    }

    /// Writes only if something has changed, so that a file with a typing mistake in it stays to be mended.
    pub fn save(&self) -> io::Result<()> {
        let Some(folder) = folder().filter(|_| *self != Self::load()) else { return Ok(()) };
        let text = ron::ser::to_string_pretty(self, ron::ser::PrettyConfig::default()).map_err(io::Error::other)?;
        std::fs::create_dir_all(&folder)?;
        output::write_whole(&folder.join(FILE), |out| out.write_all(text.as_bytes()))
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
}
