//! Turns files into sources, which are streams on their own clocks, and cuts them again.
//!
//! Each format is one folder that implements [`Format`], and one line in [`registry`]. The modules that find, load
//! and join files ask the registry, and know no format.

mod adjust;
mod autopilot;
mod bits;
mod bytes;
mod choices;
pub mod cut;
mod dates;
mod error;
mod file;
mod file_bytes;
mod fingerprint;
mod format;
pub mod job;
mod join;
mod layout;
pub mod live;
mod load;
mod paths;
pub mod registry;
mod role;
mod sink;
mod source;
mod spans;
#[cfg(test)]
mod testing;
pub mod text;

pub mod bag;
mod can;
mod dataflash;
mod edf;
mod fit;
mod gcsv;
mod gpx;
mod hdf5;
mod json;
mod lerobot;
mod mdf;
mod media;
mod nmea;
mod numpy;
mod oxts;
mod phone;
mod pictures;
mod pupil;
mod subtitles;
pub mod table;
mod tlog;
mod ulog;
mod workbook;
mod xdf;

pub use adjust::Adjustment;
pub use choices::{DateOrder, ImportChoices, ImportOptions, Rate, ReaderName, StreamChoices, TimeUnit};
pub use error::{LoadError, ReadError, io_message};
pub use file::{FileKind, InputFile, SourceKey, file_pattern};
pub use fingerprint::Fingerprint;
pub use format::{Format, Input};
pub use job::{Cancelled, Job, Progress};
pub use load::archive::real_path;
pub use load::discover::{Discovered, MAX_SOURCES, check_input, discover, is_litter};
pub use load::own_output::PNG_SOFTWARE;
pub use load::packed::without_packing;
pub use load::skipped::{SkipReason, SkippedFile};
pub use load::{Loaded, load, read_back};
pub use sink::Sink;
pub use source::{Content, Source, SourceStream, State, Store};
pub use spans::merged_spans;
pub use text::listed;

use self::dates::{as_utc, clock_of, date_and_time, date_in_name, instant, is_wall_time};
use self::load::{archive, own_output, packed, triage};
use self::paths::{extension_of, file_name, folder_of, stem, within};
use self::sink::MAX_STREAMS;
use self::text::pattern;
