//! What `tune --pipeline` says of each stage.

use std::io::{self, Write};
use std::path::Path;

use hyperframes_engine::analysis::tune::{PipelineTrial, Template};
use hyperframes_engine::recording::Recording;
use hyperframes_engine::schema::pipeline::PipelineFile;
use hyperframes_engine::schema::settings::Settings;
use serde_json::{Value, json};

use super::table;
use super::terminal::printable;
use crate::wording;

/// `named` is a file, or else a template.
pub fn replay(named: &Path, recording: &Recording, settings: &Settings) -> anyhow::Result<PipelineTrial> {
    let file = match Template::ALL.into_iter().find(|template| named == template.name() && !named.exists()) {
        Some(template) => template.for_recording(recording),
        None if !named.exists() => {
            anyhow::bail!(
                "{}: there is no such file, and the templates are {}",
                named.display(),
                Template::ALL.map(Template::name).join(" and ")
            )
        }
        None => PipelineFile::read(named)?,
    };
    PipelineTrial::run(recording, &file, settings, &|| true)
        .map_err(|error| anyhow::anyhow!("{}: {error}", named.display()))
}

pub fn json(trial: &PipelineTrial) -> Value {
    let stage = |(number, stage): (usize, &hyperframes_model::pipeline::Stage)| {
        let figures = &trial.figures[number];
        json!({
            "name": stage.name,
            "frames_in": figures.frames_in,
            "frames_out": figures.frames_out,
            "dropped": figures.dropped.total(),
            "dropped_as": figures.dropped,
            "late": figures.late,
            "outputs": figures.outputs,
            "peak_queue": figures.peak_queue,
            "latency_ns": figures.latencies.percentiles(),
            "held_by": trial.held_by(number).map(|input| trial.name_of(input)),
            "load": figures.load(stage),
            "workers_needed": trial.workers_needed(number),
        })
    };
    let stages = trial.pipeline.stages();
    let all: Vec<Value> = stages.iter().enumerate().map(stage).collect();
    json!({"stages": all, "bottleneck": trial.bottleneck().map(|stage| &stages[stage].name)})
}

pub fn write(out: &mut impl Write, trial: &PipelineTrial) -> io::Result<()> {
    let rows = trial.pipeline.stages().iter().zip(&trial.figures).enumerate().map(|(number, (stage, figures))| {
        let latency = figures.latencies.percentiles().map(|own| [own.p50, own.p99, own.max].map(|own| own.to_string()));
        let [p50, p99, max] = latency.unwrap_or_else(|| ["-"; 3].map(str::to_owned));
        let [frames_in, frames_out, skipped, lost, queue] = [
            figures.frames_in,
            figures.frames_out,
            figures.dropped.skipped,
            figures.dropped.total() - figures.dropped.skipped,
            figures.peak_queue,
        ]
        .map(|count| count.to_string());
        let held_by = trial.held_by(number).map_or("", |input| trial.name_of(input)).to_owned();
        let load = format!("{:.0}%", 100.0 * figures.load(stage));
        [stage.name.clone(), frames_in, frames_out, skipped, lost, queue, load, p50, p99, max, held_by]
    });
    writeln!(out)?;
    let header =
        ["stage", ">in", ">out", ">skipped", ">lost", ">queue", ">load", ">latency p50", ">p99", ">max", "held by"];
    table::write(out, header, rows)?;
    writeln!(out, "\n{}", printable(&wording::pipeline(trial)))
}
