//! One source's place on the timeline, and the ways to correct it by hand.

use std::sync::Arc;

use egui::{Button, ComboBox, Grid, Label, Ui};
use hyperframes_engine::analysis::sync::{self, Choice};
use hyperframes_engine::formats::text::typed_number;
use hyperframes_engine::formats::{Source, SourceKey};
use hyperframes_engine::recording::{Alignment, Alignments, StreamRef};
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, StreamKind, Time};

use crate::player::Direction::{Backward, Forward};
use crate::state::{Action, Edit, Nudge, Placing, Session, TaskKind};
use crate::ui::keys;
use crate::ui::look::fonts;
use crate::ui::look::plots::millis;
use crate::ui::look::widgets::{self, Field};
use crate::wording;

const FIELD_WIDTH: f32 = 130.0;

pub fn ui(ui: &mut Ui, session: &Session, source: &Source, actions: &mut Vec<Action>) {
    let recording = session.recording();
    let key = &source.file.identity;
    let (place, streams): (_, Vec<_>) =
        (recording.place_of(source), recording.streams().filter(|each| each.source.file == source.file).collect());
    ui.spacing_mut().item_spacing = egui::vec2(6.0, 5.0);
    ui.spacing_mut().button_padding.x = 7.0;
    ui.label(widgets::dim(format!("Its place is {}.", wording::basis(place.basis))));
    let pauses: Vec<_> = place.pauses.pauses().map(|(at, length)| format!("{length} at {at}")).collect();
    if !pauses.is_empty() {
        ui.add(Label::new(widgets::dim(format!("It was paused for {}.", pauses.join(", ")))).wrap());
        if ui.button("Close its pauses up").clicked() {
            actions.push(
                Edit::by_hand(key, Alignment { pauses: hyperframes_model::Corrections::default(), ..place.clone() })
                    .into(),
            );
        }
    }
    joining_ui(ui, session, source, actions);
    Grid::new("place").min_col_width(70.0).show(ui, |ui| {
        fields_ui(ui, session, key, &place, &streams, actions);
        choice_ui(ui, session, key, &streams, actions);
    });
    ui.horizontal(|ui| {
        for (label, nudge, direction) in [
            ("− frame", Nudge::Frame, Backward),
            ("− 1 ms", Nudge::Millisecond, Backward),
            ("+ 1 ms", Nudge::Millisecond, Forward),
            ("+ frame", Nudge::Frame, Forward),
        ] {
            let action = Placing::Nudge(nudge, direction).into();
            if ui
                .button(label)
                .on_hover_text(format!("Key: {}\nOr drag its lane with Shift", keys::hint(ui.ctx(), &action)))
                .clicked()
            {
                actions.push(action);
            }
        }
    });
    pins_ui(ui, session, key, actions);
    for offer in sync::offers(recording, source) {
        let label = format!("Start at {} ± {} by {}", offer.start, offer.precision, offer.clocks);
        let hint = "That is how precise the stamps are. The clocks may have been set wrong.";
        if ui.add(Button::new(label).wrap()).on_hover_text(hint).clicked() {
            let placed = Alignment { start: offer.start, basis: Basis::FileClock, ..place.clone() };
            actions.push(Edit::Align(Alignments::from([(Arc::clone(key), placed)])).into());
        }
    }
    if ui
        .add_enabled(!session.tasks.is_running(TaskKind::Syncing), Button::new("Sync the others to this source"))
        .clicked()
    {
        actions.push(Placing::Sync(Some(Arc::clone(key))).into());
    }
}

pub fn joining_ui(ui: &mut Ui, session: &Session, source: &Source, actions: &mut Vec<Action>) {
    let own = || Arc::clone(&source.file.path);
    if !source.file.parts.is_empty() {
        let hint = format!("Make sources of their own of:\n{}", wording::file_names(source.file.paths()));
        if ui.button(format!("Separate its {} files", source.file.paths().count())).on_hover_text(hint).clicked() {
            actions.push(Action::Separate(own()));
        }
    }
    let alike = session.recording().sources().iter().filter(|other| source.is_named_like(other));
    let alike: Vec<_> = alike.map(|other| Arc::clone(&other.file.path)).collect();
    if !alike.is_empty() {
        let hint = format!("Read as one recording with:\n{}", wording::file_names(alike.iter()));
        if ui
            .button(format!("Join with {} like it", wording::plural(alike.len(), "file")))
            .on_hover_text(hint)
            .clicked()
        {
            actions.push(Action::Join([own()].into_iter().chain(alike).collect()));
        }
    }
}

