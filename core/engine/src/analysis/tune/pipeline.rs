//! Replays a pipeline's file over a recording, and says what holds it up.

use hyperframes_formats::Cancelled;
use hyperframes_model::assemble::CloseRule;
use hyperframes_model::pipeline::{self, Bounds, Cutting, Input, Join, Pipeline, Stage, StageFigures, Watermark};
use hyperframes_model::tune::Origin;
use hyperframes_model::{Delta, StreamKind};

use super::{ReplayRunner, TuneError};
use crate::recording::Recording;
use crate::schema::pipeline::{ADAPTIVE, BoundsEntry, PipelineFile, StageEntry};
use crate::schema::settings::{Group, Level, Settings};
use crate::schema::stored::Length;

const MAX_STAGES: usize = 200;
/// The queue of a match, unless one is given. ROS's examples use it.
const USUAL_QUEUE: usize = 10;

/// Turns the names in one stage into numbers.
struct Names<'a> {
    recording: &'a Recording,
    file: &'a PipelineFile,
    entry: &'a StageEntry,
}

impl Names<'_> {
    fn refuse(&self, cause: impl std::fmt::Display) -> TuneError {
        TuneError::Unfit(format!("the stage \"{}\": {cause}", self.entry.name))
    }

    /// A stage may have the name of the stream that it takes.
    fn inputs(&self, name: &str) -> Result<Vec<Input>, TuneError> {
        let stage = self.file.stages.iter().position(|other| other.name == name);
        match (stage, self.recording.streams_named(name)) {
            (Some(stage), streams) if name != self.entry.name || streams.is_err() => Ok(vec![Input::Stage(stage)]),
            (_, Ok(streams)) => Ok(streams.iter().map(|each| Input::Stream(each.index)).collect()),
            (_, Err(error)) => Err(self.refuse(format!("its input \"{name}\" is no stage, and {error}"))),
        }
    }

    /// The places among the stage's `inputs` that a name means.
    fn places(&self, name: &str, inputs: &[Input]) -> Result<Vec<usize>, TuneError> {
        let meant = self.inputs(name)?;
        let places: Vec<usize> = (0..inputs.len()).filter(|&place| meant.contains(&inputs[place])).collect();
        if places.is_empty() { Err(self.refuse(format!("\"{name}\" is none of its inputs"))) } else { Ok(places) }
    }

    fn cutting(&self, settings: &Settings, inputs: &[Input]) -> Result<Cutting, TuneError> {
        let is_foreign = |group, name| {
            !matches!(group, Group::Sample | Group::Closing)
                || ["snap", "split-jumps", "cut-where", "heartbeat"].contains(&name)
        };
        if let Some(setting) = settings.changed().find(|setting| is_foreign(setting.group, setting.name)) {
            return Err(self.refuse(format!("the setting \"{}\" is not one of a stage", setting.name)));
        }
        let mut rules = super::cut::rules_without_count(settings);
        if let Some(count) = &settings.count {
            let place = count.stream.as_deref().map(|name| self.places(name, inputs)).transpose()?;
            rules.count = Some((place.map_or(0, |places| places[0]), count.value));
        }
        let mut cutting = Cutting::new(rules, settings.closing());
        cutting.is_keyed = self.entry.keyed || settings.per_source;
        for name in &settings.cut_on {
            cutting.cut_on.extend(self.places(name, inputs)?);
        }
        for (name, text) in &self.entry.watermarks {
            let watermark = if text.eq_ignore_ascii_case(ADAPTIVE) {
                Watermark::Adaptive
            } else {
                Watermark::Fixed(
                    text.parse().map_err(|error| self.refuse(format!("the watermark of {name}: {error}")))?,
                )
            };
            cutting.watermarks.extend(self.places(name, inputs)?.into_iter().map(|place| (place, watermark)));
        }
        Ok(cutting)
    }

    fn stage(&self) -> Result<Stage, TuneError> {
        let entry = self.entry;
        if entry.name.is_empty() || self.file.stages.iter().filter(|other| other.name == entry.name).count() > 1 {
            return Err(self.refuse("each stage needs a name of its own"));
        }
        let mut stage = Stage::new(&entry.name, Vec::new());
        for name in &entry.inputs {
            let new: Vec<Input> =
                self.inputs(name)?.into_iter().filter(|input| !stage.inputs.contains(input)).collect();
            stage.inputs.extend(new);
        }
        stage.join = match (&entry.settings, entry.slop) {
            (Some(_), Some(_)) => return Err(self.refuse("it can have settings or a slop, but not both")),
            (Some(settings), None) => Join::Windows(self.cutting(settings, &stage.inputs)?),
            _ if entry.keyed || !entry.watermarks.is_empty() => {
                return Err(self.refuse("keyed and watermarks need settings"));
            }
            (None, Some(slop)) => Join::Match { slop: slop.0, queue: entry.queue.unwrap_or(USUAL_QUEUE) },
            (None, None) => Join::Merge,
        };
        stage.bounds = match entry.bounds {
            BoundsEntry::Forward => Bounds::Forward,
            BoundsEntry::WithOutput => Bounds::WithOutput,
            BoundsEntry::Offset(offset) => Bounds::Offset(offset.0),
        };
        stage.keep_every = entry.keep_every.unwrap_or(1);
        stage.takes = entry.takes.0;
        stage.batch = entry.batch.unwrap_or(1);
        stage.workers = entry.workers.unwrap_or(1);
        stage.in_flight = entry.in_flight;
        stage.queue = entry.queue.filter(|_| entry.slop.is_none());
        stage.gives_summary = entry.summary;
        Ok(stage)
    }
}

