//! OpenTimelineIO: a track of the kept segments for each camera and each sound. Rejected segments and annotations lie
//! on tracks that are switched off.

use hyperframes_model::{Delta, Span, StreamKind};
use serde_json::{Value, json};

use super::Marks;
use super::reel::{DEFAULT_RATE_HZ, Reel, pieces};
use crate::recording::Recording;
use crate::review::{Clip, Decision};
use crate::schema::annotation::{Annotation, Tag};

/// The key of our own metadata.
const OWN: &str = "hyperframes";
/// Clips on several tracks are one segment if they agree this well on which moment plays when.
const IN_STEP: Delta = Delta::millis(50);

fn rate_of(reel: &Reel<'_>) -> f64 {
    reel.rate.map_or(DEFAULT_RATE_HZ, |rate| 1e6 / rate.length_of(1_000_000).as_seconds_f64())
}

fn range(start: Delta, length: Delta, rate: f64) -> Value {
    let time = |length: Delta| {
        let frames = length.as_seconds_f64() * rate;
        // Editors drop a fraction of a frame, so a time that was rounded to the nanosecond is whole again.
        let value = if (frames - frames.round()).abs() < rate * 1e-9 { frames.round() } else { frames };
        json!({"OTIO_SCHEMA": "RationalTime.1", "rate": rate, "value": value})
    };
    json!({"OTIO_SCHEMA": "TimeRange.1", "start_time": time(start), "duration": time(length)})
}

fn range_in(reel: &Reel<'_>, span: Span) -> Value {
    range(reel.timecode + reel.own(span.start), reel.own(span.end) - reel.own(span.start), rate_of(reel))
}

fn clip(reel: &Reel<'_>, span: Span, name: &str, metadata: &Value, markers: &[Value]) -> Value {
    let reference = json!({
        "OTIO_SCHEMA": "ExternalReference.1", "name": reel.name(), "metadata": {}, "target_url": reel.url(),
        "available_range": range(reel.timecode, reel.length, rate_of(reel)),
    });
    json!({
        "OTIO_SCHEMA": "Clip.1", "name": name, "metadata": {OWN: metadata}, "source_range": range_in(reel, span),
        "effects": [], "markers": markers, "media_reference": reference,
    })
}

fn track(name: &str, kind: &str, children: &[Value], is_enabled: bool) -> Value {
    json!({
        "OTIO_SCHEMA": "Track.1", "name": name, "kind": kind, "metadata": {}, "source_range": null,
        "effects": [], "markers": [], "enabled": is_enabled, "children": children,
    })
}

