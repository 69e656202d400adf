//! Plots of a stream's timing: around one finding, and as a whole.

use egui::Ui;
use egui_plot::{Bar, BarChart, HLine, Line, LineStyle, Plot, Points};
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::inspect::IntervalSummary;
use hyperframes_model::{Delta, FindingKind, Span, Stream};

use crate::ui::look::plots::{self, millis};
use crate::ui::look::theme;
use crate::wording;

const FRAMES_EACH_SIDE: usize = 40;
const SOUND_POINTS: usize = 300;

fn captioned<'a>(ui: &mut Ui, caption: &str) -> Plot<'a> {
    plots::captioned_within(ui, caption, 80.0..=200.0).include_y(0.0)
}

/// Faults inside the signal have no plot: their evidence is the lane itself.
pub fn ui(ui: &mut Ui, each: StreamRef<'_>, kind: FindingKind, span: Span) {
    use FindingKind::{BadRow, ClockJump, ClockWrap, Drift, Duplicate, Gap, OutOfOrder, RateChange};
    if matches!(kind, Gap | Duplicate | OutOfOrder | ClockJump | ClockWrap | RateChange | BadRow | Drift) {
        match each.content {
            Content::Audio(track) => deficit_ui(ui, each.stream, track.rate, span),
            _ => intervals_ui(ui, each.stream, span),
        }
    }
}

fn intervals_ui(ui: &mut Ui, stream: &Stream, span: Span) {
    let centre = stream.count_before(span.start);
    let frames = centre.saturating_sub(FRAMES_EACH_SIDE).max(1)..(centre + FRAMES_EACH_SIDE).min(stream.timing().len());
    let point = |frame: usize| [frame as f64, millis(stream.time_of(frame) - stream.time_of(frame - 1))];
    let (inside, outside): (Vec<_>, Vec<_>) =
        frames.partition(|&frame| (span.start..=span.end).contains(&stream.time_of(frame)));
    let periods = [span.start - Delta::NANOSECOND, span.end].map(|time| stream.period_at(time));
    let plot = captioned(ui, "Interval before each frame, and the period (ms)");
    plot.label_formatter(|hover| {
        plots::hovered(hover).map(|point| format!("No. {:.0}: {} ms", point.x, wording::number(point.y)))
    })
    .show(ui, |plot| {
        for period in periods.into_iter().flatten() {
            plot.hline(
                HLine::new("period", millis(period))
                    .color(theme::good())
                    .style(LineStyle::dashed_dense())
                    .allow_hover(false),
            );
        }
        for (frames, colour, radius) in [(outside, theme::accent(), 1.8), (inside, theme::error(), 3.0)] {
            plot.points(
                Points::new("intervals", frames.into_iter().map(point).collect::<Vec<_>>())
                    .color(colour)
                    .radius(radius),
            );
        }
    });
}

/// Samples have no timestamps of their own, so this plots the time that has passed less the sound that has played.
/// A hole shows as a step.
fn deficit_ui(ui: &mut Ui, stream: &Stream, rate: u32, span: Span) {
    let margin = span.length().max(Delta::millis(250));
    let samples = stream.frames_in(Span::new(span.start - margin, span.end + margin));
    let point = |sample: usize| {
        let played = Delta::SECOND.scaled(sample - samples.start, rate as usize);
        let time = stream.time_of(sample);
        [time.since_zero().as_seconds_f64(), millis(time - stream.time_of(samples.start) - played)]
    };
    let points: Vec<_> = samples.clone().step_by(samples.len() / SOUND_POINTS + 1).map(point).collect();
    let plot = captioned(ui, "Sound short of its timestamps (ms), by second");
    plot.label_formatter(|hover| plots::hovered(hover).map(|point| format!("{} ms", wording::number(point.y))))
        .show(ui, |plot| plot.line(Line::new("deficit", points).color(theme::accent()).width(1.5)));
}

/// The heights are logarithmic, or one long interval among thousands would not show.
pub fn histogram_ui(ui: &mut Ui, IntervalSummary { bin_width, histogram, .. }: &IntervalSummary) {
    let (width, last) = (millis(*bin_width), histogram.len() - 1);
    let bar = |(bin, &count): (usize, &usize)| {
        let name = format!("{count} of {}{}", *bin_width * bin, if bin == last { " or more" } else { "" });
        Bar::new(bin as f64 * width, (count as f64).log10() + 1.0).width(width).name(name).fill(theme::accent())
    };
    let bars = histogram.iter().enumerate().filter(|(_, count)| **count > 0).map(bar).collect();
    let plot = captioned(ui, "Number of intervals, by length (ms)").include_x(0.0).include_x(last as f64 * width);
    let label = |mark: egui_plot::GridMark, _: &_| {
        if mark.value >= 1.0 && mark.value.fract() == 0.0 {
            format!("{:.0}", 10_f64.powf(mark.value - 1.0))
        } else {
            String::new()
        }
    };
    plot.y_axis_formatter(label).y_grid_spacer(egui_plot::uniform_grid_spacer(|_| [1.0, 2.0, 4.0])).show(ui, |plot| {
        plot.bar_chart(
            BarChart::new("intervals", bars)
                .color(theme::accent())
                .element_formatter(Box::new(|bar, _| bar.name.clone())),
        );
    });
}
