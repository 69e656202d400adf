//! The sliders, the main figures and the recommendation.

use std::ops::RangeInclusive;

use egui::{Align, Button, Label, Layout, RichText, Slider, SliderClamping, Ui, vec2};
use hyperframes_engine::analysis::tune::{Advice, Figures};
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::Delta;

use super::whole_millis;
use crate::state::{Action, Dialog, Session, Tuning};
use crate::ui::look::plots::millis;
use crate::ui::look::{theme, widgets};
use crate::ui::panels::rules;
use crate::wording;

const LABEL_WIDTH: f32 = 76.0;
const FIELD_WIDTH: f32 = 72.0;
const SLIDER_WIDTH: f32 = 172.0;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (cutting, settings) = (&session.cutting, session.cutting.in_force());
    title_ui(ui, session, &settings, actions);
    let figures = cutting.windowing.figures.as_ref();
    let note = figures.map_or(String::new(), |figures| {
        if figures.span == session.recording().timeline().span() {
            format!(
                "{} · closes by {}",
                wording::arrivals(figures),
                wording::setting("close", &cutting.windowing.settings)
            )
        } else {
            format!("{} · {} only, so far", figures.arrivals_word(), figures.span.length())
        }
    });
    ui.add(Label::new(widgets::dim(note).small()).truncate());

    ui.add_enabled_ui(settings.window_in_use().is_some(), |ui| {
        let dragged = slider_ui(ui, session, "Window", settings.window.unwrap_or_default(), 1.0..=5000.0, actions);
        actions.extend(dragged.map(|window| cutting.settings.with_window(window).into()));
    });
    let dragged = slider_ui(ui, session, "Watermark", settings.watermark.unwrap_or_default(), 0.0..=5000.0, actions);
    actions.extend(dragged.map(|watermark| cutting.settings.with_watermark(watermark).into()));

    figures_ui(ui, session, figures);
    ui.horizontal(|ui| {
        label_ui(ui, "Target late");
        rules::field_ui(ui, session, ("Target late", "target-late"), FIELD_WIDTH, actions);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            rules::field_ui(ui, session, ("Latency budget", "latency-budget"), FIELD_WIDTH, actions);
            ui.label(widgets::dim("Budget")).on_hover_text("The longest latency. With it, a window is recommended too");
        });
    });
    advice_ui(ui, session, &settings, actions);
}

fn title_ui(ui: &mut Ui, session: &Session, settings: &Settings, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            ui.menu_button("Copy", |ui| {
                if ui.button("As RON").clicked() {
                    actions.push(Action::Copy(settings.to_ron()));
                }
                if ui.button("As a command line").clicked() {
                    actions.push(Action::Copy(command_line(session, settings)));
                }
                if ui.button("As Python").clicked() {
                    actions.push(Action::Copy(
                        settings.to_python(session.recording().streams().map(|each| each.stream.id())),
                    ));
                }
            });
            let is_pinned = session.cutting.pinned.is_some();
            if widgets::toggle(ui, "Pin as A", is_pinned).on_hover_text("Compare other settings with these").clicked() {
                actions.push(Action::Tune(Tuning::Pin(!is_pinned)));
            }
            if ui.button("Rules…").clicked() {
                actions.push(Action::ShowDialog(Some(Dialog::Rules)));
            }
        });
    });
}

fn command_line(session: &Session, settings: &Settings) -> String {
    let words = ["hyperframes".to_owned(), "tune".to_owned()]
        .into_iter()
        .chain(session.recording().arguments())
        .chain(settings.flags());
    words.map(|word| quoted(&word, cfg!(windows))).collect::<Vec<_>>().join(" ")
}

/// On Windows it is for PowerShell, which expands nothing between single quotes, and has five kinds of them.
fn quoted(word: &str, is_windows: bool) -> String {
    if !is_windows {
        return shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned();
    }
    let is_flag = word.starts_with(['-']) && word.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-');
    if is_flag || !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return word.to_owned();
    }
    let doubled = |letter| std::iter::repeat_n(letter, 1 + usize::from("'‘’‚‛".contains(letter)));
    format!("'{}'", word.chars().flat_map(doubled).collect::<String>())
}

