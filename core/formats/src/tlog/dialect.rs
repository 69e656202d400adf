//! The layouts of MAVLink's messages, which a log does not bring.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::bytes::Scalar;
use crate::layout::{Field, Layout};

pub(super) struct Message {
    pub name: &'static str,
    /// The byte that a packet's checksum takes in last, by which both ends know that they mean one layout.
    pub seed: u8,
    pub layout: Layout,
    /// What tells several batteries or named values apart.
    pub instance: Option<Field>,
}

pub(super) static MESSAGES: LazyLock<HashMap<u32, Message>> =
    LazyLock::new(|| include_str!("messages.txt").lines().filter_map(message).collect());

fn message(line: &'static str) -> Option<(u32, Message)> {
    let mut words = line.split(' ');
    let (id, name, seed) = (words.next()?.parse().ok()?, words.next()?, words.next()?.parse().ok()?);
    let (mut layout, mut instance) = (Layout::default(), None);
    for word in words {
        let (name, kind) = word.trim_start_matches('#').split_once(':')?;
        let (kind, count) =
            kind.split_once('*').map_or(Some((kind, 1)), |(kind, count)| Some((kind, count.parse().ok()?)))?;
        match Scalar::of_code(kind) {
            Some(scalar) => layout.push_numbers(name, scalar, count),
            None => layout.push_text(name, count),
        }
        instance = instance.or_else(|| word.starts_with('#').then(|| layout.remove(name))?);
    }
    Some((id, Message { name, seed, layout, instance }))
}

/// CRC-16/MCRF4XX.
pub(super) fn checksum(bytes: &[u8], seed: u8) -> u16 {
    bytes.iter().chain([&seed]).fold(0xFFFF, |sum: u16, &byte| {
        let mixed = byte ^ sum.to_le_bytes()[0];
        let mixed = u16::from(mixed ^ (mixed << 4));
        (sum >> 8) ^ (mixed << 8) ^ (mixed << 3) ^ (mixed >> 4)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_a_message_that_fits_a_packet() {
        let lines = include_str!("messages.txt").lines().filter(|line| !line.starts_with('#')).count();
        assert_eq!(MESSAGES.values().filter(|message| (1..=255).contains(&message.layout.size)).count(), lines);
        assert_eq!(checksum(b"12345678", b'9'), 0x6F91);
    }
}
