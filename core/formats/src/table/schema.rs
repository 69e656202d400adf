//! What each column of a table is for.

use hyperframes_model::Time;
use hyperframes_model::place::Clock;

use super::cell_format::CellFormat;
use super::digit_times::DigitTimes;
use super::keyed::Split;
use super::layout::{self, CLIP_TIME};
use super::names::Name;
use super::number::Notation;
use super::time_column::{self, Spelling, TimeColumn};
use super::titles::Declared;
use super::unit::Guess;
use super::{Preview, TableError, time_search};
use crate::choices::Specific;
use crate::{ImportOptions, Rate, TimeUnit};

/// In a folder, a shorter table whose times have no name is taken for a calibration or the like.
const MIN_UNNAMED_ROWS: usize = 20;

#[derive(Clone, Debug, Default)]
pub(super) struct Schema {
    /// If this is set, the other fields do not apply: each row is read by the schema of its key.
    pub split: Option<Box<Split>>,
    pub declared: Declared,
    /// The date at which its own clock read zero, as other kinds of row in the file suggest it.
    pub zero: Option<(Time, Clock)>,
    pub width: usize,
    pub notation: Notation,
    /// `None` if the rows are timed by `rate_hz`.
    pub time: Option<TimeColumn>,
    pub rate_hz: Option<f64>,
    pub arrival: Option<TimeColumn>,
    pub sequence: Option<usize>,
    pub channels: Vec<ChannelColumn>,
    /// The columns that make an event's text; none in a sensor's table.
    pub labels: Vec<usize>,
    /// In a sensor's table, a column that names image files.
    pub pictures: Option<usize>,
    /// Columns of text in a sensor's table.
    pub unused: Vec<usize>,
    /// A row needs this many cells.
    pub least_cells: usize,
    /// Whether cells past the last column are the rest of its text.
    pub ends_in_text: bool,
    pub unit_guess: Option<Guess>,
    /// Whether the time column was chosen by its values, or the rate by a title line.
    pub is_time_guessed: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ChannelColumn {
    pub column: usize,
    pub format: CellFormat,
    /// Whether the first rows have numbers in it. If not, text further down is no fault.
    pub is_proven: bool,
}

/// What the user chose for a column.
pub(super) enum Chosen {
    Nothing,
    NoColumn,
    Column(usize),
}

pub(super) fn chosen(preview: &Preview, choice: Option<&str>, must_exist: bool) -> Result<Chosen, TableError> {
    let Some(choice) = choice.map(str::trim) else { return Ok(Chosen::Nothing) };
    let columns = || 0..preview.names.len();
    let by_name = columns().find(|&column| preview.label(column) == choice);
    let loosely = || columns().find(|&column| preview.label(column).to_lowercase() == choice.to_lowercase());
    let by_number = || choice.parse::<usize>().ok()?.checked_sub(1).filter(|column| columns().contains(column));
    match by_name.or_else(loosely).or_else(by_number) {
        Some(column) => Ok(Chosen::Column(column)),
        None if choice.eq_ignore_ascii_case("none") => Ok(Chosen::NoColumn),
        None if must_exist => {
            let names: Vec<_> = columns().take(20).map(|column| preview.label(column)).collect();
            Err(TableError::Unclear(format!("it has no column \"{choice}\"; its columns are {}", names.join(", "))))
        }
        None => Ok(Chosen::Nothing),
    }
}

/// ROS writes the time of receipt as `%time`, beside the header's stamp.
fn arrival_by_name(preview: &Preview) -> Option<usize> {
    let has_stamp = preview.names.iter().any(|name| name.ends_with("stamp") || name.ends_with("publish_time"));
    let is_arrival =
        |name: &String| Name::new(name).is_arrival() || has_stamp && matches!(name.as_str(), "%time" | "log_time");
    preview.names.iter().position(is_arrival)
}

fn is_file_name(cell: &str) -> bool {
    let is_extension = |text: &str| {
        (2..=5).contains(&text.len())
            && text.starts_with(char::is_alphabetic)
            && text.chars().all(char::is_alphanumeric)
    };
    // Events such as `recording.begin` have a dot too, but no number.
    cell.rsplit_once('.').is_some_and(|(stem, extension)| {
        is_extension(extension) && stem.contains(|letter: char| letter.is_ascii_digit())
    })
}

/// The column that counts the rows: the one that the layout names, or one whose name and values say so.
fn sequence_column(
    preview: &Preview,
    options: &ImportOptions,
    names: &[Name],
    numbers: &[Vec<f64>],
    time: Option<usize>,
) -> Option<usize> {
    let mut columns = 0..names.len();
    if let Some(layout) = &options.layout {
        let counter = layout.counter.as_ref()?;
        return columns.find(|&column| *counter == preview.label(column));
    }
    let is_numeric = numbers.iter().all(|column| !column.is_empty());
    columns.filter(|&column| Some(column) != time && names[column].is_sequence()).find(|&column| {
        time_column::is_counter(&numbers[column]) || (is_numeric && time_column::is_lossy_counter(&numbers[column]))
    })
}

/// What gives a table's rows their times: a column, a rate, or a column that is held to a rate.
struct TimeSource {
    column: Option<usize>,
    rate_hz: Option<f64>,
    is_guessed: bool,
}

impl TimeSource {
    fn find(
        preview: &Preview,
        options: &ImportOptions,
        (arrival, declared): (Option<usize>, &Declared),
        is_named_by_user: bool,
    ) -> Result<Self, TableError> {
        let is_long = preview.rows.len() >= MIN_UNNAMED_ROWS;
        let mut rate_hz = options.rate.map(Rate::hz);
        let mut is_time_guessed = false;
        // A device that has no clock still exports the columns for one.
        let has_rate = rate_hz.or(declared.rate_hz).is_some();
        let is_filled = |&column: &usize| !has_rate || preview.cells(column).next().is_some();
        let time = match chosen(preview, options.time_column.as_deref(), options.specific.time_column)? {
            Chosen::Column(column) => Some(column),
            Chosen::NoColumn => None,
            // The time of arrival is the best there is, if it is the only one.
            Chosen::Nothing => time_search::by_name(preview, arrival).filter(is_filled).or(arrival).or_else(|| {
                is_time_guessed = rate_hz.is_none();
                rate_hz = rate_hz.or(declared.rate_hz);
                // Times that bear out the title's rate also show where rows are lost.
                let fits = |&column: &usize| match rate_hz {
                    Some(rate_hz) => {
                        let is_spelled = !time_column::spelled(preview, column).is_empty();
                        is_time_guessed
                            && (is_spelled || time_column::ticks_per_second(preview, column, rate_hz).is_some())
                    }
                    None => is_long || is_named_by_user,
                };
                time_search::by_values(preview).filter(fits)
            }),
        };
        match time {
            None if rate_hz.is_none() || !(is_long || is_named_by_user || options.specific.rate) => {
                return Err(TableError::NoTime { is_long });
            }
            // A rate for all tables is meant for those that need one.
            Some(_) if !options.specific.rate || options.rate.is_none() => rate_hz = None,
            _ => {}
        }
        Ok(Self { column: time, rate_hz, is_guessed: is_time_guessed })
    }
}

impl Schema {
    pub fn splitting(preview: &Preview, split: Split) -> Self {
        Self { split: Some(Box::new(split)), width: preview.names.len(), ..Self::default() }
    }

