//! Interlaced H.264 in which each field is a packet, as camcorders and broadcasts have it. Two fields make one frame.

use ffmpeg_next::Packet;
use ffmpeg_next::codec::Parameters;
use ffmpeg_next::ffi::AVPictureStructure::{self, AV_PICTURE_STRUCTURE_FRAME, AV_PICTURE_STRUCTURE_UNKNOWN};

use super::parser::Parser;

/// Which packets are second fields, from the first keyframe on.
#[derive(Default)]
struct Pairs {
    /// Whether frames begin with the top or the bottom field.
    leading: Option<AVPictureStructure>,
    awaits_second: bool,
    second_fields: Vec<usize>,
    /// Whether a field has lacked its partner. Only the decoder then knows what is shown.
    is_broken: bool,
}

impl Pairs {
    fn take(&mut self, packet: usize, structure: AVPictureStructure) {
        let is_frame = structure == AV_PICTURE_STRUCTURE_FRAME;
        let is_second = !is_frame && *self.leading.get_or_insert(structure) != structure;
        self.is_broken |= is_second != self.awaits_second || structure == AV_PICTURE_STRUCTURE_UNKNOWN;
        self.awaits_second = !is_frame && !is_second;
        if is_second {
            self.second_fields.push(packet);
        }
    }
}

pub(super) struct FieldWatch {
    parser: Parser,
    has_begun: bool,
    pairs: Pairs,
}

impl FieldWatch {
    pub fn new(parameters: Parameters) -> Option<Self> {
        Some(Self { parser: Parser::new(parameters)?, has_begun: false, pairs: Pairs::default() })
    }

    pub fn take(&mut self, number: usize, packet: &Packet) {
        self.has_begun |= packet.is_key();
        if self.has_begun {
            let parsed = self.parser.parse(packet);
            self.pairs.take(number, parsed.map_or(AV_PICTURE_STRUCTURE_UNKNOWN, |parsed| parsed.picture_structure));
        }
    }

    /// Goes on as `later`, whose packets get the numbers that `renumbered` gives.
    pub fn append(&mut self, mut later: Self, renumbered: impl Fn(&usize) -> Option<usize>) {
        let mut second_fields = std::mem::take(&mut self.pairs.second_fields);
        second_fields.extend(later.pairs.second_fields.iter().filter_map(renumbered));
        later.pairs.second_fields = second_fields;
        later.pairs.is_broken |= self.pairs.is_broken;
        *self = later;
    }

    /// Whether a packet is known to end a frame that the one before has begun.
    pub fn is_second_field(&self, packet: usize) -> bool {
        !self.pairs.is_broken && self.pairs.second_fields.binary_search(&packet).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use AVPictureStructure::{AV_PICTURE_STRUCTURE_BOTTOM_FIELD, AV_PICTURE_STRUCTURE_TOP_FIELD};

    use super::*;

    /// Of top fields, bottom fields and whole frames.
    fn second_fields(letters: &str) -> Option<Vec<usize>> {
        let mut pairs = Pairs::default();
        for (packet, letter) in letters.chars().enumerate() {
            let structure = match letter {
                't' => AV_PICTURE_STRUCTURE_TOP_FIELD,
                'b' => AV_PICTURE_STRUCTURE_BOTTOM_FIELD,
                _ => AV_PICTURE_STRUCTURE_FRAME,
            };
            pairs.take(packet, structure);
        }
        (!pairs.is_broken).then_some(pairs.second_fields)
    }

    #[test]
    fn fields_pair_in_either_order_unless_one_is_lost() {
        assert_eq!(["tbftbt", "btbt"].map(second_fields), [Some(vec![1, 4]), Some(vec![1, 3])]);
        assert_eq!(["tbbtb", "tbttb", "tbtftb"].map(second_fields), [None, None, None]);
    }
}
