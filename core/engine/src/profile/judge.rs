//! Holds a report against a profile.

use std::collections::BTreeMap;

use hyperframes_model::{Delta, Finding, FindingKind, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Profile, Required, fits};
use crate::check::{FindingReport, Report, StreamReport};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenRule {
    /// As the profile spells it, or a kind of finding that it does not ignore.
    pub rule: String,
    pub stream: Option<String>,
    pub limit: String,
    pub measured: String,
}

impl std::fmt::Display for BrokenRule {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = self.stream.as_ref().map_or(String::new(), |stream| format!(" of {stream}"));
        write!(out, "{}{place} is {}, and must be {}", self.rule, self.measured, self.limit)
    }
}

fn broken(rule: &str, stream: Option<&str>, limit: String, measured: String) -> BrokenRule {
    BrokenRule { rule: rule.to_owned(), stream: stream.map(str::to_owned), limit, measured }
}

pub(super) fn longest_gaps(report: &Report) -> BTreeMap<&str, Delta> {
    let mut longest = BTreeMap::new();
    for gap in report.findings.iter().filter(|each| each.kind == FindingKind::Gap) {
        let own: &mut Delta = longest.entry(gap.stream.as_deref().unwrap_or_default()).or_default();
        *own = gap.length().max(*own);
    }
    longest
}

impl Required {
    /// How many fit, if that is too few.
    fn shortfall<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Option<usize> {
        Some(ids.filter(|id| fits(&self.id, id)).count()).filter(|&found| found < self.count.unwrap_or(1))
    }

    pub(super) fn judge(&self, stream: &StreamReport, rate_percent: f64) -> Vec<BrokenRule> {
        let rule = |name, limit, measured| broken(name, Some(&stream.id), limit, measured);
        let is_off =
            |wanted: f64| stream.rate_hz.is_none_or(|rate| (rate - wanted).abs() > wanted * rate_percent / 100.0);
        let rate = self.rate_hz.filter(|wanted| is_off(wanted.0)).map(|wanted| {
            rule(
                "rate_hz",
                format!("{} ± {rate_percent}%", wanted.0),
                stream.rate_hz.map_or("irregular".to_owned(), |rate| format!("{rate:.3}")),
            )
        });
        let spell = |size: Option<(usize, usize)>| {
            size.map_or("none".to_owned(), |(width, height)| format!("{width}×{height}"))
        };
        let own_size = stream.width.zip(stream.height);
        let size = self
            .size
            .filter(|&size| Some(size) != own_size)
            .map(|size| rule("size", spell(Some(size)), spell(own_size)));
        let channels = stream.channels.as_deref().unwrap_or_default();
        let own_count = stream.channel_count.unwrap_or(channels.len());
        let count = self
            .channel_count
            .filter(|&count| count != own_count)
            .map(|count| rule("channel_count", count.to_string(), own_count.to_string()));
        let absent: Vec<_> = self
            .channels
            .iter()
            .filter(|wanted| !channels.iter().any(|own| own.eq_ignore_ascii_case(wanted) || fits(wanted, own)))
            .cloned()
            .collect();
        let names = (!absent.is_empty())
            .then(|| rule("channels", format!("with {}", absent.join(", ")), format!("[{}]", channels.join(", "))));
        [rate, size, count, names].into_iter().flatten().collect()
    }
}

impl Profile {
    pub(crate) fn missing_streams<'a>(&self, ids: &(impl Iterator<Item = &'a str> + Clone)) -> Vec<Finding> {
        let missing = |required: &Required| {
            let message = match required.shortfall(ids.clone())? {
                0 => format!("No stream is {}, which the profile requires", required.id),
                found => format!(
                    "Only {found} of the {} streams {} that the profile requires",
                    required.count.unwrap_or(1),
                    required.id
                ),
            };
            Some(Finding::new(FindingKind::MissingStream, message))
        };
        self.streams.iter().filter_map(missing).collect()
    }

    /// Whether a finding can fail a recording by itself, or by its size.
    pub fn minds(&self, finding: &FindingReport) -> bool {
        finding.severity > Severity::Info && !self.tolerances.ignore.contains(&finding.kind)
    }

    /// It passes if there are none.
    pub fn judge(&self, report: &Report) -> Vec<BrokenRule> {
        let (tolerances, mut rules) = (&self.tolerances, Vec::new());
        for required in &self.streams {
            let found = required.shortfall(report.streams.iter().map(|stream| stream.id.as_str()));
            let found = found.filter(|_| !tolerances.ignore.contains(&FindingKind::MissingStream));
            rules.extend(found.map(|found| {
                broken(
                    "count",
                    Some(&required.id),
                    format!("at least {}", required.count.unwrap_or(1)),
                    found.to_string(),
                )
            }));
            let fitting = report.streams.iter().filter(|stream| fits(&required.id, &stream.id));
            rules.extend(fitting.flat_map(|stream| required.judge(stream, tolerances.rate_percent.0)));
        }
        let length = report.duration_ns.since_zero();
        let too_short =
            self.length.at_least.filter(|least| length < least.0).map(|least| format!("at least {}", least.0));
        let too_long = self.length.at_most.filter(|most| length > most.0).map(|most| format!("at most {}", most.0));
        rules.extend(too_short.or(too_long).map(|limit| broken("length", None, limit, length.to_string())));
        rules.extend(self.judge_gaps(report));

        let mut counts = BTreeMap::new();
        for finding in report
            .findings
            .iter()
            .filter(|each| self.minds(each) && !matches!(each.kind, FindingKind::Gap | FindingKind::MissingStream))
        {
            *counts.entry((finding.kind, finding.stream.as_deref())).or_insert(0) += 1;
        }
        let found = |count: usize| if count == 1 { "found once".to_owned() } else { format!("found {count} times") };
        rules.extend(
            counts
                .into_iter()
                .map(|((kind, stream), count)| broken(kind.name(), stream, "absent".to_owned(), found(count))),
        );
        rules
    }

    fn judge_gaps(&self, report: &Report) -> Vec<BrokenRule> {
        let (longest, mut rules) = (longest_gaps(report), Vec::new());
        for (stream, &gap) in
            report.streams.iter().filter_map(|stream| Some((stream, longest.get(stream.id.as_str())?)))
        {
            let own = || self.streams.iter().filter(|required| fits(&required.id, &stream.id));
            let general = Some(&self.tolerances).filter(|tolerances| !tolerances.ignore.contains(&FindingKind::Gap));
            let own_lost = own().filter_map(|required| required.lost_percent).min_by(|a, b| a.0.total_cmp(&b.0));
            let most_lost = own_lost.or(general.and_then(|general| general.lost_percent));
            let most_long = own()
                .filter_map(|required| required.longest_gap)
                .min_by_key(|length| length.0)
                .or(general.and_then(|general| general.longest_gap))
                .map(|length| length.0);
            if let Some(limit) = most_long
                .or((most_lost.is_none() && general.is_some()).then_some(Delta::ZERO))
                .filter(|&limit| gap > limit)
            {
                rules.push(broken("longest_gap", Some(&stream.id), format!("at most {limit}"), gap.to_string()));
            }
            if let Some(limit) = most_lost.filter(|limit| 100.0 * stream.share_lost() > limit.0) {
                rules.push(broken(
                    "lost_percent",
                    Some(&stream.id),
                    format!("at most {}", limit.0),
                    format!("{:.4}", 100.0 * stream.share_lost()),
                ));
            }
        }
        rules
    }
}
