//! The Sync pane: the evidence for a sync, while the cameras and lanes show it as if it were applied.

use egui::{Label, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle, Points};
use hyperframes_engine::analysis::sync::{self, AvOffset, Found, Probe, Proposal, SourceAlignment};

use crate::state::{Action, Placing, Session};
use crate::ui::keys;
use crate::ui::look::{plots, theme, widgets};
use crate::wording;

/// A source's line in the list.
pub fn summary(proposal: &Proposal, found: &Found) -> (String, egui::Color32) {
    match (&found.reason, &found.alignment) {
        (Some(_), Some(alignment)) => {
            (format!("matches {}, but not the reference", proposal.sources[alignment.partner].name), theme::warning())
        }
        (Some(reason), None) => (reason.clone(), theme::warning()),
        (None, Some(alignment)) => {
            let drift =
                alignment.line.drift.map_or(String::new(), |_| format!(" · {}", wording::drift(alignment.line.drift)));
            let is_noted = !found.notes.is_empty() || !proposal.disagreements.is_empty();
            let text = format!(
                "{}{drift} · {} · confidence {:.2}",
                wording::offset(alignment.line.offset),
                alignment.pair_match.method.name(),
                alignment.confidence
            );
            (text, if is_noted { theme::warning() } else { theme::good() })
        }
        (None, None) if found.av_offset.as_ref().is_some_and(|av_offset| av_offset.faults().next().is_some()) => {
            ("the reference; out of lip sync".to_owned(), theme::warning())
        }
        (None, None) => ("the reference".to_owned(), theme::dim()),
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    if let Some(proposal) = &session.syncing.proposal {
        decision_ui(ui, proposal, actions);
        return evidence_ui(ui, session, proposal);
    }
    ui.vertical_centered(|ui| {
        ui.add_space(0.25 * ui.available_height());
        ui.label(widgets::dim("A sync finds each source's offset and drift from what it recorded. You see the result before anything moves."));
        super::sources::sync_ui(ui, session, actions);
    });
}

fn decision_ui(ui: &mut Ui, proposal: &Proposal, actions: &mut Vec<Action>) {
    let placed = proposal.sources.iter().filter(|found| found.alignment.is_some()).count();
    ui.horizontal(|ui| {
        if ui
            .add_enabled(placed > 0, widgets::primary("Apply"))
            .on_hover_text(keys::tip(ui.ctx(), "", &Placing::Apply.into()))
            .clicked()
        {
            actions.push(Placing::Apply.into());
        }
        if ui.button("Discard").clicked() {
            actions.push(Placing::Discard.into());
        }
        ui.label(widgets::dim(format!(
            "Preview: {placed} of {} matched",
            wording::plural(proposal.sources.len() - 1, "other source")
        )));
    });
}

fn evidence_ui(ui: &mut Ui, session: &Session, proposal: &Proposal) {
    let inspected = proposal.sources.iter().find(|found| session.panes.inspected_source() == Some(&found.source));
    let found = inspected.unwrap_or(&proposal.sources[proposal.reference]);
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.add_space(4.0);
    let title =
        found.alignment.as_ref().map_or(format!("{}: {}", found.name, summary(proposal, found).0), |alignment| {
            let (line, partner) = (alignment.pair_match.line, &proposal.sources[alignment.partner].name);
            let line = if alignment.pair[0] == alignment.partner { line } else { line.inverse() };
            let drift = line
                .drift
                .map_or("too short to show a drift".to_owned(), |_| format!("drift {}", wording::drift(line.drift)));
            let precision = hyperframes_model::Delta::from_seconds_f64(alignment.pair_match.precision);
            format!(
                "{} starts {} from {partner}, to within {precision}; {drift}",
                found.name,
                wording::offset(line.offset)
            )
        });
    ui.add(Label::new(widgets::strong(title)).wrap());
    for remark in found
        .reason
        .iter()
        .filter(|_| found.alignment.is_some())
        .chain(&wording::remarks(found))
        .chain(&proposal.disagreements)
        .take(4)
    {
        ui.add(Label::new(RichText::new(remark).color(theme::warning())).truncate());
    }
    match (&found.alignment, &found.av_offset) {
        (Some(alignment), av_offset) => pair_match_ui(ui, alignment, av_offset.as_ref()),
        (None, Some(av_offset)) => av_offset_ui(ui, av_offset),
        (None, None) if found.reason.is_some() => {
            drop(ui.label(widgets::dim("To place it by hand, discard or apply this sync, and click it in the list.")))
        }
        (None, None) => drop(ui.label(widgets::dim("Click another source in the list to see what it was matched by."))),
    }
}

fn pair_match_ui(
    ui: &mut Ui,
    SourceAlignment { pair_match, pair, partner, .. }: &SourceAlignment,
    av_offset: Option<&AvOffset>,
) {
    let sign = if pair[0] == *partner { 1.0 } else { -1.0 };
    let evidence = &pair_match.evidence;
    let colours = [theme::accent(), theme::warning()];
    for (name, colour) in pair_match.signals.iter().zip(colours) {
        ui.add(Label::new(RichText::new(name).color(colour).small()).truncate());
    }
    let overlay = plots::fixed("overlay").height((0.48 * ui.available_height()).max(30.0)).show_axes([true, false]);
    overlay.show(ui, |plot| {
        for ((points, name), colour) in evidence.overlay.iter().zip(&pair_match.signals).zip(colours) {
            plot.line(Line::new(name, points.clone()).color(colour).width(1.2));
        }
    });
    ui.columns(2 + usize::from(av_offset.is_some()), |columns| {
        plots::captioned(&mut columns[0], "How well each offset fits (s)")
            .include_y(0.0)
            .show_axes([true, false])
            .show(&mut columns[0], |plot| {
                plot.vline(
                    egui_plot::VLine::new("found", sign * pair_match.line.offset)
                        .color(theme::good())
                        .style(LineStyle::dashed_dense()),
                );
                plot.line(
                    Line::new(
                        "fit",
                        evidence.peak.iter().map(|&[offset, fit]| [sign * offset, fit]).collect::<Vec<_>>(),
                    )
                    .color(theme::text()),
                );
            });
        let millis = |offset: f64| 1e3 * sign * (offset - pair_match.line.offset);
        let ends = [evidence.probes.first(), evidence.probes.last()].map(|probe| probe.map_or(0.0, |probe| probe.at));
        let fitted = ends.map(|at| [at, millis(pair_match.line.offset_at(at))]);
        // Outliers can lie seconds away, and are drawn at the edge.
        let margin = (4e3 * pair_match.precision).max(0.25 * (fitted[1][1] - fitted[0][1]).abs());
        let (low, high) = (fitted[0][1].min(fitted[1][1]) - margin, fitted[0][1].max(fitted[1][1]) + margin);
        let plot =
            plots::captioned(&mut columns[1], "Change in the offset (ms) over time (s)").include_y(low).include_y(high);
        plot.show(&mut columns[1], |plot| {
            plot.line(Line::new("fitted", fitted.to_vec()).color(theme::good()));
            for (agrees, colour) in [(true, theme::text()), (false, theme::faint())] {
                let own = evidence.probes.iter().filter(|probe| probe.agrees == agrees);
                plot.points(
                    Points::new(
                        "measured",
                        own.map(|probe| [probe.at, millis(probe.offset).clamp(low, high)]).collect::<Vec<_>>(),
                    )
                    .radius(2.5)
                    .color(colour),
                );
            }
        });
        if let Some(av_offset) = av_offset {
            av_offset_ui(&mut columns[2], av_offset);
        }
    });
}

fn av_offset_ui(ui: &mut Ui, av_offset: &AvOffset) {
    let point = |probe: &Probe| [probe.at, 1e3 * probe.offset];
    plots::captioned(ui, "How early its own sound is (ms), and the limits").include_y(-80.0).include_y(60.0).show(
        ui,
        |plot| {
            for limit in [sync::MAX_EARLY_S, -sync::MAX_LATE_S] {
                plot.hline(HLine::new("limit", 1e3 * limit).color(theme::warning()).style(LineStyle::dashed_dense()));
            }
            plot.points(
                Points::new("measured", av_offset.probes.iter().map(point).collect::<Vec<_>>())
                    .radius(2.5)
                    .color(theme::text()),
            );
        },
    );
}
