//! Phrases that the commands and the window share.

use hyperframes_engine::analysis::survey;
use hyperframes_engine::analysis::sync::{Found, Probe, SourceAlignment};
use hyperframes_engine::analysis::tune::{Advice, Figures, PipelineTrial, StreamGroup};
use hyperframes_engine::document::live::{Health, StreamState};
use hyperframes_engine::formats::{Content, InputFile};
use hyperframes_engine::output::dataset::{Description, Shape};
use hyperframes_engine::output::export::{SegmentPlan, StreamPlan};
use hyperframes_engine::output::lerobot;
use hyperframes_engine::output::publish;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::review::{Clip, Decision, SpanSet};
use hyperframes_engine::schema::settings::{Bytes, Setting, Settings};
use hyperframes_model::assemble::{CloseRule, Window};
use hyperframes_model::place::Basis;
use hyperframes_model::tune::{Batching, Estimate, Origin};
use hyperframes_model::{Delta, StreamKind, Time};

const MAX_FILE_NAMES: usize = 12;

/// `1 error`, `2 errors`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Its first file, and how many are joined to that.
pub fn source(file: &InputFile) -> String {
    match file.parts.len() {
        0 => file.name(),
        parts => format!("{} + {}", file.name(), plural(parts, "file")),
    }
}

/// Four significant digits, without trailing zeros.
pub fn number(value: f64) -> String {
    let decimals = [1000.0, 100.0, 10.0, 1.0, 0.1, 0.01].iter().filter(|&&limit| value.abs() < limit).count();
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// In at most six letters, for a scale.
pub fn brief(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(0.01..1e5).contains(&size) => format!("{value:.0e}"),
        size => format!("{value:.0$}", [100.0, 1.0].iter().filter(|&&limit| size < limit).count()),
    }
}

/// `29.97 fps`, `48 kHz`, `irregular`.
pub fn rate(kind: StreamKind, rate_hz: Option<f64>) -> String {
    match (kind, rate_hz) {
        (_, None) => "irregular".to_owned(),
        (StreamKind::Video, Some(rate)) => format!("{} fps", number(rate)),
        (_, Some(rate)) if rate >= 999.95 => format!("{} kHz", number(rate / 1000.0)),
        (_, Some(rate)) => format!("{} Hz", number(rate)),
    }
}

/// `1920×1080 · 29.97 fps`, `48 kHz · mono`, `200 Hz · 6 channels`.
pub fn summary(each: StreamRef<'_>) -> String {
    let (kind, timing) = (each.stream.kind(), each.stream.timing());
    let rate = rate(kind, timing.rate_hz());
    match each.content {
        Content::Video(video) => format!("{}×{} · {rate}", video.size.width, video.size.height),
        Content::Audio(audio) if audio.channels() <= 2 => {
            format!("{rate} · {}", ["mono", "stereo"][audio.channels() - 1])
        }
        Content::Audio(audio) => format!("{rate} · {} channels", audio.channels()),
        Content::Table(_) if kind == StreamKind::Event => kind.counted(timing.len()),
        Content::Table(table) => format!("{rate} · {}", plural(table.channels.len(), "channel")),
    }
}

/// `L`, `R`, or a number from 1.
pub fn sound_channel(channel: usize, channels: usize) -> String {
    if channels == 2 { ["L", "R"][channel].to_owned() } else { (channel + 1).to_string() }
}

/// `on demand`.
pub fn role(role: hyperframes_model::Role) -> String {
    role.name().replace('-', " ")
}

/// `0.31%`. A share that is not zero never reads as zero.
pub fn percent(part: usize, whole: usize) -> String {
    share(part as f64 / whole.max(1) as f64)
}

/// The same, for a share from 0 to 1.
pub fn share(share: f64) -> String {
    match 100.0 * share {
        share if share > 0.0 && share < 0.001 => "<0.001%".to_owned(),
        share => format!("{}%", number((share * 1000.0).round() / 1000.0)),
    }
}

pub fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Simulated => "simulated",
        Origin::Shifted => "recorded on another clock",
        _ => "recorded",
    }
}

/// `recorded arrivals`, `arrivals simulated for 5 of 6 streams`.
pub fn arrivals(figures: &Figures) -> String {
    match (figures.count_from(Origin::Simulated), figures.streams.len()) {
        (0, _) if figures.count_from(Origin::Shifted) > 0 => "recorded arrivals, least delay taken as zero".to_owned(),
        (0, _) => "recorded arrivals".to_owned(),
        (simulated, all) if simulated == all => "simulated arrivals".to_owned(),
        (simulated, all) => format!("arrivals simulated for {simulated} of {all} streams"),
    }
}

