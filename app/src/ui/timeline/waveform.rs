//! A sound's lane: the least and greatest value in each column, and up close the samples themselves.

use std::ops::Range;
use std::sync::Arc;

use egui::{Mesh, Rect, Shape, Stroke, Ui, pos2};
use hyperframes_engine::AudioTrack;
use hyperframes_engine::analysis::signals::BLOCK_SAMPLES;
use hyperframes_engine::document::{SampleFeed, Samples};
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::Stream;

use super::{Axis, Row};
use crate::ui::look::{paint, theme};
use crate::ui::memo::Memo;

/// A quiet recording is drawn taller, but its noise must not look like sound.
const LOWEST_PEAK: f32 = 0.05;

#[derive(Default)]
pub struct WaveformLane {
    feed: Option<SampleFeed>,
    mesh: Memo<(Axis, Rect, u64, Range<usize>), Arc<Mesh>>,
}

/// The values of `wanted`, channel by channel within each sample, if all of them are at hand.
fn values_of<'a>(samples: &'a Samples, wanted: &Range<usize>, channels: usize) -> Option<&'a [f32]> {
    let first = wanted.start.checked_sub(samples.range.start)?;
    samples.values.get(first * channels..(first + wanted.len()) * channels)
}

impl WaveformLane {
    pub fn paint(&mut self, ui: &Ui, row: Row<'_>, each: StreamRef<'_>, track: &Arc<AudioTrack>) {
        let session = row.session;
        let axis = row.axis;
        let stream = each.stream;
        let painter = row.painter(ui);
        let waveform = session.document.analyses()[each.index].waveform.as_ref();
        let whole = waveform.and_then(|waveform| waveform.extent(0, 0..stream.timing().len()));
        let peak = whole.map_or(1.0, |[least, most]| most.max(-least).max(LOWEST_PEAK));
        let y_of = |value: f32| row.body.center().y - (value / peak).clamp(-1.0, 1.0) * row.body.height() / 2.0;

        let visible = stream.frames_in(axis.span);
        let visible = visible.start.saturating_sub(1)..(visible.end + 1).min(stream.timing().len());
        let per_column = paint::narrow(axis.length_of(1.0).as_seconds_f64() * f64::from(track.rate));
        let samples = if per_column < BLOCK_SAMPLES as f32 {
            self.feed
                .get_or_insert_with(|| SampleFeed::new(Arc::clone(track), Arc::clone(&session.wake)))
                .fetch(visible.clone())
        } else {
            Arc::default()
        };
        if let Some(values) = values_of(&samples, &visible, track.channels()).filter(|_| per_column < 2.0) {
            for channel in (0..track.channels()).rev() {
                let colour = if channel == 0 { theme::wave() } else { theme::series(channel - 1) };
                let points = visible.clone().zip(values.iter().skip(channel).step_by(track.channels()));
                let points: Vec<_> = points
                    .map(|(sample, &value)| pos2(axis.x_from_time(stream.time_of(sample)), y_of(value)))
                    .collect();
                if per_column < 0.15 {
                    painter.extend(points.iter().map(|&point| Shape::circle_filled(point, 2.2, colour)));
                }
                painter.line(points, Stroke::new(1.2, colour));
            }
            return;
        }
        let extent = |wanted: Range<usize>| match values_of(&samples, &wanted, track.channels()) {
            Some(values) => Some(
                values.iter().fold([1.0, -1.0], |[least, most]: [f32; 2], &value| [least.min(value), most.max(value)]),
            ),
            None => waveform?.extent(0, wanted),
        };
        let key = (axis, row.body, session.revision, samples.range.clone());
        painter.add(Shape::Mesh(Arc::clone(self.mesh.get(key, || Arc::new(columns(axis, stream, extent, y_of))))));
    }
}

fn columns(
    axis: Axis,
    stream: &Stream,
    extent: impl Fn(Range<usize>) -> Option<[f32; 2]>,
    y_of: impl Fn(f32) -> f32,
) -> Mesh {
    let mut mesh = Mesh::default();
    for (x, span) in axis.columns() {
        let samples = stream.frames_in(span);
        // The sample before joins each column to its neighbour.
        let extent = (!samples.is_empty()).then(|| extent(samples.start.saturating_sub(1)..samples.end));
        if let Some([least, most]) = extent.flatten() {
            mesh.add_colored_rect(
                Rect::from_x_y_ranges(x..=x + 1.0, y_of(most) - 0.5..=y_of(least) + 0.5),
                theme::wave(),
            );
        }
    }
    mesh
}
