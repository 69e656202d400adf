//! How the values of settings are typed.

use bytesize::ByteSize;
use hyperframes_formats::text::typed_number;
use hyperframes_model::Delta;
use hyperframes_model::assemble::{CloseRule, LatePolicy, Overflow};
use hyperframes_model::tune::Network;

use super::{Form, Level, Snap};
use crate::schema::settings::Sensitivity;

/// A field of the settings.
pub(super) trait Value {
    fn form(&self) -> Form;
    fn texts(&self) -> Vec<String>;
    fn set(&mut self, texts: &[String]) -> Result<(), String>;
}

/// A value that is typed as one text, and is spelled so that it parses back.
pub(super) trait Word: Sized {
    const FORM: Form = Form::Text;
    fn parse(text: &str) -> Result<Self, String>;
    fn spell(&self) -> String;
}

impl<T: Word> Value for T {
    fn form(&self) -> Form {
        T::FORM
    }

    fn texts(&self) -> Vec<String> {
        vec![self.spell()]
    }

    fn set(&mut self, texts: &[String]) -> Result<(), String> {
        let [text] = texts else { return Err("it takes one value".to_owned()) };
        *self = T::parse(text.trim())?;
        Ok(())
    }
}

impl<T: Word> Value for Vec<T> {
    fn form(&self) -> Form {
        Form::List
    }

    fn texts(&self) -> Vec<String> {
        self.iter().map(T::spell).collect()
    }

    fn set(&mut self, texts: &[String]) -> Result<(), String> {
        *self = texts.iter().map(|text| T::parse(text.trim())).collect::<Result<_, _>>()?;
        Ok(())
    }
}

impl<T: Word> Word for Option<T> {
    const FORM: Form = T::FORM;

    fn parse(text: &str) -> Result<Self, String> {
        if ["", "none", "off", "auto"].contains(&text.to_lowercase().as_str()) {
            Ok(None)
        } else {
            T::parse(text).map(Some)
        }
    }

    fn spell(&self) -> String {
        self.as_ref().map_or("none".to_owned(), T::spell)
    }
}

macro_rules! choice {
    ($type:ty, $form:expr, $($name:literal => $value:expr),+) => {
        impl Word for $type {
            const FORM: Form = $form(&[$($name),+]);

            fn parse(text: &str) -> Result<Self, String> {
                match text.to_lowercase().as_str() {
                    $($name => Ok($value),)+
                    _ => Err(format!("\"{text}\" is none of {}", [$($name),+].join(", "))),
                }
            }

            fn spell(&self) -> String {
                [$(($name, $value)),+].iter().find(|(_, value)| value == self).map_or("", |(name, _)| name).to_owned()
            }
        }
    };
}

const fn switch(_: &[&str]) -> Form {
    Form::Switch
}

choice!(bool, switch, "yes" => true, "no" => false);
choice!(Level, Form::Choice, "sample" => Level::Sample, "scene" => Level::Scene);
choice!(CloseRule, Form::Choice, "clock" => CloseRule::Clock, "bounds" => CloseRule::Bounds);
choice!(LatePolicy, Form::Choice, "next" => LatePolicy::Next, "queue" => LatePolicy::Queue, "drop" => LatePolicy::Drop);
choice!(Overflow, Form::Choice, "close" => Overflow::Close, "evict" => Overflow::Evict);
choice!(Option<Snap>, Form::Choice, "none" => None, "keyframe" => Some(Snap::Keyframe), "pause" => Some(Snap::Pause));

impl Word for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }

    fn spell(&self) -> String {
        self.clone()
    }
}

impl Word for Delta {
    const FORM: Form = Form::Length;

    fn parse(text: &str) -> Result<Self, String> {
        let length = text.parse::<Self>().map_err(|error| error.to_string())?;
        if length < Self::ZERO { Err(format!("\"{text}\" is negative")) } else { Ok(length) }
    }

    fn spell(&self) -> String {
        self.exact()
    }
}

impl Word for u64 {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("\"{text}\" is no whole number"))
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}

impl Word for usize {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().ok().filter(|&count| count > 0).ok_or_else(|| format!("\"{text}\" is no count of 1 or more"))
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}

impl Word for Sensitivity {
    fn parse(text: &str) -> Result<Self, String> {
        let share = text.trim().replace(',', ".").parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or_else(|| format!("\"{text}\" is no number from 0 to 1"))
    }

    fn spell(&self) -> String {
        self.0.to_string()
    }
}

/// A number above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Positive(pub f64);

impl Word for Positive {
    fn parse(text: &str) -> Result<Self, String> {
        let number = typed_number(text.to_lowercase().trim_end_matches("hz").trim_end_matches("fps"))?;
        let number = Some(number).filter(|number| (1e-9..=1e12).contains(number));
        number.map(Self).ok_or_else(|| format!("\"{text}\" is no number above zero"))
    }

    fn spell(&self) -> String {
        self.0.to_string()
    }
}

