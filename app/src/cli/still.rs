//! `still`: the picture on screen at a time.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::Args;
use hyperframes_engine::formats::Content;
use hyperframes_engine::output::still;
use hyperframes_model::{Delta, StreamKind, Time};

use super::input::Inputs;
use super::warn;

#[derive(Args)]
pub struct Flags {
    /// The time on the timeline
    #[arg(long, value_name = "T")]
    at: Delta,
    /// Where to write the picture
    #[arg(long, value_name = "FILE.png")]
    out: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    let out = flags.out.display();
    // This also keeps a mistyped name from replacing a recording.
    super::ensure_extension(&flags.out, "png")?;
    ensure!(flags.inputs.import.stream.len() <= 1, "a still is of one camera; give one --stream");
    let recording = flags.inputs.with_all_streams().open()?.recording;
    let each = match flags.inputs.import.stream.first() {
        Some(name) => Some(recording.stream_named(name, Some(StreamKind::Video))?),
        None => recording.streams().next(),
    };
    let Some((each, Content::Video(track))) = each.map(|each| (each, each.content)) else {
        bail!("{} has no video", recording.name())
    };
    ensure!(!recording.holds(&flags.out), "{out}: it is one of the inputs, which are never written to");

    let at = Time::ZERO + flags.at;
    let stream = each.stream;
    let file = each.source.file.path.display();
    let end = recording.timeline().end();
    ensure!(at <= end, "{file}: {at} is past the end of the recording, at {end}");
    let frame = stream
        .frame_at(at)
        .with_context(|| format!("{file}: there is no picture at {at}; the first is at {}", stream.span().start))?;
    if let Some(gap) = stream.gap_at(at) {
        warn(&format!("{at} is in a gap of {}; frame {frame} is held", StreamKind::Video.counted(gap.count)));
    } else if at > stream.span().end {
        warn(&format!("{} ends at {}; its last frame is held", stream.id(), stream.span().end));
    }
    let picture = still::still(track, frame).with_context(|| file.to_string())?;
    still::write_png(&flags.out, &picture).with_context(|| out.to_string())
}
