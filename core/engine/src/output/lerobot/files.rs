//! The Parquet and JSON files of version 3.0 of the format. Each episode has a data file and videos of its own.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Float64Array, Int64Array, ListArray, StringArray};
use arrow_schema::Field;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::{Map, Value, json};

use super::features::{Feature, INDICES, Kind};
use crate::output::statistics::Distribution;
use crate::output::table::{self, Failure};

const CHUNK_FILES: usize = 1000;
const PERCENTS: [usize; 5] = [1, 10, 50, 90, 99];

/// For each key, the values of each of its channels. A camera's are its three colours, from 0 to 1.
pub(super) type Distributions = BTreeMap<String, Vec<Distribution>>;

pub(super) struct Episode {
    pub first_row: usize,
    pub length: usize,
    pub tasks: Vec<String>,
    pub statistics: BTreeMap<String, Figures>,
}

/// For each statistic, a value for each channel.
pub(super) type Figures = Vec<(String, Vec<f64>)>;

pub(super) fn figures(channels: &[Distribution]) -> Figures {
    let mut names = ["min", "max", "mean", "std"].map(str::to_owned).to_vec();
    names.extend(PERCENTS.map(|percent| format!("q{percent:02}")));
    let of_channel = |channel: &Distribution| {
        let own = channel.moments.statistics();
        [&[own.min, own.max, own.mean, own.std][..], &channel.percentiles(PERCENTS)].concat()
    };
    let all: Vec<Vec<f64>> = channels.iter().map(of_channel).collect();
    names.into_iter().enumerate().map(|(place, name)| (name, all.iter().map(|own| own[place]).collect())).collect()
}

/// The path of an episode's file in `folder`.
pub(super) fn path_of(folder: &str, episode: usize, extension: &str) -> String {
    format!("{folder}/chunk-{:03}/file-{:03}.{extension}", episode / CHUNK_FILES, episode % CHUNK_FILES)
}

pub(super) fn integers(values: impl Iterator<Item = usize>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.map(|value| i64::try_from(value).unwrap_or(i64::MAX))))
}

/// Lists of so many `values` each.
pub(super) fn lists(values: ArrayRef, length: usize) -> ArrayRef {
    let offsets = arrow_buffer::OffsetBuffer::from_lengths(std::iter::repeat_n(length, values.len() / length));
    Arc::new(ListArray::new(Arc::new(Field::new_list_field(values.data_type().clone(), true)), offsets, values, None))
}

pub(super) fn write_table(
    path: &Path,
    columns: Vec<(String, ArrayRef)>,
    pandas: Option<&Value>,
) -> Result<(), Failure> {
    let batch = table::batch(columns)?;
    let metadata = pandas.map(|pandas| ("pandas".to_owned(), pandas.to_string()));
    let entries: HashMap<String, String> = metadata.iter().cloned().collect();
    let schema = Arc::new(batch.schema().as_ref().clone().with_metadata(entries));
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(metadata.map(|(key, value)| vec![KeyValue::new(key, value)]));
    fs::create_dir_all(path.with_file_name(""))?;
    let mut writer = ArrowWriter::try_new(File::create(path)?, schema, Some(properties.build()))?;
    writer.write(&batch)?;
    Ok(writer.close().map(drop)?)
}

/// The type of robot that a source's own dataset names, if it is an episode of one.
pub(super) fn robot_of(source: &hyperframes_formats::Source) -> Option<String> {
    let info = source.read_from.iter().find(|file| file.path.ends_with("meta/info.json"))?;
    serde_json::from_slice::<Value>(&fs::read(&info.path).ok()?).ok()?["robot_type"].as_str().map(str::to_owned)
}

/// All that describes a finished dataset.
pub(super) struct Meta<'a> {
    pub fps: u16,
    pub robot: Option<String>,
    pub features: &'a [Feature],
    pub episodes: &'a [Episode],
    pub tasks: &'a [String],
    pub distributions: &'a Distributions,
}

