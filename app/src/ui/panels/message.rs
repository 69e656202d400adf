//! Each stream's whole frame at the playhead, as a tree. The selected stream stands first.

use std::collections::BTreeMap;

use egui::{Align2, Color32, Popup, Ui, vec2};
use hyperframes_engine::document::Query;
use hyperframes_engine::formats::bag::Field;
use hyperframes_engine::recording::{Recording, StreamRef};

use super::menus;
use crate::state::{Action, Offer, Session};
use crate::ui::curves::row_at;
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};

const ROW_HEIGHT: f32 = 19.0;
const INDENT: f32 = 12.0;
/// A group with more fields is closed at first.
const FEW_FIELDS: usize = 8;

/// Each a stream's index, and the number of a frame.
type Frames = Vec<(usize, usize)>;

fn decode(recording: &Recording, frames: &Frames) -> Vec<Vec<Field>> {
    let fields = |&(stream, frame): &(usize, usize)| recording.stream(stream).messages()?.reader().fields(frame);
    frames
        .iter()
        .map(|frame| fields(frame).unwrap_or_else(|| vec![leaf("message", "cannot be decoded".to_owned())]))
        .collect()
}

fn leaf(name: &str, value: String) -> Field {
    Field { name: name.to_owned(), value, children: Vec::new() }
}

/// A table's row, by its vectors.
fn of_row(session: &Session, each: StreamRef<'_>, row: usize) -> Vec<Field> {
    let Some(table) = each.content.table() else { return Vec::new() };
    let vectors = session.looking.catalogue.channels(each).vectors.iter().map(|vector| {
        let part = |(channel, name): &(usize, String)| match table.channels[*channel].values.at(row) {
            value if value.is_nan() => leaf(name, "–".to_owned()),
            value => leaf(name, format!("{value} {}", vector.unit).trim_end().to_owned()),
        };
        match &vector.parts[..] {
            [only] => part(only),
            parts => {
                Field { name: vector.name.clone(), value: String::new(), children: parts.iter().map(part).collect() }
            }
        }
    });
    vectors.chain(table.labels.get(row).map(|text| leaf("text", text))).collect()
}

struct Line {
    /// It names the line among those that were opened or closed.
    path: String,
    depth: usize,
    name: String,
    value: (String, Color32),
    /// `None` if it has nothing below it.
    is_open: Option<bool>,
}

#[derive(Default)]
pub struct MessageTree {
    query: Query<Frames, Vec<Vec<Field>>>,
    /// By path, whether the user has opened or closed it.
    chosen: BTreeMap<String, bool>,
}

impl MessageTree {
    fn add(&self, lines: &mut Vec<Line>, above: &str, depth: usize, fields: &[Field]) {
        for Field { name, value, children } in fields {
            let path = format!("{above}.{name}");
            let is_usually_open = children.len() <= FEW_FIELDS && name != "header";
            let is_open = (!children.is_empty()).then(|| self.chosen.get(&path).copied().unwrap_or(is_usually_open));
            let value = if is_open == Some(false) && value.is_empty() {
                let values = children
                    .iter()
                    .take(FEW_FIELDS)
                    .map(|child| child.value.as_str())
                    .filter(|value| !value.is_empty());
                (values.collect::<Vec<_>>().join(", "), theme::dim())
            } else {
                (value.clone(), theme::text())
            };
            lines.push(Line { path: path.clone(), depth, name: name.clone(), value, is_open });
            if is_open == Some(true) {
                self.add(lines, &path, depth + 1, children);
            }
        }
    }

    fn lines(&mut self, session: &Session) -> Vec<Line> {
        let (time, first) = (session.playhead(), session.followed(Offer::Fields).map(|each| each.index));
        let others = session
            .looking
            .order
            .iter()
            .copied()
            .filter(|&index| session.looking.catalogue.has(index, Offer::Fields) && Some(index) != first);
        let state = |each: StreamRef<'_>| {
            (row_at(each.stream, time), self.chosen.get(each.stream.id()).copied().unwrap_or(Some(each.index) == first))
        };
        let streams: Vec<_> = first
            .into_iter()
            .chain(others)
            .map(|index| session.recording().stream(index))
            .map(|each| (each, state(each)))
            .collect();
        let wanted = streams.iter().filter(|(each, (_, is_open))| *is_open && each.messages().is_some());
        let wanted: Frames = wanted.filter_map(|(each, (row, _))| Some((each.index, (*row)?))).collect();
        let decoded = (!wanted.is_empty()).then(|| self.query.fetch(&session.document, wanted, decode)).flatten();

        let mut lines = Vec::new();
        for (each, (row, is_open)) in streams {
            // A message that is still being read leaves the one before on show, under that one's number.
            let own = decoded
                .iter()
                .flat_map(|answer| answer.0.iter().zip(&answer.1))
                .find(|((stream, _), _)| *stream == each.index && is_open);
            let row = row.map(|row| own.map_or(row, |((_, frame), _)| *frame));
            let value = match row {
                Some(row) => (format!("#{row}, {} ago", time - each.stream.time_of(row)), theme::dim()),
                None if each.stream.gap_at(time).is_some() => ("gap".to_owned(), theme::error()),
                None => ("no frame".to_owned(), theme::dim()),
            };
            lines.push(Line {
                path: each.stream.id().to_owned(),
                depth: 0,
                name: each.label.to_owned(),
                value,
                is_open: Some(is_open),
            });
            match (row.filter(|_| is_open), own) {
                (Some(_), Some((_, fields))) => self.add(&mut lines, each.stream.id(), 1, fields),
                (Some(row), None) if each.messages().is_none() => {
                    self.add(&mut lines, each.stream.id(), 1, &of_row(session, each, row))
                }
                _ => {}
            }
        }
        lines
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let lines = self.lines(session);
        widgets::rows(ui, ROW_HEIGHT, lines.len(), None, |ui, row| {
            let Line { path, depth, name, value: (value, colour), is_open } = &lines[row];
            let response = widgets::row(ui, ROW_HEIGHT, &format!("{name} = {value}"), false);
            let room = response
                .rect
                .with_min_x(response.rect.left() + 18.0 + INDENT * *depth as f32)
                .with_max_x(response.rect.right() - 8.0);
            if let Some(is_open) = *is_open {
                Icon::disclosure(is_open).paint(ui.painter(), room.left_center() - vec2(9.0, 0.0), theme::dim());
                if response.clicked() {
                    self.chosen.insert(path.clone(), !is_open);
                }
            }
            let font = if *depth == 0 { fonts::strong(12.5) } else { fonts::body() };
            let taken = paint::text(
                ui.painter(),
                room.with_max_x(room.left() + 0.65 * room.width()),
                Align2::LEFT_CENTER,
                name,
                font,
                theme::text(),
            );
            let line = value.replace(char::is_control, " ");
            paint::text(
                ui.painter(),
                room.with_min_x(taken.right() + 10.0),
                Align2::RIGHT_CENTER,
                &line,
                fonts::figures(),
                *colour,
            );
            Popup::context_menu(&response)
                .show(|ui| menus::item(ui, "Copy the value", true, Action::Copy(value.clone()), actions));
            response.on_hover_text(format!("{path}\n{}", value.chars().take(2000).collect::<String>()).trim_end());
        });
    }
}
