//! All about one finding, stream or source.

use egui::{Grid, Label, ScrollArea, Ui};
use hyperframes_engine::analysis::sync;
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::{StreamRef, TimelineFinding};
use hyperframes_model::inspect::IntervalSummary;

use super::evidence;
use crate::state::{Action, Dialog, Edit, Landmark, Selection, Session, Text};
use crate::ui::keys;
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, theme};
use crate::ui::memo::Memo;
use crate::wording;

#[derive(Default)]
pub struct Details {
    intervals: Memo<(usize, u64), Option<IntervalSummary>>,
}

/// What the pane is about, for its tab.
pub fn title(session: &Session) -> Option<String> {
    let label = |index| session.recording().stream(index).label;
    Some(match session.panes.subject.as_ref()? {
        Selection::Stream(index) => label(*index).to_owned(),
        Selection::Source(key) => key.file_name()?.display().to_string(),
        Selection::Finding(TimelineFinding { finding, stream, .. }) => {
            finding.kind.name().replace('_', " ")
                + &stream.map_or(String::new(), |index| format!(" in {}", label(index)))
        }
    })
}

impl Details {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let (recording, Some(subject)) = (session.recording(), &session.panes.subject) else { return };
        ui.spacing_mut().item_spacing.y = 3.0;
        ScrollArea::vertical()
            .id_salt(std::mem::discriminant(subject))
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .show(ui, |ui| match subject {
                Selection::Finding(located) => finding_ui(ui, session, located, actions),
                Selection::Source(key) => {
                    if let Some(index) = sync::source_index(recording, key) {
                        super::placement::ui(ui, session, &recording.sources()[index], actions);
                    }
                }
                Selection::Stream(index) => self.stream_ui(ui, session, recording.stream(*index), actions),
            });
    }

    fn stream_ui(&mut self, ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
        let (kind, timing) = (each.stream.kind(), each.stream.timing());
        let intervals = self.intervals.get((each.index, session.recording_revision), || IntervalSummary::of(timing));
        let lost = 100.0 * timing.lost_share();
        let holds = match each.content {
            Content::Video(video) => format!("{} · {}×{}", video.codec, video.size.width, video.size.height),
            Content::Audio(audio) => format!("{} · {}", audio.codec, wording::plural(audio.channels(), "channel")),
            Content::Table(table) => table.preview.format.clone(),
        };
        let gaps = wording::plural(timing.gaps().len(), "gap");
        let facts = [
            ("Id", Some(each.stream.id().to_owned())),
            ("Holds", Some(format!("{} · {holds}", kind.counted(timing.len())))),
            ("Span", Some(format!("{} – {}", each.stream.span().start, each.stream.span().end))),
            ("Rate", Some(wording::rate(kind, timing.rate_hz()))),
            ("Jitter", intervals.as_ref().and_then(|intervals| intervals.jitter).map(|jitter| format!("{jitter} rms"))),
            (
                "Lost",
                timing
                    .rate_hz()
                    .map(|_| format!("{}% ({} in {gaps})", wording::number(lost), kind.counted(timing.missing()))),
            ),
        ];
        Grid::new("facts").min_row_height(16.0).max_col_width(ui.available_width() - 56.0).spacing([12.0, 3.0]).show(
            ui,
            |ui| {
                for (name, value) in facts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
                    ui.label(widgets::dim(name));
                    ui.label(value);
                    ui.end_row();
                }
            },
        );
        super::stream_choices::ui(ui, session, each, actions);
        if let Some(intervals) = intervals {
            evidence::histogram_ui(ui, intervals);
        }
    }
}

fn acceptance_ui(ui: &mut Ui, session: &Session, located: &TimelineFinding, actions: &mut Vec<Action>) {
    let note = session.acceptance(located);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        ui.spacing_mut().button_padding.x = 7.0;
        let reject = Edit::Take(Landmark::Finding).into();
        if located.finding.span.is_some()
            && ui
                .button("Reject span")
                .on_hover_text(keys::tip(ui.ctx(), "Mark its span as unusable", &reject))
                .clicked()
        {
            actions.push(reject);
        }
        let button = widgets::toggle(ui, if note.is_some() { "Accepted" } else { "Accept" }, note.is_some());
        if button
            .on_hover_text(keys::tip(
                ui.ctx(),
                "Mark it as known. It stays listed with its note, and still counts in a verdict.",
                &Edit::ToggleAccepted.into(),
            ))
            .clicked()
        {
            actions.push(Edit::ToggleAccepted.into());
        }
        let shown = note.unwrap_or_default().to_owned();
        let field = Field { name: Text::FindingNote.field(), shown, width: ui.available_width(), font: fonts::body() };
        let typed = field.hinting_ui(ui, "with a note", |text| Ok::<_, String>(text.to_owned()));
        actions.extend(typed.map(|note| Edit::Accept(located.clone(), Some(note)).into()));
    });
}

fn finding_ui(ui: &mut Ui, session: &Session, located: &TimelineFinding, actions: &mut Vec<Action>) {
    let (recording, TimelineFinding { finding, stream, file, .. }) = (session.recording(), located);
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.add(Label::new(&finding.message).wrap().selectable(true));
    acceptance_ui(ui, session, located, actions);
    if let Some(span) = finding.span {
        if let Some(index) = *stream {
            evidence::ui(ui, recording.stream(index), finding.kind, span);
        }
        ui.label(widgets::figures(format!("{:.6} – {:.6}", span.start, span.end)).color(theme::dim()));
    } else if finding.kind == hyperframes_model::FindingKind::NotSynced {
        ui.horizontal(|ui| {
            super::sources::sync_ui(ui, session, actions);
            let source = recording.sources().iter().find(|source| source.file.path == *file);
            if let Some(source) = source.filter(|_| ui.button("Place it by hand…").clicked()) {
                actions.push(Action::Inspect(Some(Selection::Source(source.file.identity.clone()))));
            }
        });
    } else if super::import::preview_of(recording, file).is_some() && ui.button("Change how it is read…").clicked() {
        actions.push(Action::ShowDialog(Some(Dialog::Import(file.clone()))));
    }
    ui.label(widgets::dim(finding.kind.meaning()).small());
}
