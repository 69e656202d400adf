//! Excel workbooks. Each sheet is read as the CSV file that it would be saved as.

mod cells;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use calamine::{Reader, SheetType, Xlsx};
use hyperframes_model::FindingKind;
use hyperframes_model::place::Clock;

use self::cells::SheetWriter;
use crate::table::{self, Preview, TableError};
use crate::{Cancelled, FileKind, Format, Input, InputFile, MAX_STREAMS, Progress, ReadError, Sink, archive};

/// Holds the names of the sheets, one to a line.
const NAMES: &str = "sheets";
/// Excel's million rows, with a hundred columns.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

pub(crate) struct Workbook;

fn convert(path: &Path, folder: &Path, progress: Progress<'_>) -> Result<(), ReadError> {
    let unfit = |error: calamine::XlsxError| ReadError::Unfit(format!("it is no whole workbook ({error})"));
    archive::check_size(path, MAX_UNPACKED_BYTES)?;
    let mut book: Xlsx<_> = calamine::open_workbook(path).map_err(unfit)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if names.len() > MAX_STREAMS {
        return Err(ReadError::Unfit(format!("it has more than {MAX_STREAMS} sheets, which is the limit")));
    }
    for (number, name) in names.iter().enumerate() {
        let mut out = SheetWriter::new(BufWriter::new(File::create(folder.join(format!("{number}.csv")))?));
        let mut cells = book.worksheet_cells_reader(name).map_err(unfit)?;
        while let Some(cell) = cells.next_cell().map_err(unfit)? {
            out.take(cell.get_position(), cell.get_value())?;
            if cell.get_position().1 == 0 && !progress(0.0) {
                return Err(Cancelled.into());
            }
        }
        out.finish()?;
    }
    let lines: Vec<String> = names.iter().map(|name| name.replace('\n', " ")).collect();
    Ok(fs::write(folder.join(NAMES), lines.join("\n"))?)
}

/// Each sheet's name, and its CSV file.
fn sheets(path: &Path, progress: Progress<'_>) -> Result<Vec<(String, PathBuf)>, ReadError> {
    let folder = table::converted(path, |folder| convert(path, folder, progress))?;
    let sheet = |(number, name): (usize, &str)| (name.to_owned(), folder.join(format!("{number}.csv")));
    Ok(fs::read_to_string(folder.join(NAMES))?.lines().enumerate().map(sheet).collect())
}

/// Whether the error says only that a sheet holds notes or settings.
fn is_no_data(error: &ReadError) -> bool {
    matches!(error, ReadError::Table(TableError::NoTable | TableError::NoRows | TableError::NoTime { is_long: false }))
}

fn add_sheet(name: Option<&str>, mut own: Sink, sink: &mut Sink) {
    for mut finding in own.findings {
        finding.message.insert_str(0, &name.map(|name| format!("sheet \"{name}\": ")).unwrap_or_default());
        sink.findings.push(finding);
    }
    own.streams.iter_mut().for_each(|stream| stream.name = name.map(|name| name.replace(':', " ")));
    sink.streams.extend(own.streams);
    sink.stamps.extend(own.stamps);
    sink.table = sink.table.take().or(own.table);
    sink.clock = own.clock;
}

impl Format for Workbook {
    fn name(&self) -> &'static str {
        "Excel"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["xlsx", "xlsm"]
    }

    /// Excel keeps a lock file beside an open workbook.
    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        (self.extensions().contains(&&*file.extension()) && !file.name().starts_with("~$")).then_some(FileKind::Known)
    }

    fn preview(&self, path: &Path) -> Option<Preview> {
        let size = |(_, path): &(String, PathBuf)| path.metadata().map_or(0, |metadata| metadata.len());
        table::preview(&sheets(path, &|_| true).ok()?.into_iter().max_by_key(size)?.1).ok()
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let (mut read, mut refused) = (Vec::new(), Vec::new());
        for (name, path) in sheets(&input.file.path, input.progress)? {
            let mut own = Sink::default();
            match table::read_converted(input, &path, &mut own) {
                Ok(()) => read.push((name, own)),
                Err(error @ ReadError::Table(TableError::Cancelled(_))) => return Err(error),
                Err(error) => refused.push((name, error)),
            }
        }
        // A source has one clock, which is that of its fullest sheet.
        let rows = |(_, own): &&(String, Sink)| own.streams.iter().map(|stream| stream.timing.len()).sum::<usize>();
        let Some(clock) = read.iter().max_by_key(rows).map(|(_, own)| own.clock) else {
            let error = refused.into_iter().map(|(_, error)| error).min_by_key(is_no_data);
            return Err(error.unwrap_or(TableError::NoTable.into()));
        };
        let is_dated = |clock| matches!(clock, Clock::Utc | Clock::LocalDate);
        for (name, own) in
            read.extract_if(.., |(_, own)| own.clock != clock && !(is_dated(own.clock) && is_dated(clock)))
        {
            let cause = "its times are on another clock than the other sheets'; save it as CSV";
            let is_short = own.streams.iter().all(|stream| stream.timing.len() < crate::triage::MIN_RECORDS);
            refused.push((name, if is_short { TableError::NoTable.into() } else { io::Error::other(cause).into() }));
        }
        let has_several = read.len() > 1;
        for (name, own) in read {
            add_sheet(has_several.then_some(&name), own, sink);
        }
        sink.clock = clock;
        for (name, error) in refused {
            if is_no_data(&error) {
                sink.note(FindingKind::Skipped, format!("sheet \"{name}\" is passed over, as it is no table of times"));
            } else {
                sink.note(FindingKind::Unread, format!("sheet \"{name}\" is not read: {error}"));
            }
        }
        Ok(())
    }
}