pub fn advice(advice: &Advice, settings: &Settings) -> String {
    match advice {
        Advice::Take { watermark, window, set_by: (_, stream) } => {
            let window = window.map_or(String::new(), |window| format!("a window of {window} and "));
            let budget = settings.latency_budget.map_or(String::new(), |budget| format!(", within {budget}"));
            format!(
                "Use {window}a watermark of {watermark}: at most {}% of each stream is late{budget}, wherever the \
                 windows begin. It is set by {stream}",
                settings.target_late.0
            )
        }
        Advice::Impossible(reason) => reason.clone(),
    }
}

/// The calculator's results, each with its name.
pub fn cost(batching: &Batching, estimate: &Estimate, settings: &Settings) -> Vec<(&'static str, String)> {
    let processing = if batching.batch_time.is_some() { "batch time" } else { "no batch time" };
    let wait = if settings.close == CloseRule::Bounds { "the longest measured wait" } else { "window, watermark" };
    let mut rows = vec![
        ("Latency", format!("{}: {wait} and {processing}", estimate.latency)),
        (
            "Load",
            format!(
                "{} frames/s: {} at {} Hz",
                number(estimate.load_hz),
                plural(batching.sources, "source"),
                number(batching.rate_hz)
            ),
        ),
    ];
    let consumers = estimate.consumers.zip(estimate.consumers_with_margin).zip(estimate.consumer_hz);
    rows.push((
        "Consumers",
        consumers.map_or("give a batch time to work them out".to_owned(), |((least, with_margin), rate_hz)| {
            format!("{least} at {} frames/s each; {with_margin} with the margin", number(rate_hz))
        }),
    ));
    rows.extend(estimate.frame_cost.map(|cost| ("A frame", format!("{cost} in batches of {}", batching.batch_size))));
    rows.extend(estimate.fixed_share.map(|share| {
        let verdict = if estimate.batching_pays == Some(true) { "" } else { ": under 30%, batching will not pay" };
        ("Fixed cost", format!("{:.0}% of a lone frame's{verdict}", (100.0 * share).floor()))
    }));
    let frames = estimate.backlog_frames;
    let entries = estimate.backlog_entries;
    let bytes = Bytes(estimate.backlog_bytes);
    rows.push((
        "Backlog",
        format!("{} in {}: {entries} entries, {bytes}", plural(frames, "frame"), batching.tolerated_delay),
    ));
    rows
}

/// A setting's value as it is typed.
pub fn setting(name: &str, settings: &Settings) -> String {
    Setting::named(name).map(|setting| setting.texts(settings).join("; ")).unwrap_or_default()
}

/// `Cut: window. Closed 30 ms later by clock, held open by imu`; `None` if it was not replayed.
pub fn closing(part: &StreamGroup, window: Window) -> Option<String> {
    let closure = part.replay()?.closure(window.index)?;
    let wait = closure.at - window.span.end;
    let side = if wait.as_nanos() < 0 { "early" } else { "later" };
    let holder = closure
        .held_by
        .map_or(String::new(), |stream| format!(", held open by {}", part.timeline.streams()[stream].id()));
    Some(format!("Cut: {}. Closed {} {side} by {}{holder}", window.cut.name(), wait.abs(), closure.by.name()))
}

/// Its sentence, and the note with which it was accepted.
pub fn finding(finding: &hyperframes_model::Finding, acceptance: Option<&str>) -> String {
    match acceptance {
        None => finding.message.clone(),
        Some("") => format!("Accepted: {}", finding.message),
        Some(note) => format!("Accepted ({note}): {}", finding.message),
    }
}

/// `240 frames copied, 60 encoded as h264`, for a stream's share of some segments.
pub fn treatment<'a>(kind: StreamKind, plans: impl Iterator<Item = &'a StreamPlan>) -> String {
    let (mut all, mut encoded, mut codec) = (0, 0, "");
    for plan in plans {
        all += plan.frames.len();
        if let Some((frames, name)) = plan.encoded {
            encoded += frames;
            codec = name;
        }
    }
    let how = if kind == StreamKind::Audio {
        format!("stored without loss as {codec}")
    } else {
        format!("encoded as {codec}")
    };
    match (all - encoded, encoded) {
        (0, 0) => "nothing in the span".to_owned(),
        (copied, 0) => format!("{} copied", kind.counted(copied)),
        (0, encoded) => format!("{} {how}", kind.counted(encoded)),
        (copied, encoded) => format!("{} copied, {encoded} {how}", kind.counted(copied)),
    }
}

