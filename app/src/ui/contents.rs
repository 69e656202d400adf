//! What each kind of pane holds, and what it keeps from one drawing to the next.

use std::collections::BTreeMap;

use egui::{Align2, Frame, Margin, Painter, Rect, Ui};
use hyperframes_engine::schema::workspace::Pane;

use super::look::{fonts, paint, theme};
use super::panels::annotations::AnnotationList;
use super::panels::ask::AskPane;
use super::panels::cameras::Cameras;
use super::panels::details::{self, Details};
use super::panels::findings::{self, FindingRows};
use super::panels::live;
use super::panels::log::Log;
use super::panels::message::MessageTree;
use super::panels::pipeline::PipelinePane;
use super::panels::plot::{self, PlotPane};
use super::panels::points::PointsView;
use super::panels::segments::{self, Segments};
use super::panels::spectrogram::SpectrogramView;
use super::panels::streams::StreamTree;
use super::panels::track::TrackView;
use super::panels::tune::TunePane;
use super::panels::{annotations, inspector, matches, menus, sources, transport};
use super::timeline::TimelinePanel;
use crate::state::{Action, Filter, Offer, Session};

#[derive(Default)]
pub struct Contents {
    pub cameras: Cameras,
    streams: StreamTree,
    points: PointsView,
    track: TrackView,
    plots: BTreeMap<u8, PlotPane>,
    spectrogram: SpectrogramView,
    message: MessageTree,
    log: Log,
    ask: AskPane,
    findings: FindingRows,
    notes: FindingRows,
    segments: Segments,
    annotations: AnnotationList,
    details: Details,
    tune: TunePane,
    pipeline: PipelinePane,
    timeline: TimelinePanel,
}

pub fn name(session: &Session, pane: &Pane) -> String {
    match pane {
        Pane::Camera(id) => session
            .recording()
            .streams()
            .find(|each| each.stream.id() == id)
            .map_or(id.as_str(), |each| each.label)
            .to_owned(),
        Pane::Beside => format!("B: {}", session.footage_beside().map_or("", |footage| footage.recording.name())),
        Pane::Plot(1) => "Plot".to_owned(),
        Pane::Plot(number) => format!("Plot {number}"),
        plain => format!("{plain:?}"),
    }
}

/// Its name, and for a list how long that is.
pub fn title(session: &Session, pane: &Pane) -> String {
    let count = match pane {
        Pane::Details => return format!("Details: {}", details::title(session).unwrap_or_default()),
        Pane::Findings => session.findings.incidents().len(),
        Pane::Notes => session.findings.notes().len(),
        Pane::Segments => session.reviewing.clips.len(),
        Pane::Annotations => session.reviewing.annotations.len(),
        _ => 0,
    };
    match count {
        _ if *pane == Pane::Findings && session.findings.filter() != Filter::default() => format!("{count} shown"),
        0 => name(session, pane),
        _ => format!("{} {count}", name(session, pane)),
    }
}

impl Contents {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, pane: &Pane, actions: &mut Vec<Action>) {
        let (is_panel, margin) = match pane {
            Pane::Cameras | Pane::Camera(_) | Pane::Beside | Pane::Points | Pane::Track | Pane::Timeline => {
                (false, Margin::ZERO)
            }
            Pane::Plot(_) | Pane::Spectrogram => (false, Margin::symmetric(6, 2)),
            Pane::Hyperframe | Pane::Details | Pane::Sync | Pane::Tune | Pane::Pipeline | Pane::Live | Pane::Ask => {
                (true, Margin::symmetric(11, 4))
            }
            _ => (true, Margin::same(4)),
        };
        if is_panel {
            ui.painter().rect_filled(ui.max_rect(), 0, theme::panel());
        }
        Frame::new().inner_margin(margin).show(ui, |ui| match pane {
            Pane::Streams => self.streams.ui(ui, session, actions),
            Pane::Sources => sources::ui(ui, session, actions),
            Pane::Cameras | Pane::Camera(_) => self.cameras.ui(ui, session, pane, actions),
            Pane::Beside => self.cameras.beside_ui(ui, session, actions),
            Pane::Points => self.points.ui(ui, session),
            Pane::Track => self.track.ui(ui, session, actions),
            Pane::Plot(number) => self.plots.entry(*number).or_default().ui(ui, session, *number, actions),
            Pane::Spectrogram => self.spectrogram.ui(ui, session, actions),
            Pane::Hyperframe => inspector::ui(ui, session),
            Pane::Message => self.message.ui(ui, session, actions),
            Pane::Log => self.log.ui(ui, session, actions),
            Pane::Findings => self.findings.faults_ui(ui, session, actions),
            Pane::Notes => self.notes.notes_ui(ui, session, actions),
            Pane::Segments => self.segments.ui(ui, session, actions),
            Pane::Annotations => self.annotations.ui(ui, session, actions),
            Pane::Details => self.details.ui(ui, session, actions),
            Pane::Sync => matches::ui(ui, session, actions),
            Pane::Tune => self.tune.ui(ui, session, actions),
            Pane::Pipeline => self.pipeline.ui(ui, session, actions),
            Pane::Ask => self.ask.ui(ui, session, actions),
            Pane::Live => live::ui(ui, session, actions),
            Pane::Timeline => {
                transport::panel_ui(ui, egui::Panel::top("transport"), session, self.cameras.pace(), actions);
                self.timeline.ui(ui, session, actions);
            }
        });
    }

    /// Paints a pane's caption in the part of its bar that the tabs leave free.
    pub fn paint_status(&self, painter: &Painter, room: Rect, session: &Session, pane: &Pane) {
        let offer = match pane {
            Pane::Camera(_) => return self.cameras.paint_caption(painter, room, session, pane),
            Pane::Plot(number) => return plot::paint_caption(painter, room, session, *number),
            Pane::Points => Offer::Points,
            Pane::Track => Offer::Track,
            _ => return,
        };
        let label = session.followed(offer).map_or("", |each| each.label);
        paint::text(painter, room, Align2::RIGHT_CENTER, label, fonts::small(), theme::dim());
    }

    /// What a pane's menu has above the items of every pane.
    pub fn menu_ui(ui: &mut Ui, session: &Session, pane: &Pane, actions: &mut Vec<Action>) {
        match pane {
            Pane::Streams => menus::lanes_ui(ui, actions),
            Pane::Sources => sources::sync_ui(ui, session, actions),
            Pane::Camera(_) => session
                .cameras_in(pane)
                .for_each(|index| menus::camera_ui(ui, session, session.recording().stream(index), actions)),
            Pane::Plot(number) => plot::menu_ui(ui, session, *number, actions),
            Pane::Findings => findings::filter_ui(ui, session, actions),
            Pane::Segments => segments::menu_ui(ui, session, actions),
            Pane::Annotations => annotations::menu_ui(ui, session, actions),
            _ => return,
        }
        ui.separator();
    }
}
