//! Dates and times of day that are written as bare digits, as in `250724,173418`.

use hyperframes_model::Delta;

use super::date::{Day, ParsedDateTime};
use super::names::Name;
use super::{Preview, TableError};
use crate::{DateOrder, ImportOptions};

#[derive(Clone, Copy, Debug)]
pub(super) struct DigitTimes {
    /// The column of hours, minutes and seconds.
    pub clock: usize,
    pub date: Option<(usize, DateOrder)>,
}

/// Reads `hhmmss`, whose leading zeros a spreadsheet may have dropped.
fn clock(cell: &str) -> Option<Delta> {
    let (whole, fraction) = cell.split_at(cell.find(['.', ',']).unwrap_or(cell.len()));
    let number: i64 =
        whole.parse().ok().filter(|_| whole.len() <= 6 && whole.bytes().all(|byte| byte.is_ascii_digit()))?;
    let [hours, minutes, seconds] = [number / 10_000, number / 100 % 100, number % 100];
    let fraction = Delta::from_decimal(format!("0{}", fraction.replace(',', ".")).as_bytes(), Delta::SECOND)?;
    (hours < 24 && minutes < 60 && seconds < 60)
        .then(|| Delta::seconds(3600 * hours + 60 * minutes + seconds) + fraction)
}

fn day(cell: &str) -> Option<Day> {
    let number: i32 = cell.parse().ok().filter(|_| (5..=8).contains(&cell.len()))?;
    let part = |divisor: i32| i8::try_from(number / divisor % 100).ok();
    if cell.len() <= 6 {
        return Some(Day::YearLast {
            first: part(10_000)?,
            second: part(100)?,
            year: 2000 + i16::from(part(1)?),
            is_dotted: false,
            is_year_short: true,
        });
    }
    let year_first = Day::YearFirst(i16::try_from(number / 10_000).ok()?, part(100)?, part(1)?);
    if year_first.date(DateOrder::YearFirst).is_some_and(|date| (1970..2100).contains(&date.year())) {
        return Some(year_first);
    }
    Some(Day::YearLast {
        first: part(1_000_000)?,
        second: part(10_000)?,
        year: i16::try_from(number % 10_000).ok()?,
        is_dotted: false,
        is_year_short: false,
    })
}

fn order_of(preview: &Preview, column: usize) -> Result<DateOrder, TableError> {
    let days: Vec<Day> = preview.cells(column).filter_map(day).collect();
    let mut fitting = DateOrder::ALL.into_iter().filter(|&order| days.iter().all(|day| day.date(order).is_some()));
    let first = fitting.next();
    first.filter(|&first| fitting.all(|other| days.iter().all(|day| day.date(other) == day.date(first)))).ok_or_else(
        || {
            let example = preview.cells(column).next().unwrap_or_default();
            TableError::Unclear(format!(
                "\"{example}\" may have its day, its month or its year first; say which (--date-order dmy, mdy or ymd)"
            ))
        },
    )
}

/// Whether the numbers leap from 59 to the next hundred in one usual step, as no count of seconds does.
fn skips_to_the_minute(preview: &Preview, column: usize) -> bool {
    let clocks: Vec<Delta> = preview.cells(column).filter_map(clock).collect();
    let minute = |clock: Delta| clock.whole_steps(Delta::seconds(60));
    let is_leap = |pair: &[Delta]| minute(pair[1]) == minute(pair[0]) + 1 && pair[1] - pair[0] <= Delta::seconds(5);
    let has_six_digits = |cell: &str| cell.bytes().take_while(u8::is_ascii_digit).count() >= 5;
    clocks.windows(2).any(is_leap) && preview.cells(column).all(has_six_digits)
}

impl DigitTimes {
    /// `column` is that of the time or of the date. `None` if its numbers count something.
    pub fn find(preview: &Preview, column: usize, options: &ImportOptions) -> Result<Option<Self>, TableError> {
        let near = || [column, column + 1, column.wrapping_sub(1)].into_iter().filter(|&own| own < preview.names.len());
        let holds = |column: usize, fits: &dyn Fn(&str) -> bool| {
            preview.cells(column).filter(|cell| fits(cell)).count() * 100 > preview.cells(column).count() * 98
        };
        let name = |column: usize| Name::new(&preview.names[column]);
        let is_day =
            |cell: &str| day(cell).is_some_and(|day| DateOrder::ALL.iter().any(|&order| day.date(order).is_some()));
        let date = near().find(|&own| name(own).is_date() && holds(own, &is_day));
        let is_clock = |&own: &usize| {
            let name = name(own);
            name.time_rank().is_some()
                && !name.is_date()
                && name.unit().is_none()
                && holds(own, &|cell| clock(cell).is_some())
        };
        let found =
            near().find(is_clock).filter(|&own| options.time_unit.is_none() && (own == column || date == Some(column)));
        let Some(clock) = found else { return Ok(None) };
        let is_known = options.layout.as_ref().map(|layout| layout.has_digit_times);
        if !is_known.unwrap_or_else(|| date.is_some() || skips_to_the_minute(preview, clock)) {
            return Ok(None);
        }
        let with_order =
            |date| options.date_order.map_or_else(|| order_of(preview, date), Ok).map(|order| (date, order));
        Ok(Some(Self { clock, date: date.map(with_order).transpose()? }))
    }

    pub fn parse(self, cells: &[&[u8]]) -> Option<ParsedDateTime> {
        let text = |column: usize| str::from_utf8(cells.get(column)?).ok();
        let day = match self.date {
            Some((column, _)) => Some(day(text(column)?)?),
            None => None,
        };
        Some(ParsedDateTime { day, clock: Some(clock(text(self.clock)?)?), has_hours: true, offset: None })
    }
}
