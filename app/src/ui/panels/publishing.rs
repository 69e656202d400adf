//! The strip that follows a replay into Redis.

use egui::{Align, Label, Layout, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle};
use hyperframes_engine::output::publish::{Figures, SHEDDING_AT, WARNING_AT};

use crate::state::{Action, Publishing, Session, TaskKind};
use crate::ui::look::{plots, theme, widgets};
use crate::wording;

pub const HEIGHT: f32 = 160.0;
/// Rates are taken over this many figures, which is about a second.
const SMOOTHING: usize = 10;

pub fn ui(ui: &mut Ui, session: &Session, publishing: &Publishing, actions: &mut Vec<Action>) {
    let history: Vec<Figures> = publishing.history.lock().iter().copied().collect();
    let latest = history.last().copied().unwrap_or_default();
    let limit = publishing.backlog_limit as f64;
    let is_running = session.tasks.is_running(TaskKind::Publishing);
    ui.horizontal(|ui| {
        ui.label(widgets::strong(if is_running { "Publishing" } else { "Publishing has ended" }));
        ui.add(Label::new(widgets::dim(wording::published(&latest))).truncate());
        let percent = 100 * latest.backlog / publishing.backlog_limit;
        if percent >= WARNING_AT && is_running {
            ui.label(RichText::new(format!("The backlog is at {percent}% of its limit")).color(theme::warning()));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button(if is_running { "Stop" } else { "Close" }).clicked() {
                actions.push(Action::StopPublishing);
            }
        });
    });
    let levels = |of: fn(&Figures) -> usize| {
        history.iter().map(|each| [each.elapsed.as_secs_f64(), of(each) as f64]).collect::<Vec<_>>()
    };
    let rates = |of: fn(&Figures) -> f64| {
        let rate = |index: usize| {
            let (from, to) = (&history[index.saturating_sub(SMOOTHING)], &history[index]);
            [
                to.elapsed.as_secs_f64(),
                (of(to) - of(from)).max(0.0) / to.elapsed.saturating_sub(from.elapsed).as_secs_f64().max(0.1),
            ]
        };
        (0..history.len()).map(rate).collect::<Vec<_>>()
    };
    let plots = [
        ("Backlog, in entries", vec![(levels(|each| each.backlog), theme::accent())]),
        (
            "Entries a second: in (blue), and out (green)",
            vec![
                (rates(|each| each.sent as f64), theme::accent()),
                (rates(|each| each.consumed as f64), theme::good()),
            ],
        ),
        ("Frames shed a second", vec![(rates(|each| each.shed.frames as f64), theme::error())]),
    ];
    ui.columns(plots.len(), |columns| {
        for (index, (ui, (caption, lines))) in columns.iter_mut().zip(plots).enumerate() {
            plots::captioned(ui, caption).include_y(0.0).include_y(if index == 0 { limit } else { 1.0 }).show(
                ui,
                |plot| {
                    for (percent, colour) in [(WARNING_AT, theme::warning()), (SHEDDING_AT, theme::error())]
                        .into_iter()
                        .filter(|_| index == 0)
                    {
                        plot.hline(
                            HLine::new("limit", limit * percent as f64 / 100.0)
                                .color(colour)
                                .style(LineStyle::dashed_dense()),
                        );
                    }
                    for (points, colour) in lines {
                        plot.line(Line::new(caption, points).color(colour));
                    }
                },
            );
        }
    });
}
