//! Pupil Core: data in MessagePack, and lists of frame times, all on a clock that the folder ties to UTC.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use hyperframes_model::place::Clock;
use hyperframes_model::{Corrections, Delta, Time};
use rmpv::ValueRef;

use crate::table::{Schedule, TableBuilder};
use crate::{
    Cancelled, FileKind, Format, Input, InputFile, MAX_STREAMS, ReadError, Sink, SourceStream, folder_of, join,
};

const INFO: &str = "info.player.json";
const OLD_INFO: &str = "info.csv";
const MAX_DEPTH: usize = 16;
/// They repeat the time, the topic, or another file's data.
const REPEATED: &[&str] = &["timestamp", "topic", "base_data"];

pub(crate) struct PupilCore;

/// What takes Pupil time to UTC, and the file that says so.
fn to_utc(folder: &Path) -> Option<(Delta, PathBuf)> {
    [(INFO, ["start_time_system_s", "start_time_synced_s"]), (OLD_INFO, ["Start Time (System)", "Start Time (Synced)"])]
        .into_iter()
        .find_map(|(name, keys)| {
            let text = crate::text::read_small(&folder.join(name)).ok()?;
            let [system, own] = keys.map(|key| {
                let value = text.split_once(key)?.1.trim_start_matches(['"', ':', ',', ' ']);
                Delta::from_decimal(value.split([',', '}', '\r', '\n']).next()?.trim().as_bytes(), Delta::SECOND)
            });
            Some((system? - own?, folder.join(name)))
        })
}

/// Whether a file is one that Pupil's programs keep about a recording, or work out from it.
fn is_derived(path: &Path) -> bool {
    let name = crate::file_name(path);
    let times_data =
        name.strip_suffix("_timestamps.npy").is_some_and(|stem| path.with_file_name(format!("{stem}.pldata")).exists());
    let is_cache = path.ancestors().take(4).any(|above| above.ends_with("offline_data"));
    let is_own =
        [OLD_INFO, "user_info.csv"].contains(&&*name) || name.ends_with("_lookup.npy") || name.ends_with(".intrinsics");
    times_data || is_cache && !name.ends_with(".pldata") || is_own && to_utc(folder_of(path)).is_some()
}

fn text_of<'a>(value: &'a ValueRef<'_>) -> Option<&'a str> {
    if let ValueRef::String(text) = value { text.as_str() } else { None }
}

fn number_of(value: &ValueRef<'_>) -> Option<f64> {
    match value {
        ValueRef::F64(number) => Some(*number),
        ValueRef::F32(number) => Some((*number).into()),
        ValueRef::Integer(whole) => whole.as_f64(),
        ValueRef::Boolean(is_true) => Some(u8::from(*is_true).into()),
        _ => None,
    }
}

fn add_numbers(rows: &mut TableBuilder, name: &str, value: &ValueRef<'_>) {
    let below =
        |part: &dyn std::fmt::Display| if name.is_empty() { part.to_string() } else { format!("{name}.{part}") };
    match value {
        ValueRef::Array(items) if items.len() <= 64 => {
            items.iter().enumerate().for_each(|(index, item)| add_numbers(rows, &below(&index), item));
        }
        ValueRef::Map(fields) => {
            for (key, value) in fields {
                match text_of(key) {
                    Some(key) if REPEATED.contains(&key) => {}
                    Some(key) => add_numbers(rows, &below(&key), value),
                    None => add_numbers(rows, &below(key), value),
                }
            }
        }
        other => number_of(other).into_iter().for_each(|number| rows.set(name, number)),
    }
}

/// `pair` is a topic, and a datum that is packed once more.
fn take(pair: &rmpv::Value, topics: &mut BTreeMap<String, TableBuilder>) -> Option<()> {
    let (topic, mut packed) = (pair[0].as_str()?, pair[1].as_slice()?);
    let datum = rmpv::decode::read_value_ref_with_max_depth(&mut packed, 4 * MAX_DEPTH).ok()?;
    let ValueRef::Map(fields) = &datum else { return None };
    let field = |name: &str| fields.iter().find(|(key, _)| text_of(key) == Some(name)).map(|(_, value)| value);
    let time = Time::ZERO + Delta::from_seconds_f64(number_of(field("timestamp")?).filter(|own| own.is_finite())?);
    let event_text = ["label", "subject"].into_iter().find_map(|name| text_of(field(name)?));
    // Gaze changes its topic with the eyes that are seen, while each eye and detector has its own for pupils.
    let key = if event_text.is_some() || !topic.starts_with("pupil") { "" } else { topic.trim_start_matches("pupil.") };
    if topics.len() >= MAX_STREAMS {
        return None;
    }
    let rows = topics.entry(key.to_owned()).or_default();
    if let Some(text) = event_text {
        rows.push_event(time, text.to_owned());
    } else {
        rows.begin_row(time, 0);
        add_numbers(rows, "", &datum);
    }
    Some(())
}

impl Format for PupilCore {
    fn name(&self) -> &'static str {
        "Pupil"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pldata"]
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let is_known = matches!(&*file.extension(), "npy" | "intrinsics" | "meta" | "msgpack" | "");
        (file.extension() == "pldata" || is_known && !file.is_named_by_user && is_derived(&file.path))
            .then_some(FileKind::Known)
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let size = input.file.path.metadata()?.len() as f64;
        let mut file = BufReader::new(File::open(&input.file.path)?);
        let (mut topics, mut damaged) = (BTreeMap::new(), 0);
        for number in 0_usize.. {
            if file.fill_buf()?.is_empty() {
                break;
            }
            let Ok(pair) = rmpv::decode::read_value_with_max_depth(&mut file, MAX_DEPTH) else {
                sink.note_cut_off();
                break;
            };
            damaged += usize::from(take(&pair, &mut topics).is_none());
            if number.is_multiple_of(4096) && !(input.progress)(file.stream_position()? as f64 / size) {
                return Err(Cancelled.into());
            }
        }
        sink.note_damage(damaged);
        for (key, rows) in topics {
            // All else is worked out from pupils, whenever those allow.
            let schedule = if key.is_empty() { Schedule::Irregular } else { Schedule::Measured };
            let key = Some(key).filter(|key| !key.is_empty());
            sink.streams
                .extend(rows.resting().finish("Pupil Core", schedule).map(|stream| SourceStream { key, ..stream }));
        }
        Ok(())
    }

    fn amend(&self, input: &Input<'_>, sink: &mut Sink, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        let extension = input.file.extension();
        match outcome {
            _ if !input.file.is_named_by_user && is_derived(&input.file.path) => {
                Err(ReadError::NoData("it describes the other files, or is worked out from them".to_owned()))
            }
            Err(ReadError::Empty) if extension == "pldata" => {
                Err(ReadError::NoData("nothing was logged in it".to_owned()))
            }
            Ok(()) if matches!(&*extension, "pldata" | "npy") => {
                let recording = input.folder.ancestors().find(|above| above.ends_with("offline_data")).map(folder_of);
                if let Some((ahead, info)) = to_utc(recording.unwrap_or(input.folder)) {
                    for stream in &mut sink.streams {
                        let corrections = stream.corrections.then(&Corrections::constant(ahead));
                        *stream = SourceStream { corrections, ..join::moved(stream, ahead) };
                    }
                    sink.clock = Clock::Utc;
                    sink.also_read.push(info);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn sidecars(&self) -> &'static [&'static str] {
        &[INFO, OLD_INFO]
    }

    fn archive_marks(&self) -> &'static [&'static str] {
        &[INFO]
    }
}