/// The segments one after the other, with gaps where this source has nothing of them.
fn sequence(clips: &[Clip], decision: Decision, reels: &[Reel<'_>], is_lead: bool) -> Vec<Value> {
    let mut children = Vec::new();
    let gap = |length: Delta| {
        let range = range(Delta::ZERO, length, rate_of(&reels[0]));
        (length > Delta::ZERO)
            .then(|| json!({"OTIO_SCHEMA": "Gap.1", "name": "", "metadata": {}, "source_range": range}))
    };
    for (number, own) in clips.iter().enumerate().filter(|(_, own)| own.decision == decision) {
        let metadata = json!({"segment": number, "verdict": decision.name(), "note": own.note});
        let mut reached = own.span.start;
        for (reel, span) in pieces(reels, own.span, is_lead) {
            children.extend(gap(span.start - reached));
            children.push(clip(reel, span, &own.label, &metadata, &[]));
            reached = span.end;
        }
        children.extend(gap(own.span.end - reached));
    }
    children
}

/// Each file whole, with a marker for each annotation that begins in it.
fn annotated(annotations: &[Annotation], reels: &[Reel<'_>]) -> Vec<Value> {
    let place_of = |own: &Annotation| reels.iter().rposition(|reel| reel.own(own.start_ns) >= Delta::ZERO).unwrap_or(0);
    let whole = |(place, reel): (usize, &Reel<'_>)| {
        let marker = |own: &Annotation| {
            json!({
                "OTIO_SCHEMA": "Marker.2", "name": own.tag.label, "comment": own.tag.note, "color": "BLUE",
                "metadata": {OWN: own.tag}, "marked_range": range_in(reel, own.span()),
            })
        };
        let markers: Vec<_> = annotations.iter().filter(|own| place_of(own) == place).map(marker).collect();
        let span = Span::new(reel.on_timeline(Delta::ZERO), reel.on_timeline(reel.length));
        clip(reel, span, &reel.name(), &json!({"verdict": "none"}), &markers)
    };
    reels.iter().enumerate().map(whole).collect()
}

pub(super) fn write(recording: &Recording, marks: &Marks, lead: &[Reel<'_>]) -> String {
    let kept = |reels: &[Reel<'_>], kind, is_lead| {
        track(&reels[0].name(), kind, &sequence(&marks.clips, Decision::Keep, reels, is_lead), true)
    };
    let (mut tracks, mut seen) = (Vec::new(), Vec::new());
    for each in recording.streams().filter(|each| each.content.table().is_none() && !each.source.is_bag()) {
        let reels = Reel::all_of(each);
        let kind = if each.stream.kind() == StreamKind::Video { "Video" } else { "Audio" };
        let is_lead = reels[0].path == lead[0].path && seen.iter().all(|(path, _)| *path != lead[0].path);
        if !seen.contains(&(reels[0].path.clone(), kind)) {
            tracks.insert(if is_lead { 0 } else { tracks.len() }, kept(&reels, kind, is_lead));
            seen.push((reels[0].path.clone(), kind));
        }
    }
    if seen.iter().all(|(path, _)| *path != lead[0].path) {
        tracks.insert(0, kept(lead, "Video", true));
    }
    let rejected = sequence(&marks.clips, Decision::Reject, lead, true);
    if !rejected.is_empty() {
        tracks.push(track("Rejected", "Video", &rejected, false));
    }
    if !marks.annotations.is_empty() {
        tracks.push(track("Annotations", "Video", &annotated(&marks.annotations, lead), false));
    }
    let stack = json!({"OTIO_SCHEMA": "Stack.1", "name": "tracks", "metadata": {}, "children": tracks});
    format!("{:#}\n", json!({"OTIO_SCHEMA": "Timeline.1", "name": recording.name(), "metadata": {}, "tracks": stack}))
}

/// The start and the length of a range.
fn read_range(range: &Value) -> Option<(Delta, Delta)> {
    let time =
        |time: &Value| Some(time["value"].as_f64()? / time["rate"].as_f64()?).filter(|seconds| seconds.is_finite());
    let (start, length) = (time(&range["start_time"])?, time(&range["duration"])?);
    Some((Delta::from_seconds_f64(start), Delta::from_seconds_f64(start + length) - Delta::from_seconds_f64(start)))
}

fn schema_of(item: &Value) -> &str {
    item["OTIO_SCHEMA"].as_str().unwrap_or_default().split('.').next().unwrap_or_default()
}

fn items<'a>(item: &'a Value, key: &str) -> &'a [Value] {
    item[key].as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A clip of the edit.
struct Played {
    clip: Clip,
    /// How much later it lies on the timeline than in the edit.
    offset: Delta,
    segment: Option<u64>,
}

struct Reader<'a> {
    recording: &'a Recording,
    played: Vec<Played>,
    /// In the time of the edit.
    loose_markers: Vec<&'a Value>,
    /// Those on gaps, and those without a time.
    unplaced_markers: usize,
    annotations: Vec<Annotation>,
    /// For each clip of another recording's file, why it was passed over.
    foreign_clips: Vec<String>,
    has_own_media: bool,
}

fn annotation(marker: &Value, span: Span) -> Annotation {
    let known = serde_json::from_value(marker["metadata"][OWN].clone())
        .unwrap_or(Tag { tier: "Markers".to_owned(), ..Tag::default() });
    let note = marker["comment"].as_str().map_or(known.note.clone(), str::to_owned);
    Annotation::new(span, Tag { label: text(&marker["name"]), note, ..known })
}

fn reference_of(clip: &Value) -> &Value {
    let active = clip["active_media_reference_key"].as_str().unwrap_or("DEFAULT_MEDIA");
    clip.get("media_reference").unwrap_or(&clip["media_references"][active])
}

impl<'a> Reader<'a> {
    /// An edit that was made from an EDL names its files only in its clips' names.
    fn reel_of(&self, clip: &Value) -> Result<Reel<'a>, String> {
        let url = reference_of(clip)["target_url"].as_str().filter(|url| !url.is_empty());
        Reel::named(self.recording, url.or(clip["name"].as_str()).unwrap_or_default())
    }

    fn holds_own_media(&self, item: &Value) -> bool {
        schema_of(item) == "Clip" && self.reel_of(item).is_ok()
            || items(item, "children").iter().any(|child| self.holds_own_media(child))
    }

    /// Gives its length.
    fn clip(&mut self, item: &Value, recorded: Delta, is_enabled: bool) -> Result<Delta, String> {
        let available = read_range(&reference_of(item)["available_range"]);
        let name = text(&item["name"]);
        let (start, length) = read_range(&item["source_range"])
            .or(available)
            .ok_or_else(|| format!("the clip \"{name}\" has no times"))?;
        let reel = match self.reel_of(item) {
            Ok(reel) => reel,
            Err(cause) => {
                self.foreign_clips.push(cause);
                return Ok(length);
            }
        };
        self.has_own_media = true;
        if items(item, "effects")
            .iter()
            .any(|effect| effect["time_scalar"].as_f64().is_some_and(|speed| (speed - 1.0).abs() > 1e-6))
        {
            return Err(format!("the clip \"{name}\" plays at another speed, which a segment cannot"));
        }
        let zero = available.map_or(if start >= reel.timecode { reel.timecode } else { Delta::ZERO }, |(zero, _)| zero);
        let span = |(start, length): (Delta, Delta)| reel.snapped_span(start - zero, start + length - zero);
        for marker in items(item, "markers") {
            match read_range(&marker["marked_range"]) {
                Some(range) => self.annotations.push(annotation(marker, span(range))),
                None => self.unplaced_markers += 1,
            }
        }
        let own = &item["metadata"][OWN];
        let decision = match (own["verdict"].as_str(), is_enabled && item["enabled"] != false) {
            (Some("reject"), _) => Decision::Reject,
            (Some("none"), _) | (_, false) => return Ok(length),
            _ => Decision::Keep,
        };
        let label = if name == reel.name() { String::new() } else { name };
        let clip = Clip { span: span((start, length)), decision, label, note: text(&own["note"]) };
        let played = Played { offset: clip.span.start.since_zero() - recorded, clip, segment: own["segment"].as_u64() };
        if length > Delta::ZERO {
            self.played.push(played);
        }
        Ok(length)
    }

    fn track(&mut self, track: &'a Value) -> Result<(), String> {
        let mut recorded = Delta::ZERO;
        self.loose_markers.extend(items(track, "markers"));
        for item in items(track, "children") {
            recorded += match schema_of(item) {
                "Clip" => self.clip(item, recorded, track["enabled"] != false)?,
                _ if !self.holds_own_media(item) => {
                    self.unplaced_markers += items(item, "markers").len();
                    read_range(&item["source_range"]).unwrap_or_default().1
                }
                _ => return Err(format!("\"{}\" is a nested sequence; flatten it in the editor", text(&item["name"]))),
            };
        }
        Ok(())
    }

    /// The pieces of one segment, in several files or on several tracks, become one again.
    fn into_marks(mut self) -> Result<Marks, String> {
        let mut left_out = Vec::new();
        match self.foreign_clips.first() {
            Some(cause) if !self.has_own_media => return Err(cause.clone()),
            Some(cause) => left_out.push(format!("{} of its clips: of the first, {cause}", self.foreign_clips.len())),
            None => {}
        }
        let mut unplaced = self.unplaced_markers + self.loose_markers.len();
        for (marker, (start, length)) in
            self.loose_markers.iter().filter_map(|own| Some((own, read_range(&own["marked_range"])?)))
        {
            let at = |played: &Played| hyperframes_model::Time::ZERO + start + played.offset;
            let under = self
                .played
                .iter()
                .find(|played| played.clip.decision == Decision::Keep && played.clip.span.contains(at(played)));
            if let Some(played) = under {
                unplaced -= 1;
                self.annotations.push(annotation(marker, Span::new(at(played), at(played) + length)));
            }
        }
        if unplaced > 0 {
            left_out.push(format!("{unplaced} of its markers, which lie over no clip of this recording"));
        }
        // The first track's pieces are exact, and the others only fill in what it lacks.
        let mut whole: Vec<Played> = Vec::new();
        for played in self.played {
            let Span { start, end } = played.clip.span;
            let is_same = |own: &&mut Played| {
                (own.segment, own.clip.decision) == (played.segment, played.clip.decision)
                    && (own.offset - played.offset).abs() < IN_STEP
                    && own.clip.span.overlaps(if own.segment.is_some() {
                        Span::new(start - IN_STEP, end + IN_STEP)
                    } else {
                        played.clip.span
                    })
            };
            match whole.iter_mut().find(is_same).map(|own| &mut own.clip.span) {
                Some(span) if start < span.start - Delta::millis(1) || end > span.end + Delta::millis(1) => {
                    *span = span.hull(played.clip.span)
                }
                Some(_) => {}
                None => whole.push(played),
            }
        }
        self.annotations.sort_by_key(|own| (own.start_ns, own.end_ns));
        self.annotations.dedup();
        Ok(Marks {
            clips: whole.into_iter().map(|played| played.clip).collect(),
            annotations: self.annotations,
            left_out,
        })
    }
}

pub(super) fn read(text: &str, recording: &Recording) -> Result<Marks, String> {
    let timeline: Value = serde_json::from_str(text).map_err(|error| format!("it is no OpenTimelineIO: {error}"))?;
    if schema_of(&timeline) != "Timeline" {
        return Err("it holds no single timeline of OpenTimelineIO".to_owned());
    }
    let loose_markers = items(&timeline["tracks"], "markers").iter().collect();
    let mut reader = Reader {
        recording,
        played: Vec::new(),
        loose_markers,
        unplaced_markers: 0,
        annotations: Vec::new(),
        foreign_clips: Vec::new(),
        has_own_media: false,
    };
    items(&timeline["tracks"], "children").iter().try_for_each(|track| reader.track(track))?;
    reader.into_marks()
}
