//! Works out how to read a column of times.

use std::collections::HashSet;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};
use jiff::tz::TimeZone;

use super::cell_format::CellFormat;
use super::date::{self, Day, HOUR, ParsedDateTime};
use super::digit_times::DigitTimes;
use super::names::Name;
use super::number::{Notation, is_value};
use super::titles::Declared;
use super::unit::{self, Guess, Numbers, Tick};
use super::{Layout, Preview, TableError};
use crate::{DateOrder, ImportOptions, TimeUnit};

/// How the cells of a time column are spelled.
#[derive(Clone, Debug)]
pub(super) enum Spelling {
    /// A count of `unit`s. `fraction` is a second column with the rest, as ROS writes `sec` and `nanosec`.
    Number {
        unit: TimeUnit,
        fraction: Option<(usize, TimeUnit)>,
    },
    /// A count of ticks whose length the header gives, as in `1/100 s`.
    Ticks(Tick),
    SpreadsheetDays,
    Digits(DigitTimes),
    /// `clock` is a second column with the time of day.
    Date {
        order: DateOrder,
        clock: Option<usize>,
    },
    /// Hours, minutes and seconds, which begin again after `turn`.
    ClockFace {
        turn: Delta,
    },
}

/// A column of times, ready to be read.
#[derive(Clone, Debug)]
pub(super) struct TimeColumn {
    pub column: usize,
    pub spelling: Spelling,
    pub clock: Clock,
    /// Whether the numbers are a local time written as if it were UTC.
    is_local_number: bool,
    zone: TimeZone,
    notation: Notation,
    pub unit_guess: Option<Guess>,
    /// Whether the spelling was worked out, and not stated.
    pub is_inferred: bool,
}

impl TimeColumn {
    pub fn read(&self, cells: &[&[u8]]) -> Option<Time> {
        let cell = cells.get(self.column)?;
        let number = |cell: &[u8], unit: TimeUnit| Delta::from_decimal(&self.notation.plain(cell), unit.length());
        let time = match self.spelling {
            Spelling::Number { unit, fraction: None } => Time::ZERO + number(cell, unit)?,
            Spelling::Number { unit, fraction: Some((column, fine)) } => {
                Time::ZERO + number(cell, unit)? + number(cells.get(column)?, fine)?
            }
            Spelling::Ticks(Tick { length, per }) => {
                Time::ZERO + Delta::from_decimal(&self.notation.plain(cell), length)?.scaled(1, per)
            }
            Spelling::SpreadsheetDays => {
                Time::ZERO + number(cell, TimeUnit::Days)? - Delta::seconds(unit::SPREADSHEET_EPOCH_DAYS * 86_400)
            }
            Spelling::Digits(digits @ DigitTimes { date: Some((_, order)), .. }) => {
                digits.parse(cells)?.instant(order, &self.zone)?
            }
            Spelling::Digits(digits) => Time::ZERO + digits.parse(cells)?.clock?,
            Spelling::ClockFace { .. } => {
                Time::ZERO + ParsedDateTime::parse(cell).filter(|spelled| spelled.day.is_none())?.clock?
            }
            Spelling::Date { order, clock: None } => ParsedDateTime::parse(cell)?.instant(order, &self.zone)?,
            Spelling::Date { order, clock: Some(column) } => {
                ParsedDateTime::parse(&[*cell, cells.get(column)?].join(&b' '))?.instant(order, &self.zone)?
            }
        };
        if self.is_local_number {
            let civil = TimeZone::UTC.to_datetime(jiff::Timestamp::from_nanosecond(time.as_nanos().into()).ok()?);
            return crate::instant(self.zone.to_timestamp(civil).ok()?);
        }
        Some(time)
    }

    /// Its unit, if a cell is just a count of that.
    pub fn plain_unit(&self) -> Option<Delta> {
        match self.spelling {
            Spelling::Number { unit, fraction: None } if !self.is_local_number => Some(unit.length()),
            _ => None,
        }
    }

    /// The second column that it takes up, if any.
    pub fn companion(&self) -> Option<usize> {
        match self.spelling {
            Spelling::Number { fraction, .. } => fraction.map(|(column, _)| column),
            Spelling::Date { clock, .. } => clock,
            Spelling::Digits(digits) => digits.date.map(|(column, _)| column),
            _ => None,
        }
    }

