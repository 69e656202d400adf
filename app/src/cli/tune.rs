//! `tune`: what a window and a watermark would have done live, and which to take.

use std::io::{self, Write};

use clap::Args;
use hyperframes_engine::Recording;
use hyperframes_engine::settings::{Bytes, Settings};
use hyperframes_engine::tune::{self, Advice, Bench, Figures};
use hyperframes_model::Delta;
use hyperframes_model::tune::{Batching, Estimate, Origin, Percentiles};
use serde_json::{Value, json};

use super::input::{self, Inputs};
use super::settings::SettingFlags;
use super::{JSON_VERSION, table, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingFlags<true>,
    #[command(flatten)]
    inputs: Inputs,
}

struct Report<'a> {
    recording: &'a Recording,
    settings: &'a Settings,
    watermark: Delta,
    figures: &'a Figures,
    /// The smallest for each stream.
    watermarks: Vec<Option<Delta>>,
    advice: Advice,
    batching: Batching,
    estimate: Estimate,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let (recording, project) = &flags.inputs.open()?;
    let settings = &flags.settings.over(project.settings.clone())?;
    let (landmarks, traffic) =
        (&input::landmarks(recording, &project.review, settings)?, &Bench::traffic(recording, settings)?);
    let bench = Bench { recording, landmarks, traffic, goes_on: &|| true };
    let watermark = match settings.watermark {
        Some(watermark) => watermark,
        None => bench.watermarks_for(settings, 0.0)?.into_iter().flatten().max().unwrap_or_default(),
    };
    let (ref figures, watermarks) = bench.assess(settings, watermark)?;
    let (advice, batching) = (bench.advise(settings, &watermarks)?, tune::batching(recording, settings));
    let estimate = batching.estimate(settings.window_in_use().unwrap_or_default(), watermark);
    let report = Report { recording, settings, watermark, figures, watermarks, advice, batching, estimate };
    if flags.json {
        write_json(out, &report.json())?
    } else {
        report.write(out)?
    }
    Ok(())
}

impl Report<'_> {
    fn json(&self) -> Value {
        let Self { figures, batching, estimate, .. } = self;
        let streams = self.recording.streams().zip(&figures.streams).map(|(each, result)| {
            json!({
                "id": each.stream.id(),
                "arrivals": if result.origin == Origin::Simulated { "simulated" } else { "recorded" },
                "arrivals_shifted": result.origin == Origin::Shifted,
                "frames": result.figures.frames,
                "late": result.figures.late,
                "lost": result.figures.lost,
                "evicted": result.figures.evicted,
                "held_open": result.figures.held_open,
                "latency_ns": result.latency,
                "recommended_watermark_ns": self.watermarks[each.index],
            })
        });
        let (watermark, window, reason) = match &self.advice {
            Advice::Take { watermark, window } => (Some(watermark), *window, None),
            Advice::Impossible(reason) => (None, None, Some(reason)),
        };
        json!({
            "version": JSON_VERSION,
            "arrivals": figures.arrivals_word(),
            "window_ns": self.settings.window_in_use(),
            "watermark_ns": self.watermark,
            "frames": figures.total(|stream| stream.frames),
            "late": figures.total(|stream| stream.late),
            "lost": figures.total(|stream| stream.lost),
            "evicted": figures.total(|stream| stream.evicted),
            "latency_ns": figures.latency,
            "hyperframes": figures.hyperframes,
            "anomalous": figures.anomalous,
            "peak_buffer": {"frames": figures.peak.frames, "bytes": figures.peak.bytes},
            "recommended_watermark_ns": watermark,
            "recommended_window_ns": window,
            "reason": reason,
            "streams": streams.collect::<Vec<_>>(),
            "cost": {
                "sources": batching.sources,
                "sampled_rate_hz": batching.rate_hz,
                "frame_bytes": batching.frame_bytes,
                "batch_size": batching.batch_size,
                "latency_ns": estimate.latency,
                "frame_cost_ns": estimate.frame_cost,
                "fixed_share": estimate.fixed_share,
                "batching_pays": estimate.batching_pays,
                "load_hz": estimate.load_hz,
                "consumer_hz": estimate.consumer_hz,
                "consumers": estimate.consumers,
                "consumers_with_margin": estimate.consumers_with_margin,
                "backlog": {"frames": estimate.backlog_frames, "entries": estimate.backlog_entries, "bytes": estimate.backlog_bytes},
            },
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { figures, settings, .. } = self;
        let window = settings.window_in_use().map_or("No window".to_owned(), |window| format!("Window {window}"));
        let chosen = if settings.watermark.is_none() { " (the smallest with nothing late)" } else { "" };
        writeln!(out, "{window}, watermark {}{chosen}, {}\n", self.watermark, wording::arrivals(figures))?;
        let rows = self.recording.streams().zip(&figures.streams).map(|(each, result)| {
            let wait = |pick: fn(Percentiles) -> Delta| {
                result.latency.map_or("-".to_owned(), |latency| pick(latency).to_string())
            };
            [
                each.stream.id().to_owned(),
                wording::origin(result.origin).to_owned(),
                result.figures.frames.to_string(),
                result.figures.late.to_string(),
                wording::percent(result.figures.late, result.figures.frames),
                result.figures.lost.to_string(),
                result.figures.evicted.to_string(),
                wait(|latency| latency.p50),
                wait(|latency| latency.p99),
                wait(|latency| latency.max),
                result.figures.held_open.to_string(),
                self.watermarks[each.index].map_or("-".to_owned(), |watermark| watermark.to_string()),
            ]
        });
        let header = [
            "stream",
            "arrivals",
            ">frames",
            ">late",
            ">share",
            ">lost",
            ">evicted",
            ">p50",
            ">p99",
            ">max",
            ">held open",
            ">needs",
        ];
        table::write(out, header, rows)?;
        writeln!(out, "\n{} of {} hyperframes are anomalous", figures.anomalous, figures.hyperframes)?;
        writeln!(
            out,
            "The buffer peaks at {} and {}",
            wording::plural(figures.peak.frames, "frame"),
            Bytes(figures.peak.bytes)
        )?;
        writeln!(out, "{}\n", wording::advice(&self.advice, settings))?;
        let mut rows = wording::cost(&self.batching, &self.estimate).into_iter();
        rows.try_for_each(|(name, text)| writeln!(out, "{name:11}{text}"))
    }
}
