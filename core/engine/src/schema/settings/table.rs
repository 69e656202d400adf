//! Each setting's name, meaning and spelling.

use super::Settings;
use super::words::Value;

/// What a setting is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Level,
    Sample,
    Scene,
    Closing,
    Arrivals,
    Goal,
    Cost,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Level => "Level",
            Self::Sample => "Cutting at sample level",
            Self::Scene => "Cutting at scene level",
            Self::Closing => "Closing",
            Self::Arrivals => "Simulated arrivals",
            Self::Goal => "Recommending",
            Self::Cost => "The cost of a batch",
        }
    }
}

/// How a setting is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `yes` or `no`.
    Switch,
    Choice(&'static [&'static str]),
    Length,
    Text,
    /// Any number of texts.
    List,
}

pub struct Setting {
    /// Of its flag, and in a file.
    pub name: &'static str,
    pub group: Group,
    /// What stands for its value in the help.
    pub placeholder: &'static str,
    pub help: &'static str,
    value: fn(&Settings) -> &dyn Value,
    value_mut: fn(&mut Settings) -> &mut dyn Value,
}

impl Setting {
    pub fn named(name: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.name == name)
    }

    pub fn form(&self) -> Form {
        (self.value)(&Settings::default()).form()
    }

    /// Its value as it is typed: one text, unless it is a list.
    pub fn texts(&self, settings: &Settings) -> Vec<String> {
        (self.value)(settings).texts()
    }

    pub fn set(&self, settings: &mut Settings, texts: &[String]) -> Result<(), String> {
        (self.value_mut)(settings).set(texts)
    }
}

macro_rules! settings {
    ($($group:ident: $field:ident, $name:literal, $placeholder:literal, $help:literal;)*) => {
        pub const SETTINGS: &[Setting] = &[$(Setting {
            name: $name,
            group: Group::$group,
            placeholder: $placeholder,
            help: $help,
            value: |settings| &settings.$field,
            value_mut: |settings| &mut settings.$field,
        }),*];
    };
}

settings! {
    Level: level, "level", "LEVEL", "What the hyperframes follow: windows for machines, or shots for people";

    Sample: window, "window", "D", "The length of a window, or none. Beside a count or events it is the timeout";
    Sample: slide, "slide", "D", "The step between windows that overlap";
    Sample: count, "count", "[STREAM=]N", "Cut before the frame that would be one more than N, of that stream or else the first";
    Sample: cut_on, "cut-on", "STREAM", "Also cut at each frame of that stream";
    Sample: cut_where, "cut-where", "CONDITION", "Also cut where that condition begins and ceases to hold";
    Sample: snap, "snap", "PLACE", "Move each boundary forward to the first video's next keyframe, or to the next pause in speech";
    Sample: split_jumps, "split-jumps", "", "Also cut where a source's clock jumps";
    Sample: split_gap, "split-gap", "D", "Also cut where a stream resumes after a gap longer than this";
    Sample: per_source, "per-source", "", "Batch each source by itself, each batch opening with its own first frame";

    Scene: min_scene, "min-scene", "D", "Scene boundaries closer than this merge";
    Scene: max_scene, "max-scene", "D", "Longer scenes are split, in a silence or a pause if there is one";
    Scene: sensitivity, "sensitivity", "S", "How readily a change of picture counts as a new shot, from 0 to 1";

    Closing: watermark, "watermark", "D", "Replay by arrival time, and wait this long for frames";
    Closing: close, "close", "RULE", "Close when the arrival clock, or every stream's bound, passes the window's end";
    Closing: idle, "idle", "D", "Closing by bounds, a stream that is silent this long holds nothing back";
    Closing: heartbeat, "heartbeat", "[STREAM=]D|COLUMN", "Closing by bounds, a stream promises that nothing earlier will come: at this period, or at each row with a 1 in this column";
    Closing: late, "late", "POLICY", "Carry a late frame into the next open hyperframe, queue it, or drop it";
    Closing: buffer_time, "buffer-time", "D", "Close the oldest window early once the buffer spans more than this";
    Closing: buffer_bytes, "buffer-bytes", "SIZE", "The most that the buffer holds, such as 64MB";
    Closing: overflow, "overflow", "POLICY", "Past that size, close the oldest window early, or evict the largest old frames";

    Arrivals: network, "network", "[STREAM=]MODEL", "For streams with no recorded arrivals: local, wired (the default), wifi or cellular, then any changes, as in wifi,delay:20ms,loss:1%. Also jitter, burst, stall and stall-every";
    Arrivals: seed, "seed", "N", "The same seed gives the same arrivals";

    Goal: target_late, "target-late", "P%", "The share of each stream's frames that may be late";
    Goal: latency_budget, "latency-budget", "D", "The longest that a frame may take, batch time included. With it, a window is recommended too";

    Cost: sources, "sources", "N", "How many sources send frames; else as many as the recording has cameras";
    Cost: sampled_rate, "sampled-rate", "HZ", "The frames a second that are taken from each; else their mean rate";
    Cost: frame_size, "frame-size", "SIZE", "The size of a frame; else their mean size";
    Cost: batch_size, "batch-size", "N", "The frames in a batch; else those of one window";
    Cost: batch_time, "batch-time", "D", "How long a consumer takes over a batch";
    Cost: fixed_cost, "fixed-cost", "D", "The part of that time which does not depend on the batch's size";
    Cost: tolerated_delay, "tolerated-delay", "D", "How far the consumers may fall behind";
    Cost: margin, "margin", "X", "The factor of spare consumers, commonly 1.5 to 2";
}
