//! One lane for each stream. Pinned lanes stay on top, and the others scroll when the room runs out.

use std::sync::Arc;

use egui::scroll_area::ScrollSource;
use egui::{CursorIcon, ScrollArea, Sense, Ui, UiBuilder, vec2};
use hyperframes_engine::formats::SourceKey;
use hyperframes_engine::recording::{Alignment, StreamRef};
use hyperframes_model::{Delta, Role, StreamKind};

use super::heights::{self, Height, HeightRequest};
use super::lane::Lane;
use super::{Axis, Row};
use crate::state::{Action, Edit, Footage, Session, Take};
use crate::ui::memo;

/// Pinned lanes scroll too when they take more of the room than this.
const MAX_PINNED_SHARE: f32 = 0.7;

#[derive(Clone, Copy)]
struct Entry<'a> {
    footage: Footage<'a>,
    each: StreamRef<'a>,
    /// The stream whose settings it goes by.
    owner: StreamRef<'a>,
}

impl Entry<'_> {
    fn height_request(self, session: &Session) -> HeightRequest {
        let is_faulty = self.footage.take != Take::Beside && session.findings.worst_of(self.each.index).is_some();
        let rank = match (self.each.stream.kind(), self.each.role()) {
            _ if session.looking.selected() == Some(self.owner.index) => 0,
            (_, Role::Latched) => 6,
            (StreamKind::Video, _) => 1,
            _ if is_faulty => 2,
            (StreamKind::Audio, _) => 3,
            (_, Role::Periodic) => 4,
            _ => 5,
        };
        let lane = session.lane(self.owner);
        let height = lane.height.filter(|height| height.is_finite()).map(|height| height.clamp(heights::THIN, 600.0));
        HeightRequest { is_collapsed: lane.collapsed, height, rank }
    }
}

/// A stream of the recording beside stands under the open one with the same name, or else at the end.
fn entries(session: &Session) -> Vec<Entry<'_>> {
    let own = session.footage();
    let beside = session.footage_beside().into_iter().flat_map(|footage| {
        footage.recording.streams().map(move |each| Entry {
            footage,
            each,
            owner: session.counterpart(footage, each).unwrap_or(each),
        })
    });
    let mut beside: Vec<_> = beside.collect();
    let mut entries = Vec::new();
    for each in session.looking.order.iter().map(|&index| own.recording.stream(index)) {
        entries.push(Entry { footage: own, each, owner: each });
        entries.extend(beside.extract_if(.., |other| other.each.short_name == each.short_name));
    }
    entries.extend(beside);
    entries.retain(|entry| !session.lane(entry.owner).hidden);
    entries.sort_by_key(|entry| !session.lane(entry.owner).pinned);
    entries
}

#[derive(Default)]
pub struct Lanes {
    /// By the index of their stream: those of the open recording, and those of the one beside.
    all: [Vec<Lane>; 2],
    /// The selection that has been scrolled to.
    revealed: u64,
    /// The source that is being dragged, and how far.
    dragged: Option<(SourceKey, Delta)>,
}