/// What a pipeline would have made of a recording.
#[derive(Debug)]
pub struct PipelineTrial {
    pub file: PipelineFile,
    pub pipeline: Pipeline,
    /// For each stage.
    pub figures: Vec<StageFigures>,
    /// The id of each stream of the recording.
    pub streams: Vec<String>,
    pub is_simulated: bool,
}

impl PipelineTrial {
    /// The `settings` give the arrivals of streams that have none, and heartbeats.
    pub fn run(
        recording: &Recording,
        file: &PipelineFile,
        settings: &Settings,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Self, TuneError> {
        if !(1..=MAX_STAGES).contains(&file.stages.len()) {
            return Err(TuneError::Unfit(format!("a pipeline has from 1 to {MAX_STAGES} stages")));
        }
        let stages = file.stages.iter().map(|entry| Names { recording, file, entry }.stage());
        let pipeline = Pipeline::new(stages.collect::<Result<_, _>>()?)?;
        for own in file.stages.iter().filter_map(|entry| entry.settings.as_ref()) {
            super::cut::check_window_count(own, recording.timeline().end())?;
        }
        let arrivals = ReplayRunner::arrivals(recording, settings)?;
        let is_simulated =
            |input: &Input| matches!(input, Input::Stream(own) if arrivals[*own].origin() == Origin::Simulated);
        Ok(Self {
            file: file.clone(),
            figures: pipeline.replay(&arrivals, should_continue).ok_or(Cancelled)?,
            streams: recording.streams().map(|each| each.stream.id().to_owned()).collect(),
            is_simulated: pipeline.stages().iter().flat_map(|stage| &stage.inputs).any(is_simulated),
            pipeline,
        })
    }

    pub fn name_of(&self, input: Input) -> &str {
        match input {
            Input::Stream(stream) => &self.streams[stream],
            Input::Stage(stage) => &self.pipeline.stages()[stage].name,
        }
    }

    /// The input that a stage has waited for most often.
    pub fn held_by(&self, stage: usize) -> Option<Input> {
        Some(self.pipeline.stages()[stage].inputs[self.figures[stage].held_by()?])
    }

    pub fn bottleneck(&self) -> Option<usize> {
        pipeline::bottleneck(self.pipeline.stages(), &self.figures)
    }

    /// The workers that just keep up in a stage, by the cost calculator; `None` if it takes no time.
    pub fn workers_needed(&self, stage: usize) -> Option<usize> {
        self.figures[stage].batching(&self.pipeline.stages()[stage]).estimate(Delta::ZERO, Delta::ZERO).consumers
    }

    /// The stage whose frames wait longest among those that wait for several inputs, with the input that holds it back.
    pub fn most_held(&self) -> Option<(usize, Input)> {
        let joins =
            |stage: &usize| self.pipeline.stages()[*stage].join != Join::Merge && self.figures[*stage].waits.len() > 1;
        let latency = |stage: &usize| self.figures[*stage].latencies.percentiles().map(|own| own.p99);
        let stage = (0..self.figures.len()).filter(joins).rev().max_by_key(latency)?;
        Some((stage, self.held_by(stage)?))
    }
}

/// A pipeline to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    /// Samples the cameras, analyses them in batches, and gathers the results by the second.
    CameraService,
    /// Detects in the first camera, and fuses that with the sensors.
    SensorFusion,
}

impl Template {
    pub const ALL: [Self; 2] = [Self::CameraService, Self::SensorFusion];

    pub fn name(self) -> &'static str {
        match self {
            Self::CameraService => "camera-service",
            Self::SensorFusion => "sensor-fusion",
        }
    }

    /// With the recording's own streams. Without a camera, its first stream stands in for one.
    pub fn for_recording(self, recording: &Recording) -> PipelineFile {
        const MAX_INPUTS: usize = 4;
        let periodic = |kind| -> Vec<String> {
            let own = recording
                .streams()
                .filter(|each| each.stream.kind() == kind && each.stream.timing().rate_hz().is_some());
            own.take(MAX_INPUTS).map(|each| each.stream.id().to_owned()).collect()
        };
        let mut cameras = periodic(StreamKind::Video);
        if cameras.is_empty() {
            cameras.extend(recording.streams().next().map(|each| each.stream.id().to_owned()));
        }
        let stage = |name: &str, inputs: &[String], takes_ms| StageEntry {
            name: name.to_owned(),
            inputs: inputs.to_vec(),
            takes: Length(Delta::millis(takes_ms)),
            ..StageEntry::default()
        };
        let by_bounds = |window_ms| {
            let (watermark, idle) = (Some(Delta::millis(20)), Some(Delta::seconds(2)));
            Some(Settings {
                level: Level::Sample,
                window: Some(Delta::millis(window_ms)),
                close: CloseRule::Bounds,
                watermark,
                idle,
                ..Settings::default()
            })
        };
        PipelineFile::new(match self {
            Self::CameraService => vec![
                StageEntry { keep_every: Some(3), ..stage("sample", &cameras, 0) },
                StageEntry {
                    batch: Some(8),
                    workers: Some(2),
                    queue: Some(64),
                    ..stage("infer", &["sample".to_owned()], 250)
                },
                StageEntry { settings: by_bounds(1000), summary: true, ..stage("report", &["infer".to_owned()], 5) },
            ],
            Self::SensorFusion => {
                let inputs = [vec!["detect".to_owned()], periodic(StreamKind::Sensor)].concat();
                vec![
                    StageEntry { in_flight: Some(1), ..stage("detect", &cameras[..cameras.len().min(1)], 45) },
                    StageEntry { settings: by_bounds(100), ..stage("fuse", &inputs, 10) },
                ]
            }
        })
    }
}