/// `00:05.000 – 00:09.000`, and the true span if that is another.
pub fn true_span(plan: &SegmentPlan) -> String {
    let (asked, span) = (plan.clip.span, plan.span);
    let verb = if span.start < asked.start || span.end > asked.end {
        "widened to keyframes"
    } else {
        "ends with the recording"
    };
    let change = if span == asked { String::new() } else { format!(", {verb}: {} – {}", span.start, span.end) };
    format!("{} – {}{change}", asked.start, asked.end)
}

/// What to know of an export before it is written, each once.
pub fn export_remarks(clips: &[Clip], rejected: &SpanSet, plans: &[SegmentPlan]) -> Vec<String> {
    let gone = clips.iter().filter(|clip| rejected.cut_out_of(clip.span).is_empty());
    let gone = gone.map(|clip| format!("{}..{} is rejected, and gives nothing", clip.span.start, clip.span.end));
    let mut seen = std::collections::HashSet::new();
    gone.chain(plans.iter().flat_map(|plan| plan.remarks.clone()))
        .filter(|remark| seen.insert(remark.clone()))
        .collect()
}

/// `Kept 00:05.000 – 00:09.000 braking`.
pub fn segment(clip: &Clip) -> String {
    let verdict = if clip.decision == Decision::Keep { "Kept" } else { "Rejected" };
    format!("{verdict} {} – {} {}", clip.span.start, clip.span.end, clip.label).trim_end().to_owned()
}

/// `+2.3100 s`.
pub fn offset(seconds: f64) -> String {
    format!("{seconds:+.4} s")
}

/// `-41.8 ppm`; a dash where the overlap does not show it.
pub fn drift(drift: Option<f64>) -> String {
    drift.map_or("–".to_owned(), |drift| format!("{:+.1} ppm", drift * 1e6))
}

/// What was compared.
pub fn signals(alignment: &SourceAlignment) -> String {
    let [first, second] = &alignment.pair_match.signals;
    if alignment.pair[0] == alignment.partner {
        format!("{second} against {first}")
    } else {
        format!("{first} against {second}")
    }
}

/// What else a sync has found in a source: clock jumps, and lip sync.
pub fn remarks(found: &Found) -> Vec<String> {
    let distance =
        |early_s: f64| format!("{:.0} ms {}", 1e3 * early_s.abs(), if early_s > 0.0 { "early" } else { "late" });
    let fault = |run: &[Probe]| {
        let [from, to] = [run[0], run[run.len() - 1]].map(|probe| Time::ZERO + Delta::from_seconds_f64(probe.at));
        let worst = run
            .iter()
            .map(|probe| probe.offset)
            .fold(0.0, |worst: f64, each| if each.abs() > worst.abs() { each } else { worst });
        format!("its sound is up to {} from {from} to {to}, which viewers notice", distance(worst))
    };
    let mut remarks = found.notes.clone();
    if let Some(av_offset) = &found.av_offset {
        remarks.extend(av_offset.faults().map(fault));
        if av_offset.faults().next().is_none() {
            remarks.push(format!("its sound is {}, within the limits of lip sync", distance(av_offset.early_s())));
        }
    }
    remarks
}

/// How a source came to its place.
pub fn basis(basis: Basis) -> &'static str {
    match basis {
        Basis::SharedClock => "by a shared clock",
        Basis::Measured => "measured",
        Basis::ByHand => "set by hand",
        Basis::FileClock => "by a clock in the file",
        Basis::Profile => "by the profile",
        _ => "assumed",
    }
}

/// `5 × 36 × 64 × 3 uint8`.
pub fn shape(shape: &Shape) -> String {
    format!("{} {}", shape.shape.iter().map(ToString::to_string).collect::<Vec<_>>().join(" × "), shape.dtype)
}

/// How many rows a training set has, and why other windows are none.
pub fn rows(description: &Description) -> String {
    let windows = description.windows();
    let reasons = [
        (windows.not_ok, "not ok"),
        (windows.outside_segments, "rejected or outside the kept segments"),
        (windows.cut_short, "cut short by the end"),
    ];
    let left: Vec<_> =
        reasons.iter().filter(|(count, _)| *count > 0).map(|(count, reason)| format!("{count} {reason}")).collect();
    plural(windows.rows, "row")
        + &if left.is_empty() { String::new() } else { format!("; windows left out: {}", left.join(", ")) }
}

/// What a run has published.
pub fn published(figures: &publish::Figures) -> String {
    let counts = [
        (figures.resumed_after, "there already"),
        (figures.shed.frames, "frames shed"),
        (figures.shed.hyperframes, "hyperframes shed whole"),
        (figures.trimmed_unread, "entries trimmed unread"),
        (figures.reconnections, "reconnections"),
    ];
    let rest = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}"));
    std::iter::once(format!("Entries sent: {}", figures.sent)).chain(rest).collect::<Vec<_>>().join("; ")
}