fn fields_ui(
    ui: &mut Ui,
    session: &Session,
    key: &SourceKey,
    place: &Alignment,
    streams: &[StreamRef<'_>],
    actions: &mut Vec<Action>,
) {
    let field = |ui: &mut Ui, name: &'static str, shown| {
        ui.label(widgets::dim(name));
        Field { name, shown, width: FIELD_WIDTH, font: fonts::figures() }
    };
    let start = field(ui, "Starts at", format!("{:.6}", place.start))
        .ui(ui, |text| widgets::parse_signed_length(text, Delta::SECOND));
    actions
        .extend(start.map(|start| Edit::by_hand(key, Alignment { start: Time::ZERO + start, ..place.clone() }).into()));
    ui.end_row();

    let drift = field(ui, "Drift", format!("{} ppm", place.drift_ppm())).ui(ui, |text| {
        let ppm = typed_number(text.to_lowercase().trim().trim_end_matches("ppm"))?;
        hyperframes_engine::schema::stored::ppb_from_ppm(ppm).ok_or("write parts per million, up to 100000".to_owned())
    });
    actions.extend(drift.map(|drift_ppb| Edit::by_hand(key, Alignment { drift_ppb, ..place.clone() }).into()));
    ui.end_row();

    if [StreamKind::Video, StreamKind::Audio].iter().all(|&kind| streams.iter().any(|each| each.stream.kind() == kind))
    {
        let shown = format!("{} ms", millis(place.sound_shift));
        let mut shift =
            field(ui, "Sound later", shown).ui(ui, |text| widgets::parse_signed_length(text, Delta::millis(1)));
        if let Some(&measured) = session.syncing.av_shifts.get(key).filter(|&&measured| measured != place.sound_shift) {
            let button = ui.button(format!("{:.0} ms", millis(measured))).accessible_name("Use the measured shift");
            if button.on_hover_text("Use the shift that was measured").clicked() {
                shift = shift.or(Some(measured));
            }
        }
        actions.extend(shift.map(|sound_shift| Edit::by_hand(key, Alignment { sound_shift, ..place.clone() }).into()));
        ui.end_row();
    }
}

fn choice_ui(ui: &mut Ui, session: &Session, key: &SourceKey, streams: &[StreamRef<'_>], actions: &mut Vec<Action>) {
    let mut choices = vec![(None, "the best".to_owned())];
    for each in streams {
        let choice = |channel| Some(Choice { stream: each.index, channel });
        match each.content.table() {
            Some(table) => choices.extend(table.channels.iter().enumerate().map(|(index, channel)| {
                (
                    choice(Some(index)),
                    if streams.len() == 1 { channel.name.clone() } else { format!("{} {}", each.label, channel.name) },
                )
            })),
            None => choices.push((choice(None), each.label.to_owned())),
        }
    }
    if choices.len() < 3 {
        return;
    }
    let current = session.syncing.choices.get(key).copied();
    ui.label(widgets::dim("Match by"));
    let shown = choices.iter().find(|(choice, _)| *choice == current).map_or("", |(_, name)| name);
    let menu =
        ComboBox::from_id_salt("match by").width(FIELD_WIDTH).truncate().selected_text(shown).show_ui(ui, |ui| {
            for &(choice, ref name) in &choices {
                if ui.selectable_label(choice == current, name).clicked() {
                    actions.push(Placing::MatchBy(Arc::clone(key), choice).into());
                }
            }
        });
    menu.response.accessible_name("Match by");
    ui.end_row();
}

fn pins_ui(ui: &mut Ui, session: &Session, key: &SourceKey, actions: &mut Vec<Action>) {
    let [first, waiting] =
        session.syncing.pins.each_ref().map(|pin| pin.as_ref().filter(|anchor| anchor.source == *key));
    let (label, advice) = match (first, waiting) {
        (None, None) => ("Mark a moment in it", "Go to a moment that this source shows, such as a clap."),
        (Some(_), None) => ("Mark a second moment", "For the drift, go to another, far from the first."),
        (_, Some(_)) => ("It belongs here", "Now go to where the other sources show that moment."),
    };
    ui.add(Label::new(widgets::dim(advice).small()).wrap());
    ui.horizontal(|ui| {
        if widgets::toggle(ui, label, waiting.is_some()).clicked() {
            actions.push(Placing::Pin(Arc::clone(key)).into());
        }
        if first.or(waiting).is_some() && ui.button("Start over").clicked() {
            actions.push(Placing::ForgetPins.into());
        }
    });
}
