//! Asks for the label and the tier of a new annotation.

use egui::{Grid, RichText, Ui};
use hyperframes_engine::schema::annotation::{Annotation, Tag};

use crate::state::{Action, Annotate, Session};
use crate::ui::look::{theme, widgets};

const FIELD_WIDTH: f32 = 360.0;
const MAX_OFFERED: usize = 24;

/// The labels that begin with what is typed. A click takes one, and says so.
fn known_labels_ui(ui: &mut Ui, session: &Session, tag: &mut Tag) -> bool {
    let typed = tag.label.trim().to_lowercase();
    let all = session.reviewing.review.tiers.iter().flat_map(|tier| tier.labels.iter().map(move |label| (tier, label)));
    let mut is_taken = false;
    ui.horizontal_wrapped(|ui| {
        for (tier, label) in all.filter(|(_, label)| label.name.to_lowercase().starts_with(&typed)).take(MAX_OFFERED) {
            if ui
                .button(RichText::new(&label.name).color(theme::of_colour(label.colour)))
                .on_hover_text(&tier.name)
                .clicked()
            {
                tag.tier.clone_from(&tier.name);
                tag.label.clone_from(&label.name);
                is_taken = true;
            }
        }
    });
    is_taken
}

pub fn ui(ui: &mut Ui, session: &Session, draft: &mut Annotation, actions: &mut Vec<Action>) {
    let [start, end] = [draft.start_ns, draft.end_ns].map(|time| session.spell(time));
    let (what, when) = match draft.tag.region {
        Some(_) => ("a box", format!("{start} – {end}")),
        None if draft.is_point() => ("a point", format!("{start}. For a span, set In and Out first")),
        None => ("a span", format!("{start} – {end}")),
    };
    ui.set_width(420.0);
    ui.heading(format!("Annotate {what}"));
    ui.label(widgets::dim(draft.tag.stream.as_ref().map_or(when.clone(), |id| format!("On {id}: {when}"))));
    let tag = &mut draft.tag;
    let mut is_entered = false;
    Grid::new("annotation").show(ui, |ui| {
        ui.label(widgets::dim("Label"));
        is_entered |= widgets::first_field(ui, "Its label", &mut tag.label, FIELD_WIDTH);
        ui.end_row();
        for (title, name, text) in [("Tier", "Its tier", &mut tag.tier), ("Note", "Its note", &mut tag.note)] {
            ui.label(widgets::dim(title));
            is_entered |= widgets::field(ui, name, text, FIELD_WIDTH).1;
            ui.end_row();
        }
    });
    is_entered |= known_labels_ui(ui, session, tag);
    let tag = Tag { tier: tag.tier.trim().to_owned(), label: tag.label.trim().to_owned(), ..tag.clone() };
    let is_whole = !tag.tier.is_empty() && !tag.label.is_empty();
    ui.horizontal(|ui| {
        if ui.add_enabled(is_whole, widgets::primary("Add")).clicked() || is_entered && is_whole {
            actions.push(Annotate::Add(Annotation::new(draft.span(), tag)).into());
            ui.close();
        }
        super::cancel_ui(ui);
    });
}