fn label_ui(ui: &mut Ui, label: &str) {
    ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 24.0), Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(LABEL_WIDTH);
        ui.label(widgets::dim(label));
    });
}

/// Gives the length that the slider was dragged to. The field beside it pushes its own action.
fn slider_ui(
    ui: &mut Ui,
    session: &Session,
    label: &str,
    length: Delta,
    range_ms: RangeInclusive<f64>,
    actions: &mut Vec<Action>,
) -> Option<Delta> {
    let (mut value, least) = (millis(length), *range_ms.start());
    let row = ui.horizontal(|ui| {
        label_ui(ui, label);
        let slider = Slider::new(&mut value, range_ms).logarithmic(true).smallest_positive(1.0).smart_aim(false);
        let is_changed =
            widgets::slider(ui, &format!("{label} slider"), SLIDER_WIDTH, slider.clamping(SliderClamping::Edits))
                .changed();
        rules::field_ui(ui, session, (&format!("Exact {label}"), &label.to_lowercase()), FIELD_WIDTH, actions);
        is_changed
    });
    Some(whole_millis(value, least)).filter(|&dragged| row.inner && dragged != length)
}

/// The worst stream is named, as the many samples of a sound would hide a late camera in the total.
fn figures_ui(ui: &mut Ui, session: &Session, figures: Option<&Figures>) {
    let streams = figures.iter().flat_map(|figures| &figures.streams).map(|result| &result.figures);
    let worst = session.recording().streams().zip(streams).max_by(|a, b| a.1.late_share().total_cmp(&b.1.late_share()));
    let colour = if worst.is_some_and(|(_, worst)| worst.late > 0) { theme::warning() } else { theme::text() };
    let late = figures.zip(worst).map(|(figures, (each, worst))| match figures.total(|stream| stream.late) {
        0 => "none".to_owned(),
        late => format!("{late} in all · {} of {}", wording::percent(worst.late, worst.frames), each.label),
    });
    let latency = figures.and_then(|figures| figures.latency).map(|latency| [latency.p50, latency.p99, latency.max]);
    let latency = latency
        .map(|ranks| ranks.map(|rank| wording::number((10.0 * millis(rank)).round() / 10.0)).join(" / ") + " ms");
    for (label, text, colour) in [("Late frames", late, colour), ("p50 / p99 / max", latency, theme::text())] {
        ui.allocate_ui_with_layout(vec2(ui.available_width(), 17.0), Layout::left_to_right(Align::Center), |ui| {
            ui.label(widgets::dim(label));
            let text = widgets::figures(text.unwrap_or_else(|| "–".to_owned())).color(colour);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(Label::new(text).truncate()));
        });
    }
}

fn advice_ui(ui: &mut Ui, session: &Session, settings: &Settings, actions: &mut Vec<Action>) {
    let size = vec2(ui.available_width(), 24.0);
    match session.cutting.current_advice() {
        Some(advice @ Advice::Take { watermark, window, .. }) => {
            let advised = Settings { window: window.or(settings.window), ..settings.with_watermark(*watermark) };
            let choice = window.map_or(watermark.to_string(), |window| format!("{window} + {watermark}"));
            let verb = if advised == *settings { "Using" } else { "Use" };
            let button = Button::new(format!("{verb} {choice}: at most {}% late in any run", settings.target_late.0));
            let response = ui.add_enabled_ui(advised != *settings, |ui| ui.add_sized(size, button)).inner;
            if response.on_hover_text(wording::advice(advice, settings)).clicked() {
                actions.push(advised.into());
            }
        }
        Some(Advice::Impossible(reason)) => {
            drop(ui.add(Label::new(RichText::new(reason).color(theme::warning())).truncate()))
        }
        None if session.cutting.is_busy() => {
            drop(ui.add_sized(size, Label::new(widgets::dim("Working out a recommendation…"))))
        }
        None => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_one_word_in_powershell() {
        let words = ["tune", "--window", r"D:\Ann's $(day)", "a’;b"].map(|word| super::quoted(word, true));
        assert_eq!(words, ["tune", "--window", r"'D:\Ann''s $(day)'", "'a’’;b'"]);
    }
}
