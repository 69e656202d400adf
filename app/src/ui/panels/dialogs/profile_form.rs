//! A profile's rules as a form.

use std::collections::BTreeSet;

use egui::{Grid, Ui};
use hyperframes_engine::formats::text::typed_number;
use hyperframes_engine::schema::profile::{Amount, Profile, Required};
use hyperframes_engine::schema::stored::Length;
use hyperframes_model::{Delta, FindingKind};

use crate::parsing;
use crate::state::Session;
use crate::ui::look::fonts;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis, Field};

const FIELD_WIDTH: f32 = 72.0;
const TITLES: [&str; 9] =
    ["Stream", "How many", "Rate (Hz)", "Size", "Channels", "Longest gap", "Lost (%)", "Longest delay", "Late (%)"];

/// An empty field is no rule.
fn optional_ui<T>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    spell: impl Fn(&T) -> String,
    parse: impl Fn(&str) -> Result<T, String>,
) {
    let field = Field {
        name,
        shown: value.as_ref().map(spell).unwrap_or_default(),
        width: FIELD_WIDTH + 8.0,
        font: fonts::body(),
    };
    if let Some(typed) =
        field.hinting_ui(ui, "–", |text| Some(text.trim()).filter(|text| !text.is_empty()).map(&parse).transpose())
    {
        *value = typed;
    }
}

fn length_ui(ui: &mut Ui, name: &str, value: &mut Option<Length>) {
    let former = value.map_or(Delta::SECOND, |length| length.0);
    optional_ui(
        ui,
        name,
        value,
        |length| widgets::spell_length(length.0),
        |text| widgets::parse_length(text, former).map(Length).map_err(|error| error.to_string()),
    );
}

fn amount_ui(ui: &mut Ui, name: &str, value: &mut Option<Amount>) {
    optional_ui(
        ui,
        name,
        value,
        |amount| amount.0.to_string(),
        |text| typed_number(text.to_lowercase().trim_end_matches(['%', 'h', 'z', ' ']))?.try_into(),
    );
}

fn count_ui(ui: &mut Ui, name: &str, value: &mut Option<usize>) {
    optional_ui(ui, name, value, usize::to_string, |text| text.parse().map_err(|_| "write a whole number".to_owned()));
}

/// Says whether the stream stays.
fn stream_ui(ui: &mut Ui, number: usize, stream: &mut Required) -> bool {
    let name = |column: usize| format!("{} of stream {number}", TITLES[column]);
    let id = Field { name: &name(0), shown: stream.id.clone(), width: 200.0, font: fonts::body() };
    stream.id = id
        .ui(ui, |text| Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("write a name, or *"))
        .unwrap_or(stream.id.clone());
    count_ui(ui, &name(1), &mut stream.count);
    amount_ui(ui, &name(2), &mut stream.rate_hz);
    optional_ui(ui, &name(3), &mut stream.size, |(width, height)| format!("{width}x{height}"), parsing::size);
    count_ui(ui, &name(4), &mut stream.channel_count);
    length_ui(ui, &name(5), &mut stream.longest_gap);
    amount_ui(ui, &name(6), &mut stream.lost_percent);
    length_ui(ui, &name(7), &mut stream.longest_delay);
    amount_ui(ui, &name(8), &mut stream.late_percent);
    let is_removed =
        widgets::icon_button(ui, Icon::Close, &format!("Remove stream {number}"), Emphasis::Bare).clicked();
    ui.end_row();
    !is_removed
}

fn general_ui(ui: &mut Ui, profile: &mut Profile) {
    ui.label(widgets::dim("It lasts at least"));
    length_ui(ui, "Least length", &mut profile.length.at_least);
    ui.label(widgets::dim("and at most"));
    length_ui(ui, "Greatest length", &mut profile.length.at_most);
    ui.label(widgets::dim("Rates may be off by (%)"));
    let mut off = Some(profile.tolerances.rate_percent);
    amount_ui(ui, "Tolerance of rates", &mut off);
    profile.tolerances.rate_percent = off.unwrap_or(profile.tolerances.rate_percent);
    ui.end_row();
    ui.label(widgets::dim("Any stream may have a gap of"));
    length_ui(ui, "Longest gap of any stream", &mut profile.tolerances.longest_gap);
    ui.label(widgets::dim("and lose (%)"));
    amount_ui(ui, "Loss of any stream", &mut profile.tolerances.lost_percent);
    ui.label(widgets::dim("With neither, no gap is allowed"));
    ui.end_row();
}

pub fn ui(ui: &mut Ui, session: &Session, profile: &mut Profile) {
    Grid::new("general").show(ui, |ui| general_ui(ui, profile));
    ui.horizontal_wrapped(|ui| {
        let mut is_deep = profile.is_deep();
        if ui.checkbox(&mut is_deep, "Check the signals too").changed() {
            profile.deep = Some(is_deep);
        }
        let ignored = &mut profile.tolerances.ignore;
        let kinds: BTreeSet<FindingKind> = session
            .findings
            .counts()
            .keys()
            .chain(&*ignored)
            .copied()
            .filter(|&kind| kind != FindingKind::Gap)
            .collect();
        for kind in kinds {
            let label = format!("Allow \"{}\"", kind.name().replace('_', " "));
            widgets::member_checkbox(ui, ignored, kind, &label).on_hover_text(kind.meaning());
        }
    });
    ui.horizontal(|ui| {
        let tiers = &session.reviewing.review.tiers;
        if ui
            .add_enabled(
                !tiers.is_empty() || !profile.tiers.is_empty(),
                egui::Checkbox::new(&mut !profile.tiers.is_empty(), "Bring the tiers"),
            )
            .changed()
        {
            profile.tiers = if profile.tiers.is_empty() { tiers.clone() } else { Vec::new() };
        }
        if ui
            .checkbox(&mut profile.workspace.is_some(), "Bring the layout and the lanes")
            .on_hover_text("As they are in this window now")
            .changed()
        {
            profile.workspace = profile.workspace.is_none().then(|| session.arranging.workspace.clone());
        }
    });
    ui.separator();
    Grid::new("streams").spacing([4.0, 3.0]).min_col_width(0.0).show(ui, |ui| {
        for title in TITLES {
            ui.label(widgets::dim(title).small());
        }
        ui.end_row();
        let mut number = 0;
        profile.streams.retain_mut(|stream| {
            number += 1;
            stream_ui(ui, number, stream)
        });
    });
    if ui.button("Add a stream").clicked() {
        profile.streams.push(Required { id: "*".to_owned(), ..Required::default() });
    }
}
