//! A dataset's description: its features, its episodes and the paths of their files.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hyperframes_model::Delta;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;
use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};

use crate::table::{TableError, catch_damage, each_line};
use crate::{ReadError, pattern, within};

pub(super) const INFO: &str = "meta/info.json";

/// `{episode_index:06d}`
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{(\w+)(?::0?(\d\d?)d)?\}"));

pub(super) fn is_dataset(folder: &Path) -> bool {
    folder.join(INFO).is_file()
        && crate::text::read_small(&folder.join(INFO)).is_ok_and(|text| text.contains("\"codebase_version\""))
}

pub(super) struct Episode {
    pub number: usize,
    pub length: Option<usize>,
    pub tasks: Vec<String>,
    row: Value,
}

impl Episode {
    fn new(row: Value) -> Option<Self> {
        let whole = |key: &str| usize::try_from(row[key].as_u64()?).ok();
        let tasks =
            row["tasks"].as_array().into_iter().flatten().filter_map(|task| task.as_str().map(str::to_owned)).collect();
        Some(Self { number: whole("episode_index")?, length: whole("length"), tasks, row })
    }
}

fn json(field: &Field) -> Value {
    match field {
        Field::Str(text) => text.as_str().into(),
        Field::ListInternal(list) => list.elements().iter().map(json).collect(),
        Field::Double(number) => (*number).into(),
        other => other.to_string().parse().unwrap_or_default(),
    }
}

/// Without the statistics, which are most of the file.
fn parquet_rows(path: &Path, mut take: impl FnMut(Value)) -> Result<(), TableError> {
    catch_damage(|| {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let all = reader.metadata().file_metadata().schema();
        let fields =
            all.get_fields().iter().filter(|field| !field.name().starts_with("stats/")).map(Arc::clone).collect();
        for row in reader.get_row_iter(Some(Type::group_type_builder(all.name()).with_fields(fields).build()?))? {
            take(row?.get_column_iter().map(|(name, field)| (name.clone(), json(field))).collect::<Map<_, _>>().into());
        }
        Ok(())
    })
}

pub(super) struct Dataset {
    folder: PathBuf,
    info: Value,
}

impl Dataset {
    pub fn open(folder: &Path) -> Result<Self, ReadError> {
        let text = crate::text::read_small(&folder.join(INFO))
            .map_err(|error| ReadError::Unfit(format!("{INFO}: {}", crate::io_message(&error))))?;
        let info: Value = serde_json::from_str(&text).map_err(|error| ReadError::Unfit(format!("{INFO}: {error}")))?;
        match info["codebase_version"].as_str().unwrap_or_default() {
            version if version.starts_with("v2") || version.starts_with("v3") => {
                Ok(Self { folder: folder.to_owned(), info })
            }
            version => Err(ReadError::Unfit(format!("its dataset is LeRobot {version}; versions 2 and 3 are read"))),
        }
    }

    pub fn info_path(&self) -> PathBuf {
        self.folder.join(INFO)
    }

    pub fn features(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.info["features"].as_object().into_iter().flatten()
    }

    pub fn period(&self) -> Delta {
        Delta::from_seconds_f64(1.0 / self.info["fps"].as_f64().filter(|&fps| fps > 0.0).unwrap_or(30.0))
    }

    /// All by their numbers, or the one that is `wanted`.
    pub fn episodes(&self, wanted: Option<usize>) -> Result<Vec<Episode>, ReadError> {
        let mut episodes = Vec::new();
        let mut take = |row: Value| {
            episodes.extend(Episode::new(row).filter(|episode| wanted.is_none_or(|wanted| episode.number == wanted)))
        };
        let lines = self.folder.join("meta/episodes.jsonl");
        if lines.is_file() {
            each_line(&lines, &|_| true, |_, line, _| take(line.parse().unwrap_or_default()))?;
        }
        let files = walkdir::WalkDir::new(self.folder.join("meta/episodes"))
            .max_depth(2)
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        for path in
            files.filter(|path| path.is_file() && path.extension().is_some_and(|extension| extension == "parquet"))
        {
            parquet_rows(&path, &mut take)?;
        }
        episodes.sort_by_key(|episode| episode.number);
        episodes.dedup_by_key(|episode| episode.number);
        Ok(episodes)
    }

    /// The text of each task, by its number.
    pub fn tasks(&self) -> Result<HashMap<String, String>, ReadError> {
        let mut tasks = HashMap::new();
        // Version 3 has the text as pandas' index, whose column has no fixed name.
        let mut take = |row: Value| {
            let text = row["task"].as_str().or_else(|| row.as_object()?.values().find_map(Value::as_str));
            tasks.extend(text.map(|text| (row["task_index"].to_string(), text.to_owned())));
        };
        let [lines, table] = ["meta/tasks.jsonl", "meta/tasks.parquet"].map(|name| self.folder.join(name));
        if lines.is_file() {
            each_line(&lines, &|_| true, |_, line, _| take(line.parse().unwrap_or_default()))?;
        } else if table.is_file() {
            parquet_rows(&table, take)?;
        }
        Ok(tasks)
    }

    /// `prefix` is that of the episode's columns that say which file it is in.
    fn path(&self, template: &str, episode: &Episode, prefix: &str, video_key: &str) -> Result<PathBuf, ReadError> {
        let fill = |found: &Captures<'_>| {
            let number = match &found[1] {
                "video_key" => return video_key.to_owned(),
                "episode_chunk" => episode.number as u64 / self.info["chunks_size"].as_u64().unwrap_or(1000).max(1),
                "episode_index" => episode.number as u64,
                other => episode.row[format!("{prefix}/{other}")].as_u64().unwrap_or(0),
            };
            format!("{number:0width$}", width = found.get(2).and_then(|width| width.as_str().parse().ok()).unwrap_or(0))
        };
        let name = FIELD.replace_all(self.info[template].as_str().unwrap_or_default(), fill);
        within(&self.folder, &name)
            .filter(|_| !name.is_empty())
            .ok_or_else(|| ReadError::Unfit(format!("{INFO}: its {template} is missing, or leads outside the dataset")))
    }

    pub fn data_path(&self, episode: &Episode) -> Result<PathBuf, ReadError> {
        self.path("data_path", episode, "data", "")
    }

    /// With the episode's stretch of it, if episodes share files.
    pub fn video_path(&self, episode: &Episode, key: &str) -> Result<(PathBuf, Option<Range<Delta>>), ReadError> {
        let prefix = format!("videos/{key}");
        let edge = |name: &str| episode.row[format!("{prefix}/{name}_timestamp")].as_f64().map(Delta::from_seconds_f64);
        Ok((self.path("video_path", episode, &prefix, key)?, edge("from").zip(edge("to")).map(|(from, to)| from..to)))
    }
}
