//! Which streams a recording has, to compare it with others of one rig where there is no profile.

use hyperframes_model::StreamKind;

use crate::schema::report::Report;

/// Rates that differ by less are one rate, measured twice.
const RATE_RATIO: f64 = 1.15;
/// Among fewer recordings, none is the odd one.
const MIN_RECORDINGS: usize = 3;

#[derive(Clone, Debug)]
struct Entry {
    kind: StreamKind,
    rate_hz: Option<f64>,
    id: String,
}

/// Streams are matched by kind and rate, since their names often hold the take's.
#[derive(Clone, Debug)]
pub struct StreamSet(Vec<Entry>);

impl StreamSet {
    pub fn of(report: &Report) -> Self {
        Self(
            report
                .streams
                .iter()
                .map(|own| Entry { kind: own.kind, rate_hz: own.rate_hz, id: own.id.clone() })
                .collect(),
        )
    }

    /// The set that more than half of `all` have, if there is one.
    pub fn usual<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Option<&'a Self> {
        let all = all.filter(|own| !own.0.is_empty());
        // This is Boyer and Moore's majority vote.
        let (mut candidate, mut lead) = (all.clone().next()?, 0_usize);
        for own in all.clone() {
            if lead == 0 {
                candidate = own;
            }
            lead = if own.difference_from(candidate).is_none() { lead + 1 } else { lead - 1 };
        }
        let (alike, count) = (all.clone().filter(|own| own.difference_from(candidate).is_none()).count(), all.count());
        (count >= MIN_RECORDINGS && 2 * alike > count).then_some(candidate)
    }

    /// The first way in which it differs, as a clause.
    pub fn difference_from(&self, usual: &Self) -> Option<String> {
        let (mut extra, mut lacking): (Vec<&Entry>, _) = (self.0.iter().collect(), Vec::new());
        for wanted in &usual.0 {
            let is_alike = |own: &Entry| {
                let is_near = |(a, b): (f64, f64)| a.max(b) < RATE_RATIO * a.min(b);
                own.kind == wanted.kind && own.rate_hz.zip(wanted.rate_hz).is_none_or(is_near)
            };
            // A stream that keeps its name is not taken for another of the same rate.
            let namesake = extra.iter().position(|own| own.id == wanted.id);
            let is_free = |own: &&Entry| usual.0.iter().all(|other| other.id != own.id);
            match namesake.or_else(|| extra.iter().position(|own| is_alike(own) && is_free(own))) {
                Some(place) if is_alike(extra[place]) => _ = extra.remove(place),
                _ => lacking.push(wanted),
            }
        }
        let Some(lacking) = lacking.first() else { return extra.first().map(|own| format!("it has {}", own.id)) };
        let rates =
            |own: &&Entry| Some((own.id.clone(), own.rate_hz?, lacking.rate_hz.filter(|_| own.kind == lacking.kind)?));
        Some(match extra.iter().find_map(rates) {
            Some((id, own, usual)) => format!("{id} runs at {own:.0} Hz and not at {usual:.0}"),
            None => format!("it lacks {}", lacking.id),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(streams: &[(&str, f64)]) -> StreamSet {
        let entry = |&(id, rate_hz): &(&str, f64)| Entry {
            kind: StreamKind::Sensor,
            rate_hz: Some(rate_hz),
            id: id.to_owned(),
        };
        StreamSet(streams.iter().map(entry).collect())
    }

    #[test]
    fn a_missing_stream_and_another_rate_stand_out_but_another_name_does_not() {
        let all = [
            set(&[("right", 100.0)]),
            set(&[("left", 100.0), ("right", 100.0)]),
            set(&[("left", 99.5), ("right-take3", 100.2)]),
            set(&[("left", 100.0), ("right", 50.0)]),
            set(&[("left", 100.1), ("right", 100.0)]),
        ];
        let usual = StreamSet::usual(all.iter()).unwrap();
        let told = all.each_ref().map(|own| own.difference_from(usual).unwrap_or_default());
        assert_eq!(told, ["it lacks left", "", "", "right runs at 50 Hz and not at 100", ""]);
        assert!(StreamSet::usual(all[..4].iter()).is_none());
    }
}
