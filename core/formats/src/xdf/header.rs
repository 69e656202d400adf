//! The XML that describes a stream.

use quick_xml::events::Event;

use crate::bytes::Scalar;
use crate::table::with_unit;

const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Header {
    pub name: String,
    pub kind: String,
    pub channel_count: usize,
    /// Zero for a stream that keeps no rate.
    pub rate_hz: f64,
    /// `None` for texts.
    pub scalar: Option<Scalar>,
    /// With their units.
    pub labels: Vec<String>,
    /// Only a footer has it.
    pub sample_count: Option<usize>,
}

impl Header {
    pub fn parse(xml: &[u8]) -> Self {
        let mut reader = quick_xml::Reader::from_reader(xml);
        let (mut own, mut path, mut text) = (Self::default(), Vec::new(), String::new());
        let mut channel: [String; 2] = Default::default();
        while path.len() < MAX_DEPTH {
            match reader.read_event() {
                Ok(Event::Start(element)) => {
                    path.push(String::from_utf8_lossy(element.name().as_ref()).into_owned());
                    text.clear();
                }
                Ok(Event::Text(part)) => text += &String::from_utf8_lossy(&part),
                Ok(Event::GeneralRef(name)) => text.extend(["&", &String::from_utf8_lossy(&name), ";"]),
                Ok(Event::End(_)) => {
                    let value = quick_xml::escape::unescape(text.trim()).unwrap_or_default();
                    own.take(&path.join("/"), &value, &mut channel);
                    path.pop();
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        own
    }

    /// `channel` holds the label and the unit of the channel that is being read.
    fn take(&mut self, path: &str, value: &str, channel: &mut [String; 2]) {
        match path.strip_prefix("info/").unwrap_or_default() {
            "name" => value.clone_into(&mut self.name),
            "type" => value.clone_into(&mut self.kind),
            "channel_count" => self.channel_count = value.parse().unwrap_or(0),
            "nominal_srate" => {
                self.rate_hz =
                    value.replace(',', ".").parse().ok().filter(|rate| (1e-6..1e9).contains(rate)).unwrap_or(0.0)
            }
            "sample_count" => self.sample_count = value.parse().ok(),
            "channel_format" => {
                let code = ["int8 i1", "int16 i2", "int32 i4", "int64 i8", "float32 f4", "double64 f8"];
                self.scalar =
                    code.iter().find_map(|pair| Scalar::of_code(pair.strip_prefix(value)?.strip_prefix(' ')?));
            }
            "desc/channels/channel/label" | "desc/channels/channel/name" => value.clone_into(&mut channel[0]),
            "desc/channels/channel/unit" => value.clone_into(&mut channel[1]),
            "desc/channels/channel" => {
                let [label, unit] = std::mem::take(channel);
                let label = if label.is_empty() { format!("channel.{}", self.labels.len()) } else { label };
                self.labels.push(with_unit(&label, &unit));
            }
            _ => {}
        }
    }

    pub fn channels(&self) -> impl Iterator<Item = String> {
        let count = if self.scalar.is_some() { self.channel_count } else { 0 };
        (0..count).map(|index| self.labels.get(index).cloned().unwrap_or_else(|| format!("channel.{index}")))
    }
}
