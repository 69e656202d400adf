//! The panel beside the cameras: findings or sources above, and the current hyperframe below.

use egui::{Align, CentralPanel, Frame, Layout, Margin, Panel, Ui};

use super::findings::{self, FindingRows};
use super::{inspector, sources};
use crate::ui::look::widgets;
use crate::ui::state::{Action, Session};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Tab {
    #[default]
    Findings,
    Sources,
}

#[derive(Default)]
pub struct Side {
    tab: Tab,
    findings: FindingRows,
}

impl Side {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let frame = |x, y| Frame::new().inner_margin(Margin::symmetric(x, y));
        Panel::top("tabs").exact_size(36.0).resizable(false).frame(frame(14, 0)).show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.spacing_mut().item_spacing.x = 22.0;
                let findings = format!("Findings {}", session.findings.all().len());
                for (tab, label) in [(Tab::Findings, findings.as_str()), (Tab::Sources, "Sources")] {
                    if widgets::tab(ui, label, self.tab == tab).clicked() {
                        self.tab = tab;
                    }
                }
                if self.tab == Tab::Findings {
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        findings::filter_ui(ui, session, actions)
                    });
                }
            });
        });
        let height = inspector::height(session).min(0.58 * ui.available_height());
        Panel::bottom("inspector")
            .exact_size(height)
            .resizable(false)
            .frame(frame(14, 6))
            .show(ui, |ui| inspector::ui(ui, session));
        CentralPanel::no_frame().frame(frame(6, 4)).show(ui, |ui| match self.tab {
            Tab::Findings => self.findings.ui(ui, session, actions),
            Tab::Sources => sources::ui(ui, session, actions),
        });
    }
}
