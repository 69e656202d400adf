//! A CMX 3600 list: the kept segments of one camera, one after the other, with the annotations in them as locators.

use std::fmt::Write;

use hyperframes_media::TimecodeRate;
use hyperframes_model::{Delta, Time};

use super::reel::{DEFAULT_RATE_HZ, Reel, pieces};
use super::{Marks, one_line};
use crate::recording::Recording;
use crate::review::Decision;

/// The format numbers its events with three digits.
const MAX_EVENTS: usize = 999;

/// The number of the first frame at or after `own`. Containers round their stamps to the millisecond.
fn frame_from(own: Delta, rate: TimecodeRate) -> i64 {
    // A period is rounded to the nanosecond, so the guess may be off by one.
    let guess = i64::try_from(own.whole_steps(rate.period())).unwrap_or(0);
    ((guess - 1).max(0)..=guess + 1).find(|&frame| rate.length_of(frame) + Delta::millis(1) > own).unwrap_or(guess + 2)
}

pub(super) fn write(recording: &Recording, marks: &Marks, reels: &[Reel<'_>]) -> Result<String, String> {
    let rate = reels[0].rate.or(TimecodeRate::of_hz(DEFAULT_RATE_HZ)).ok_or("it has no rate")?;
    let spell = |start: Delta, frame: i64| {
        let spelled = rate.spell(Time::ZERO + start + rate.length_of(frame)).unwrap_or_default();
        // The format has two digits for the frame, also at a rate that needs only one.
        let (seconds, frames) = spelled.split_at(spelled.rfind([':', ';']).map_or(0, |sign| sign + 1));
        format!("{seconds}{frames:0>2}")
    };
    let counting = if spell(Delta::ZERO, 0).contains(';') { "DROP FRAME" } else { "NON-DROP FRAME" };
    let mut text = format!("TITLE: {}\nFCM: {counting}\n", one_line(recording.name()));
    let kept = marks.clips.iter().filter(|clip| clip.decision == Decision::Keep);
    let mut recorded = 0;
    for (event, (clip, (reel, span))) in
        (1..).zip(kept.flat_map(|clip| pieces(reels, clip.span, true).map(move |own| (clip, own))))
    {
        if event > MAX_EVENTS {
            return Err(format!("an EDL holds at most {MAX_EVENTS} segments; OpenTimelineIO has no limit"));
        }
        let first = frame_from(reel.own(span.start), rate);
        let count = (frame_from(reel.own(span.end), rate) - first).max(1);
        let source = [first, first + count].map(|frame| spell(reel.timecode, frame)).join(" ");
        let record = [recorded, recorded + count].map(|frame| spell(Delta::ZERO, frame)).join(" ");
        writeln!(text, "\n{event:03}  AX       B     C        {source} {record}").ok();
        writeln!(text, "* FROM CLIP NAME: {}", one_line(&reel.name())).ok();
        for comment in [&clip.label, &clip.note].into_iter().filter(|comment| !comment.is_empty()) {
            writeln!(text, "* COMMENT: {}", one_line(comment)).ok();
        }
        for own in marks.annotations.iter().filter(|own| own.touches(span)) {
            let at =
                spell(Delta::ZERO, recorded + (frame_from(reel.own(own.start_ns), rate) - first).clamp(0, count - 1));
            writeln!(text, "* LOC: {at} BLUE    {}: {}", one_line(&own.tag.tier), one_line(&own.tag.label)).ok();
        }
        recorded += count;
    }
    Ok(text)
}
