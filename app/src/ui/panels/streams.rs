//! The stream tree: every stream with its health and its role, and under it its vectors or channels.

use std::collections::BTreeSet;

use egui::{Align2, Color32, Popup, Rect, Response, Stroke, Ui, vec2};
use hyperframes_engine::analysis::signals::Waveform;
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::schema::workspace::Lane;
use hyperframes_model::{FindingKind, Role, StreamKind};

use super::{menus, sound};
use crate::state::{Action, Dragged, Look, Selection, Session, Solo, Transport};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::memo;
use crate::wording;

const ROW_HEIGHT: f32 = 21.0;
const GROUPS: [&str; 5] = ["Cameras", "Sound", "Sensors", "Events", "Latched"];

#[derive(Clone, Copy)]
enum Node<'a> {
    /// With the number of its streams.
    Group(&'static str, usize),
    Stream(StreamRef<'a>),
    /// A vector of a table, or a channel of a sound.
    Part(StreamRef<'a>, usize),
}

#[derive(Default)]
pub struct StreamTree {
    search: String,
    closed_groups: BTreeSet<&'static str>,
    /// By id.
    open_streams: BTreeSet<String>,
    /// The selection that has been scrolled to.
    revealed: u64,
}

fn group_of(each: StreamRef<'_>) -> &'static str {
    match each.stream.kind() {
        StreamKind::Video => GROUPS[0],
        StreamKind::Audio => GROUPS[1],
        _ if each.role() == Role::Latched => GROUPS[4],
        StreamKind::Event => GROUPS[3],
        StreamKind::Sensor => GROUPS[2],
    }
}

fn has_parts(each: StreamRef<'_>) -> bool {
    matches!(each.content, Content::Audio(_)) || each.content.table().is_some_and(|table| !table.channels.is_empty())
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, member: T) {
    if !set.remove(&member) {
        set.insert(member);
    }
}

/// What it has lost, or else its rate or its role.
fn health(session: &Session, each: StreamRef<'_>) -> (String, Color32) {
    let timing = each.stream.timing();
    let colour = session.findings.worst_of(each.index).map_or(theme::dim(), theme::of_severity);
    let lost = 100.0 * timing.lost_share();
    // Cameras that are started by hand all start late or end early, so any other fault is shown first.
    let is_of_an_end = |kind| matches!(kind, FindingKind::StartsLate | FindingKind::EndsEarly);
    let fault = session.findings.marks_of(each.index).min_by_key(|fault| is_of_an_end(fault.finding.kind));
    match (fault, each.role()) {
        _ if lost >= 0.1 => (format!("{lost:.1}% lost"), colour),
        _ if timing.missing() > 0 => (format!("{} lost", timing.missing()), colour),
        (Some(fault), _) => (fault.finding.kind.name().replace('_', " "), colour),
        (None, Role::Periodic) => (wording::rate(each.stream.kind(), timing.rate_hz()), colour),
        (None, role) => (wording::role(role), colour),
    }
}

/// What a click does on a stream's name, here and in its lane.
pub fn respond(response: &Response, each: StreamRef<'_>, channels: Option<Vec<usize>>, actions: &mut Vec<Action>) {
    if response.double_clicked() {
        actions.push(Action::Inspect(Some(Selection::Stream(each.index))));
    } else if response.clicked() {
        actions.extend([Transport::Lead(each.index).into(), Look::Select(each.index, channels).into()]);
    } else if response.secondary_clicked() {
        actions.push(Transport::Lead(each.index).into());
    }
}

impl StreamTree {
    /// A search keeps the streams, and the vectors, that have all its words.
    fn nodes<'a>(&self, session: &'a Session) -> Vec<Node<'a>> {
        let search = self.search.to_lowercase();
        let is_found = |text: &str| search.split_whitespace().all(|word| text.to_lowercase().contains(word));
        let mut nodes = Vec::new();
        for group in GROUPS {
            let (mut own, mut count) = (Vec::new(), 0);
            for each in session
                .looking
                .order
                .iter()
                .map(|&index| session.recording().stream(index))
                .filter(|each| group_of(*each) == group)
            {
                let about = if search.is_empty() {
                    String::new()
                } else {
                    format!("{} {}", each.stream.id(), health(session, each).0)
                };
                let vectors = || &session.looking.catalogue.channels(each).vectors;
                let parts: Vec<usize> = match each.content {
                    _ if !is_found(&about) => (0..vectors().len())
                        .filter(|&part| is_found(&format!("{about} {}", vectors()[part].name)))
                        .collect(),
                    _ if !self.open_streams.contains(each.stream.id()) => Vec::new(),
                    Content::Audio(track) => (0..Waveform::count(track.channels())).collect(),
                    _ => (0..vectors().len()).collect(),
                };
                if is_found(&about) || !parts.is_empty() {
                    count += 1;
                    own.push(Node::Stream(each));
                    own.extend(parts.into_iter().map(|part| Node::Part(each, part)));
                }
            }
            if count > 0 {
                nodes.push(Node::Group(group, count));
            }
            if !search.is_empty() || !self.closed_groups.contains(group) {
                nodes.extend(own);
            }
        }
        nodes
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let hint = format!("Search {}", wording::plural(session.recording().streams().len(), "stream"));
        widgets::search(ui, "Search the streams", &hint, &mut self.search, f32::INFINITY);
        let nodes = self.nodes(session);
        if nodes.is_empty() {
            return widgets::placeholder(ui, "No stream or channel has those words.");
        }
        let is_new = memo::update(&mut self.revealed, session.looking.selections);
        let is_selected =
            |node: &Node<'_>| matches!(node, Node::Stream(each) if session.looking.selected() == Some(each.index));
        widgets::rows(ui, ROW_HEIGHT, nodes.len(), nodes.iter().position(is_selected).filter(|_| is_new), |ui, row| {
            match nodes[row] {
                Node::Group(name, count) => self.group_ui(ui, name, count),
                Node::Stream(each) => self.stream_ui(ui, session, each, actions),
                Node::Part(each, part) if each.content.table().is_some() => vector_ui(ui, session, each, part, actions),
                Node::Part(each, part) => sound_channel_ui(ui, session, each, part, actions),
            }
        });
    }

    fn group_ui(&mut self, ui: &mut Ui, name: &'static str, count: usize) {
        let response = widgets::row(ui, ROW_HEIGHT, &format!("Group of {name}"), false);
        let room = response.rect.shrink2(vec2(6.0, 0.0));
        let icon = Icon::disclosure(!self.closed_groups.contains(name));
        icon.paint(ui.painter(), room.left_center() + vec2(3.0, 0.0), theme::dim());
        paint::text(
            ui.painter(),
            room.with_min_x(room.left() + 13.0),
            Align2::LEFT_CENTER,
            name,
            fonts::strong(12.5),
            theme::text(),
        );
        paint::text(ui.painter(), room, Align2::RIGHT_CENTER, &count.to_string(), fonts::small(), theme::dim());
        if response.clicked() {
            toggle(&mut self.closed_groups, name);
        }
    }

    fn stream_ui(&mut self, ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
        let (id, lane, (health, colour)) = (each.stream.id(), session.lane(each), health(session, each));
        let is_selected = session.looking.selected() == Some(each.index);
        let response = widgets::draggable_row(ui, ROW_HEIGHT, &format!("Stream {id}: {health}"), is_selected);
        let rect = response.rect;
        if has_parts(each) {
            let icon = Icon::disclosure(self.open_streams.contains(id));
            if widgets::icon_at(ui, rect.left_center() + vec2(18.0, 0.0), icon, &format!("Parts of {id}")).clicked() {
                toggle(&mut self.open_streams, id.to_owned());
            }
        }
        let dot = rect.left_center() + vec2(32.0, 0.0);
        if let Some(worst) = session.findings.worst_of(each.index) {
            paint::severity_mark(ui.painter(), dot, worst);
        } else {
            let colour = if each.role() == Role::Periodic { theme::good() } else { theme::faint() };
            ui.painter().circle_filled(dot, 3.5, colour);
        }
        let mut room = rect.with_min_x(rect.left() + 41.0).with_max_x(rect.right() - 6.0);
        let is_pointed_at = response.contains_pointer() && ui.ctx().dragged_id().is_none();
        let switches = [
            (lane.hidden, [Icon::Shown, Icon::Hidden], ["Hide", "Show"], Lane { hidden: !lane.hidden, ..lane.clone() }),
            (lane.pinned, [Icon::Pin; 2], ["Pin", "Unpin"], Lane { pinned: !lane.pinned, ..lane.clone() }),
        ];
        for (is_on, icons, verbs, changed) in switches.into_iter().filter(|(is_on, ..)| *is_on || is_pointed_at) {
            let name = format!("{} {}", verbs[usize::from(is_on)], each.label);
            if widgets::icon_at(ui, room.right_center() - vec2(10.0, 0.0), icons[usize::from(is_on)], &name).clicked() {
                actions.push(Look::Lane(each.index, changed).into());
            }
            room.max.x -= 21.0;
        }
        if !is_pointed_at {
            room.max.x =
                paint::text(ui.painter(), room, Align2::RIGHT_CENTER, &health, fonts::small(), colour).left() - 6.0;
        }
        paint::name(
            ui.painter(),
            room,
            each.label,
            fonts::body(),
            if lane.hidden { theme::faint() } else { theme::text() },
        );

        response.dnd_set_drag_payload(Dragged { stream: each.index, channels: None });
        if let Some(dragged) = response.dnd_hover_payload::<Dragged>().filter(|dragged| dragged.stream != each.index) {
            ui.painter().rect_stroke(rect, theme::RADIUS, Stroke::new(1.5, theme::accent()), egui::StrokeKind::Inside);
            actions.extend(
                response.dnd_release_payload::<Dragged>().map(|_| Look::Reorder(dragged.stream, each.index).into()),
            );
        }
        Popup::context_menu(&response).show(|ui| menus::stream_ui(ui, session, each, actions));
        let hint = format!(
            "{id}\n{} · {}\nDrag it into a pane, or double-click for details",
            wording::summary(each),
            wording::role(each.role())
        );
        respond(&response.on_hover_text(hint), each, None, actions);
    }
}

/// Gives the room that the row has for its text.
fn part_ui(ui: &mut Ui, each: StreamRef<'_>, name: &str, channels: Vec<usize>, actions: &mut Vec<Action>) -> Rect {
    let response = widgets::draggable_row(ui, ROW_HEIGHT, &format!("{name} of {}", each.stream.id()), false);
    response.dnd_set_drag_payload(Dragged { stream: each.index, channels: Some(channels.clone()) });
    respond(&response, each, Some(channels), actions);
    response.rect.with_min_x(response.rect.left() + 50.0).with_max_x(response.rect.right() - 6.0)
}

fn vector_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, part: usize, actions: &mut Vec<Action>) {
    let vector = &session.looking.catalogue.channels(each).vectors[part];
    let channels: Vec<usize> = vector.parts.iter().map(|&(channel, _)| channel).collect();
    let is_shown = session.lane_channels(session.footage(), each).contains(&channels[0]);
    let room = part_ui(ui, each, &vector.name, channels, actions);
    let unit = paint::text(ui.painter(), room, Align2::RIGHT_CENTER, &vector.unit, fonts::small(), theme::dim());
    paint::name(
        ui.painter(),
        room.with_max_x(unit.left() - 6.0),
        &vector.name,
        fonts::body(),
        if is_shown { theme::accent() } else { theme::text() },
    );
}

fn sound_channel_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, channel: usize, actions: &mut Vec<Action>) {
    let Content::Audio(track) = each.content else { return };
    let name = wording::sound_channel(channel, track.channels());
    let room = part_ui(ui, each, &format!("Channel {name}"), vec![channel], actions);
    paint::text(ui.painter(), room, Align2::LEFT_CENTER, &name, fonts::body(), theme::text());
    let solo = Solo { stream: each.index, channel: Some(channel) };
    let (meter, button) = room.with_min_x(room.left() + 22.0).split_left_right_at_x(room.right() - 44.0);
    sound::paint_meter(ui.painter(), meter.shrink2(vec2(3.0, 8.0)), session, each, channel);
    let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(button.shrink(1.0)));
    ui.spacing_mut().button_padding = vec2(6.0, 1.0);
    ui.spacing_mut().interact_size.y = 0.0;
    let button = widgets::toggle(&mut ui, "Solo", session.playback.solo == Some(solo));
    if button.accessible_name(format!("Solo {name} of {}", each.stream.id())).clicked() {
        actions.push(Transport::ToggleSolo(solo).into());
    }
}