    /// `Unix time in nanoseconds`, `dates in UTC`.
    pub fn describe(&self) -> String {
        let zone = match self.zone.iana_name() {
            _ if self.clock == Clock::LocalDate => " with no zone, taken as UTC".to_owned(),
            Some(name) if name != "UTC" => format!(" in {name}"),
            _ => String::new(),
        };
        match self.spelling {
            Spelling::Number { unit, .. } if self.clock == Clock::Own => unit.name().to_owned(),
            Spelling::Number { unit, .. } => format!("Unix time in {}{zone}", unit.name()),
            Spelling::Ticks(Tick { length, per }) => format!("ticks of {}", length.scaled(1, per)),
            Spelling::SpreadsheetDays => format!("a spreadsheet's day numbers{zone}"),
            Spelling::Date { .. } | Spelling::Digits(DigitTimes { date: Some(_), .. }) => format!("dates{zone}"),
            Spelling::ClockFace { turn: Delta::DAY } | Spelling::Digits(_) => "hours, minutes and seconds".to_owned(),
            Spelling::ClockFace { .. } => "minutes and seconds".to_owned(),
        }
    }

    /// `like` is the table's time column, when this one holds arrivals.
    pub fn new(
        preview: &Preview,
        column: usize,
        options: &ImportOptions,
        are_events: bool,
        like: Option<&Self>,
    ) -> Result<Self, TableError> {
        let mut reader = Self {
            column,
            spelling: Spelling::SpreadsheetDays,
            clock: Clock::Own,
            is_local_number: false,
            zone: chosen_zone(options)?,
            notation: preview.notation,
            unit_guess: None,
            is_inferred: false,
        };
        let zoned = if options.time_zone.is_some() { Clock::Utc } else { Clock::LocalDate };
        let spelled = spelled(preview, column);
        if spelled.is_empty()
            && let Some(digits) = DigitTimes::find(preview, column, options)?
        {
            reader.column = digits.clock;
            reader.spelling = Spelling::Digits(digits);
            reader.clock = if digits.date.is_some() { zoned } else { Clock::TimeOfDay };
        } else if spelled.is_empty() {
            reader.take_numbers(preview, options, are_events, like, zoned)?;
        } else {
            reader.take_dates(preview, &spelled, options, zoned)?;
        }
        Ok(reader)
    }

    /// The length after which its times begin again, if they have no date.
    pub fn turn(&self) -> Option<Delta> {
        match self.spelling {
            Spelling::ClockFace { turn } => Some(turn),
            Spelling::Digits(DigitTimes { date: None, .. }) => Some(Delta::DAY),
            _ => None,
        }
    }

    /// When summer time ends, an hour's local times come twice. Gives the later meaning of a `time` in that hour.
    pub fn second_reading(&self, time: Time) -> Option<Time> {
        let civil = self.zone.to_datetime(jiff::Timestamp::from_nanosecond(time.as_nanos().into()).ok()?);
        crate::instant(self.zone.to_ambiguous_timestamp(civil).later().ok()?).filter(|&later| later > time)
    }

    pub fn has_summer_time(&self) -> bool {
        self.zone.to_fixed_offset().is_err()
    }

    /// Replaces a guessed unit by the one that a title names, or that its rate shows.
    pub fn take_declared(&mut self, preview: &Preview, declared: &Declared, layout: Option<&Layout>) {
        let by_rate = || ticks_per_second(preview, self.column, declared.rate_hz?);
        let known = layout.and_then(|layout| layout.ticks_per_second);
        if self.unit_guess.is_none() && known.is_none() {
            return;
        }
        self.spelling = match (declared.unit, known.or_else(by_rate)) {
            (Some(unit), _) => Spelling::Number { unit, fraction: None },
            (_, Some(per)) => match TimeUnit::ALL.into_iter().find(|unit| unit.length() * per == Delta::SECOND) {
                Some(unit) => Spelling::Number { unit, fraction: None },
                None => Spelling::Ticks(Tick { length: Delta::SECOND, per }),
            },
            _ => return,
        };
        self.unit_guess = None;
        self.is_inferred = false;
    }

