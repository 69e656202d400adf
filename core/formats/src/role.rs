//! Infers what a stream's silence means, and holds its timing to that.

use std::sync::Arc;

use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::{Finding, FindingKind, Role, StreamKind, Timing};

use crate::SourceStream;
use crate::table::{Schedule, Table};

/// In the name of a topic, a file or a message type, these words mean a command.
const COMMAND_WORDS: &[&str] = &["cmd", "cmds", "command", "commands", "goal", "setpoint", "teleop", "joy"];
const COMMAND_TYPES: &[&str] = &["Twist", "AckermannDrive", "AckermannDriveStamped", "JointTrajectory"];
/// With these, a name means what a command has brought about.
const MEASUREMENT_WORDS: &[&str] = &["state", "states", "status", "feedback", "imu", "odom", "measured"];
/// These name the interval between two heartbeats.
const BEAT_WORDS: &[&str] = &["ibi", "rr", "rri", "ppi", "pp", "bbi", "nn"];

fn has_word(name: &str, words: &[&str]) -> bool {
    crate::table::words(name).iter().any(|word| words.contains(&word.as_str()))
}

/// Whether a channel is named as the interval between beats, and is the interval between the rows.
fn are_heartbeats(table: &Table, timing: &Timing) -> bool {
    let rows = 1..timing.len().min(200);
    table.channels.iter().filter(|channel| has_word(&channel.name, BEAT_WORDS)).any(|channel| {
        let is_interval = |&row: &usize| {
            let interval_s = (timing.time_of(row) - timing.time_of(row - 1)).as_seconds_f64();
            let values = [row - 1, row].map(|row| channel.values.at(row));
            values.iter().any(|value| [1.0, 1000.0].iter().any(|unit| (value / unit / interval_s - 1.0).abs() < 0.05))
        };
        rows.clone().filter(is_interval).count() * 2 > rows.len()
    })
}

/// The role that a stream's name, type or values tell. A stream without a name has that of its file, `stem`.
pub(crate) fn infer(stream: &SourceStream, stem: &str) -> Option<Role> {
    let table = stream.content.table().filter(|table| table.labels.is_empty())?;
    let name = stream.name.as_deref().unwrap_or(stem);
    let kind = table.preview.format.split(' ').next()?.rsplit(['/', '.']).next()?;
    let is_command = has_word(name, COMMAND_WORDS) || has_word(kind, COMMAND_WORDS) || COMMAND_TYPES.contains(&kind);
    if is_command && !has_word(name, MEASUREMENT_WORDS) && table.resolved.rate.is_none() {
        Some(Role::OnDemand)
    } else {
        are_heartbeats(table, &stream.timing).then_some(Role::Irregular)
    }
}

impl SourceStream {
    pub fn role(&self) -> Role {
        self.known_role.unwrap_or(match self.timing.len() {
            _ if !self.timing.pieces().is_empty() => Role::Periodic,
            1 => Role::Latched,
            _ => Role::Irregular,
        })
    }

    /// Holds it to the usual interval between its frames; `None` if it has none.
    fn held_to_schedule(&self) -> Option<Timing> {
        let timing = &self.timing;
        let frames = (1..timing.len()).step_by(timing.len() / 2000 + 1);
        let intervals = frames.map(|frame| (timing.time_of(frame) - timing.time_of(frame - 1)).as_seconds_f64());
        let mut intervals: Vec<f64> = intervals.filter(|&interval| interval > 0.0).collect();
        intervals.sort_by(f64::total_cmp);
        let rate_hz = 1.0 / intervals.get(intervals.len() / 2)?;
        if let Some(table) = self.content.table() {
            return Some(table.timing(self.times().collect(), Schedule::Declared(rate_hz)));
        }
        let mut hints = Hints::default();
        hints.rate_hz = Some(rate_hz);
        Some(inspect::stamped(self.times().collect(), &hints).with_keyframes(timing.keyframes().to_vec()))
    }

    /// The stream as its role has it: the `chosen` one, or else the inferred. `None` if nothing changes.
    pub(crate) fn in_role(&self, chosen: Option<Role>) -> Option<Self> {
        let role = chosen.or(self.known_role).filter(|_| self.content.kind() != StreamKind::Audio)?;
        let timing = match (role, self.content.table().filter(|table| table.sequence.is_some())) {
            (Role::Periodic, _) if !self.timing.pieces().is_empty() => Arc::clone(&self.timing),
            (Role::Periodic, _) => self.held_to_schedule().map_or_else(|| Arc::clone(&self.timing), Arc::new),
            (Role::Irregular, Some(counted)) => Arc::new(counted.timing(self.times().collect(), Schedule::Irregular)),
            _ => Arc::new(self.timing.unscheduled()),
        };
        let mut findings: Vec<Finding> = self.other_findings().collect();
        findings.extend(inspect::findings(&timing, self.content.kind()));
        if chosen.is_none() && role == Role::OnDemand {
            let message = "It is taken for a command, so its rests are no gaps; --role overrules that";
            findings.push(Finding::new(FindingKind::Guess, message));
        }
        Some(Self { known_role: Some(role), timing, findings, ..self.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn resting(name: &str) -> SourceStream {
        let rows: Vec<_> = (0..100).chain(150..250).map(|row| format!("{},{}\n", 50 * row, row % 7)).collect();
        testing::read(name, format!("time_ms,speed\n{}", rows.concat())).unwrap().streams[0].clone()
    }

    #[test]
    fn a_command_that_rests_has_lost_nothing_unless_it_is_said_to_be_periodic() {
        let command = resting("cmd_vel.csv");
        let missing = |chosen| command.in_role(chosen).unwrap().timing.missing();
        assert_eq!((command.role(), missing(None), missing(Some(Role::Periodic))), (Role::OnDemand, 0, 50));
        assert_eq!(resting("wheel.csv").role(), Role::Periodic);
    }

    #[test]
    fn heartbeats_keep_no_schedule_but_a_rate_of_breathing_does() {
        let table = |value: fn(i64) -> i64| {
            let rows: Vec<_> = (0..100).map(|row| format!("{},{}\n", 800 * row, value(row))).collect();
            testing::read("chest.csv", format!("time_ms,RR\n{}", rows.concat())).unwrap().streams[0].role()
        };
        assert_eq!([table(|row| 799 + row % 3), table(|row| 14 + row % 3)], [Role::Irregular, Role::Periodic]);
    }
}
