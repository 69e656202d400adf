//! The verdict bar: pass or fail, why, what was checked, and the next step. In a queue it has the reviewer's ruling too.

use egui::{Align, Button, Frame, Label, Layout, Margin, Panel, ProgressBar, RichText, Ui};
use hyperframes_engine::schema::report::Verdict;
use hyperframes_model::FindingKind;

use crate::state::{Action, Judgement, Placing, Purpose, Queueing, Selection, Session};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, paint, theme};
use crate::wording;

const MAX_REASONS: usize = 10;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let item = session.queue_table.as_ref().and_then(|queue_table| Some((queue_table, queue_table.open?)));
    if item.is_none() && session.judging.judgement.is_none() && session.progress().is_none() {
        return;
    }
    let judgement = session.judging.judgement.as_ref().filter(|_| !session.document.is_opening());
    let fill = match judgement.map(|judgement| judgement.verdict) {
        _ if session.stopped_streams().next().is_some() => theme::error_fill(),
        Some(Verdict::Fail) => theme::error_fill(),
        Some(Verdict::Pass) if !session.awaits_analysis() => theme::report_fill(),
        _ => theme::backdrop(),
    };
    Panel::top("verdict")
        .exact_size(34.0)
        .resizable(false)
        .frame(Frame::new().fill(fill).inner_margin(Margin::symmetric(10, 0)))
        .show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if let Some((queue_table, item)) = item {
                    for (label, queueing) in [
                        ("Queue", Queueing::Toggle),
                        ("Reject", Queueing::rule(false)),
                        ("Accept", Queueing::rule(true)),
                    ] {
                        let action = Action::from(queueing);
                        let button = ui.add(Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action)));
                        if button.accessible_name(format!("{label} the recording")).clicked() {
                            actions.push(action);
                        }
                    }
                    ui.label(widgets::dim(format!(
                        "·  {} of {} decided",
                        queue_table.queue.decided(),
                        queue_table.rows.len()
                    )));
                    if let Some(ruling) = queue_table.queue.ruling(item) {
                        ui.label(widgets::strong(ruling.word()))
                            .on_hover_text(format!("{}\n{}", ruling.signature(), ruling.note).trim());
                    }
                }
                if let Some(judgement) = judgement {
                    next_step_ui(ui, judgement, item.is_some(), actions);
                }
                progress_ui(ui, session, actions);
                super::live::return_ui(ui, session, actions);
                if let Some(judgement) = judgement {
                    judgement_ui(ui, session, judgement);
                }
            });
        });
}

/// In a queue, the next step is a ruling, unless sources are still to be placed.
fn next_step_ui(ui: &mut Ui, judgement: &Judgement, is_in_queue: bool, actions: &mut Vec<Action>) {
    let step = match judgement.worst.as_ref().filter(|_| judgement.verdict == Verdict::Fail) {
        Some(worst) => (Button::new("Go to the worst"), Action::Inspect(Some(Selection::Finding(worst.clone())))),
        None => (Button::new("Save a report…"), Action::AskFor(Purpose::Report)),
    };
    let placing =
        judgement.has_unused_timecodes.then(|| (widgets::primary("Place by timecode"), Placing::ByTimecode.into()));
    for (button, action) in (!is_in_queue).then_some(step).into_iter().chain(placing) {
        if ui.add(button).clicked() {
            actions.push(action);
        }
    }
}

/// From right to left.
pub fn progress_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    if let Some(progress) = session.progress() {
        if widgets::icon_button(ui, Icon::Close, "Cancel", Emphasis::Bare).clicked() {
            actions.push(Action::CancelWork);
        }
        let bar = ProgressBar::new(paint::narrow(progress.fraction)).desired_width(70.0).desired_height(5.0);
        ui.add(bar.fill(theme::accent())).accessible_name(&progress.label).on_hover_text(&progress.label);
        ui.label(widgets::dim(format!(
            "{} {:.0}%",
            progress.label.split(' ').next().unwrap_or_default(),
            100.0 * progress.fraction
        )));
    } else if session.document.is_analysis_stopped() && ui.button("Resume analysis").clicked() {
        actions.push(Action::ResumeAnalysis);
    }
}

fn judgement_ui(ui: &mut Ui, session: &Session, Judgement { verdict, sentence, reasons, scope, .. }: &Judgement) {
    let files = session.recording().sources().iter().map(|source| source.file.paths().count()).sum();
    let is_synced = !session.findings.notes().iter().any(|note| note.kind == FindingKind::NotSynced);
    let rest =
        format!(" · {} read · {}", wording::plural(files, "file"), if is_synced { "one clock" } else { "not synced" });
    let is_roomy = ui.available_width() > 7.0 * sentence.len() as f32 + 440.0;
    ui.label(widgets::dim(format!("Checked: {scope}{}", if is_roomy { &rest } else { "" })))
        .on_hover_text(format!("Checked: {scope}{rest}"));
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        let stopped = super::live::stopped(session);
        // The timing alone can fail a recording, but not pass it.
        let (word, fill) = match verdict {
            _ if stopped.is_some() => ("Stopped", theme::error()),
            Verdict::Pass if session.recording().is_growing() => ("So far", theme::accent()),
            Verdict::Fail => ("Fail", theme::error()),
            Verdict::Pass if !session.awaits_analysis() => ("Pass", theme::good()),
            Verdict::Pass if session.document.is_analysis_stopped() => ("Unfinished", theme::dim()),
            Verdict::Pass => ("Checking", theme::dim()),
        };
        let badge = Frame::new().fill(fill).corner_radius(11).inner_margin(Margin::symmetric(11, 3));
        ui.allocate_ui(egui::vec2(60.0, 22.0), |ui| {
            badge.show(ui, |ui| ui.label(RichText::new(word).font(fonts::strong(12.5)).color(theme::on_accent())))
        });
        let oddity = session.queue_table.as_ref().and_then(|queue_table| queue_table.oddity(queue_table.open?));
        let (text, colour) = match (stopped.as_ref().or(session.cutting.error.as_ref()), &oddity) {
            (Some(error), _) => (error, theme::error()),
            (None, Some(oddity)) if *verdict == Verdict::Pass => (oddity, theme::warning()),
            (None, _) => (sentence, theme::text()),
        };
        let label = ui.add(Label::new(widgets::strong(text).color(colour)).truncate());
        if !reasons.is_empty() {
            label.on_hover_text(reasons[..reasons.len().min(MAX_REASONS)].join("\n"));
        }
    });
}
