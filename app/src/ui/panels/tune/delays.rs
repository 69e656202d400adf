//! A replay over time: each frame's delay against its deadline, and what the buffer held.

use egui::Ui;
use egui_plot::{Corner, HoverPosition, Legend, Line, PlotPoint, Points, VLine};
use hyperframes_engine::analysis::tune::StreamGroup;
use hyperframes_engine::schema::settings::Bytes;
use hyperframes_model::tune::LateFrame;
use hyperframes_model::{Delta, Span, Time};

use super::clicked;
use crate::state::{Action, Session, Transport};
use crate::ui::look::plots::{self, millis};
use crate::ui::look::theme;
use crate::ui::memo::Memo;
use crate::wording;

const MAX_POINTS: usize = 2000;
/// More deadlines than this would draw as a solid band, so only the tightest of each is shown.
const MAX_TEETH: usize = 80;
const MAX_DEADLINES: usize = 400;
/// How near a click must be to a late frame.
const REACH: f32 = 10.0;

fn seconds(time: Time) -> f64 {
    time.since_zero().as_seconds_f64()
}

fn point(time: Time, until: Time) -> PlotPoint {
    PlotPoint::new(seconds(time), millis(until - time))
}

#[derive(Default)]
struct Drawn {
    /// By the index of their stream.
    frames: Vec<(usize, Vec<PlotPoint>)>,
    late: Vec<LateFrame>,
    deadline: Vec<PlotPoint>,
    has_teeth: bool,
}

impl Drawn {
    fn new(part: &StreamGroup, span: Span) -> Option<Self> {
        let (traffic, replay) = part.live.as_ref()?;
        let most = (MAX_POINTS / part.streams.len().max(1)).max(20);
        let frames = part.streams.iter().zip(traffic.streams()).map(|(&stream, arrivals)| {
            (stream, arrivals.sample(span, most).map(|(time, arrival)| point(time, arrival)).collect())
        });
        let late = replay.late_frames(span);
        let windows = part.windows.index_at(span.start)..part.windows.index_at(span.end) + 1;
        let (has_teeth, step) = (windows.len() <= MAX_TEETH, windows.len() / MAX_DEADLINES + 1);
        let closed =
            windows.step_by(step).filter_map(|index| Some((part.windows.get(index)?.span, replay.closure(index)?.at)));
        let deadline = closed
            .flat_map(|(span, at)| has_teeth.then(|| point(span.start, at)).into_iter().chain([point(span.end, at)]));
        let late = late.iter().step_by(late.len() / MAX_POINTS + 1).copied().collect();
        Some(Self { frames: frames.collect(), late, deadline: deadline.collect(), has_teeth })
    }
}

#[derive(Default)]
pub struct Delays(Memo<(Span, u64, usize), Drawn>);

impl Delays {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, legend: &super::Legend, actions: &mut Vec<Action>) {
        let span = session.playback.view.span();
        let drawn = self.0.get((span, session.cutting.revision, session.playback.lead), || {
            Drawn::new(session.part(), span).unwrap_or_default()
        });
        let deadline = if drawn.has_teeth { "the deadlines" } else { "the tightest deadline" };
        let plot = plots::captioned(ui, &format!("Delays (ms), and {deadline}. Click to go there")).include_y(0.0);
        let label = |hover: &HoverPosition<'_>| match hover {
            HoverPosition::NearDataPoint { plot_name, position, .. } => {
                Some(format!("{plot_name}: {} ms", wording::number(position.y)))
            }
            HoverPosition::Elsewhere { .. } => None,
        };
        let shown = plot.label_formatter(label).show(ui, |plot| {
            plot.set_plot_bounds_x(seconds(span.start)..=seconds(span.end));
            plot.set_auto_bounds([false, true]);
            // As one line, the teeth's sharp turns are drawn filled in.
            for piece in drawn.deadline.chunks(if drawn.has_teeth { 2 } else { usize::MAX }) {
                plot.line(Line::new("deadline", piece).color(theme::dim()).width(1.0));
            }
            for (stream, points) in &drawn.frames {
                let id = session.recording().stream(*stream).label;
                plot.points(Points::new(id, &points[..]).color(legend.colour_of(*stream)).radius(1.0));
            }
            let late: Vec<_> = drawn
                .late
                .iter()
                .map(|frame| point(frame.time, frame.arrival))
                .map(|point| [point.x, point.y])
                .collect();
            plot.points(
                Points::new("late", late).color(theme::warning()).shape(egui_plot::MarkerShape::Diamond).radius(3.5),
            );
            plot.vline(VLine::new("", seconds(session.playhead())).color(theme::text()).allow_hover(false));
            let place = clicked(plot)?;
            let distance = |frame: &LateFrame| {
                plot.screen_from_plot(point(frame.time, frame.arrival)).distance(plot.screen_from_plot(place))
            };
            let nearest = drawn
                .late
                .iter()
                .filter(|frame| distance(frame) < REACH)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            Some(nearest.map_or(Time::ZERO + Delta::from_seconds_f64(place.x), |frame| frame.time))
        });
        shown.response.accessible_name("Delay against deadline");
        actions.extend(shown.inner.map(|time| Action::Playback(Transport::GoTo(time))));
    }
}

/// Both curves share an axis, as shares of their peaks.
pub fn buffer_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let Some(replay) = session.part().replay() else { return };
    let peak = replay.peak();
    let caption = format!(
        "The buffer by second, in % of its peak of {} and {}",
        wording::plural(peak.frames, "frame"),
        Bytes(peak.bytes)
    );
    let label = |hover: &HoverPosition<'_>| {
        let place = plots::hovered(hover)?;
        let (_, held) = replay.buffer().get(replay.buffer().partition_point(|(at, _)| seconds(*at) < place.x))?;
        Some(format!("{}, {}", wording::plural(held.frames, "frame"), Bytes(held.bytes)))
    };
    let plot = plots::captioned(ui, &caption).include_y(0.0).legend(Legend::default().position(Corner::RightTop));
    let shown = plot.label_formatter(label).show(ui, |plot| {
        for (index, name) in ["frames", "bytes"].into_iter().enumerate() {
            let share = |held: hyperframes_model::assemble::Load| {
                100.0 * [held.frames, held.bytes][index] as f64 / [peak.frames, peak.bytes][index].max(1) as f64
            };
            let points: Vec<_> = replay.buffer().iter().map(|&(at, held)| [seconds(at), share(held)]).collect();
            plot.line(Line::new(name, points).color(theme::series(index)));
        }
        clicked(plot)
    });
    if let Some(place) = shown.inner {
        actions.push(Transport::GoTo(Time::ZERO + Delta::from_seconds_f64(place.x)).into());
    }
}
