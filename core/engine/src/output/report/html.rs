//! The parts of a report's page. It holds all that it shows, and runs no script. Maud escapes every text.

use std::collections::BTreeSet;

use hyperframes_model::{FindingKind, Severity, StreamKind, Time};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Checked, Format, Totals, thumbnails};
use crate::review::Decision;
use crate::schema::queue::Ruling;
use crate::schema::report::{Report, StreamReport};

const STYLE: &str = include_str!("report.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
/// The timeline's width, in the units of its picture.
const WIDTH: f64 = 1000.0;
const MAX_SEGMENTS: usize = 500;
/// Where the rows and the sections go. No escaped text can hold it.
const SLOT: &str = "<slot>";

fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-5 { "<0.001%".to_owned() } else { format!("{}%", (share * 1e5).round() / 1e3) }
}

/// What comes before the rows, between them and the sections, and after those.
pub(super) fn frame(title: &str, totals: Option<&Totals>, profile: Option<&str>) -> [String; 3] {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                @if let Some(totals) = totals {
                    h1 { bdi { (title) } }
                    (overview(totals))
                    table.queue {
                        thead { tr { th { "Recording" } th { "Verdict" } th.number { "Length" } th.number { "Lost" } th { "Hyperframes" } th { "Worst" } th { "Review" } } }
                        tbody { (PreEscaped(SLOT)) }
                    }
                } @else { (PreEscaped(SLOT)) }
                (PreEscaped(SLOT))
                footer {
                    @if let Some(profile) = profile { h3 { "Profile" } pre { (profile) } }
                    p { "Made by Hyperframes " (env!("CARGO_PKG_VERSION")) " on " (jiff::Zoned::now().strftime("%Y-%m-%d at %H:%M %Z").to_string()) "." }
                }
            }
        }
    };
    let mut parts = page.0.split(SLOT).map(str::to_owned);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn overview(totals: &Totals) -> Markup {
    let streams = totals.failing_streams();
    html! {
        p.totals {
            span { b { (totals.recordings) } " recordings" }
            span { b.good { (totals.recordings - totals.failed) } " pass" }
            span { b.error { (totals.failed) } " fail" }
            span { b { (totals.length) } " in all" }
        }
        @if !streams.is_empty() {
            p { "Fails most: "
                @for (index, (stream, count)) in streams.iter().take(5).enumerate() { @if index > 0 { ", " } b { bdi { (stream) } } " in " (count) }
                "."
            }
        }
    }
}

fn verdict(report: &Report) -> Markup {
    html! { span class={ "verdict " (report.verdict.name()) } { (report.verdict.name()) } }
}

fn review(ruling: Option<&Ruling>) -> Markup {
    html! { @if let Some(ruling) = ruling { b { (ruling.word()) } " " bdi { (ruling.note) } " " span.info { bdi { (ruling.signature()) } } } }
}

pub(super) fn row(number: usize, report: &Report, ruling: Option<&Ruling>) -> Markup {
    let letters: Vec<char> = report.statuses.chars().collect();
    let runs = letters.chunk_by(char::eq).scan(0, |x, run| Some((std::mem::replace(x, *x + run.len()), run)));
    html! {
        tr {
            td { a href={ "#r" (number) } { bdi { (report.recording) } } }
            td { (verdict(report)) }
            td.number { (report.duration_ns.since_zero()) }
            td.number { (percent(report.share_lost)) }
            td { svg.strip viewBox={ "0 0 " (letters.len().max(1)) " 4" } preserveAspectRatio="none" {
                @for (x, run) in runs {
                    @let (class, y, height) = match run[0] { 'x' => ("error", 0, 4), 'w' => ("warning", 0, 4), '.' => ("present", 1, 2), _ => ("info", 2, 1) };
                    rect class=(class) x=(x) y=(y) width=(run.len()) height=(height) {}
                }
            } }
            td { bdi { (report.worst()) } }
            td { (review(ruling)) }
        }
    }
}

