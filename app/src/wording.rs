//! Phrases that the commands and the window share.

use hyperframes_engine::StreamRef;
use hyperframes_engine::read::Content;
use hyperframes_model::StreamKind;

/// `1 error`, `2 errors`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Four significant digits, without trailing zeros.
pub fn number(value: f64) -> String {
    let decimals = [1000.0, 100.0, 10.0, 1.0, 0.1, 0.01].iter().filter(|&&limit| value.abs() < limit).count();
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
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
        Content::Audio(audio) if audio.channels <= 2 => format!("{rate} · {}", ["mono", "stereo"][audio.channels - 1]),
        Content::Audio(audio) => format!("{rate} · {} channels", audio.channels),
        Content::Table(_) if kind == StreamKind::Event => kind.counted(timing.len()),
        Content::Table(table) => format!("{rate} · {}", plural(table.channels.len(), "channel")),
    }
}
