//! A sound's lane: for each channel the least and greatest value in each column, and up close the samples themselves.

use std::ops::Range;
use std::sync::Arc;

use egui::{Align2, Mesh, Rect, Shape, Stroke, Ui, pos2};
use hyperframes_engine::AudioTrack;
use hyperframes_engine::analysis::signals::{BLOCK_SAMPLES, Waveform};
use hyperframes_engine::document::{SampleFeed, Samples};
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::{Span, Stream};

use super::{Axis, Row};
use crate::ui::look::{paint, theme};
use crate::ui::memo::Memo;
use crate::wording;

/// A quiet recording is drawn taller, but its noise must not look like sound.
const LOWEST_PEAK: f32 = 0.05;

/// The axis, the lane's place, the session's revision, the stream's span and the samples at hand.
type Drawing = (Axis, Rect, u64, Span, Range<usize>);

#[derive(Default)]
pub struct WaveformLane {
    feed: Option<SampleFeed>,
    mesh: Memo<Drawing, Arc<Mesh>>,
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
        let waveform = row.footage.analyses[each.index].waveform.as_ref();
        let bands = Waveform::count(track.channels());
        // The channels share a scale, so that a dead one looks dead.
        let whole = (0..bands).filter_map(|band| waveform?.extent(band, 0..stream.timing().len()));
        let peak =
            whole.map(|[least, most]| most.max(-least)).reduce(f32::max).map_or(1.0, |peak| peak.max(LOWEST_PEAK));
        let pitch = row.body.height() / bands as f32;
        let y_of = |band: usize, value: f32| {
            row.body.top() + pitch * (band as f32 + 0.5 - 0.5 * (value / peak).clamp(-1.0, 1.0))
        };
        for band in (0..bands).filter(|_| bands > 1 && pitch >= 9.0) {
            let name = wording::sound_channel(band, track.channels());
            let place = pos2(row.body.left() - 2.0, y_of(band, 0.0));
            ui.painter().text(place, Align2::RIGHT_CENTER, name, egui::FontId::proportional(9.5), theme::dim());
        }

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
            for channel in 0..track.channels() {
                let band = channel.min(bands - 1);
                let points = visible.clone().zip(values.iter().skip(channel).step_by(track.channels()));
                let points: Vec<_> = points
                    .map(|(sample, &value)| pos2(axis.x_from_time(stream.time_of(sample)), y_of(band, value)))
                    .collect();
                if per_column < 0.15 {
                    painter.extend(points.iter().map(|&point| Shape::circle_filled(point, 2.2, theme::wave())));
                }
                painter.line(points, Stroke::new(1.2, theme::wave()));
            }
            return;
        }
        let extent = |band: usize, wanted: Range<usize>| match values_of(&samples, &wanted, track.channels()) {
            Some(values) => {
                let own =
                    values.iter().enumerate().filter(|(index, _)| (index % track.channels()).min(bands - 1) == band);
                Some(own.fold([1.0, -1.0], |[least, most]: [f32; 2], (_, &value)| [least.min(value), most.max(value)]))
            }
            None => waveform?.extent(band, wanted),
        };
        let mesh = || {
            let mut mesh = Mesh::default();
            for band in 0..bands {
                mesh.append(columns(axis, stream, |wanted| extent(band, wanted), |value| y_of(band, value)));
            }
            Arc::new(mesh)
        };
        let key = (axis, row.body, session.revision, stream.span(), samples.range.clone());
        painter.add(Shape::Mesh(Arc::clone(self.mesh.get(key, mesh))));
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
