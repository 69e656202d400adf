//! Dates and times of day as people and programs spell them.

use hyperframes_model::{Delta, Time};
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use crate::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
pub(super) const HOUR: Delta = Delta::seconds(3600);

/// The numbers of a date, in the order that they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Day {
    YearFirst(i16, i8, i8),
    /// Day and month in an order that the column as a whole must tell.
    YearLast {
        first: i8,
        second: i8,
        year: i16,
        is_dotted: bool,
        /// A year of two digits may be the day of a date that begins with its year.
        is_year_short: bool,
    },
}

impl Day {
    pub fn date(self, order: DateOrder) -> Option<Date> {
        match (self, order) {
            (Self::YearFirst(year, month, day), _)
            | (Self::YearLast { first: day, second: month, year, .. }, DateOrder::DayFirst)
            | (Self::YearLast { first: month, second: day, year, .. }, DateOrder::MonthFirst) => {
                Date::new(year, month, day).ok()
            }
            // What was taken for a year of two digits is the day.
            (Self::YearLast { first, second, year, .. }, DateOrder::YearFirst) => {
                Date::new(2000 + i16::from(first), second, i8::try_from(year % 100).ok()?).ok()
            }
        }
    }
}

/// A date, a time of day, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ParsedDateTime {
    pub day: Option<Day>,
    /// Since midnight. Two fields without a date are minutes and seconds.
    pub clock: Option<Delta>,
    pub has_hours: bool,
    pub offset: Option<Offset>,
}

fn digits(text: &str) -> Option<i32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn position_of(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    })
}

impl ParsedDateTime {
    pub fn parse(cell: &[u8]) -> Option<Self> {
        let text = str::from_utf8(cell).ok().filter(|text| (4..80).contains(&text.len()))?;
        let Some(colon) = text.find(':') else {
            return compact(text).or_else(|| Some(Self { day: Some(day(text)?), ..Self::default() }));
        };
        let before = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
        let rest = &text[before.len()..];
        let (clock, after) = rest.split_at(
            rest.find(|letter: char| !letter.is_ascii_digit() && !":.,".contains(letter)).unwrap_or(rest.len()),
        );

        // `date` and C's `ctime` put the year last.
        let (after, late_year) =
            after.rsplit_once(' ').filter(|(_, year)| year.len() == 4 && digits(year).is_some()).unwrap_or((after, ""));
        let mut spelled = Self::default();
        let mut whole_days = 0;
        match before.trim() {
            "" => {}
            // pandas writes a duration as `0 days 00:00:01.5`.
            days if days.ends_with("days") => whole_days = digits(days.trim_end_matches("days").trim())?,
            date if late_year.is_empty() => spelled.day = Some(day(date.trim_end_matches(['T', 't', '_']))?),
            date => spelled.day = Some(day(&format!("{date} {late_year}"))?),
        }

        let after = after.trim();
        let half_day =
            ["am", "pm"].iter().position(|half| after.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(half)));
        let zone = after[if half_day.is_some() { 2 } else { 0 }..].trim();
        spelled.offset = if zone.is_empty() { None } else { Some(offset(zone)?) };
        spelled.has_hours = spelled.day.is_some() || half_day.is_some() || clock.matches(':').count() > 1;
        let mut since_midnight = time_of_day(clock, spelled.has_hours)?;
        if let Some(half) = half_day {
            since_midnight =
                since_midnight - HOUR * if since_midnight >= HOUR * 12 { 12 } else { 0 } + HOUR * (12 * half);
        }
        spelled.clock = Some(since_midnight + Delta::seconds(i64::from(whole_days) * 86_400));
        (spelled.day.is_none() || since_midnight <= HOUR * 24).then_some(spelled)
    }

    /// Nanoseconds since 1970. `zone` serves if the text has no offset of its own.
    pub fn instant(self, order: DateOrder, zone: &TimeZone) -> Option<Time> {
        let midnight = self.day?.date(order)?.at(0, 0, 0, 0);
        let civil =
            midnight.checked_add(jiff::SignedDuration::from_nanos(self.clock.unwrap_or_default().as_nanos())).ok()?;
        let timestamp =
            self.offset.map_or_else(|| zone.to_timestamp(civil), |offset| offset.to_timestamp(civil)).ok()?;
        crate::instant(timestamp)
    }
}

/// `01:02:03,456`, or without the hours.
pub(crate) fn clock_time(text: &str) -> Option<Time> {
    Some(Time::ZERO + ParsedDateTime::parse(text.trim().as_bytes()).filter(|spelled| spelled.day.is_none())?.clock?)
}

fn time_of_day(text: &str, has_hours: bool) -> Option<Delta> {
    let mut fields = text.split(':');
    let hours = if has_hours { digits(fields.next()?)? } else { 0 };
    let minutes = digits(fields.next()?).filter(|&minutes| minutes < 60 || !has_hours)?;
    let seconds =
        fields.next().map_or(Some(Delta::ZERO), |seconds| Delta::from_decimal(seconds.as_bytes(), Delta::SECOND))?;
    // Three or more digits after one more colon are a fraction. Two would be frames, at a rate that is not known.
    let fraction = fields.next().map_or(Some(Delta::ZERO), |fraction| {
        digits(fraction).filter(|_| fraction.len() >= 3)?;
        Delta::from_decimal(format!("0.{fraction}").as_bytes(), Delta::SECOND)
    })?;
    (seconds < Delta::seconds(61) && fields.next().is_none())
        .then(|| Delta::seconds(i64::from(hours) * 3600 + i64::from(minutes) * 60) + seconds + fraction)
}

