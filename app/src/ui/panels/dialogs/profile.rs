//! The editor of a profile, as a form or as text.

use std::sync::{Arc, Weak};

use egui::{Button, Label, RichText, ScrollArea, TextEdit, Ui};
use hyperframes_engine::schema::profile::Profile;

use crate::state::{Action, Purpose, Session};
use crate::ui::look::{theme, widgets};
use crate::ui::memo::Memo;

/// What the text says of the open recording, or what is wrong with the text.
type ProfilePreview = Result<Vec<String>, String>;

/// It holds the file's own text, so that comments and order are kept until the form changes a rule.
pub struct ProfileEditor {
    text: String,
    shows_text: bool,
    /// What the form shows, and the text that this was read from.
    form: Option<(String, Profile)>,
    preview: Memo<(String, u64), ProfilePreview>,
    /// The profile that was in use when the text was handed over to be saved.
    replaced: Option<Weak<Profile>>,
}

fn learnt_text(session: &Session) -> String {
    let (profile, remarks) = Profile::learn(session.recording(), &session.report(None), &session.cutting.settings);
    let caveat = "The analysis had not finished, so nothing inside the signals is tolerated";
    remarks
        .into_iter()
        .chain((!session.document.is_analysed()).then(|| caveat.to_owned()))
        .map(|remark| format!("// {remark}.\n"))
        .chain([profile.to_text()])
        .collect()
}

impl ProfileEditor {
    pub fn new(session: &Session) -> Self {
        let own =
            session.profile().map(|(path, profile)| Profile::read_text(path).unwrap_or_else(|_| profile.to_text()));
        Self {
            text: own.unwrap_or_else(|| learnt_text(session)),
            shows_text: false,
            form: None,
            preview: Memo::default(),
            replaced: None,
        }
    }

    fn in_use(session: &Session) -> Weak<Profile> {
        session.profile().map(|(_, profile)| Arc::downgrade(profile)).unwrap_or_default()
    }

    /// Whether a save was cancelled or has failed, so that the text must be there when the editor opens again.
    pub fn is_unsaved(&self, session: &Session) -> bool {
        self.replaced.as_ref().is_some_and(|old| old.ptr_eq(&Self::in_use(session)))
    }

    /// The form keeps what it holds, even if that breaks a rule of profiles, so that the mistake can be mended there.
    fn form_ui(&mut self, ui: &mut Ui, session: &Session) {
        let Some((text, profile)) = &mut self.form else { return };
        let before = profile.clone();
        super::profile_form::ui(ui, session, profile);
        if *profile != before {
            let comments = self.text.lines().map(str::trim).filter(|line| line.starts_with("//"));
            self.text = comments.flat_map(|line| [line, "\n"]).collect::<String>() + &profile.to_text();
            text.clone_from(&self.text);
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width((ui.content_rect().width() - 120.0).min(900.0));
        if self.form.as_ref().is_none_or(|(text, _)| *text != self.text) {
            self.form = Profile::parse(&self.text).ok().map(|profile| (self.text.clone(), profile));
        }
        ui.horizontal(|ui| {
            ui.heading("Profile");
            let chosen = widgets::segmented(ui, self.shows_text, &[(false, "Form"), (true, "Text")]);
            self.shows_text = chosen.unwrap_or(self.shows_text) || self.form.is_none();
        });
        self.replaced = None;
        ui.label(widgets::dim("What a good recording from this rig is. In a name, * stands for any text. The text has the rarer rules too."));
        let height = ui.content_rect().height() - 290.0;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false).show(ui, |ui| {
            if !self.shows_text {
                return self.form_ui(ui, session);
            }
            let edit = TextEdit::multiline(&mut self.text)
                .font(egui::TextStyle::Monospace)
                .desired_width(f32::INFINITY)
                .margin(8);
            ui.add(edit).accessible_name("Text of the profile");
        });
        let preview = self.preview.get((self.text.clone(), session.revision), || {
            Profile::parse(&self.text).map(|profile| {
                session.report(Some(&profile)).broken_rules.iter().take(30).map(|rule| rule.message.clone()).collect()
            })
        });
        let has_faults = session.recording().streams().any(|each| session.findings.worst_of(each.index).is_some());
        let (line, colour) = match preview {
            Err(mistake) => {
                let number =
                    mistake.split([' ', ':']).nth(1).and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
                (
                    format!(
                        "{mistake}  ({})",
                        number.and_then(|number| self.text.lines().nth(number)).unwrap_or_default().trim()
                    ),
                    theme::error(),
                )
            }
            Ok(_) if session.is_empty() => ("No recording is open to try it on.".to_owned(), theme::dim()),
            Ok(rules) if rules.is_empty() && has_faults => {
                (format!("{} has faults, and passes only because this allows them.", session.name()), theme::warning())
            }
            Ok(rules) if rules.is_empty() => (format!("{} passes.", session.name()), theme::good()),
            Ok(rules) => (format!("{} fails: {}", session.name(), rules.join(" · ")), theme::warning()),
        };
        ui.add(Label::new(RichText::new(line).color(colour)).truncate());
        let is_valid = preview.is_ok();
        ui.horizontal(|ui| {
            let saves = [
                (widgets::primary("Save and use"), Action::SaveProfile(self.text.clone())),
                (Button::new("Save as…"), Action::AskFor(Purpose::SaveProfile(self.text.clone()))),
            ];
            for (button, action) in saves {
                if ui.add_enabled(is_valid, button).clicked() {
                    actions.extend([Action::ShowDialog(None), action]);
                    self.replaced = Some(Self::in_use(session));
                }
            }
            super::cancel_ui(ui);
            if ui.add_enabled(!session.is_empty(), Button::new("Make anew from this recording")).clicked() {
                self.text = learnt_text(session);
            }
        });
    }
}
