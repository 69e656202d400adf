//! The spectrum over time of one channel of a sound or a sensor.

use std::f32::consts::PI;
use std::ops::Range;

use hyperframes_formats::Content;
use hyperframes_media::SoundDecoder;
use hyperframes_model::{Delta, Span};
use realfft::RealFftPlanner;

use crate::recording::Recording;

const SOUND_WINDOW: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub stream: usize,
    pub channel: usize,
    pub span: Span,
    pub columns: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Spectrogram {
    /// Half the stream's rate, which is the frequency of the last bin.
    pub highest_hz: f64,
    /// The amplitudes in dB from 0 Hz up, at the middle of each column. A column that takes in a hole is empty.
    pub columns: Vec<Vec<f32>>,
}

/// It has no columns if the stream has no steady rate.
pub fn of(recording: &Recording, wanted: &Wanted) -> Spectrogram {
    let each = recording.stream(wanted.stream);
    let (stream, frames) = (each.stream, each.stream.timing().len());
    let Some(rate_hz) = stream.timing().rate_hz() else { return Spectrogram::default() };
    let mut decoder = if let Content::Audio(track) = each.content { SoundDecoder::open(track).ok() } else { None };
    // A sensor's window lasts about half a second.
    let sensor_window = [32, 64, 128].into_iter().find(|&rows| rows as f64 >= rate_hz / 2.0).unwrap_or(256);
    let window = if decoder.is_some() { SOUND_WINDOW } else { sensor_window };
    let mut read = |rows: Range<usize>| -> Option<Vec<f64>> {
        match (each.content, &mut decoder) {
            (Content::Audio(track), Some(decoder)) => {
                let mut values: Vec<f32> = Vec::new();
                decoder.read(rows, &mut values).ok()?;
                Some(values.into_iter().skip(wanted.channel).step_by(track.channels()).map(f64::from).collect())
            }
            (content, _) => Some(content.table()?.channels.get(wanted.channel)?.values.within(rows).collect()),
        }
    };
    let transform = RealFftPlanner::<f32>::new().plan_fft_forward(window);
    let column = |column: usize| {
        let time = wanted.span.start + wanted.span.length().scaled(2 * column + 1, 2 * wanted.columns);
        let start = stream.count_before(time).saturating_sub(window / 2).min(frames.checked_sub(window)?);
        let span = Span::new(stream.time_of(start), stream.time_of(start + window - 1) + Delta::NANOSECOND);
        if stream.missing_in(span) > 0 || !stream.span().contains(time) {
            return None;
        }
        let values = read(start..start + window)?;
        // Gravity and other offsets would drown the low frequencies.
        let mean = Some(values.iter().sum::<f64>() / window as f64).filter(|mean| mean.is_finite())?;
        let hann = |index: usize| (PI * index as f32 / window as f32).sin().powi(2);
        #[expect(clippy::cast_possible_truncation, reason = "a picture needs few digits")]
        let mut weighted: Vec<f32> =
            values.iter().enumerate().map(|(index, value)| (value - mean) as f32 * hann(index)).collect();
        let mut spectrum = transform.make_output_vec();
        transform.process(&mut weighted, &mut spectrum).ok()?;
        Some(spectrum.iter().map(|bin| 20.0 * (4.0 * bin.norm() / window as f32).max(1e-9).log10()).collect())
    };
    Spectrogram {
        highest_hz: rate_hz / 2.0,
        columns: (0..wanted.columns).map(column).map(Option::unwrap_or_default).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::testing::{open, span};

    #[test]
    fn a_vibration_shows_at_its_frequency_and_size_and_a_gap_stays_empty() {
        let folder = tempfile::tempdir().unwrap();
        let mut text = "time_ms,az\n".to_owned();
        for row in (0..1000).filter(|row| !(480..520).contains(row)) {
            writeln!(text, "{},{}", 10 * row, 9.8 + (row as f32 * PI / 2.0).sin()).unwrap();
        }
        std::fs::write(folder.path().join("imu.csv"), text).unwrap();
        let found =
            of(&open(folder.path()).recording, &Wanted { stream: 0, channel: 0, span: span(0, 10_000), columns: 5 });
        let (bin, level) = found.columns[0].iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        assert_eq!(format!("{:.0} Hz", bin as f64 * found.highest_hz / 32.0), "25 Hz");
        assert!(level.abs() < 0.1, "{level} dB");
        assert_eq!(found.columns.iter().position(Vec::is_empty), Some(2));
    }
}