/// `Z`, `UTC`, `+08:00`, `GMT-0500`, and any of those before a zone's name.
pub(super) fn offset(text: &str) -> Option<Offset> {
    let text = text.split(['[', '(']).next()?.trim();
    let is_utc = |name: &&str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let named = ["utc", "gmt", "z"].into_iter().find(is_utc);
    let Some(number) = text[named.map_or(0, str::len)..].split_whitespace().next() else {
        return named.map(|_| Offset::UTC);
    };
    let (sign, number) =
        number.strip_prefix('+').map(|rest| (1, rest)).or(number.strip_prefix('-').map(|rest| (-1, rest)))?;
    let (hours, minutes) =
        number.split_once(':').or(number.split_at_checked(2).filter(|_| number.len() == 4)).unwrap_or((number, "0"));
    let (hours, minutes) =
        (digits(hours).filter(|&hours| hours < 24)?, digits(minutes).filter(|&minutes| minutes < 60)?);
    Offset::from_seconds(sign * (hours * 3600 + minutes * 60)).ok()
}

/// `20251217T193320.5Z`, `20251217_193320` or `20251217193320123`.
fn compact(text: &str) -> Option<ParsedDateTime> {
    let (date, rest) = text.split_at_checked(8).filter(|(date, _)| date.starts_with("20"))?;
    let (clock, rest) = rest.trim_start_matches(['T', '_', '-', ' ']).split_at_checked(6)?;
    digits(date).and(digits(clock))?;
    let point = if rest.len() == 3 && digits(rest).is_some() { "." } else { "" };
    let is_longer_number = point.is_empty() && rest.starts_with(|letter: char| letter.is_ascii_digit());
    let spelled = format!(
        "{}-{}-{} {}:{}:{}{point}{rest}",
        &date[..4],
        &date[4..6],
        &date[6..],
        &clock[..2],
        &clock[2..4],
        &clock[4..]
    );
    ParsedDateTime::parse(spelled.as_bytes()).filter(|_| !is_longer_number)
}

fn day(text: &str) -> Option<Day> {
    let is_separator = |letter: char| " -/.,_年月日".contains(letter);
    let mut words = text.split(is_separator).filter(|word| !word.is_empty() && position_of(&WEEKDAYS, word).is_none());
    let (first, second, third) = (words.next()?, words.next()?, words.next()?);
    if words.next().is_some() {
        return None;
    }
    let small = |word: &str| i8::try_from(digits(word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']))?).ok();
    let named = |word| i8::try_from(position_of(&MONTHS, word)? + 1).ok();
    let year = |word: &str| match (word.len(), i16::try_from(digits(word)?).ok()?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    };
    let day = match (named(first), named(second)) {
        (None, month) if first.len() == 4 && digits(first).is_some() => {
            Day::YearFirst(year(first)?, month.or_else(|| small(second))?, small(third)?)
        }
        (Some(month), _) => Day::YearFirst(year(third)?, month, small(second)?),
        (_, Some(month)) => Day::YearFirst(year(third)?, month, small(first)?),
        _ => Day::YearLast {
            first: small(first)?,
            second: small(second)?,
            year: year(third)?,
            is_dotted: text.contains('.'),
            is_year_short: third.len() == 2,
        },
    };
    let could_lead_with_year = third.len() == 2 && day.date(DateOrder::YearFirst).is_some();
    (could_lead_with_year || day.date(DateOrder::DayFirst).or(day.date(DateOrder::MonthFirst)).is_some()).then_some(day)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instant(text: &str) -> Option<i64> {
        ParsedDateTime::parse(text.as_bytes())?.instant(DateOrder::DayFirst, &TimeZone::UTC).map(Time::as_nanos)
    }

    #[test]
    fn spellings_of_one_instant() {
        for text in [
            "2025-12-17T19:33:20.25Z",
            "2025-12-17 19:33:20,250",
            "2025-12-18 03:33:20.250000000+08:00",
            "2025-12-17T14:33:20.25-0500",
            "2025-12-17T20:33:20.25+01:00[Europe/Berlin]",
            "2025/12/17 19:33:20:250",
            "2025/12/17 19:33:20:2500",
            "17.12.2025 19:33:20.25 UTC",
            "17/12/25 7:33:20.25 PM",
            "17-Dec-2025 19:33:20.25",
            "December 17th, 2025 7:33:20.25pm",
            "Wed, 17 Dec 2025 19:33:20.25 GMT",
            "Wed Dec 17 19:33:20.25 2025",
            "2025年12月17日 19:33:20.25",
            "20251217T193320.25Z",
            "20251217193320250",
        ] {
            assert_eq!(instant(text), Some(1_766_000_000_250_000_000), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_instant() {
        for text in [
            "2025-13-40 10:00:00",
            "2025-12-17 19:61:00",
            "2025-12-17 19:33:20 CET",
            "10:00:00:12",
            "door: open",
            "1.5",
            "é:é",
        ] {
            assert_eq!(instant(text), None, "{text}");
        }
    }

    #[test]
    fn times_of_day() {
        let clock = |text: &str| ParsedDateTime::parse(text.as_bytes()).and_then(|spelled| spelled.clock);
        assert_eq!(clock("12:00:01 AM"), Some(Delta::SECOND));
        assert_eq!(clock("33:20.1"), Some(Delta::millis(2_000_100)));
        assert_eq!(clock("1 days 00:00:01"), Some(Delta::seconds(86_401)));
    }
}
