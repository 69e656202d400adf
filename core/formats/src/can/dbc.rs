//! The signals that a DBC file defines. Only the lines that decoding needs are read, so a mistake elsewhere does no harm.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::bits::{Bits, Coding};
use crate::pattern;
use crate::table::with_unit;

/// Set in the id of a frame that has 29 bits for it.
pub(crate) const EXTENDED: u32 = 1 << 31;
const MAX_SWITCHES: usize = 8;

/// What follows the colon: `24|16@1+ (0.125,0) [0|8031.875] "rpm"`.
static SIGNAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([+-])\s*\(([^,]+),([^)]+)\)[^"]*(?:"([^"]*)")?"#)
});

#[derive(Debug)]
struct Signal {
    name: String,
    /// With its unit.
    channel: String,
    bits: Bits,
    factor: f64,
    offset: f64,
    is_switch: bool,
    /// If it is multiplexed, the values of its switch at which it is there.
    when: Vec<RangeInclusive<u64>>,
    /// The number of that switch, where a message has several.
    switch: Option<usize>,
}

impl Signal {
    fn parse(line: &str) -> Option<Self> {
        let (head, rest) = line.split_once(':')?;
        let (mut words, found) = (head.split_whitespace(), SIGNAL.captures(rest)?);
        let (name, multiplexing) = (words.next()?, words.next().unwrap_or_default());
        let (start, count): (u16, u16) = (found[1].parse().ok()?, found[2].parse().ok()?);
        let (start, count, is_big) = (usize::from(start), usize::from(count), &found[3] == "0");
        // A big-endian signal is placed by its most significant bit.
        let shift = if is_big { (start % 8 + 1 + 7 * count) % 8 } else { start % 8 };
        let coding = if &found[4] == "-" { Coding::Signed } else { Coding::Unsigned };
        let value = multiplexing.trim_matches(['m', 'M']).parse().ok();
        Some(Self {
            name: name.to_owned(),
            channel: with_unit(name, found.get(7).map_or("", |unit| unit.as_str())),
            bits: Bits { first_byte: start / 8, shift, count, is_big, coding },
            factor: found[5].trim().parse().ok()?,
            offset: found[6].trim().parse().ok()?,
            is_switch: multiplexing.ends_with('M'),
            when: value.map(|value| value..=value).into_iter().collect(),
            switch: None,
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Message {
    pub name: String,
    signals: Vec<Signal>,
}

impl Message {
    fn has(&self, signal: &Signal, data: &[u8], depth: usize) -> bool {
        let plain = || self.signals.iter().position(|other| other.is_switch && other.when.is_empty());
        signal.when.is_empty()
            || signal.switch.or_else(plain).filter(|_| depth < MAX_SWITCHES).is_some_and(|switch| {
                let switch = &self.signals[switch];
                let is_chosen = |value| signal.when.iter().any(|values| values.contains(&value));
                switch.bits.raw(data).is_some_and(is_chosen) && self.has(switch, data, depth + 1)
            })
    }

    /// The channels and values of the signals that a frame holds.
    pub fn decode<'a>(&'a self, data: &'a [u8]) -> impl Iterator<Item = (&'a str, f64)> {
        let present = self.signals.iter().filter(|signal| self.has(signal, data, 0));
        present.filter_map(|signal| Some((&*signal.channel, signal.bits.read(data)? * signal.factor + signal.offset)))
    }

    fn number_of(&self, name: &str) -> Option<usize> {
        self.signals.iter().position(|signal| signal.name == name)
    }
}

#[derive(Debug, Default)]
pub(super) struct Database {
    messages: BTreeMap<u32, Message>,
    is_j1939: bool,
    /// The first line of a signal that cannot be read.
    pub bad_line: Option<usize>,
}

/// Some editors leave out the flag of an extended id.
fn message_id(word: &str) -> Option<u32> {
    let id: u32 = word.parse().ok()?;
    Some(if id > 0x7FF { id | EXTENDED } else { id })
}

/// A J1939 id without its priority, its source and any destination.
fn parameter_group(id: u32) -> u32 {
    let group = id >> 8 & 0x3_FFFF;
    if group >> 8 & 0xFF < 240 { group & !0xFF } else { group }
}

impl Database {
    pub fn parse(text: &str) -> Self {
        let (mut own, mut current) = (Self::default(), None);
        for (number, line) in (1..).zip(text.lines()) {
            let (keyword, rest) = line.trim().split_once(char::is_whitespace).unwrap_or_default();
            let words = rest.split([' ', '\t', ':', ';', ',']).filter(|word| !word.is_empty());
            match keyword {
                "BO_" => current = own.add_message(words),
                "SG_" => match current.and_then(|id| own.messages.get_mut(&id)).zip(Signal::parse(rest)) {
                    Some((message, signal)) => message.signals.push(signal),
                    None => own.bad_line = own.bad_line.or(Some(number)),
                },
                "SIG_VALTYPE_" | "SG_MUL_VAL_" => _ = own.amend_signal(keyword, words),
                "BA_" | "BA_DEF_DEF_" => {
                    own.is_j1939 |= rest.contains("\"J1939") || rest.contains("VFrameFormat") && rest.ends_with(" 3;");
                }
                _ => {}
            }
        }
        own
    }

    fn add_message<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Option<u32> {
        let id = message_id(words.next()?)?;
        self.messages.insert(id, Message { name: words.next()?.to_owned(), signals: Vec::new() });
        Some(id)
    }

    fn amend_signal<'a>(&mut self, keyword: &str, mut words: impl Iterator<Item = &'a str>) -> Option<()> {
        let message = self.messages.get_mut(&message_id(words.next()?)?)?;
        let (number, word) = (message.number_of(words.next()?)?, words.next()?);
        let switch = message.number_of(word);
        let signal = &mut message.signals[number];
        if keyword == "SG_MUL_VAL_" {
            let range =
                |text: &str| text.split_once('-').and_then(|(low, high)| Some(low.parse().ok()?..=high.parse().ok()?));
            signal.switch = switch;
            signal.when = words.filter_map(range).collect();
        } else if word != "0" {
            signal.bits.coding = Coding::Float;
        }
        Some(())
    }

    pub fn message(&self, id: u32) -> Option<&Message> {
        let is_of_group = |own: u32| own & id & EXTENDED != 0 && parameter_group(own) == parameter_group(id);
        let by_group = || self.messages.iter().find(|(own, _)| self.is_j1939 && is_of_group(**own)).map(|(_, own)| own);
        self.messages.get(&id).or_else(by_group)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(text: &str, id: u32, data: &[u8]) -> Vec<(String, f64)> {
        let database = Database::parse(text);
        database.message(id).unwrap().decode(data).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    #[test]
    fn a_switch_may_depend_on_another() {
        let text = r#"BO_ 2024 OBD: 8 X
            SG_ Service M : 15|8@0+ (1,0) [0|0] "" X
            SG_ Pid m65M : 23|8@0+ (1,0) [0|0] "" X
            SG_ Speed m13 : 31|8@0+ (1,0) [0|0] "km/h" X
            SG_ Revolutions m12 : 31|16@0+ (0.25,0) [0|0] "rpm" X
            SG_MUL_VAL_ 2024 Speed Pid 13-13;
            SG_MUL_VAL_ 2024 Revolutions Pid 12-12;"#;
        assert_eq!(decoded(text, 2024, &[4, 65, 12, 0x1A, 0xF8])[2..], [("Revolutions (rpm)".to_owned(), 1726.0)]);
        assert_eq!(decoded(text, 2024, &[4, 66, 12, 0x1A, 0xF8]).len(), 1);
    }

    #[test]
    fn a_float_is_known_in_a_message_whose_id_lacks_its_flag() {
        let text = "BO_ 4096 Tank: 4 X\n SG_ Level : 0|32@1- (1,0) [0|0] \"\" X\nSIG_VALTYPE_ 4096 Level : 1;";
        assert_eq!(decoded(text, 0x1000 | EXTENDED, &1.5_f32.to_le_bytes()), [("Level".to_owned(), 1.5)]);
    }

    #[test]
    fn a_j1939_group_is_known_from_any_source() {
        let text =
            "BO_ 2364540158 EEC1: 8 X\n SG_ Speed : 24|16@1+ (0.125,0) [0|0] \"\" X\nBA_ \"ProtocolType\" \"J1939\";";
        assert_eq!(decoded(text, 0x18F0_0400 | EXTENDED, &[0, 0, 0, 0x68, 0x13]), [("Speed".to_owned(), 621.0)]);
    }
}
