//! Says in a sentence how a rule is broken.

use std::path::Path;

use hyperframes_model::FindingKind;

use crate::schema::report::{self, BrokenRule, FindingReport};

pub(super) fn broken(rule: &str, stream: Option<&str>, limit: String, measured: String) -> BrokenRule {
    let message = sentence(rule, stream.unwrap_or("The recording"), &limit, &measured);
    BrokenRule { rule: rule.to_owned(), stream: stream.map(str::to_owned), limit, measured, message }
}

fn sentence(rule: &str, subject: &str, limit: &str, measured: &str) -> String {
    let percent = || measured.parse::<f64>().map_or(measured.to_owned(), |share| format!("{share}%"));
    match rule {
        _ if measured.starts_with("not known") => format!("The {} of {subject} is {measured}", rule.replace('_', " ")),
        "count" if measured == "0" => format!("{subject} is missing"),
        "count" => format!("Only {measured} of the streams {subject} are there; {limit} are needed"),
        "rate_hz" if measured == "irregular" => format!("{subject} keeps no steady rate; it must run at {limit}"),
        "rate_hz" => format!("{subject} runs at {measured} Hz; it must run at {limit}"),
        "size" => format!("{subject} has pictures of {measured}; they must be {limit}"),
        "channel_count" => format!("{subject} has {measured} channels; it must have {limit}"),
        "channels" => format!("{subject} lacks the channels {}", limit.trim_start_matches("with ")),
        "length" => format!("{subject} lasts {measured}; it must last {limit}"),
        "longest_gap" if limit == "at most 0 ms" => format!("{subject} has a gap of {measured}; none is allowed"),
        "longest_gap" => format!("{subject} has a gap of {measured}; {limit} is allowed"),
        "lost_percent" => format!("{subject} lost {} of its frames; {limit}% is allowed", percent()),
        "longest_delay" => format!("{subject} arrives up to {measured} late; {limit} is allowed"),
        "late_percent" => format!("{subject} is late with {} of its frames; {limit}% is allowed", percent()),
        "skew" => format!("{subject} is out of step by {measured}; {limit} is allowed"),
        kind => format!("{measured} of {subject} is marked \"{}\"; {limit} is allowed", kind.replace('_', " ")),
    }
}

/// For findings of one kind that a profile does not allow.
pub(super) fn of_findings<'a>(mut findings: impl Iterator<Item = &'a FindingReport>) -> String {
    let Some(first) = findings.next() else { return String::new() };
    let name = Path::new(&first.file).file_name().unwrap_or_default().display();
    let told = match (first.kind, &first.stream) {
        (FindingKind::Unreadable, None) => {
            format!("{name} could not be read: {}", first.message.trim_start_matches(&format!("{name}: ")))
        }
        _ => report::describe(first),
    };
    match findings.count() {
        0 => told,
        more => format!("{told}, and {more} more like it"),
    }
}