/// Marks are rounded to the picture's units, so that its size does not grow with their number.
fn lane(report: &Report, name: &str, marks: impl Iterator<Item = (u8, &'static str, Time, Time)>) -> Markup {
    let x = |time: Time| {
        (WIDTH * time.as_nanos() as f64 / (report.duration_ns.as_nanos() as f64).max(1.0)).clamp(0.0, WIDTH).round()
    };
    let place = |(layer, class, start, end)| {
        (layer, class, x(start).min(WIDTH - 3.0).to_string(), (x(end) - x(start)).max(3.0).to_string())
    };
    html! {
        div { bdi { (name) } }
        svg viewBox={ "0 0 " (WIDTH) " 10" } preserveAspectRatio="none" {
            @for (layer, class, x, width) in marks.map(place).collect::<BTreeSet<_>>() {
                @let inset = if layer == 0 { 3 } else { 0 };
                rect class=(class) x=(x) y=(inset) width=(width) height=(10 - 2 * inset) {}
            }
        }
    }
}

fn timeline(report: &Report) -> Markup {
    let of_stream = |stream: &StreamReport| {
        let own = report.faults().filter(|each| each.stream.as_ref() == Some(&stream.id));
        let faults = own.filter_map(|each| {
            Some((1 + u8::from(each.severity == Severity::Error), each.severity.name(), each.start_ns?, each.end_ns?))
        });
        lane(report, &stream.id, [(0, "present", stream.start_ns, stream.end_ns)].into_iter().chain(faults))
    };
    let segments = report
        .segments
        .iter()
        .map(|each| (1, if each.verdict == Decision::Keep { "good" } else { "error" }, each.start_ns, each.end_ns));
    html! {
        div.timeline role="img" aria-label="The streams over time, with their faults" {
            @for stream in &report.streams { (of_stream(stream)) }
            @if !report.segments.is_empty() { (lane(report, "Segments", segments)) }
            div {}
            div.ruler { @for quarter in 0..=4 { span { (Time::ZERO + report.duration_ns.since_zero().scaled(quarter, 4)) } } }
        }
    }
}

fn holds(stream: &StreamReport) -> String {
    let size = stream.width.zip(stream.height).map(|(width, height)| format!("{width}×{height}"));
    let channels = stream
        .channel_count
        .map(|count| format!("{count} ch"))
        .or(stream.channels.as_ref().map(|names| names.join(", ")));
    [stream.codec.clone(), size, channels].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn streams(report: &Report) -> Markup {
    html! { table {
        thead { tr { th { "Stream" } th.number { "Frames" } th.number { "Missing" } th.number { "Rate" } th.number { "Start" } th.number { "End" } th { "Holds" } } }
        @for stream in &report.streams { tr {
            td { bdi { (stream.id) } }
            td.number { (stream.kind.counted(stream.frames)) }
            td.number.error[stream.missing > 0] { (stream.missing) @if stream.missing > 0 { " (" (percent(stream.share_lost())) ")" } }
            td.number { @match stream.rate_hz { Some(rate) => { ((rate * 100.0).round() / 100.0) @if stream.kind == StreamKind::Video { " fps" } @else { " Hz" } }, None => "irregular" } }
            td.number { (stream.start_ns) }
            td.number { (stream.end_ns) }
            td { bdi { (holds(stream)) } }
        } }
    } }
}

fn findings(Checked { report, thumbnails }: &Checked, format: Format) -> Markup {
    // Among many recordings, the notes that every one of them has would drown the faults.
    let is_wanted = |index: &usize| {
        format == Format::Page
            || !matches!(
                report.findings[*index].kind,
                FindingKind::NotSynced | FindingKind::Guess | FindingKind::Skipped
            )
    };
    let listed: Vec<usize> = thumbnails::worst(report, format.thumbnails()).into_iter().filter(is_wanted).collect();
    let left_out = (0..report.findings.len()).filter(is_wanted).count() - listed.len();
    html! { @if !listed.is_empty() {
        h3 { "Findings" }
        table.findings { @for index in listed {
            @let finding = &report.findings[index];
            tr {
                @if !thumbnails.is_empty() { td.picture { @if let Some(png) = thumbnails.get(&index) { img alt="The picture at that moment" src={ "data:image/png;base64," (png) }; } } }
                td class={ "kind " (finding.severity.name()) } { b { (finding.kind.name()) } br; (finding.severity.name()) }
                td.number { @if let Some(start) = finding.start_ns { (start) } }
                td.wide {
                    @if let Some(stream) = &finding.stream { b { bdi { (stream) } } br; }
                    bdi { (finding.message) }
                    @if finding.accepted { br; b.good { "Accepted " } bdi { (finding.note.as_deref().unwrap_or_default()) } }
                }
            }
        } }
        @if left_out > 0 { p.info { "These are the worst; " (left_out) " more are left out." } }
    } }
}

fn segments(report: &Report) -> Markup {
    html! { @if !report.segments.is_empty() {
        h3 { "Segments" }
        table {
            thead { tr { th { "Verdict" } th.number { "Start" } th.number { "End" } th { "Label" } th { "Note" } } }
            @for segment in report.segments.iter().take(MAX_SEGMENTS) { tr {
                td.kind.good[segment.verdict == Decision::Keep].error[segment.verdict == Decision::Reject] { (segment.verdict.name()) }
                td.number { (segment.start_ns) }
                td.number { (segment.end_ns) }
                td { bdi { (segment.label) } }
                td { bdi { (segment.note) } }
            } }
        }
        @if report.segments.len() > MAX_SEGMENTS { p.info { (report.segments.len() - MAX_SEGMENTS) " more are left out." } }
    } }
}

fn annotations(report: &Report) -> Markup {
    html! { @if !report.annotations.is_empty() {
        h3 { "Annotations" }
        table {
            thead { tr { th { "Tier" } th.number { "Start" } th.number { "End" } th { "Label" } th { "Stream" } th { "Note" } } }
            @for each in report.annotations.iter().take(MAX_SEGMENTS) { tr {
                td { bdi { (each.tag.tier) } }
                td.number { (each.start_ns) }
                td.number { @if !each.is_point() { (each.end_ns) } }
                td { bdi { (each.tag.label) } }
                td {
                    bdi { (each.tag.stream.as_deref().unwrap_or_default()) }
                    @if let Some(region) = each.tag.region { ", " (region.width) "×" (region.height) " at " (region.x) ", " (region.y) }
                }
                td { bdi { (each.tag.note) } }
            } }
        }
        @if report.annotations.len() > MAX_SEGMENTS { p.info { (report.annotations.len() - MAX_SEGMENTS) " more are left out." } }
    } }
}

pub(super) fn section(number: usize, checked: &Checked, ruling: Option<&Ruling>, format: Format) -> Markup {
    let report = &checked.report;
    html! { section id={ "r" (number) } {
        header {
            h2 { (verdict(report)) " " bdi { (report.recording) } }
            p.info {
                "Checked: " (report.scope()) " · length " (report.duration_ns.since_zero()) " · errors " (report.count(Severity::Error)) " · warnings " (report.count(Severity::Warning))
                @if !report.settings.is_empty() { " · settings " code { (report.settings.join(" ")) } }
            }
            @if ruling.is_some() { p { (review(ruling)) } }
            @if !report.broken_rules.is_empty() { ul { @for rule in &report.broken_rules { li { bdi { (rule.message) } } } } }
            @if !report.streams.is_empty() { (timeline(report)) }
        }
        @if !report.streams.is_empty() { (streams(report)) }
        (findings(checked, format))
        (segments(report))
        (annotations(report))
    } }
}