/// From 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Percent(pub f64);

impl Percent {
    pub fn share(self) -> f64 {
        self.0 / 100.0
    }
}

impl Word for Percent {
    /// Without its sign, 0.1 could be a tenth or a thousandth.
    fn parse(text: &str) -> Result<Self, String> {
        let number =
            text.strip_suffix('%').or((text == "0").then_some(text)).and_then(|number| typed_number(number).ok());
        let number = number.filter(|number| (0.0..=100.0).contains(number));
        number.map(Self).ok_or_else(|| format!("\"{text}\" is no share from 0% to 100%; write it like 0.1%"))
    }

    fn spell(&self) -> String {
        format!("{}%", self.0)
    }
}

/// A size in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes(pub usize);

impl Word for Bytes {
    fn parse(text: &str) -> Result<Self, String> {
        let size = text.parse::<ByteSize>().ok().and_then(|size| usize::try_from(size.0).ok());
        size.map(Self).ok_or_else(|| format!("\"{text}\" is no size; write it like 500kB or 64MiB"))
    }

    fn spell(&self) -> String {
        let units = [(1_000_000_000, "GB"), (1 << 30, "GiB"), (1_000_000, "MB"), (1 << 20, "MiB"), (1000, "kB")];
        let (unit, name) =
            units.into_iter().find(|(unit, _)| self.0 > 0 && self.0.is_multiple_of(*unit)).unwrap_or((1, "B"));
        format!("{}{name}", self.0 / unit)
    }
}

/// Rounded, for people.
impl std::fmt::Display for Bytes {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        ByteSize(self.0 as u64).display().si().fmt(out)
    }
}

/// A value for one stream, or for those that the setting means by default.
#[derive(Clone, Debug, PartialEq)]
pub struct ForStream<T> {
    pub stream: Option<String>,
    pub value: T,
}

impl<T: Word> Word for ForStream<T> {
    fn parse(text: &str) -> Result<Self, String> {
        let (stream, value) = text.rsplit_once('=').map_or((None, text), |(stream, value)| (Some(stream), value));
        Ok(Self { stream: stream.map(|stream| stream.trim().to_owned()), value: T::parse(value.trim())? })
    }

    fn spell(&self) -> String {
        self.stream.as_ref().map_or(String::new(), |stream| format!("{stream}=")) + &self.value.spell()
    }
}

/// When a stream promises that nothing earlier will come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Beat {
    Every(Delta),
    Column(String),
}

impl Word for Beat {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.parse().map_or_else(|_| Self::Column(text.to_owned()), Self::Every))
    }

    fn spell(&self) -> String {
        match self {
            Self::Every(period) => period.exact(),
            Self::Column(name) => name.clone(),
        }
    }
}

const PRESETS: [(&str, Network); 4] =
    [("local", Network::LOCAL), ("wired", Network::WIRED), ("wifi", Network::WIFI), ("cellular", Network::CELLULAR)];

fn lengths(network: &mut Network) -> [(&'static str, &mut Delta); 5] {
    let Network { delay, jitter, burst, stall, between_stalls, .. } = network;
    [("delay", delay), ("jitter", jitter), ("burst", burst), ("stall", stall), ("stall-every", between_stalls)]
}

impl Word for Network {
    fn parse(text: &str) -> Result<Self, String> {
        let mut network = Self::WIRED;
        let text = text.to_lowercase().replace("wi-fi", "wifi");
        for (place, part) in text.split(',').map(str::trim).enumerate() {
            let (key, value) = part.split_once(':').unwrap_or((part, ""));
            if let Some((_, preset)) = PRESETS.iter().find(|(name, _)| place == 0 && *name == part) {
                network = *preset;
            } else if key == "loss" {
                network.loss = Percent::parse(value)?.share();
            } else if let Some((_, length)) = lengths(&mut network).into_iter().find(|(name, _)| *name == key) {
                *length = Delta::parse(value)?;
            } else {
                return Err(format!(
                    "\"{part}\" is not understood; begin with local, wired, wifi or cellular, and change \
                     delay, jitter, burst, stall, stall-every or loss, as in wifi,delay:20ms"
                ));
            }
        }
        Ok(network)
    }

    /// From the nearest preset.
    fn spell(&self) -> String {
        let from = |(name, mut preset): (&str, Self)| {
            let mut parts = vec![name.to_owned()];
            for ((key, own), (_, usual)) in lengths(&mut self.clone()).into_iter().zip(lengths(&mut preset)) {
                if own != usual {
                    parts.push(format!("{key}:{}", own.exact()));
                }
            }
            let [own, usual] = [self.loss, preset.loss].map(|loss| Percent((loss * 1e11).round() / 1e9));
            if own != usual {
                parts.push(format!("loss:{}", own.spell()));
            }
            parts
        };
        PRESETS.into_iter().map(from).min_by_key(Vec::len).unwrap_or_default().join(",")
    }
}
