//! What a plot shows, with the values at the playhead or between the cursors, and the field of its range.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};
use hyperframes_engine::schema::workspace::Plot;
use hyperframes_model::{Delta, Span};

use super::Series;
use crate::state::{Action, Look, Session, Take};
use crate::ui::curves::figure;
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, theme};

/// `-2 to 20`, `-2..20` or `-2; 20`. `auto`, or nothing, gives no range.
fn parse_range(text: &str) -> Result<Option<(f64, f64)>, &'static str> {
    let text = text.trim().to_lowercase().replace('−', "-").replace(", ", " ").replace(',', ".");
    if text.is_empty() || text.starts_with("auto") {
        return Ok(None);
    }
    let numbers: Result<Vec<f64>, _> =
        text.replace("..", " ").replace("to", " ").replace(';', " ").split_whitespace().map(str::parse).collect();
    match numbers.as_deref() {
        Ok(&[low, high]) if low < high && (high - low).is_finite() => Ok(Some((low, high))),
        _ => Err("write the lowest and the highest value, like -2 to 20, or auto"),
    }
}

fn reading(session: &Session, each: Series<'_>) -> String {
    let spell = |value: Option<f64>| value.map_or("–".to_owned(), figure);
    let [Some(a), Some(b)] = session.looking.cursors else {
        let is_in_gap = each.each.stream.gap_at(session.playhead() + each.footage.ahead).is_some();
        return format!("{:8}", if is_in_gap { "gap".to_owned() } else { spell(each.value_at(session.playhead())) });
    };
    let between = Span::new(a.min(b), a.max(b) + Delta::NANOSECOND) + each.footage.ahead;
    let extent = each.channel.extent(each.each.stream.frames_in(between));
    let change = each.value_at(a).zip(each.value_at(b)).map(|(first, last)| last - first);
    let [least, most] = [0, 1].map(|end| spell(extent.map(|extent| extent[end])));
    format!("min {least} max {most} Δ {}", spell(change))
}

/// The stream and the vector if all series share them, and the units.
fn caption(series: &[Series<'_>], shares_vector: bool) -> String {
    let vector = |each: &Series<'_>| each.footage.catalogue.channels(each.each).place_of(each.index).0.clone();
    let mut units: Vec<String> = series.iter().map(|each| vector(each).unit).filter(|unit| !unit.is_empty()).collect();
    units.sort();
    units.dedup();
    let name =
        series.first().filter(|_| shares_vector).map(|first| format!("{} · {}", first.each.label, vector(first).name));
    units.into_iter().chain(name).collect::<Vec<_>>().join(" · ")
}

pub fn ui(ui: &mut Ui, session: &Session, number: u8, series: &[Series<'_>], actions: &mut Vec<Action>) {
    let own = || series.iter().filter(|each| each.footage.take != Take::Beside);
    let place_of = |each: &Series<'_>| {
        let (vector, part) = each.footage.catalogue.channels(each.each).place_of(each.index);
        ((each.each.index, vector.parts[0].0), part.to_owned())
    };
    let shares_vector = own().zip(own().skip(1)).all(|(a, b)| place_of(a).0 == place_of(b).0);
    let shares_stream = own().zip(own().skip(1)).all(|(a, b)| a.each.index == b.each.index);
    ui.spacing_mut().interact_size.y = 16.0;
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 22.0), Layout::right_to_left(Align::Center), |ui| {
        let plot = session.plot(number);
        if !plot.xy {
            let shown =
                plot.range.map_or("auto".to_owned(), |(low, high)| format!("{} to {}", figure(low), figure(high)));
            let field = Field { name: &format!("Range of plot {number}"), shown, width: 84.0, font: fonts::small() };
            actions.extend(
                field.ui(ui, parse_range).map(|range| Look::Plot(number, Plot { range, ..plot.clone() }).into()),
            );
            ui.label(widgets::dim("Range").small());
        }
        if let [Some(a), Some(b)] = session.looking.cursors {
            ui.label(widgets::figures(format!("A to B: {}", b - a)).color(theme::warning()));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(Label::new(widgets::dim(caption(series, shares_vector))).truncate())
        });
    });
    ScrollArea::vertical().max_height(0.35 * ui.available_height()).min_scrolled_height(16.0).show(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(10.0, 0.0);
            for each in series {
                let name = match (shares_vector, shares_stream) {
                    (true, _) => place_of(each).1,
                    (_, true) => each.channel.name.clone(),
                    _ => format!("{} {}", each.each.label, each.channel.name),
                };
                let take = if each.footage.take == Take::Beside { "B: " } else { "" };
                let text = RichText::new(format!("{take}{name} {}", reading(session, *each)))
                    .font(fonts::figures())
                    .color(each.colour);
                let label = ui.add(Label::new(text).extend().sense(egui::Sense::CLICK));
                if take.is_empty()
                    && own().count() > 1
                    && label.on_hover_text("Click to take it out of the plot").clicked()
                {
                    let rest = own()
                        .map(|other| (other.each.index, other.index))
                        .filter(|&other| other != (each.each.index, each.index));
                    actions.push(Look::PlotChannels(number, rest.collect()).into());
                }
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use super::parse_range;

    #[test]
    fn a_range_is_read_as_people_type_it() {
        for text in ["-2 to 20.5", "−2..20.5", "-2; 20,5", " -2, 20.5 "] {
            assert_eq!(parse_range(text), Ok(Some((-2.0, 20.5))), "{text}");
        }
        assert_eq!((parse_range("Auto"), parse_range("5 to 1").is_err()), (Ok(None), true));
    }
}