    pub fn infer(preview: &Preview, options: &ImportOptions, is_named_by_user: bool) -> Result<Self, TableError> {
        let names: Vec<Name> = preview.names.iter().map(|name| Name::new(name)).collect();
        let numbers: Vec<Vec<f64>> = (0..names.len()).map(|column| time_column::numbers(preview, column)).collect();

        let chosen_arrival = chosen(preview, options.arrival_column.as_deref(), options.specific.arrival_column)?;
        let mut arrival = match chosen_arrival {
            Chosen::Column(column) => Some(column),
            Chosen::NoColumn => None,
            Chosen::Nothing => arrival_by_name(preview),
        };
        let declared = Declared::of(preview, options);
        let TimeSource { column: time, rate_hz, is_guessed: is_time_guessed } =
            TimeSource::find(preview, options, (arrival, &declared), is_named_by_user)?;
        arrival = arrival.filter(|&column| Some(column) != time);

        let is_counter = |column: usize| Some(column) != time && time_column::is_counter(&numbers[column]);
        // Where a rate times the rows, a nameless first column that counts them is all that could show a loss.
        let is_bare_counter = |&first: &usize| {
            time.is_none()
                && options.layout.is_none()
                && preview.names.iter().all(String::is_empty)
                && is_counter(first)
        };
        let sequence = sequence_column(preview, options, &names, &numbers, time).or(Some(0).filter(is_bare_counter));
        // pandas and R write the rows' numbers under no name.
        let row_numbers = Some(0).filter(|&first| {
            options.layout.is_none()
                && preview.names[first].is_empty()
                && is_counter(first)
                && preview.names.iter().any(|name| !name.is_empty())
        });
        let is_text = |column: usize| numbers[column].is_empty() && preview.cells(column).next().is_some();
        let mut others: Vec<usize> = (0..names.len())
            .filter(|&column| {
                ![time, arrival, sequence, row_numbers, preview.key_column].contains(&Some(column))
                    && preview.names[column] != CLIP_TIME
            })
            .collect();
        let has_measurements = others.iter().any(|&column| !numbers[column].is_empty() && !names[column].is_extent());
        let is_picture = |cell: &str| crate::pictures::is_picture(cell.as_ref());
        let pictures = others.iter().copied().find(|&column| is_text(column) && preview.cells(column).all(is_picture));
        let is_label = |&column: &usize| {
            is_text(column)
                && Some(column) != pictures
                && !preview.cells(column).all(|cell| is_file_name(cell) || super::number::is_value(cell))
                && !names[column].is_extent()
        };
        let are_events = options
            .layout
            .as_ref()
            .map_or_else(|| !has_measurements && others.iter().any(is_label), |layout| !layout.labels.is_empty());

        let mut time = time.map(|column| TimeColumn::new(preview, column, options, are_events, None)).transpose()?;
        if let Some(time) = &mut time {
            time.take_declared(preview, &declared, options.layout.as_deref());
        }
        let arrival = match arrival.map(|column| TimeColumn::new(preview, column, options, are_events, time.as_ref())) {
            Some(Err(error)) if matches!(chosen_arrival, Chosen::Column(_)) => return Err(error),
            found => found.and_then(Result::ok),
        };
        let taken: Vec<usize> =
            time.iter().chain(&arrival).flat_map(|time| [Some(time.column), time.companion()]).flatten().collect();
        others.retain(|column| !taken.contains(column));

        let (mut channels, mut labels, mut unused) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(layout) = &options.layout {
            (channels, [labels, unused]) = layout::roles(layout, preview, std::mem::take(&mut others));
        }
        for column in others {
            let is_empty = preview.cells(column).next().is_none();
            match (are_events, is_text(column)) {
                (true, _) if is_label(&column) || is_empty => labels.push(column),
                (true, _) | (false, true) => unused.push(column),
                (false, false) if is_empty && preview.names[column].is_empty() => {}
                (false, false) => channels.push(ChannelColumn {
                    column,
                    format: CellFormat::of(preview, column),
                    is_proven: !is_empty,
                }),
            }
        }
        // Some writers leave out empty cells at the end of a row.
        let is_always_filled = |column: &usize| preview.cells(*column).count() * 10 >= preview.rows.len() * 9;
        let needed = channels
            .iter()
            .map(|channel| channel.column)
            .filter(|column| options.layout.is_none() && is_always_filled(column))
            .chain(taken);
        Ok(Self {
            split: None,
            declared,
            zero: None,
            width: names.len(),
            notation: preview.notation,
            least_cells: needed.max().map_or(1, |last| last + 1),
            ends_in_text: labels.iter().chain(&unused).any(|&column| column + 1 == names.len()),
            unit_guess: time.as_mut().and_then(|time| time.unit_guess.take()),
            time,
            rate_hz,
            arrival,
            sequence,
            channels,
            labels,
            pictures: pictures.filter(|_| !are_events),
            unused,
            is_time_guessed,
        })
    }

