//! The list of findings, and its filter. Only the rows in sight are drawn.

use egui::{Align2, ScrollArea, Ui, vec2};
use hyperframes_engine::recording::{Incident, TimelineFinding};
use hyperframes_model::Severity;

use crate::state::{Action, Filter, Selection, Session};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::memo::Memo;
use crate::wording;

const ROW_HEIGHT: f32 = 25.0;
const INDENT: f32 = 14.0;

/// The selection, the revision and the filter.
type Listing = (Option<TimelineFinding>, u64, Filter);

#[derive(Default)]
pub struct FindingRows {
    /// The selection that has been scrolled to.
    revealed: Option<TimelineFinding>,
    /// The incident that holds the selection, and the selection's place in it.
    open: Memo<Listing, Option<(usize, usize)>>,
}

impl FindingRows {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let (list, selected) = (&session.findings, session.panes.selected_finding());
        if list.listed().len() == 0 {
            let text = match (
                list.all().is_empty(),
                session.document.progress().is_some() || session.document.is_analysis_stopped(),
            ) {
                (false, _) => "No finding passes the filter.",
                (true, true) => "The timing is sound. The analysis has not finished.",
                (true, false) => "Nothing is wrong with this recording.",
            };
            ui.centered_and_justified(|ui| ui.label(widgets::dim(text)));
            return;
        }
        let is_new = self.revealed.as_ref() != selected;
        if is_new {
            self.revealed = selected.cloned();
        }
        let open = *self.open.get((selected.cloned(), session.revision, list.filter()), || {
            let index = list.all().iter().position(|each| Some(each) == selected)?;
            let mut incidents = list.incidents().iter().enumerate();
            incidents.find_map(|(row, incident)| Some((row, incident.findings.binary_search(&index).ok()?)))
        });
        // The incident that holds the selection shows its findings below it.
        let unfolded =
            open.map(|(row, _)| (row, &list.incidents()[row])).filter(|(_, incident)| incident.summary.is_some());
        let (above, members) = unfolded.map_or((0, &[][..]), |(row, incident)| (row + 1, &incident.findings));
        let target = open.filter(|_| is_new).map(|(row, place)| if unfolded.is_some() { above + place } else { row });
        widgets::rows(ui, ROW_HEIGHT, list.incidents().len() + members.len(), target, |ui, row| {
            if let Some(&member) = row.checked_sub(above).and_then(|place| members.get(place)) {
                return indented_row_ui(ui, session, &list.all()[member], INDENT, actions);
            }
            let incident = &list.incidents()[if row < above { row } else { row - members.len() }];
            match &incident.summary {
                Some(summary) => incident_ui(ui, session, (incident, summary), row + 1 == above, actions),
                None => row_ui(ui, session, &list.all()[incident.findings[0]], actions),
            }
        });
    }
}

fn incident_ui(
    ui: &mut Ui,
    session: &Session,
    (incident, summary): (&Incident, &str),
    is_open: bool,
    actions: &mut Vec<Action>,
) {
    let response = widgets::row(ui, ROW_HEIGHT, summary, false);
    let (painter, rect) = (ui.painter(), response.rect);
    paint::severity_mark(painter, rect.left_center() + vec2(12.0, 0.0), incident.kind.severity());
    let fold = if is_open { Icon::Expanded } else { Icon::Collapsed };
    fold.paint(painter, rect.right_center() - vec2(14.0, 0.0), theme::dim());
    let mut room = rect.with_min_x(rect.left() + 25.0).with_max_x(rect.right() - 26.0);
    if let Some(span) = incident.span {
        let time =
            paint::text(painter, room, Align2::LEFT_CENTER, &span.start.to_string(), fonts::figures(), theme::dim());
        room.min.x = time.right() + 10.0;
    }
    let names: Vec<_> =
        incident.streams.iter().take(20).map(|&index| session.recording().stream(index).short_name).collect();
    if let [only] = names[..] {
        let column = room.with_max_x(room.left() + (0.27 * room.width()).max(72.0));
        paint::name(painter, column, only, fonts::strong(12.5), theme::text());
        room.min.x = column.right() + 6.0;
    }
    let colour = if incident.kind.severity() == Severity::Info { theme::dim() } else { theme::text() };
    paint::text(painter, room, Align2::LEFT_CENTER, summary, fonts::body(), colour);
    if response.on_hover_text(format!("{summary}\n{}", names.join(", ")).trim_end()).clicked() {
        let first = || Selection::Finding(session.findings.all()[incident.findings[0]].clone());
        actions.push(Action::Inspect((!is_open).then(first)));
    }
}

