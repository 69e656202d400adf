//! Tracks of text and telemetry. They are small, and their packets are kept.

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational};
use hyperframes_model::Span;

use super::time_from_ticks;
use crate::container;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideKind {
    Gpmf,
    Camm,
    /// Each packet is the text of a cue.
    Subtitles,
}

#[derive(Debug)]
pub struct SideTrack {
    pub kind: SideKind,
    /// On the file's clock.
    pub packets: Vec<(Span, Vec<u8>)>,
    pub(super) number: usize,
    codec: Id,
    time_base: Rational,
}

impl SideKind {
    pub(crate) fn of(stream: &Stream<'_>) -> Option<Self> {
        match stream.parameters().id() {
            Id::MOV_TEXT | Id::SUBRIP | Id::TEXT | Id::WEBVTT | Id::ASS => Some(Self::Subtitles),
            _ => match &container::parameters(stream).codec_tag.to_le_bytes() {
                b"gpmd" => Some(Self::Gpmf),
                b"camm" => Some(Self::Camm),
                _ => None,
            },
        }
    }
}

impl SideTrack {
    pub(super) fn begin(stream: &Stream<'_>) -> Option<Self> {
        let kind = SideKind::of(stream)?;
        let codec = stream.parameters().id();
        Some(Self { kind, packets: Vec::new(), number: stream.index(), codec, time_base: stream.time_base() })
    }

    pub(super) fn take(&mut self, packet: &Packet) {
        let (Some(start), Some(data)) = (packet.pts(), packet.data()) else { return };
        let content = match self.codec {
            // Styles follow the counted text.
            Id::MOV_TEXT => {
                data.split_first_chunk().and_then(|(length, rest)| rest.get(..u16::from_be_bytes(*length).into()))
            }
            Id::ASS => data.splitn(9, |&byte| byte == b',').nth(8),
            _ => Some(data),
        };
        let [start, end] =
            [start, start.saturating_add(packet.duration().max(0))].map(|ticks| time_from_ticks(ticks, self.time_base));
        self.packets.extend(
            content.filter(|content| !content.is_empty()).map(|content| (Span::new(start, end), content.to_vec())),
        );
    }
}