    fn take_dates(
        &mut self,
        preview: &Preview,
        own: &[ParsedDateTime],
        options: &ImportOptions,
        zoned: Clock,
    ) -> Result<(), TableError> {
        let column_of = |is_wanted: fn(&ParsedDateTime) -> bool| {
            let mut near = [self.column + 1, self.column.wrapping_sub(1)].into_iter().chain(0..preview.names.len());
            near.find(|&column| column < preview.names.len() && spelled(preview, column).first().is_some_and(is_wanted))
        };
        let (date, clock) = match (own[0].day, own.iter().find_map(|each| each.clock)) {
            (None, _) => (column_of(|each| each.clock.is_none()), Some(self.column)),
            (_, None) => (Some(self.column), column_of(|each| each.day.is_none())),
            _ => (Some(self.column), None),
        };
        let Some(date) = date else {
            let has_hours = own.iter().any(|each| each.has_hours);
            self.spelling = Spelling::ClockFace { turn: if has_hours { Delta::DAY } else { HOUR } };
            self.clock = if has_hours && own[0].clock >= Some(HOUR) { Clock::TimeOfDay } else { Clock::Own };
            self.is_inferred = !has_hours;
            return Ok(());
        };
        let days: Vec<Day> = spelled(preview, date).iter().filter_map(|each| each.day).collect();
        let order = options.date_order.or_else(|| date_order(&days)).ok_or_else(|| {
            let example = preview.cells(date).next().unwrap_or_default();
            TableError::Unclear(format!(
                "\"{example}\" may have its day or its month first; say which (--date-order dmy or mdy)"
            ))
        })?;
        let has_offset = spelled(preview, clock.unwrap_or(date)).iter().any(|each| each.offset.is_some());
        // A clock that was never set counts from 1970, and tells no date.
        let is_set = days.get(days.len() / 2).and_then(|day| day.date(order)).is_some_and(|date| date.year() >= 1980);
        self.clock = if !is_set {
            Clock::Own
        } else if has_offset {
            Clock::Utc
        } else {
            zoned
        };
        self.column = date;
        self.spelling = Spelling::Date { order, clock };
        Ok(())
    }

    fn take_numbers(
        &mut self,
        preview: &Preview,
        options: &ImportOptions,
        are_events: bool,
        like: Option<&Self>,
        zoned: Clock,
    ) -> Result<(), TableError> {
        let values = numbers(preview, self.column);
        if values.is_empty() {
            let (label, example) = (preview.label(self.column), preview.cells(self.column).next().unwrap_or_default());
            return Err(TableError::Unclear(format!("\"{example:.60}\" in {label} is no time that can be read")));
        }
        let has_fractions = values.iter().any(|value| value.fract() != 0.0)
            || preview.cells(self.column).any(|cell| cell.contains('.') && preview.notation != Notation::DecimalComma);
        let numbers = Numbers::of(values, has_fractions);
        let name = Name::new(&preview.names[self.column]);
        let typed = preview.typed_times.iter().find(|typed| typed.0 == self.column);
        let inherited =
            like.and_then(|time| if let Spelling::Number { unit, .. } = time.spelling { Some(unit) } else { None });
        let tick = Tick::in_name(&preview.names[self.column]).filter(|_| typed.is_none());
        if let Some(tick) = tick.filter(|_| options.time_unit.is_none() || like.is_some()) {
            self.spelling = Spelling::Ticks(tick);
            let seconds = numbers.middle * tick.length.as_seconds_f64() / tick.per as f64;
            self.clock = if unit::UNIX_SECONDS.contains(&seconds) { Clock::Utc } else { Clock::Own };
            return Ok(());
        }
        if let Some(Spelling::Ticks(tick)) = like.map(|time| &time.spelling).filter(|_| name.unit().is_none()) {
            self.spelling = Spelling::Ticks(*tick);
            return Ok(());
        }
        let stated = options.time_unit.filter(|_| like.is_none()).or(typed.map(|typed| typed.1)).or(name.unit());

        self.is_inferred = stated.is_none();
        let unit = match stated.or_else(|| numbers.unix_unit(are_events)).or(inherited) {
            Some(unit) => unit,
            None if numbers.are_spreadsheet_dates() => {
                self.clock = zoned;
                self.is_local_number = true;
                return Ok(());
            }
            None => self.unit_guess.insert(numbers.guess(are_events)).taken,
        };
        if unit::UNIX_SECONDS.contains(&(numbers.middle * unit.length().as_seconds_f64())) && self.unit_guess.is_none()
        {
            self.is_local_number = typed.is_some_and(|typed| !typed.2);
            self.clock = if self.is_local_number { zoned } else { Clock::Utc };
        }
        let fraction = preview
            .names
            .get(self.column + 1)
            .map(|next| Name::new(next))
            .filter(|next| next.is_twin_of(&name))
            .and_then(|next| next.unit());
        let is_remainder = |fine: &TimeUnit| {
            let in_seconds = |value: &f64| value * fine.length().as_seconds_f64();
            unit == TimeUnit::Seconds
                && !has_fractions
                && self::numbers(preview, self.column + 1).iter().map(in_seconds).all(|rest| rest < 1.0)
        };
        self.spelling =
            Spelling::Number { unit, fraction: fraction.filter(is_remainder).map(|fine| (self.column + 1, fine)) };
        Ok(())
    }
}

