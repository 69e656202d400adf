//! Settings as a whole text: RON, or the flags of a command.

use std::path::Path;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Form, Group, Level, SETTINGS, Setting, Settings};
use crate::schema::stored::{self, StoredError};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    settings: Settings,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a setting's value must be a text in quotes, or a list of such")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Settings {
    /// The changed ones, and the window, whose absence beside a count would mean none.
    pub(super) fn stated(&self) -> impl Iterator<Item = &'static Setting> {
        let changed: Vec<_> = self.changed().map(|setting| setting.name).collect();
        SETTINGS.iter().filter(move |setting| setting.name == "window" || changed.contains(&setting.name))
    }

    pub fn to_ron(&self) -> String {
        stored::to_text(&File { version: VERSION, settings: self.clone() })
    }

    pub fn read(path: &Path) -> Result<Self, StoredError> {
        stored::read::<File>(path, VERSION).map(|(file, _)| file.settings)
    }

    /// The flags that give these settings, leaving out those of the other level.
    pub fn flags(&self) -> Vec<String> {
        let other_level = if self.level == Level::Scene { Group::Sample } else { Group::Scene };
        let spell = |setting: &'static Setting| {
            let flag = move |text| match setting.form() {
                Form::Switch => vec![format!("--{}", setting.name)],
                _ => vec![format!("--{}", setting.name), text],
            };
            setting.texts(self).into_iter().flat_map(flag)
        };
        self.stated().filter(|setting| setting.group != other_level).flat_map(spell).collect()
    }
}

/// A map from the names of flags to what they take.
impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = |setting: &Setting| {
            let texts = setting.texts(self);
            (setting.name, if setting.form() == Form::List { Texts::Many(texts) } else { Texts::One(texts.concat()) })
        };
        serializer.collect_map(self.stated().map(entry))
    }
}

/// Sets a value as it is read, so that a mistake is reported at its own line.
struct Entry<'a>(&'a Setting, &'a mut Settings);

impl<'de> DeserializeSeed<'de> for Entry<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let texts = match Texts::deserialize(deserializer)? {
            Texts::One(text) => vec![text],
            Texts::Many(texts) => texts,
        };
        self.0.set(self.1, &texts).map_err(|cause| D::Error::custom(format!("{}: {cause}", self.0.name)))
    }
}

struct EachEntry;

impl<'de> Visitor<'de> for EachEntry {
    type Value = Settings;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("settings by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Settings, A::Error> {
        let mut settings = Settings::default();
        let mut given = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            let setting =
                Setting::named(&name).ok_or_else(|| A::Error::custom(format!("there is no setting \"{name}\"")))?;
            map.next_value_seed(Entry(setting, &mut settings))?;
            given.push(setting.name);
        }
        settings.apply_defaults(|name| given.contains(&name));
        Ok(settings)
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EachEntry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_setting_comes_back_from_its_text() {
        let text = r#"{"count": "front/video=30", "cut-on": ["events"], "snap": "Pause", "per-source": "yes",
            "watermark": "1:02.5", "heartbeat": ["gps=alive", "250ms"], "buffer-bytes": "64 MiB", "margin": "1,75",
            "network": ["Wi-Fi, loss:0.7%", "imu=delay:20ms"], "target-late": "0.25%"}"#;
        let settings: Settings = ron::from_str(text).unwrap();
        assert_eq!(ron::from_str::<File>(&settings.to_ron()).unwrap().settings, settings);
        assert_eq!(
            settings.flags().join(" "),
            "--window none --count front/video=30 --cut-on events --snap pause --per-source --watermark 62.5s \
             --heartbeat gps=alive --heartbeat 250ms --buffer-bytes 64MiB --network wifi,loss:0.7% \
             --network imu=wired,delay:20ms --target-late 0.25% --margin 1.75"
        );
    }

    #[test]
    fn python_gets_the_default_window_beside_a_count() {
        let settings: Settings = ron::from_str(r#"{"count": "30", "window": "100ms"}"#).unwrap();
        let call = settings.to_python(["imu"].into_iter());
        assert!(call.contains("window=") && call.contains("count="), "{call}");
    }
}
