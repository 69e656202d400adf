//! The settings that cut and close hyperframes. One table spells them for flags, fields and files.

mod table;
mod text;
mod words;

use hyperframes_model::Delta;
use hyperframes_model::assemble::{CloseRule, Closing, LatePolicy, Overflow, SceneLimits};
pub use table::{Form, Group, SETTINGS, Setting};
pub use words::{Beat, Bytes, ForStream, Percent, Positive};

/// What the hyperframes follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Sample,
    Scene,
}

/// What boundaries move forward to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snap {
    Keyframe,
    Pause,
}

/// [`SETTINGS`] explains each field. Streams are named as the user typed them.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub level: Level,
    pub window: Option<Delta>,
    pub slide: Option<Delta>,
    pub count: Option<ForStream<usize>>,
    pub cut_on: Vec<String>,
    pub cut_where: Vec<String>,
    pub snap: Option<Snap>,
    pub split_jumps: bool,
    pub split_gap: Option<Delta>,
    pub per_source: bool,

    pub min_scene: Delta,
    pub max_scene: Delta,
    pub sensitivity: Sensitivity,

    pub watermark: Option<Delta>,
    pub close: CloseRule,
    pub idle: Option<Delta>,
    pub heartbeat: Vec<ForStream<Beat>>,
    pub late: LatePolicy,
    pub buffer_time: Option<Delta>,
    pub buffer_bytes: Option<Bytes>,
    pub overflow: Overflow,

    pub network: Vec<ForStream<hyperframes_model::tune::Network>>,
    pub seed: u64,

    pub target_late: Percent,
    pub latency_budget: Option<Delta>,

    pub sources: Option<usize>,
    pub sampled_rate: Option<Positive>,
    pub frame_size: Option<Bytes>,
    pub batch_size: Option<usize>,
    pub batch_time: Option<Delta>,
    pub fixed_cost: Option<Delta>,
    pub tolerated_delay: Delta,
    pub margin: Positive,
}

impl Default for Settings {
    fn default() -> Self {
        let scenes = SceneLimits::default();
        let closing = Closing::default();
        let batching = hyperframes_model::tune::Batching::default();
        Self {
            level: Level::Sample,
            window: Some(Delta::millis(100)),
            slide: None,
            count: None,
            cut_on: Vec::new(),
            cut_where: Vec::new(),
            snap: None,
            split_jumps: false,
            split_gap: None,
            per_source: false,
            min_scene: scenes.min,
            max_scene: scenes.max,
            sensitivity: Sensitivity::default(),
            watermark: None,
            close: closing.rule,
            idle: None,
            heartbeat: Vec::new(),
            late: closing.late,
            buffer_time: None,
            buffer_bytes: None,
            overflow: closing.overflow,
            network: Vec::new(),
            seed: 1,
            target_late: Percent(0.1),
            latency_budget: None,
            sources: None,
            sampled_rate: None,
            frame_size: None,
            batch_size: None,
            batch_time: None,
            fixed_cost: None,
            tolerated_delay: batching.tolerated_delay,
            margin: Positive(batching.margin),
        }
    }
}

impl Settings {
    pub(crate) fn is_per_source(&self) -> bool {
        self.per_source && self.level == Level::Sample
    }

    pub(crate) fn scene_limits(&self) -> SceneLimits {
        SceneLimits { min: self.min_scene, max: self.max_scene }
    }

    /// The window, where it counts.
    pub fn window_in_use(&self) -> Option<Delta> {
        self.window.filter(|_| self.level == Level::Sample)
    }

    pub fn closing(&self) -> Closing {
        let mut closing = Closing::by(self.close, self.watermark.unwrap_or_default());
        closing.idle = self.idle;
        closing.late = self.late;
        closing.overflow = self.overflow;
        closing.buffer_time = self.buffer_time;
        closing.buffer_bytes = self.buffer_bytes.map(|bytes| bytes.0);
        closing
    }

    /// Whether cutting needs the boundaries that only decoding finds.
    pub fn needs_analysis(&self) -> bool {
        self.level == Level::Scene || self.snap == Some(Snap::Pause)
    }

    /// Those that differ from their defaults.
    pub fn changed(&self) -> impl Iterator<Item = &'static Setting> {
        let default = Self::default();
        SETTINGS.iter().filter(move |setting| setting.texts(self) != setting.texts(&default))
    }

    /// Finishes a list of flags, or a file: a count that comes without a window has none.
    pub fn apply_defaults(&mut self, is_given: impl Fn(&str) -> bool) {
        if is_given("count") && self.count.is_some() && !is_given("window") {
            self.window = None;
        }
    }

    /// A call that makes Python's assembler for `streams`. JSON spells texts and lists of them as Python does.
    pub fn to_python<'a>(&self, streams: impl Iterator<Item = &'a str>) -> String {
        let keyword = |setting: &Setting| {
            let texts = setting.texts(self);
            let value = if setting.form() == Form::List { serde_json::json!(texts) } else { texts.concat().into() };
            format!("    {}={value},\n", setting.name.replace('-', "_"))
        };
        let is_for_assembler = |own: &&Setting| !matches!(own.group, Group::Arrivals | Group::Goal | Group::Cost);
        // A count without a window would mean no window, so even the default one is spelled beside a count.
        let settings: Vec<&Setting> =
            if self.count.is_some() { self.stated().collect() } else { self.changed().collect() };
        let keywords: String = settings.into_iter().filter(is_for_assembler).map(keyword).collect();
        format!(
            "assembler = hyperframes.Assembler(\n    {},\n{keywords})\n",
            serde_json::json!(streams.collect::<Vec<_>>())
        )
    }

    /// Sets each of the settings that are `given` by name, as flags would.
    pub fn with_named(mut self, given: &[(String, Vec<String>)]) -> Result<Self, String> {
        let given: Vec<_> = given.iter().map(|(name, texts)| (name.replace('_', "-"), texts)).collect();
        for (name, texts) in &given {
            let setting = Setting::named(name).ok_or_else(|| format!("there is no setting {name}"))?;
            setting.set(&mut self, texts).map_err(|cause| format!("{name}: {cause}"))?;
        }
        self.apply_defaults(|name| given.iter().any(|(own, _)| own == name));
        Ok(self)
    }

    /// The same with another watermark.
    #[must_use]
    pub fn with_watermark(&self, watermark: Delta) -> Self {
        Self { watermark: Some(watermark), ..self.clone() }
    }

    /// The same with another window.
    #[must_use]
    pub fn with_window(&self, window: Delta) -> Self {
        Self { window: Some(window), ..self.clone() }
    }
}

/// How readily a change of picture counts as a new shot, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensitivity(pub f32);

impl Default for Sensitivity {
    fn default() -> Self {
        Self(0.5)
    }
}

impl Sensitivity {
    /// The least score of a shot change.
    pub fn threshold(self) -> f32 {
        1.0 - self.0
    }
}
