//! Turns files into sources, which are streams on their own clocks, and cuts them again.
//!
//! Each format is one folder that implements [`Format`], and one line in [`registry`]. The modules that find, load
//! and join files ask the registry, and know no format.

mod adjust;
mod bytes;
mod choices;
pub mod cut;
mod dates;
mod error;
mod file;
mod fingerprint;
mod format;
pub mod job;
mod join;
mod load;
mod paths;
pub mod registry;
mod role;
mod sink;
mod source;
#[cfg(test)]
mod testing;
pub mod text;

mod gcsv;
mod gpx;
mod lerobot;
pub mod mcap;
mod media;
mod nmea;
mod oxts;
mod phone;
mod pictures;
mod subtitles;
pub mod table;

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
pub use load::skipped::{SkipReason, SkippedFile};
pub use load::{Loaded, load, read_back};
pub use sink::Sink;
pub use source::{Content, Source, SourceStream, State, Store};
pub use text::listed;

use self::dates::{as_utc, date_and_time, date_in_name, instant, is_wall_time};
use self::load::{archive, own_output, triage};
use self::paths::{folder_of, within};
use self::text::pattern;
