//! The names of a segment's folder and of its files.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use hyperframes_formats::Source;
use hyperframes_formats::cut::Cutter;
use hyperframes_formats::text::file_safe;
use hyperframes_formats::without_packing;
use hyperframes_model::{Span, Time};

use crate::recording::{Recording, StreamRef};
use crate::review::Clip;

/// Of a recording's name or a label, in a folder's name.
const MAX_NAME_BYTES: usize = 80;

/// Letters and digits of any script, with a dash for whatever else was between them.
fn safe_name(text: &str) -> String {
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
}

pub(super) fn folder_name(recording: &Recording, clip: &Clip, span: Span) -> String {
    let seconds =
        |time: Time| format!("{:04}.{:03}", time.as_nanos() / 1_000_000_000, time.as_nanos() / 1_000_000 % 1000);
    let parts =
        [safe_name(recording.name()), format!("{}-{}", seconds(span.start), seconds(span.end)), safe_name(&clip.label)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

/// `name`, or the first of its variants that is not `taken`, even on a disk that ignores the letter case.
pub(super) fn unused<T: AsRef<Path>>(taken: &mut HashSet<String>, variant: impl Fn(usize) -> T) -> T {
    let mut number = 0;
    while !taken.insert(variant(number).as_ref().to_string_lossy().to_lowercase()) {
        number += 1;
    }
    variant(number)
}

/// The rows of each key of a table go into a file of their own. An excerpt of an excerpt has its key already.
fn with_key(table: &Path, key: &str) -> PathBuf {
    let (stem, suffix) = (table.file_stem().unwrap_or_default().to_string_lossy(), format!("_{}", file_safe(key)));
    let name = format!("{}{suffix}", stem.strip_suffix(&suffix).unwrap_or(&stem));
    table.with_file_name(name).with_added_extension(table.extension().unwrap_or_default())
}

/// The file that a stream goes into, given the path of its source. Streams with the same one share it.
fn file_name(each: StreamRef<'_>, source: &Path) -> PathBuf {
    let own = &each.source.streams[each.number];
    let source = &without_packing(source);
    if let Some(extension) = each.store().cutter().and_then(Cutter::shared_extension) {
        return source.with_extension(extension);
    }
    let file = each.content.track().and_then(|track| track.file().map(Path::to_owned));
    let extension = match (each.store().cutter(), &file) {
        (Some(cutter), _) => cutter.extension(own).map(OsStr::new),
        (None, file) => own.name.as_ref().and(file.as_ref()).map(|file| file.extension().unwrap_or_default()),
    };
    let source = &match own.key.as_ref().filter(|_| own.name.is_none()) {
        Some(key) => with_key(source, key),
        None => source.to_owned(),
    };
    let Some(extension) = extension else { return source.clone() };
    // So named, it has the same id when the export is opened.
    let name = |name: &String| file_safe(name);
    let twins = each.source.streams[..each.number]
        .iter()
        .filter(|other| other.name.as_ref().map(name) == own.name.as_ref().map(name) && other.key == own.key)
        .count();
    let number = if twins == 0 { String::new() } else { (twins + 1).to_string() };
    let key = own.key.as_ref().map(|key| format!("_{}", file_safe(key))).unwrap_or_default();
    own.name
        .as_ref()
        .map_or(source.with_extension(""), |own| source.with_extension("").join(name(own) + &key + &number))
        .with_added_extension(extension)
}

/// The files that `streams` go into, each with its streams in the order of their source.
pub(super) fn files<'a>(recording: &Recording, streams: &[StreamRef<'a>]) -> Vec<(PathBuf, Vec<StreamRef<'a>>)> {
    let mut taken = HashSet::from([crate::schema::manifest::NAME, super::readme::NAME].map(str::to_lowercase));
    let of_source = |source: &Source| {
        let mut own: Vec<_> = streams.iter().copied().filter(|each| std::ptr::eq(each.source, source)).collect();
        own.sort_by_key(|each| each.number);
        let mut files: BTreeMap<_, Vec<StreamRef<'_>>> = BTreeMap::new();
        for each in own {
            // Two keys may have one safe name.
            let key = source.streams[each.number].key.as_ref().filter(|_| !source.is_bag());
            files.entry((file_name(each, &source.file.within_recording(0)), key)).or_default().push(each);
        }
        // Files of one name take on the folders above them, and failing that a numbered one.
        let path = |more: usize| {
            if more < 4 {
                source.file.within_recording(more)
            } else {
                PathBuf::from(more.to_string()).join(source.file.within_recording(0))
            }
        };
        let named = files.into_values().map(|own| (unused(&mut taken, |more| file_name(own[0], &path(more))), own));
        named.collect::<Vec<_>>()
    };
    recording.sources().iter().map(AsRef::as_ref).flat_map(of_source).collect()
}