impl Lanes {
    /// Lanes keep what they have drawn when other files come and go.
    fn follow(lanes: &mut Vec<Lane>, footage: Option<Footage<'_>>) {
        let streams = footage.into_iter().flat_map(|footage| footage.recording.streams());
        if streams.clone().count() != lanes.len() || streams.clone().zip(&*lanes).any(|(each, lane)| !lane.shows(each))
        {
            let mut old = std::mem::take(lanes);
            let mut kept = |each: StreamRef<'_>| Some(old.swap_remove(old.iter().position(|lane| lane.shows(each))?));
            *lanes = streams.map(|each| kept(each).unwrap_or_else(|| Lane::new(each))).collect();
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, all: Row<'_>, actions: &mut Vec<Action>) {
        let session = all.session;
        for (lanes, footage) in self.all.iter_mut().zip([Some(session.footage()), session.footage_beside()]) {
            Self::follow(lanes, footage);
        }
        let entries = entries(session);
        let requests: Vec<_> = entries.iter().map(|entry| entry.height_request(session)).collect();
        let lanes: Vec<_> = entries.into_iter().zip(heights::distribute(&requests, all.body.height() - 2.0)).collect();
        let (pinned, rest) = lanes.split_at(lanes.partition_point(|(entry, _)| session.lane(entry.owner).pinned));
        let is_new = memo::update(&mut self.revealed, session.looking.selections);
        let revealed = session.looking.selected().filter(|_| is_new);
        ui.spacing_mut().item_spacing.y = 0.0;
        for (is_pinned, lanes) in [(true, pinned), (false, rest)].into_iter().filter(|(_, lanes)| !lanes.is_empty()) {
            let most = if is_pinned && !rest.is_empty() { MAX_PINNED_SHARE * all.body.height() } else { f32::INFINITY };
            let area = ScrollArea::vertical()
                .id_salt(is_pinned)
                .auto_shrink([false, is_pinned])
                .max_height(most)
                .animated(false);
            area.min_scrolled_height(0.0).scroll_source(ScrollSource::SCROLL_BAR | ScrollSource::MOUSE_WHEEL).show(
                ui,
                |ui| {
                    for &(entry, height) in lanes {
                        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height.points));
                        if entry.footage.take != Take::Beside && revealed == Some(entry.each.index) {
                            ui.scroll_to_rect(rect, None);
                        }
                        if ui.is_rect_visible(rect) {
                            let place = UiBuilder::new()
                                .id_salt((entry.footage.take == Take::Beside, entry.each.index))
                                .max_rect(rect);
                            self.lane_ui(&mut ui.new_child(place), all.at(rect.y_range()), entry, height, actions);
                        }
                    }
                },
            );
        }
    }

    fn lane_ui(
        &mut self,
        ui: &mut Ui,
        row: Row<'_>,
        Entry { footage, each, .. }: Entry<'_>,
        height: Height,
        actions: &mut Vec<Action>,
    ) {
        let dragged =
            self.dragged.as_ref().filter(|(key, _)| *key == each.source.file.identity && footage.take == Take::Open);
        let axis = Axis {
            span: row.axis.span + (footage.ahead - dragged.map_or(Delta::ZERO, |(_, shift)| *shift)),
            ..row.axis
        };
        let lane = &mut self.all[usize::from(footage.take == Take::Beside)][each.index];
        lane.ui(ui, Row { footage, axis, ..row }, each, height.is_collapsed, actions);
        if footage.take == Take::Open {
            drag_ui(ui, row, each, &mut self.dragged, actions);
        }
    }
}

/// With Shift, a drag moves the lane's source instead of the playhead.
fn drag_ui(
    ui: &Ui,
    row: Row<'_>,
    each: StreamRef<'_>,
    dragged: &mut Option<(SourceKey, Delta)>,
    actions: &mut Vec<Action>,
) {
    let key = &each.source.file.identity;
    let id = ui.scope_id().with("move");
    if !ui.input(|input| input.modifiers.shift) && dragged.is_none() {
        return;
    }
    let response = ui.interact(row.body, id, Sense::DRAG).on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
    if let Some(distance) = response.total_drag_delta().filter(|_| response.dragged()) {
        let shift = row.axis.length_of(distance.x);
        *dragged = Some((Arc::clone(key), shift));
        response.show_tooltip_text(format!(
            "{} {}",
            shift.abs(),
            if shift < Delta::ZERO { "earlier" } else { "later" }
        ));
        ui.ctx().request_repaint();
    } else if let Some((_, shift)) = dragged.take_if(|(own, _)| own == key && ui.ctx().dragged_id().is_none()) {
        let place = row.session.recording().place_of(each.source);
        let is_dropped = !ui.input(|input| input.pointer.any_down());
        if is_dropped && shift != Delta::ZERO {
            actions.push(Edit::by_hand(key, Alignment { start: place.start + shift, ..place }).into());
        }
    }
}
