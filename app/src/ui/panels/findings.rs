//! The lists of findings and of notes, and the filter. Only the rows in sight are drawn.

use egui::{Align2, ScrollArea, Ui, vec2};
use hyperframes_engine::recording::{Incident, TimelineFinding};
use hyperframes_model::{Severity, Span};

use crate::state::{Action, Filter, Selection, Session};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::memo::{self, Memo};
use crate::wording;

pub const ROW_HEIGHT: f32 = 39.0;
const INDENT: f32 = 14.0;

/// The selection, the revision and the filter.
type Listing = (Option<TimelineFinding>, u64, Filter);

#[derive(Default)]
pub struct FindingRows {
    /// The selection that has been scrolled to, and the height that the list had then.
    revealed: Option<(TimelineFinding, usize)>,
    /// The incident that holds the selection, and the selection's place in it.
    open: Memo<Listing, Option<(usize, usize)>>,
}

impl FindingRows {
    pub fn faults_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let list = &session.findings;
        let reasons = session.judging.judgement.as_ref().map_or(&[][..], |judgement| &judgement.reasons);
        let text = match (list.counts().is_empty(), session.document.is_analysed()) {
            _ if !list.incidents().is_empty() => return self.ui(ui, session, list.incidents(), actions),
            (false, _) => "No finding passes the filter.",
            (true, _) if !reasons.is_empty() => {
                &format!("No data is lost or damaged, but it does not meet its profile:\n{}", reasons.join("\n"))
            }
            (true, false) if session.document.is_following() => "The timing is sound so far.",
            (true, false) => "The timing is sound. The analysis has not finished.",
            (true, true) => "Nothing is wrong with this recording.",
        };
        widgets::placeholder(ui, text);
    }

    pub fn notes_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        match session.findings.notes() {
            [] => widgets::placeholder(ui, "There is nothing to note on how the files were read."),
            notes => self.ui(ui, session, notes, actions),
        }
    }

    fn ui(&mut self, ui: &mut Ui, session: &Session, incidents: &[Incident], actions: &mut Vec<Action>) {
        let (list, selected) = (&session.findings, session.panes.selected_finding());
        let wanted = selected.map(|selected| (selected.clone(), paint::whole(ui.available_height())));
        let is_new = memo::update(&mut self.revealed, wanted);
        let open = *self.open.get((selected.cloned(), session.revision, list.filter()), || {
            let index = list.all().iter().position(|each| Some(each) == selected)?;
            incidents
                .iter()
                .enumerate()
                .find_map(|(row, incident)| Some((row, incident.findings.binary_search(&index).ok()?)))
        });
        // The incident that holds the selection shows its findings below it.
        let unfolded = open.map(|(row, _)| (row, &incidents[row])).filter(|(_, incident)| incident.summary.is_some());
        let (above, members) = unfolded.map_or((0, &[][..]), |(row, incident)| (row + 1, &incident.findings));
        let target = open.filter(|_| is_new).map(|(row, place)| if unfolded.is_some() { above + place } else { row });
        widgets::rows(ui, ROW_HEIGHT, incidents.len() + members.len(), target, |ui, row| {
            if let Some(&member) = row.checked_sub(above).and_then(|place| members.get(place)) {
                return row_ui(ui, session, &list.all()[member], INDENT, actions);
            }
            let incident = &incidents[if row < above { row } else { row - members.len() }];
            match &incident.summary {
                Some(summary) => incident_ui(ui, session, (incident, summary), row + 1 == above, actions),
                None => row_ui(ui, session, &list.all()[incident.findings[0]], 0.0, actions),
            }
        });
    }
}

/// Whom it concerns and when, and under that what it says. Gives the place of its mark.
fn paint_lines(
    ui: &Ui,
    session: &Session,
    rect: egui::Rect,
    [subject, message]: [&str; 2],
    span: Option<Span>,
) -> egui::Pos2 {
    let (mut upper, lower) = rect
        .with_min_x(rect.left() + 22.0)
        .with_max_x(rect.right() - 8.0)
        .shrink2(vec2(0.0, 3.0))
        .split_top_bottom_at_fraction(0.5);
    if let Some(span) = span {
        upper.max.x = paint::text(
            ui.painter(),
            upper,
            Align2::RIGHT_CENTER,
            &session.spell(span.start),
            fonts::figures(),
            theme::dim(),
        )
        .left()
            - 8.0;
    }
    paint::text(ui.painter(), upper, Align2::LEFT_CENTER, subject, fonts::strong(12.5), theme::text());
    paint::text(
        ui.painter(),
        lower,
        Align2::LEFT_CENTER,
        &message.replace('\n', "; "),
        egui::FontId::proportional(12.0),
        theme::dim(),
    );
    upper.left_center() - vec2(11.0, 0.0)
}

