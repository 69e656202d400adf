//! The batch calculator's inputs: the user's, and else the recording's.

use hyperframes_model::assemble::CloseRule;
use hyperframes_model::tune::{Batching, Estimate};
use hyperframes_model::{Delta, StreamKind};

use super::Figures;
use crate::recording::Recording;
use crate::schema::settings::Settings;

/// The sources are the cameras; without any, the periodic sensors, and else the sounds.
pub fn batching(recording: &Recording, settings: &Settings) -> Batching {
    let of_kind = |kind| {
        let streams = recording.streams().filter(|each| each.stream.kind() == kind);
        streams
            .filter_map(|each| Some((each.stream.timing().rate_hz()?, each.content.frame_bytes())))
            .collect::<Vec<_>>()
    };
    let kinds = [StreamKind::Video, StreamKind::Sensor, StreamKind::Audio];
    let own = kinds.into_iter().map(of_kind).find(|streams| !streams.is_empty()).unwrap_or_else(|| vec![(1.0, 0)]);
    let mut batching = Batching::default();
    batching.sources = settings.sources.unwrap_or(own.len());
    batching.rate_hz =
        settings.sampled_rate.map_or(own.iter().map(|own| own.0).sum::<f64>() / own.len() as f64, |rate| rate.0);
    batching.frame_bytes =
        settings.frame_size.map_or(own.iter().map(|own| own.1).sum::<usize>() / own.len(), |size| size.0);
    let period = Delta::from_seconds_f64(1.0 / (batching.rate_hz * batching.sources as f64)).max(Delta::NANOSECOND);
    let in_window = settings.window_in_use().map(|window| (window + period.scaled(1, 2)).whole_steps(period));
    batching.batch_size =
        settings.batch_size.or(settings.count.as_ref().map(|count| count.value)).or(in_window).unwrap_or(1).max(1);
    batching.batch_time = settings.batch_time;
    batching.fixed_cost = settings.fixed_cost;
    batching.tolerated_delay = settings.tolerated_delay;
    batching.margin = settings.margin.0;
    batching
}

/// Closing by bounds, a window waits for the slowest stream, so the latency is that which `figures` have measured.
pub fn estimate(batching: &Batching, settings: &Settings, figures: Option<&Figures>) -> Estimate {
    let measured = figures.and_then(|figures| figures.latency).filter(|_| settings.close == CloseRule::Bounds);
    match measured {
        Some(latency) => batching.estimate(latency.max, Delta::ZERO),
        None => batching.estimate(settings.window_in_use().unwrap_or_default(), settings.watermark.unwrap_or_default()),
    }
}