/// The first few, one to a line.
pub fn file_names<'a>(paths: impl Iterator<Item = &'a std::sync::Arc<std::path::Path>>) -> String {
    let mut names: Vec<_> =
        paths.take(MAX_FILE_NAMES + 1).map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
    if let Some(last) = names.get_mut(MAX_FILE_NAMES) {
        *last = "…".into();
    }
    names.join("\n")
}

pub fn skew(skew: &hyperframes_engine::analysis::skew::Skew) -> String {
    let [median, worst] = [skew.median, skew.worst].map(|length| format!("{:+.3} ms", length.as_nanos_f64() / 1e6));
    let drift = skew.drift_ppm.map_or(String::new(), |ppm| format!(", drifting by {ppm:+.1} ppm"));
    format!("median {median}, worst {worst}{drift}")
}

/// A stream's id, state, rate, frames, missing frames and delay.
pub fn health(own: &Health) -> [String; 6] {
    let state = match own.state {
        StreamState::Running => own.state.name().to_owned(),
        _ => format!("{} {:.0} s", own.state.name(), own.silent_ns.as_seconds_f64().max(1.0)),
    };
    let rate = |hz: f64| if hz < 10_000.0 { format!("{hz:.1} Hz") } else { format!("{:.1} kHz", hz / 1000.0) };
    let delay = own.delay_ns.map(|delay| format!("{:.0} ms", 1000.0 * delay.as_seconds_f64()));
    let [rate, delay] = [own.rate_hz.map(rate), delay].map(|text| text.unwrap_or_else(|| "–".to_owned()));
    [own.id.clone(), state, rate, own.frames.to_string(), own.missing.to_string(), delay]
}

/// `2 segments and 1 annotation`.
pub fn marks(marks: &hyperframes_engine::review::handover::Marks) -> String {
    format!("{} and {}", plural(marks.clips.len(), "segment"), plural(marks.annotations.len(), "annotation"))
}

/// What holds a pipeline up.
pub fn pipeline(trial: &PipelineTrial) -> String {
    let stages = trial.pipeline.stages();
    let bottleneck = trial.bottleneck().map_or("No stage is short of workers.".to_owned(), |number| {
        let (stage, needed) = (&stages[number], trial.workers_needed(number).unwrap_or(1));
        let percent = 100.0 * trial.figures[number].load(stage);
        if percent < 100.0 {
            return format!("The busiest stage is {}, at {percent:.0}% load.", stage.name);
        }
        format!(
            "The bottleneck is {}, at {percent:.0}% load: it needs {} to keep up.",
            stage.name,
            plural(needed, "worker")
        )
    });
    let held = trial
        .most_held()
        .map(|(stage, input)| format!(" {} waits most for {}.", stages[stage].name, trial.name_of(input)));
    bottleneck + &held.unwrap_or_default()
}

/// Its name, how long the condition holds, its length, idle share, jerk and lag, and which of those are outliers.
pub fn survey_row(figures: &survey::Figures) -> [String; 7] {
    let length = |nanos: Option<i64>| nanos.map(|nanos| Delta::nanos(nanos).to_string()).unwrap_or_default();
    let holds = figures
        .hits
        .map(|hits| if hits == 0 { "never".to_owned() } else { format!("{hits}×, {}", length(figures.holds_ns)) });
    let outliers: Vec<_> = figures.outliers.iter().map(|own| format!("{own:?}").to_lowercase()).collect();
    [
        figures.recording.clone(),
        holds.unwrap_or_default(),
        length(figures.length_ns),
        figures.idle_share.map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default(),
        figures.jerk.map(|jerk| format!("{jerk:.2e}")).unwrap_or_default(),
        length(figures.lag_ns),
        if figures.error.is_some() { "not surveyed".to_owned() } else { outliers.join(", ") },
    ]
}

pub fn episodes(written: &lerobot::Written) -> String {
    let left_out =
        if written.left_out.is_empty() { String::new() } else { format!("; without {}", written.left_out.join(", ")) };
    format!("{}, {} at {} fps{left_out}", plural(written.episodes, "episode"), plural(written.rows, "row"), written.fps)
}

pub fn undecided(written: &lerobot::Written) -> Option<String> {
    (written.undecided > 0).then(|| format!("{} undecided, and left out", plural(written.undecided, "recording")))
}

/// For a joined clip.
pub fn black_pictures(count: usize) -> Option<String> {
    (count > 0).then(|| format!("The clip is black for {} that the camera lacks", plural(count, "frame")))
}
