//! The findings of a profile's rules.

use std::sync::Arc;

use hyperframes_model::{Finding, FindingKind};

use super::{Meaning, Measures};
use crate::recording::{Recording, TimelineFinding};
use crate::schema::profile::Rule;

/// A rule that is broken in more places gives one finding for them all.
const MAX_PLACES: usize = 20;

impl Recording {
    fn needs_decoding(&self, rule: &Rule) -> bool {
        let names = rule.never.root.names();
        names.iter().any(|(parts, _)| matches!(self.meaning(parts), Ok((_, Meaning::Measure(_)))))
    }

    /// A rule that cannot be judged is a finding too, so that a pass has checked all that the profile says.
    fn judge(&self, rule: &Rule, measures: Measures<'_>) -> Vec<TimelineFinding> {
        let Rule { name, never } = rule;
        let stream = self.first_stream_of(never);
        let file = stream.map_or_else(|| self.whole_file(), |each| Arc::clone(&each.source.file.path));
        let broken = Finding::new(FindingKind::Rule, format!("The rule \"{name}\" is broken: {}", never.text()));
        let findings = match self.spans_where(never, measures) {
            Ok(spans) if spans.len() > MAX_PLACES => vec![broken.counting(spans.len()).at_each(spans)],
            Ok(spans) => spans.into_iter().map(|span| broken.clone().at(span)).collect(),
            Err(mistake) => {
                let message = format!("The rule \"{name}\" cannot be judged, {}", mistake.told_in(never.text()));
                return vec![TimelineFinding::new(Finding::new(FindingKind::Rule, message), None, &file)];
            }
        };
        findings
            .into_iter()
            .map(|finding| TimelineFinding::new(finding, stream.map(|each| each.index), &file))
            .collect()
    }

    /// With `measures`, of the rules that wait for a deep check; without, of all others.
    pub(crate) fn rule_findings(&self, measures: Option<Measures<'_>>) -> Vec<TimelineFinding> {
        let Some(profile) = &self.request.profile else { return Vec::new() };
        let is_due = |rule: &&Rule| (profile.is_deep() && self.needs_decoding(rule)) == measures.is_some();
        profile.rules.iter().filter(is_due).flat_map(|rule| self.judge(rule, measures.unwrap_or(&|_| None))).collect()
    }
}
