//! Holds a report against a profile.

use std::collections::BTreeMap;

use hyperframes_model::{Delta, Finding, FindingKind, Severity};

use super::wording::{self, broken};
use crate::recording::rig::fits;
use crate::schema::profile::{Profile, Required};
use crate::schema::report::{BrokenRule, FindingReport, Report, StreamReport};

/// The limit of a rule that allows no finding of its kind.
const ABSENT: &str = "absent";

pub(super) fn longest_gaps(report: &Report) -> BTreeMap<&str, Delta> {
    let mut longest = BTreeMap::new();
    for gap in report.findings.iter().filter(|each| each.kind == FindingKind::Gap) {
        let own: &mut Delta = longest.entry(gap.stream.as_deref().unwrap_or_default()).or_default();
        *own = gap.longest().max(*own);
    }
    longest
}

/// The findings of one kind in one stream.
pub(super) struct Tally {
    pub findings: usize,
    /// How many frames they affect, if all say so.
    pub frames: Option<usize>,
}

pub(super) fn tally<'a>(
    findings: impl Iterator<Item = &'a FindingReport>,
) -> BTreeMap<(FindingKind, Option<&'a str>), Tally> {
    let mut all = BTreeMap::new();
    for finding in findings {
        let own =
            all.entry((finding.kind, finding.stream.as_deref())).or_insert(Tally { findings: 0, frames: Some(0) });
        own.findings += 1;
        own.frames = own.frames.zip(finding.count).map(|(sum, count)| sum.saturating_add(count));
    }
    all
}

/// Whether `pattern`, which is for a path within the recording, fits the end of a whole one.
fn fits_file(pattern: &str, path: &str) -> bool {
    fits(pattern, path) || fits(&format!("*/{pattern}"), &path.replace(std::path::MAIN_SEPARATOR, "/"))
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
                0 => format!("The stream {} is missing; the profile requires it", required.id),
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
    pub fn counts_against(&self, finding: &FindingReport) -> bool {
        let is_ignored_there = match &finding.stream {
            Some(stream) => self.entries_for(stream).any(|required| required.ignore.contains(&finding.kind)),
            None => self
                .sources
                .iter()
                .any(|known| known.ignore.contains(&finding.kind) && fits_file(&known.file, &finding.file)),
        };
        finding.severity > Severity::Info && !self.tolerances.ignore.contains(&finding.kind) && !is_ignored_there
    }

    fn entries_for<'a>(&'a self, stream: &'a str) -> impl Iterator<Item = &'a Required> + Clone {
        self.streams.iter().filter(move |required| fits(&required.id, stream))
    }

    /// A rule for each kind of finding in each stream that is not tolerated, gaps and missing streams aside.
    fn judge_findings(&self, report: &Report) -> Vec<BrokenRule> {
        let mut rules = Vec::new();
        let counted =
            report.faults().filter(|each| !matches!(each.kind, FindingKind::Gap | FindingKind::MissingStream));
        let counted = counted.filter(|each| self.counts_against(each));
        for ((kind, stream), Tally { findings, frames }) in tally(counted.clone()) {
            let own = report.streams.iter().find(|own| Some(own.id.as_str()) == stream);
            let limits = own
                .iter()
                .flat_map(|own| self.entries_for(&own.id))
                .filter_map(|required| required.allow_percent.get(&kind));
            let Some(((own, limit), frames)) = own.zip(limits.map(|limit| limit.0).reduce(f64::min)).zip(frames) else {
                let found = if findings == 1 { "found once".to_owned() } else { format!("found {findings} times") };
                let own = counted.clone().filter(|each| (each.kind, each.stream.as_deref()) == (kind, stream));
                let rule = broken(kind.name(), stream, ABSENT.to_owned(), found);
                rules.push(BrokenRule { message: wording::of_findings(own), ..rule });
                continue;
            };
            let percent = 100.0 * own.share_of(frames);
            if percent > limit {
                rules.push(broken(kind.name(), stream, format!("at most {limit}%"), format!("{percent:.2}%")));
            }
        }
        rules
    }

    /// It passes if there are none.
    pub fn judge(&self, report: &Report) -> Vec<BrokenRule> {
        let tolerances = &self.tolerances;
        let mut rules = Vec::new();
        for required in &self.streams {
            let ids = report.streams.iter().map(|stream| &stream.id).chain(&report.left_out).map(String::as_str);
            if let Some(found) = required.shortfall(ids)
                && !tolerances.ignore.contains(&FindingKind::MissingStream)
            {
                let limit = format!("at least {}", required.count.unwrap_or(1));
                rules.push(broken("count", Some(&required.id), limit, found.to_string()));
            }
            let fitting = report.streams.iter().filter(|stream| fits(&required.id, &stream.id));
            rules.extend(fitting.flat_map(|stream| required.judge(stream, tolerances.rate_percent.0)));
        }
        let length = report.duration_ns.since_zero();
        let too_short =
            self.length.at_least.filter(|least| length < least.0).map(|least| format!("at least {}", least.0));
        let too_long = self.length.at_most.filter(|most| length > most.0).map(|most| format!("at most {}", most.0));
        rules.extend(too_short.or(too_long).map(|limit| broken("length", None, limit, length.to_string())));
        rules.extend(self.judge_gaps(report));
        rules.extend(self.judge_findings(report));
        rules
    }

    fn judge_gaps(&self, report: &Report) -> Vec<BrokenRule> {
        let (longest, mut rules) = (longest_gaps(report), Vec::new());
        for stream in &report.streams {
            let gap = longest.get(stream.id.as_str()).copied().unwrap_or_default();
            let own = || self.entries_for(&stream.id);
            let general = Some(&self.tolerances).filter(|tolerances| {
                !tolerances.ignore.contains(&FindingKind::Gap)
                    && own().all(|required| !required.ignore.contains(&FindingKind::Gap))
            });
            let own_lost = own().filter_map(|required| required.lost_percent).min_by(|a, b| a.0.total_cmp(&b.0));
            let max_lost = own_lost.or(general.and_then(|general| general.lost_percent));
            let max_gap = own()
                .filter_map(|required| required.longest_gap)
                .min_by_key(|length| length.0)
                .or(general.and_then(|general| general.longest_gap))
                .map(|length| length.0);
            // With no limit of either kind, no gap is allowed, unless gaps are ignored.
            let default_limit = (max_lost.is_none() && general.is_some()).then_some(Delta::ZERO);
            if let Some(limit) = max_gap.or(default_limit)
                && gap > limit
            {
                rules.push(broken("longest_gap", Some(&stream.id), format!("at most {limit}"), gap.to_string()));
            }
            if let Some(limit) = max_lost.filter(|limit| 100.0 * stream.share_lost() > limit.0) {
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