/// How many of a column's units make a second, if its rows come at `rate_hz` and that is a number which clocks have.
pub(super) fn ticks_per_second(preview: &Preview, column: usize, rate_hz: f64) -> Option<usize> {
    /// Decimal ticks, and those of a watch crystal.
    const USUAL: [usize; 10] = [1, 10, 100, 1000, 10_000, 32_768, 100_000, 1_000_000, 10_000_000, 1_000_000_000];
    let mut steps: Vec<f64> = numbers(preview, column).windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    let ticks = steps.get(steps.len() / 4)? * rate_hz;
    // A count of samples ticks at their own rate.
    let of_samples = || rate_hz.to_string().parse().ok().filter(|_| is_counter(&numbers(preview, column)));
    let is_named = Name::new(&preview.names[column]).time_rank().is_some();
    let usual = USUAL.into_iter().find(|&per| (ticks / per as f64 - 1.0).abs() < 0.1);
    usual.or_else(|| of_samples().filter(|_| is_named))
}

/// The zone that the user has chosen, or else UTC.
pub(super) fn chosen_zone(options: &ImportOptions) -> Result<TimeZone, TableError> {
    let Some(name) = options.time_zone.as_deref() else { return Ok(TimeZone::UTC) };
    let fixed = date::offset(name).map(TimeZone::fixed);
    fixed.or_else(|| TimeZone::get(name.trim()).ok()).ok_or_else(|| {
        TableError::Unclear(format!("\"{name}\" is no time zone; write it like Europe/Berlin, +08:00 or UTC"))
    })
}

/// `None` if both orders give dates that are as close together.
pub(super) fn date_order(days: &[Day]) -> Option<DateOrder> {
    let unfit = |order| days.iter().filter(|day| day.date(order).is_none()).count();
    let length = |order| {
        days.first()?.date(order).zip(days.last()?.date(order)).map(|(first, last)| last.duration_since(first).abs())
    };
    let is_settled = |day: &Day| {
        matches!(day, Day::YearLast { is_dotted: true, .. })
            || day.date(DateOrder::DayFirst) == day.date(DateOrder::MonthFirst)
    };
    let [day_first, month_first] =
        [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| (unfit(order), length(order)));
    // Dates such as 21.04.08 and 21.04.09 are a day apart, and not a year.
    let is_short = |day: &Day| matches!(day, Day::YearLast { is_year_short: true, .. });
    let year_first = (unfit(DateOrder::YearFirst), length(DateOrder::YearFirst));
    if days.iter().all(is_short) && year_first.1.is_some() && year_first < day_first.min(month_first) {
        return Some(DateOrder::YearFirst);
    }
    match day_first.cmp(&month_first) {
        std::cmp::Ordering::Less => Some(DateOrder::DayFirst),
        std::cmp::Ordering::Greater => Some(DateOrder::MonthFirst),
        std::cmp::Ordering::Equal => days.iter().all(is_settled).then_some(DateOrder::DayFirst),
    }
}

/// The cells of a column of dates or times of day; none for any other column.
pub(super) fn spelled(preview: &Preview, column: usize) -> Vec<ParsedDateTime> {
    let parse = |cell: &str| ParsedDateTime::parse(cell.as_bytes());
    let first = preview.cells(column).take(20);
    if first.clone().filter_map(parse).count() * 4 < first.count() * 3 {
        Vec::new()
    } else {
        preview.cells(column).filter_map(parse).collect()
    }
}

/// The cells of a column of numbers; none for any other column.
pub(super) fn numbers(preview: &Preview, column: usize) -> Vec<f64> {
    let format = CellFormat::of(preview, column);
    let values: Vec<f64> =
        preview.cells(column).filter_map(|cell| format.value(preview.notation, cell.as_bytes())).collect();
    // A failing sensor writes the same word or two in place of its readings, however often.
    let is_failing = || {
        let (readings, words): (HashSet<&str>, HashSet<&str>) = preview.cells(column).partition(|cell| is_value(cell));
        readings.len() >= 10 && words.len() <= 2
    };
    if values.len() * 2 > preview.cells(column).count() || !values.is_empty() && is_failing() {
        values
    } else {
        Vec::new()
    }
}

/// How many values are one more than the one before.
fn steps_of_one(values: &[f64]) -> usize {
    values.windows(2).filter(|pair| (pair[1] - pair[0] - 1.0).abs() < 1e-9).count()
}

/// Whether the values are whole, and most are one more than the one before.
pub(super) fn is_counter(values: &[f64]) -> bool {
    let by_one = steps_of_one(values);
    by_one > 0 && by_one * 10 >= (values.len() - 1) * 6 && values.iter().all(|value| value.fract() == 0.0)
}

/// Whether they are whole and rise, and by one often enough that they could count frames of which most are lost.
pub(super) fn is_lossy_counter(values: &[f64]) -> bool {
    let by_one = steps_of_one(values);
    by_one >= 10
        && by_one * 5 >= values.len()
        && values.is_sorted_by(|a, b| a < b)
        && values.iter().all(|value| value.fract() == 0.0)
}
