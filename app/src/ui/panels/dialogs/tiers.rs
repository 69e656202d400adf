//! The editor of the tiers: their labels, and each label's colour and key.

use std::collections::{BTreeMap, BTreeSet};

use egui::{Button, Key, RichText, Ui};
use hyperframes_engine::schema::annotation::{Colour, Tier, TierLabel};

use crate::state::{Action, Annotate, LabelName, Session};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::theme;
use crate::ui::look::widgets::{self, Emphasis};

/// A new label gets the first of these that is free.
const SPARE_KEYS: [Key; 10] =
    [Key::F1, Key::F2, Key::F3, Key::F4, Key::F5, Key::F6, Key::F7, Key::F8, Key::F9, Key::F10];

struct Draft {
    label: TierLabel,
    /// The names that its annotations carry.
    was: Option<LabelName>,
}

/// Each tier's name with its labels.
pub struct TierEditor(Vec<(String, Vec<Draft>)>);

impl TierEditor {
    pub fn new(session: &Session) -> Self {
        let drafts = |tier: &Tier| {
            let draft =
                |label: &TierLabel| Draft { label: label.clone(), was: Some((tier.name.clone(), label.name.clone())) };
            (tier.name.clone(), tier.labels.iter().map(draft).collect())
        };
        let mut editor = Self(session.reviewing.review.tiers.iter().map(drafts).collect());
        if editor.0.is_empty() {
            editor.0.push(("Activity".to_owned(), vec![editor.new_label()]));
        }
        editor
    }

    fn labels(&self) -> impl Iterator<Item = &TierLabel> {
        self.0.iter().flat_map(|(_, drafts)| drafts).map(|draft| &draft.label)
    }

    fn new_label(&self) -> Draft {
        let key = SPARE_KEYS.iter().map(|key| key.name()).find(|key| self.labels().all(|label| label.key != *key));
        let colour = Colour::ALL[self.labels().count() % Colour::ALL.len()];
        Draft {
            label: TierLabel { colour, key: key.unwrap_or_default().to_owned(), ..TierLabel::default() },
            was: None,
        }
    }

    /// A label that was never given a name is left out.
    fn result(&self) -> Result<Annotate, String> {
        let (mut tiers, mut renamed, mut keys) = (Vec::<Tier>::new(), BTreeMap::new(), BTreeSet::new());
        for (name, drafts) in &self.0 {
            let mut tier = Tier { name: name.trim().to_owned(), labels: Vec::new() };
            if tier.name.is_empty() || tiers.iter().any(|other| other.name == tier.name) {
                return Err("Each tier needs a name of its own.".to_owned());
            }
            for Draft { label, was } in
                drafts.iter().filter(|draft| draft.was.is_some() || !draft.label.name.trim().is_empty())
            {
                let label = TierLabel { name: label.name.trim().to_owned(), ..label.clone() };
                if label.name.is_empty() || tier.labels.iter().any(|other| other.name == label.name) {
                    return Err(format!("Each label of {} needs a name of its own.", tier.name));
                }
                if !label.key.is_empty() && !keys.insert(label.key.clone()) {
                    return Err(format!("Two labels have the key {}.", label.key));
                }
                renamed.extend(was.clone().map(|was| (was, (tier.name.clone(), label.name.clone()))));
                tier.labels.push(label);
            }
            tiers.push(tier);
        }
        Ok(Annotate::SetTiers(tiers, renamed))
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(660.0);
        ui.heading("Tiers");
        ui.label(widgets::dim("A label's key begins its span, and ends it when pressed again. With In and Out set, it labels that span. A profile can bring these tiers to other recordings."));
        let height = ui.content_rect().height() - 260.0;
        // The tier that is to get a new label.
        let mut grown = None;
        let mut number = 0;
        widgets::scroll_area(height).show(ui, |ui| {
            self.0.retain_mut(|(name, drafts)| {
                number += 1;
                let is_used = |draft: &Draft| {
                    session.reviewing.annotations.iter().any(|each| {
                        draft
                            .was
                            .as_ref()
                            .is_some_and(|(tier, label)| (tier, label) == (&each.tag.tier, &each.tag.label))
                    })
                };
                let stays = ui.horizontal(|ui| {
                    widgets::field(ui, &format!("Tier {number}"), name, 220.0);
                    if ui.button("Add a label").accessible_name(format!("Add a label to tier {number}")).clicked() {
                        grown = Some(number - 1);
                    }
                    !remove_ui(ui, &format!("tier {number}"), drafts.iter().any(is_used))
                });
                let mut place = 0;
                drafts.retain_mut(|draft| {
                    place += 1;
                    let is_used = is_used(draft);
                    ui.horizontal(|ui| {
                        label_ui(ui, &format!("label {place} of tier {number}"), &mut draft.label, is_used)
                    })
                    .inner
                });
                ui.separator();
                stays.inner
            });
        });
        if let Some(tier) = grown {
            let label = self.new_label();
            self.0[tier].1.push(label);
        }
        let result = self.result();
        ui.horizontal(|ui| {
            if ui.add_enabled(result.is_ok(), widgets::primary("Use these")).clicked() {
                actions.extend(result.clone().map(Action::from));
                ui.close();
            }
            super::cancel_ui(ui);
            if ui.button("Add a tier").clicked() {
                self.0.push((format!("Tier {}", self.0.len() + 1), vec![self.new_label()]));
            }
            if let Err(mistake) = result {
                ui.colored_label(theme::error(), mistake);
            }
        });
    }
}

/// Says whether it was clicked.
fn remove_ui(ui: &mut Ui, name: &str, is_used: bool) -> bool {
    !is_used && widgets::icon_button(ui, Icon::Close, &format!("Remove {name}"), Emphasis::Bare).clicked()
}

/// Says whether the label stays.
fn label_ui(ui: &mut Ui, name: &str, label: &mut TierLabel, is_used: bool) -> bool {
    ui.add_space(20.0);
    let swatch = Button::new("").fill(theme::of_colour(label.colour)).min_size(egui::vec2(24.0, 24.0));
    if ui.add(swatch).accessible_name(format!("Colour of {name}")).on_hover_text("Click for the next colour").clicked()
    {
        label.colour = Colour::ALL[(label.colour as usize + 1) % Colour::ALL.len()];
    }
    widgets::field(ui, &format!("Name of {name}"), &mut label.name, 168.0);
    widgets::segmented_value(ui, &mut label.point, &[(false, "Span"), (true, "Point")]);
    if let Some(pressed) = keys::button_ui(ui, &format!("Key of {name}"), keys::parse(&label.key)) {
        label.key = if matches!(pressed.logical_key, Key::Backspace | Key::Delete) {
            String::new()
        } else {
            keys::stored(pressed)
        };
    }
    let is_removed = remove_ui(ui, name, is_used);
    if let Some(meaning) = keys::parse(&label.key).and_then(|key| keys::meaning(ui.ctx(), key)) {
        ui.add(
            egui::Label::new(RichText::new(format!("in place of: {meaning}")).small().color(theme::warning()))
                .truncate(),
        );
    }
    !is_removed
}