impl Meta<'_> {
    fn rows(&self) -> usize {
        self.episodes.iter().map(|episode| episode.length).sum()
    }

    fn is_camera(&self, key: &str) -> bool {
        self.features.iter().any(|own| own.key == key && matches!(own.kind, Kind::Camera(_)))
    }

    fn info(&self) -> Value {
        let mut features: Map<_, _> =
            self.features.iter().map(|own| (own.key.clone(), own.described(self.fps))).collect();
        let plain = |dtype| json!({"dtype": dtype, "shape": [1], "names": null});
        features.insert("timestamp".to_owned(), plain("float32"));
        features.extend(INDICES.map(|key| (key.to_owned(), plain("int64"))));
        let has_camera = self.features.iter().any(|own| self.is_camera(&own.key));
        json!({
            "codebase_version": "v3.0", "robot_type": self.robot, "fps": self.fps,
            "total_episodes": self.episodes.len(), "total_frames": self.rows(), "total_tasks": self.tasks.len(),
            "chunks_size": CHUNK_FILES, "data_files_size_in_mb": 100, "video_files_size_in_mb": 200,
            "splits": {"train": format!("0:{}", self.episodes.len())},
            "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
            "video_path": has_camera.then_some("videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"),
            "features": features,
        })
    }

    /// A camera's have the shape (3, 1, 1), so that they broadcast over a picture.
    fn statistics(&self) -> Value {
        let of_key = |(key, channels): (&String, &Vec<Distribution>)| {
            let shaped = |value: f64| if self.is_camera(key) { json!([[value]]) } else { json!(value) };
            let listed = |(name, values): (String, Vec<f64>)| (name, values.into_iter().map(shaped).collect());
            let mut own: Map<_, _> = figures(channels).into_iter().map(listed).collect();
            own.insert("count".to_owned(), json!([self.rows()]));
            (key.clone(), Value::Object(own))
        };
        Value::Object(self.distributions.iter().map(of_key).collect())
    }

    fn episode_columns(&self) -> Vec<(String, ArrayRef)> {
        let (episodes, numbers) = (self.episodes.iter(), 0..self.episodes.len());
        let mut tasks = ListBuilder::new(StringBuilder::new());
        episodes.clone().for_each(|episode| tasks.append_value(episode.tasks.iter().map(Some)));
        let (zeros, lengths) = (integers(numbers.clone().map(|_| 0)), integers(episodes.clone().map(|own| own.length)));
        let place = [
            numbers.clone().map(|own| own / CHUNK_FILES).collect::<Vec<_>>(),
            numbers.clone().map(|own| own % CHUNK_FILES).collect(),
        ];
        let [chunks, files] = place.map(|values| integers(values.into_iter()));
        let mut columns: Vec<(String, ArrayRef)> = [
            ("episode_index", integers(numbers)),
            ("tasks", Arc::new(tasks.finish())),
            ("length", Arc::clone(&lengths)),
            ("data/chunk_index", Arc::clone(&chunks)),
            ("data/file_index", Arc::clone(&files)),
            ("dataset_from_index", integers(episodes.clone().map(|own| own.first_row))),
            ("dataset_to_index", integers(episodes.clone().map(|own| own.first_row + own.length))),
            ("meta/episodes/chunk_index", Arc::clone(&zeros)),
            ("meta/episodes/file_index", zeros),
        ]
        .map(|(name, values)| (name.to_owned(), values))
        .into();
        let floats =
            |values: &mut dyn Iterator<Item = f64>| Arc::new(Float64Array::from_iter_values(values)) as ArrayRef;
        for (key, channels) in self.distributions {
            if self.is_camera(key) {
                let ends = floats(&mut episodes.clone().map(|own| own.length as f64 / f64::from(self.fps)));
                let starts = floats(&mut episodes.clone().map(|_| 0.0));
                let own = [
                    ("chunk_index", &chunks),
                    ("file_index", &files),
                    ("from_timestamp", &starts),
                    ("to_timestamp", &ends),
                ];
                columns.extend(own.map(|(name, values)| (format!("videos/{key}/{name}"), Arc::clone(values))));
            }
            for (place, (name, _)) in figures(&[]).into_iter().enumerate() {
                let values = floats(&mut episodes.clone().flat_map(|own| own.statistics[key][place].1.iter().copied()));
                let values = if self.is_camera(key) { lists(lists(values, 1), 1) } else { values };
                columns.push((format!("stats/{key}/{name}"), lists(values, channels.len())));
            }
            columns.push((format!("stats/{key}/count"), lists(Arc::clone(&lengths), 1)));
        }
        columns
    }

    /// The loader reads the tasks with pandas, and takes their texts from its index.
    fn write_tasks(&self, path: &Path) -> Result<(), Failure> {
        let column = |name, pandas_type, numpy_type| json!({"name": name, "field_name": name, "pandas_type": pandas_type, "numpy_type": numpy_type, "metadata": null});
        let described = [column("task_index", "int64", "int64"), column("task", "unicode", "object")];
        let pandas =
            json!({"index_columns": ["task"], "column_indexes": [], "columns": described, "pandas_version": "2.0.0"});
        let texts = Arc::new(StringArray::from_iter_values(self.tasks));
        write_table(
            path,
            vec![("task_index".to_owned(), integers(0..self.tasks.len())), ("task".to_owned(), texts)],
            Some(&pandas),
        )
    }

    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        write_table(&folder.join(path_of("meta/episodes", 0, "parquet")), self.episode_columns(), None)?;
        self.write_tasks(&folder.join("meta/tasks.parquet"))?;
        fs::write(folder.join("meta/stats.json"), serde_json::to_string_pretty(&self.statistics())?)?;
        Ok(fs::write(folder.join("meta/info.json"), serde_json::to_string_pretty(&self.info())?)?)
    }
}
