//! The panel beside the cameras: findings, segments or sources above, and the current hyperframe or segment below.

use egui::{Align, CentralPanel, Frame, Layout, Margin, Panel, Ui};

use super::findings::{self, FindingRows};
use super::segments::{self, Segments};
use super::{inspector, matches, sources};
use crate::state::{Action, Session, Tab};
use crate::ui::look::widgets;

#[derive(Default)]
pub struct Side {
    findings: FindingRows,
    segments: Segments,
}

impl Side {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let frame = |x, y| Frame::new().inner_margin(Margin::symmetric(x, y));
        Panel::top("tabs").exact_size(36.0).resizable(false).frame(frame(14, 0)).show(ui, |ui| {
            ui.horizontal_centered(|ui| tabs_ui(ui, session, actions));
        });
        let selection = session.reviewing.selection().filter(|_| session.panes.tab == Tab::Segments);
        let proposal = session.syncing.proposal.as_ref().filter(|_| selection.is_none());
        let height = selection
            .map(|_| segments::EDITOR_HEIGHT)
            .or(proposal.map(|_| matches::DECISION_HEIGHT))
            .unwrap_or(inspector::height(session));
        let below = Panel::bottom("inspector").exact_size(height.min(0.58 * ui.available_height())).resizable(false);
        below.frame(frame(14, 6)).show(ui, |ui| match selection {
            Some((index, clip)) => segments::editor_ui(ui, session, index, clip, actions),
            None if let Some(proposal) = proposal => matches::decision_ui(ui, proposal, actions),
            None => inspector::ui(ui, session),
        });
        CentralPanel::no_frame().frame(frame(6, 4)).show(ui, |ui| match session.panes.tab {
            Tab::Findings => self.findings.ui(ui, session, actions),
            Tab::Segments => self.segments.list_ui(ui, session, actions),
            Tab::Sources => sources::ui(ui, session, actions),
        });
    }
}

fn tabs_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 16.0;
    for (tab, label) in [
        (Tab::Findings, format!("Findings {}", session.findings.all().len())),
        (Tab::Segments, format!("Segments {}", session.reviewing.clips.len())),
        (Tab::Sources, "Sources".to_owned()),
    ] {
        if widgets::tab(ui, &label, session.panes.tab == tab).clicked() {
            actions.push(Action::ShowTab(tab));
        }
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| match session.panes.tab {
        Tab::Findings => findings::filter_ui(ui, session, actions),
        Tab::Segments => segments::menu_ui(ui, session, actions),
        Tab::Sources => sources::sync_ui(ui, session, actions),
    });
}
