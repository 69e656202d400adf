//! The tracks of a file that are neither picture, sound, text nor known telemetry.

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::media;
use hyperframes_model::{Finding, FindingKind};

use crate::container;

/// As in `track 2 (data, fdsc)`.
pub(crate) fn describe(stream: &Stream<'_>) -> String {
    let tag = container::parameters(stream).codec_tag.to_le_bytes();
    let codec = if tag.iter().all(u8::is_ascii_graphic) {
        String::from_utf8_lossy(&tag)
    } else {
        stream.parameters().id().name().into()
    };
    format!("track {} ({}, {codec})", stream.index(), format!("{:?}", stream.parameters().medium()).to_lowercase())
}

pub(super) fn is_timecode(stream: &Stream<'_>) -> bool {
    container::parameters(stream).codec_tag.to_le_bytes() == *b"tmcd"
}

/// `None` for cover art and attachments.
pub(super) fn finding(stream: &Stream<'_>, has_packets: bool) -> Option<Finding> {
    let tag = container::parameters(stream).codec_tag.to_le_bytes();
    let medium = stream.parameters().medium();
    if medium == media::Type::Attachment || stream.disposition().contains(Disposition::ATTACHED_PIC) {
        return None;
    }
    let track = describe(stream);
    Some(match medium {
        media::Type::Video | media::Type::Audio if has_packets => Finding::new(
            FindingKind::Unread,
            format!(
                "{track} begins too far into the file to be read; `ffmpeg -probesize 2G -map 0 -c copy` remuxes it"
            ),
        ),
        _ if tag == *b"camm" || stream.parameters().id() == Id::SMPTE_KLV => Finding::new(
            FindingKind::Unread,
            format!("{track} holds telemetry that is not read; extract it as a table to have it checked"),
        ),
        _ => Finding::new(FindingKind::Skipped, format!("{track} is not shown")),
    })
}
