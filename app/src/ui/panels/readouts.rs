//! Sensor values and the latest events at the playhead.

use egui::text::LayoutJob;
use egui::{Color32, Frame, Label, Margin, Panel, ScrollArea, TextFormat, Ui};
use hyperframes_engine::formats::Content;
use hyperframes_engine::formats::table::{Channel, Table};
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::{StreamKind, Time};

use crate::state::Session;
use crate::ui::look::{fonts, theme};

const MAX_CHANNELS: usize = 48;
const MAX_TABLES: usize = 64;
const LINE_HEIGHT: f32 = 19.0;

/// An event's text is given this much room, so that the cameras keep their size as it changes.
const EVENT_CHARACTERS: usize = 48;

pub fn ui(ui: &mut Ui, session: &Session) {
    let tables = session.recording().streams().filter_map(|each| match each.content {
        Content::Table(table) if table.channels.len() + table.labels.len() > 0 => Some((each, table)),
        _ => None,
    });
    let lines: Vec<_> = tables.take(MAX_TABLES).map(|(each, table)| line(each, table, session.playhead())).collect();
    if lines.is_empty() {
        return;
    }
    let width = fonts::FIGURE_WIDTH * lines.iter().map(|job| job.text.chars().count() + 3).sum::<usize>() as f32;
    let has_cameras = session.recording().streams().any(|each| each.stream.kind() == StreamKind::Video);
    let rows = (1.15 * width / ui.available_width()).ceil().min(3.0);
    let height = if has_cameras { rows * LINE_HEIGHT + 8.0 } else { ui.available_height() };
    let panel = Panel::bottom("readouts").exact_size(height).resizable(false).show_separator_line(false);
    panel.frame(Frame::new().inner_margin(Margin::symmetric(2, 4))).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.spacing_mut().interact_size.y = LINE_HEIGHT - 3.0;
            ui.spacing_mut().item_spacing = egui::vec2(3.0 * fonts::FIGURE_WIDTH, 3.0);
            let full_width = ui.available_width();
            ui.horizontal_wrapped(|ui| {
                for mut job in lines {
                    job.wrap.max_width = full_width;
                    let galley = ui.painter().layout_job(job);
                    ui.add(Label::new(galley));
                    if !has_cameras {
                        ui.end_row();
                    }
                }
            });
        });
    });
}

/// Its length does not change with the time, so that the figures stand still.
fn line(StreamRef { stream, short_name, .. }: StreamRef<'_>, table: &Table, time: Time) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut add = |text: &str, colour: Color32| job.append(text, 0.0, TextFormat::simple(fonts::figures(), colour));
    let is_in_gap = stream.gap_at(time).is_some();
    let has_ended = stream.timing().rate_hz().is_some() && time >= stream.span().end;
    let row = stream.frame_at(time).filter(|_| !is_in_gap && !has_ended);
    add(short_name, theme::text());
    if stream.kind() == StreamKind::Event {
        let text = row.map_or("–".to_owned(), |row| {
            let label: String = table
                .labels
                .at(row)
                .chars()
                .filter(|letter| !letter.is_control())
                .take(EVENT_CHARACTERS - 18)
                .collect();
            format!("{label} ({} ago)", time - stream.time_of(row))
        });
        add(&format!("  {text:EVENT_CHARACTERS$}"), theme::dim());
    }
    for channel in table.channels.iter().take(MAX_CHANNELS) {
        let (width, decimals) = digits(channel);
        add(&format!("  {}\u{a0}", channel.name), theme::dim());
        let (text, colour) = match row.map(|row| channel.values.at(row)).filter(|value| !value.is_nan()) {
            Some(value) if width > 20 => (format!("{value:.4e}"), theme::text()),
            Some(value) => (figure(value, decimals), theme::text()),
            None if is_in_gap => ("gap".to_owned(), theme::error()),
            None => ("–".to_owned(), theme::dim()),
        };
        add(&format!("{text:\u{a0}>0$}", width.min(20)), colour);
    }
    if table.channels.len() > MAX_CHANNELS {
        add(&format!("  and {} more", table.channels.len() - MAX_CHANNELS), theme::dim());
    }
    job
}

/// The width and decimals that show a hundredth or less of the channel's range.
fn digits(channel: &Channel) -> (usize, usize) {
    let [least, most] = channel.whole_extent().unwrap_or_default();
    let range = if most > least { most - least } else { most.abs().max(1.0) };
    let probes = (0..channel.values.len()).step_by(channel.values.len() / 64 + 1);
    let is_whole = probes
        .map(|row| channel.values.at(row))
        .chain([least, most])
        .all(|value| value.is_nan() || value.fract() == 0.0);
    let decimals = (0..if is_whole { 0 } else { 9 }).take_while(|&power| range * 10_f64.powi(power) < 100.0).count();
    let narrowest = if is_whole { 3 } else { "-0.0123".len() };
    ([least, most].map(|value| format!("{value:.decimals$}").len()).into_iter().fold(narrowest, usize::max), decimals)
}

/// A value with its channel's decimals, or with more where those would leave it fewer than three digits.
fn figure(value: f64, decimals: usize) -> String {
    let needed = (0..4).take_while(|&power| value.abs() * 10_f64.powi(power) < 100.0).count();
    let decimals = if value.fract() == 0.0 { decimals } else { decimals.max(needed) };
    let text = format!("{value:.decimals$}");
    // A value that rounds to zero has no sign.
    if text.trim_matches(['-', '0', '.']).is_empty() { text.replace('-', "") } else { text }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_small_value_of_a_wide_channel_keeps_its_digits() {
        let figures = [0.71, -0.0123, 12.34, 345.6, 7.0, -1e-9].map(|value| super::figure(value, 0));
        assert_eq!(figures, ["0.710", "-0.0123", "12.3", "346", "7", "0.0000"]);
    }
}
