//! Dates in names and in text, as times.

use std::sync::LazyLock;

use hyperframes_model::Time;
use hyperframes_model::place::Clock;
use regex_lite::Regex;

use crate::pattern;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ tT.]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[-_.,]?(\d{3,9}))?")
});

/// Whether a time that counts from 1970 is one that a set clock would tell: from 2000 to 2100.
pub(crate) fn is_wall_time(time: Time) -> bool {
    (946_684_800..4_102_444_800).contains(&(time.as_nanos() / 1_000_000_000))
}

/// The clock of a log that does not name its own, judged by one of its times.
pub(crate) fn clock_of(time: Time) -> Clock {
    if is_wall_time(time) { Clock::Utc } else { Clock::Own }
}

pub(crate) fn instant(stamp: jiff::Timestamp) -> Option<Time> {
    stamp.as_nanosecond().try_into().ok().map(Time::from_nanos)
}

pub(crate) fn as_utc(time: jiff::civil::DateTime) -> Option<Time> {
    instant(jiff::tz::Offset::UTC.to_timestamp(time).ok()?)
}

/// As in `20250131_142500`, taken as UTC. `with_fraction` takes the digits that follow for parts of a second.
pub(crate) fn date_and_time(name: &str, with_fraction: bool) -> Option<Time> {
    let found = DATE.captures(name)?;
    let fraction = found.get(7).filter(|_| with_fraction).map_or("0", |digits| digits.as_str());
    as_utc(
        format!("{}-{}-{}T{}:{}:{}.{fraction}", &found[1], &found[2], &found[3], &found[4], &found[5], &found[6])
            .parse()
            .ok()?,
    )
}

/// The date and time in a file's name, to the second, as the digits after that may be a dashcam's counter.
pub(crate) fn date_in_name(name: &str) -> Option<Time> {
    date_and_time(name, false)
}
