//! What a plot shows, with the values at the playhead or between the cursors, and the field of its range.

use egui::{Align, Align2, Label, Layout, Painter, Rect, Ui, vec2};
use hyperframes_engine::schema::workspace::Plot;
use hyperframes_model::{Delta, Span};

use super::Series;
use crate::state::{Action, Look, Session, Take};
use crate::ui::curves::figure;
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, paint, theme};

const LINE_HEIGHT: f32 = 16.0;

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
        return if is_in_gap { "gap".to_owned() } else { spell(each.value_at(session.playhead())) };
    };
    let between = Span::new(a.min(b), a.max(b) + Delta::NANOSECOND) + each.footage.ahead;
    let extent = each.channel.extent(each.each.stream.frames_in(between));
    let change = each.value_at(a).zip(each.value_at(b)).map(|(first, last)| last - first);
    let [least, most] = [0, 1].map(|end| spell(extent.map(|extent| extent[end])));
    format!("min {least} max {most} Δ {}", spell(change))
}

fn all_share<'a, T: PartialEq>(series: &[Series<'a>], trait_of: impl Fn(Series<'a>) -> T) -> bool {
    series.windows(2).all(|pair| trait_of(pair[0]) == trait_of(pair[1]))
}

pub fn own<'a, 'b>(series: &'b [Series<'a>]) -> &'b [Series<'a>] {
    &series[..series.partition_point(|each| each.footage.take != Take::Beside)]
}

/// The time between the cursors, or else the stream and the vector that all channels belong to.
pub fn paint_caption(painter: &Painter, room: Rect, session: &Session, number: u8) {
    let series = super::series(session, &session.plotted(number));
    let (text, colour) = match (session.looking.cursors, own(&series)) {
        ([Some(a), Some(b)], _) => (format!("A to B: {}", b - a), theme::warning()),
        (_, own @ [first, _, ..]) if all_share(own, |each| std::ptr::from_ref(each.place().0)) => {
            (format!("{} · {}", first.each.label, first.place().0.name), theme::dim())
        }
        (_, own @ [first, ..]) if all_share(own, |each| each.each.index) => (first.each.label.to_owned(), theme::dim()),
        _ => return,
    };
    paint::text(painter, room, Align2::RIGHT_CENTER, &text, fonts::small(), colour);
}

fn readings_ui(ui: &mut Ui, session: &Session, number: u8, series: &[Series<'_>], actions: &mut Vec<Action>) {
    let own = own(series);
    let shares_vector = all_share(own, |each| std::ptr::from_ref(each.place().0));
    let shares_stream = all_share(own, |each| each.each.index);
    let shared_unit =
        own.first().filter(|_| all_share(own, |each| &each.place().0.unit)).map(|first| &first.place().0.unit);
    if let Some(unit) = shared_unit.filter(|unit| !unit.is_empty()) {
        ui.label(widgets::figures(unit));
    }
    for &each in series {
        let name = match (shares_vector, shares_stream) {
            (true, _) => each.place().1.to_owned(),
            (_, true) => each.channel.name.clone(),
            _ => format!("{} {}", each.each.label, each.channel.name),
        };
        let take = if each.footage.take == Take::Beside { "B: " } else { "" };
        let unit = if shared_unit.is_some() || name.ends_with([')', ']']) { "" } else { &each.place().0.unit };
        // A reading is padded to a fixed width, so that its neighbours do not move as it changes.
        let text = format!("{take}{name} {:1$}", format!("{} {unit} ", reading(session, each)), 10 + unit.len());
        let label = ui.add(Label::new(widgets::figures(text).color(each.colour)).extend().sense(egui::Sense::CLICK));
        if take.is_empty() && own.len() > 1 && label.on_hover_text("Click to take it out of the plot").clicked() {
            let rest = own
                .iter()
                .map(|other| (other.each.index, other.index))
                .filter(|&other| other != (each.each.index, each.index));
            actions.push(Look::PlotChannels(number, rest.collect()).into());
        }
    }
}

pub fn ui(ui: &mut Ui, session: &Session, number: u8, series: &[Series<'_>], actions: &mut Vec<Action>) {
    let (plot, most) =
        (session.plot(number), LINE_HEIGHT * (0.35 * ui.available_height() / LINE_HEIGHT).floor().max(1.0));
    ui.spacing_mut().interact_size.y = LINE_HEIGHT;
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 20.0), Layout::right_to_left(Align::Min), |ui| {
        if !plot.xy {
            let shown = plot
                .range
                .map_or("auto range".to_owned(), |(low, high)| format!("{} to {}", figure(low), figure(high)));
            let field = Field { name: &format!("Range of plot {number}"), shown, width: 78.0, font: fonts::small() };
            actions.extend(
                field.ui(ui, parse_range).map(|range| Look::Plot(number, Plot { range, ..plot.clone() }).into()),
            );
        }
        ui.vertical(|ui| {
            ui.add_space(2.0);
            widgets::scroll_area(most).show(ui, |ui| {
                ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
                ui.horizontal_wrapped(|ui| readings_ui(ui, session, number, series, actions));
            });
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