    /// Those of the `given` options that had an effect; and the same with all that was worked out.
    pub fn as_options(&self, preview: &Preview, given: &ImportOptions) -> [ImportOptions; 2] {
        let fits = |choice: &Option<String>| choice.clone().filter(|name| chosen(preview, Some(name), true).is_ok());
        let applied = ImportOptions {
            time_column: fits(&given.time_column),
            arrival_column: fits(&given.arrival_column),
            key_column: given
                .key_column
                .clone()
                .filter(|name| preview.key_column.is_some() || name.eq_ignore_ascii_case("none")),
            rate: given.rate.filter(|_| self.rate_hz.is_some()),
            specific: Specific::ALL,
            ..given.clone()
        };
        let name_of = |column: Option<&TimeColumn>| {
            let Some(&TimeColumn { column, .. }) = column else { return Some("none".to_owned()) };
            let names_it = |name: &String| matches!(chosen(preview, Some(name), true), Ok(Chosen::Column(found)) if found == column);
            [preview.label(column), (column + 1).to_string()].into_iter().find(names_it)
        };
        let mut resolved =
            ImportOptions { rate: self.rate_hz.map(Rate), layout: None, key_column: None, ..applied.clone() };
        resolved.time_column = name_of(self.time.as_ref());
        resolved.arrival_column = name_of(self.arrival.as_ref());
        match self.time.as_ref().map(|time| &time.spelling) {
            Some(Spelling::Number { unit, .. }) => resolved.time_unit = Some(*unit),
            Some(Spelling::Date { order, .. } | Spelling::Digits(DigitTimes { date: Some((_, order)), .. })) => {
                resolved.date_order = Some(*order)
            }
            _ => {}
        }
        [applied, resolved]
    }

    /// Replaces a guessed unit, for the times and for arrivals that follow them.
    pub fn take_unit(&mut self, better: TimeUnit) {
        let Some(guess) = &mut self.unit_guess else { return };
        for column in self.time.iter_mut().chain(&mut self.arrival).filter(|column| column.is_inferred) {
            match &mut column.spelling {
                Spelling::Number { unit, .. } if *unit == guess.taken => *unit = better,
                _ => {}
            }
        }
        guess.taken = better;
    }
}