pub fn row_ui(ui: &mut Ui, session: &Session, each: &TimelineFinding, actions: &mut Vec<Action>) {
    indented_row_ui(ui, session, each, 0.0, actions);
}

fn indented_row_ui(ui: &mut Ui, session: &Session, each: &TimelineFinding, indent: f32, actions: &mut Vec<Action>) {
    let finding = &each.finding;
    let acceptance = session.acceptance(each);
    let message = wording::finding(finding, acceptance);
    let severity = finding.kind.severity();
    let response = widgets::row(ui, ROW_HEIGHT, &message, session.panes.selected_finding() == Some(each));
    let (painter, rect) = (ui.painter(), response.rect.with_min_x(response.rect.left() + indent));
    match acceptance {
        Some(_) => Icon::Tick.paint(painter, rect.left_center() + vec2(12.0, 0.0), theme::good()),
        None => paint::severity_mark(painter, rect.left_center() + vec2(12.0, 0.0), severity),
    }
    let mut room = rect.with_min_x(rect.left() + 25.0).with_max_x(rect.right() - 8.0);
    if let Some(span) = finding.span {
        room.min.x =
            paint::text(painter, room, Align2::LEFT_CENTER, &span.start.to_string(), fonts::figures(), theme::dim())
                .right()
                + 10.0;
    }
    let id = each.stream.map(|index| session.recording().stream(index).short_name);
    if let Some(id) = id {
        let column = room.with_max_x(room.left() + (0.27 * room.width()).max(72.0));
        paint::name(painter, column, id, fonts::strong(12.5), theme::text());
        room.min.x = column.right() + 6.0;
    }
    let colour = if severity == Severity::Info || acceptance.is_some() { theme::dim() } else { theme::text() };
    paint::text(painter, room, Align2::LEFT_CENTER, &message, fonts::body(), colour);
    let whole = id.map_or_else(|| message.clone(), |id| format!("{id}: {message}"));
    egui::Popup::context_menu(&response).show(|ui| super::menus::finding_ui(ui, each, &whole, actions));
    if response.secondary_clicked() || response.on_hover_text(whole).clicked() {
        actions.push(Action::Inspect(Some(Selection::Finding(each.clone()))));
    }
}

pub fn filter_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let list = &session.findings;
    let mut filter = list.filter();
    let label =
        if filter == Filter::default() { "Filter".to_owned() } else { format!("{} shown", list.listed().len()) };
    ui.menu_button(label, |ui| {
        let severities = [Severity::Error, Severity::Warning, Severity::Info];
        choice_ui(
            ui,
            "Severity",
            &mut filter.severity,
            severities.into_iter().map(|each| (each, each.name().to_owned())),
        );
        let kinds = list.counts().iter().map(|(&kind, count)| (kind, format!("{} ({count})", kind.name())));
        choice_ui(ui, "Kind", &mut filter.kind, kinds);
        let streams = session.recording().streams().map(|each| (each.index, each.short_name.to_owned()));
        choice_ui(ui, "Stream", &mut filter.stream, streams);
        if ui.add_enabled(filter != Filter::default(), egui::Button::new("Show all")).clicked() {
            filter = Filter::default();
        }
    });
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