fn incident_ui(
    ui: &mut Ui,
    session: &Session,
    (incident, summary): (&Incident, &str),
    is_open: bool,
    actions: &mut Vec<Action>,
) {
    let response = widgets::row(ui, ROW_HEIGHT, summary, false);
    let names: Vec<_> =
        incident.streams.iter().take(20).map(|&index| session.recording().stream(index).label).collect();
    let subject = if names.is_empty() { wording::plural(incident.findings.len(), "file") } else { names.join(", ") };
    let mark = paint_lines(ui, session, response.rect, [&subject, summary], incident.span);
    paint::severity_mark(ui.painter(), mark, incident.kind.severity());
    Icon::disclosure(is_open).paint(ui.painter(), mark + vec2(0.0, 16.0), theme::dim());
    if response.on_hover_text(format!("{summary}\n{subject}")).clicked() {
        let first = || Selection::Finding(session.findings.all()[incident.findings[0]].clone());
        actions.push(Action::Inspect((!is_open).then(first)));
    }
}

pub fn row_ui(ui: &mut Ui, session: &Session, each: &TimelineFinding, indent: f32, actions: &mut Vec<Action>) {
    let acceptance = session.acceptance(each);
    let message = wording::finding(&each.finding, acceptance);
    let response = widgets::row(ui, ROW_HEIGHT, &message, session.panes.selected_finding() == Some(each));
    let file = || each.file.file_name().unwrap_or_default().display().to_string();
    let subject = each.stream.map_or_else(file, |index| session.recording().stream(index).label.to_owned());
    let said = message.trim_start_matches(&format!("{subject}: "));
    let mark = paint_lines(
        ui,
        session,
        response.rect.with_min_x(response.rect.left() + indent),
        [&subject, said],
        each.finding.span,
    );
    match acceptance {
        Some(_) => Icon::Tick.paint(ui.painter(), mark, theme::good()),
        None => paint::severity_mark(ui.painter(), mark, each.finding.kind.severity()),
    }
    let whole = format!("{subject}: {said}");
    egui::Popup::context_menu(&response).show(|ui| super::menus::finding_ui(ui, each, &whole, actions));
    if response.secondary_clicked() || response.on_hover_text(whole).clicked() {
        actions.push(Action::Inspect(Some(Selection::Finding(each.clone()))));
    }
}

pub fn filter_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let list = &session.findings;
    let mut filter = list.filter();
    let severities = [Severity::Error, Severity::Warning];
    choice_ui(ui, "Severity", &mut filter.severity, severities.into_iter().map(|each| (each, each.name().to_owned())));
    let kinds = list.counts().iter().map(|(&kind, count)| (kind, format!("{} ({count})", kind.name())));
    choice_ui(ui, "Kind", &mut filter.kind, kinds);
    let streams = session.recording().streams().map(|each| (each.index, each.label.to_owned()));
    choice_ui(ui, "Stream", &mut filter.stream, streams);
    if ui.add_enabled(filter != Filter::default(), egui::Button::new("Show all")).clicked() {
        filter = Filter::default();
    }
    if filter != list.filter() {
        actions.push(Action::Filter(filter));
    }
}

fn choice_ui<T: Copy + PartialEq>(
    ui: &mut Ui,
    title: &str,
    chosen: &mut Option<T>,
    choices: impl Iterator<Item = (T, String)>,
) {
    let choices: Vec<_> =
        [(None, "any".to_owned())].into_iter().chain(choices.map(|(value, name)| (Some(value), name))).collect();
    let current = choices.iter().find(|(value, _)| value == chosen).map_or("", |(_, name)| name);
    ui.menu_button(format!("{title}: {current}"), |ui| {
        ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
            for (value, name) in &choices {
                ui.selectable_value(chosen, *value, name);
            }
        });
    });
}
