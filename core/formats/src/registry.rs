//! All formats, and the questions that are put to them together.

use std::path::{Path, PathBuf};

use crate::{FileKind, Format, InputFile};

/// The first that claims or probes a file reads it, and they amend it in this order.
const FORMATS: &[&dyn Format] = &[
    &crate::pupil::Neon,
    TABLE,
    MEDIA,
    &crate::bag::MCAP,
    &crate::bag::ROS1,
    &crate::bag::SQLITE,
    &crate::ulog::Ulog,
    &crate::dataflash::DataFlash,
    &crate::tlog::Tlog,
    &crate::can::Candump,
    &crate::can::Asc,
    &crate::can::Blf,
    &crate::mdf::Mdf,
    &crate::xdf::Xdf,
    &crate::edf::Edf,
    &crate::fit::Fit,
    &crate::pupil::PupilCore,
    &crate::numpy::Numpy,
    &crate::workbook::Workbook,
    &crate::json::Json,
    &crate::hdf5::Hdf5,
    &crate::gpx::Gpx,
    &crate::nmea::Nmea,
    &crate::gcsv::Gcsv,
    &crate::subtitles::Subtitles,
    &crate::oxts::Oxts,
    &crate::pictures::Pictures,
    &crate::lerobot::LeRobot,
    &crate::phone::PhoneLogger,
];

/// A named file that no format claims is tried with these two, in this order.
pub const TABLE: &dyn Format = &crate::table::Tables;
pub const MEDIA: &dyn Format = &crate::media::Media;

pub fn all() -> impl Iterator<Item = &'static dyn Format> {
    FORMATS.iter().copied()
}

pub fn named(name: &str) -> Option<&'static dyn Format> {
    all().find(|format| format.name().eq_ignore_ascii_case(name))
}

/// Those of all files that can be opened by name.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    all().flat_map(Format::extensions).copied().chain(["zip"]).chain(crate::packed::EXTENSIONS.iter().copied())
}

/// Whether files with this extension are read, and are no video or sound.
pub(crate) fn is_log_extension(extension: &str) -> bool {
    all().any(|format| format.extensions().contains(&extension)) && !MEDIA.extensions().contains(&extension)
}

/// The format of a file without reading more than its start.
pub fn claim(file: &InputFile) -> Option<(&'static dyn Format, FileKind)> {
    all().find_map(|format| Some((format, format.claim(file)?)))
}

/// The format of a text file by its first lines.
pub(crate) fn probe(path: &Path) -> &'static dyn Format {
    let head = crate::table::head(path).unwrap_or_default();
    all().find(|format| format.probe(path, &head)).unwrap_or(TABLE)
}

/// The files of a folder that are each one frame.
pub(crate) fn frames_in(folder: &Path) -> Vec<PathBuf> {
    all().flat_map(|format| format.frames_in(folder)).collect()
}

/// The files beside `file` that a reader may consult, whether they are there or not.
pub fn sidecars_of(file: &Path) -> Vec<PathBuf> {
    all()
        .flat_map(Format::sidecars)
        .map(|name| file.with_file_name(name))
        .chain([crate::live::log_beside(file)])
        .collect()
}

/// A dataset's format and the paths of its recordings; `None` if `folder` is none.
pub fn episodes(folder: &Path) -> Option<(&'static dyn Format, Vec<PathBuf>)> {
    all().find_map(|format| Some((format, format.episodes(folder)?)))
}
