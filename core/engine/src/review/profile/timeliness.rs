//! The rules of a profile that a report does not answer: delays, late frames and skews.

use hyperframes_model::Delta;

use super::wording::broken;
use crate::analysis::skew::Skew;
use crate::analysis::tune::{Landmarks, ReplayRunner};
use crate::recording::rig::fits;
use crate::recording::{Recording, StreamRef};
use crate::schema::profile::Profile;
use crate::schema::report::BrokenRule;
use crate::schema::settings::Settings;

fn longest_delay(each: StreamRef<'_>) -> Option<Delta> {
    let timing = each.stream.timing();
    each.arrivals()?.iter().enumerate().map(|(frame, arrival)| arrival - timing.time_of(frame) - each.shift).max()
}

/// For each stream, the share of its frames that a replay finds late. `Err` says why there is no replay.
fn late_shares(recording: &Recording, settings: &Settings) -> Result<Vec<f64>, String> {
    let traffic = ReplayRunner::traffic(recording, settings).map_err(|error| error.to_string())?;
    let runner =
        ReplayRunner { recording, landmarks: &Landmarks::default(), traffic: &traffic, should_continue: &|| true };
    let figures = runner.figures(settings, recording.timeline().span()).map_err(|error| error.to_string())?;
    Ok(figures.streams.iter().map(|stream| stream.figures.late as f64 / stream.figures.frames.max(1) as f64).collect())
}

impl Profile {
    /// A limit that cannot be measured is broken, so that a pass has checked all that it says.
    pub(crate) fn judge_timeliness(&self, recording: &Recording) -> Vec<BrokenRule> {
        let unrecorded = || "not known, as no arrivals are recorded".to_owned();
        let mut rules = Vec::new();
        let mut shares = None;
        for required in &self.streams {
            for each in recording.streams().filter(|each| fits(&required.id, each.stream.id())) {
                let id = Some(each.stream.id());
                if let Some(limit) = required.longest_delay {
                    let delay = longest_delay(each);
                    if delay.is_none_or(|delay| delay > limit.0) {
                        let measured = delay.map_or_else(unrecorded, |delay| delay.to_string());
                        rules.push(broken("longest_delay", id, format!("at most {}", limit.0), measured));
                    }
                }
                let Some(limit) = required.late_percent else { continue };
                let measured = match shares.get_or_insert_with(|| late_shares(recording, &self.settings)) {
                    _ if each.arrivals().is_none() => unrecorded(),
                    Ok(shares) if 100.0 * shares[each.index] <= limit.0 => continue,
                    Ok(shares) => format!("{:.4}", 100.0 * shares[each.index]),
                    Err(cause) => format!("not known ({cause})"),
                };
                rules.push(broken("late_percent", id, format!("at most {}", limit.0), measured));
            }
        }
        for limit in &self.skews {
            let [of, to] = [&limit.of, &limit.to].map(|name| recording.streams_named(name).unwrap_or_default());
            let allowed = format!("at most {} to {}", limit.at_most.0, limit.to);
            if of.is_empty() || to.is_empty() {
                rules.push(broken(
                    "skew",
                    Some(&limit.of),
                    allowed.clone(),
                    "not known, as a stream is absent".to_owned(),
                ));
            }
            for (of, to) in
                of.iter().flat_map(|of| to.iter().map(move |to| (of, to))).filter(|(of, to)| of.index != to.index)
            {
                let measured = match Skew::measure(of.stream, to.stream, usize::MAX) {
                    Ok(skew) if skew.worst.abs() <= limit.at_most.0 => continue,
                    Ok(skew) => skew.worst.abs().to_string(),
                    Err(cause) => format!("not known ({cause})"),
                };
                rules.push(broken("skew", Some(of.stream.id()), allowed.clone(), measured));
            }
        }
        rules
    }
}
