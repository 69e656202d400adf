//! `tune`: what a window and a watermark would have done live, and which to take.

use std::io::{self, Write};
use std::sync::Arc;

use clap::Args;
use hyperframes_engine::analysis::tune::{self, Advice, Figures, Landmarks, ReplayRunner, TuneError};
use hyperframes_engine::recording::Recording;
use hyperframes_engine::schema::settings::{Bytes, Settings};
use hyperframes_model::Delta;
use hyperframes_model::tune::{Batching, Estimate, Origin, Percentiles, Traffic};
use serde_json::{Value, json};

use super::input::Inputs;
use super::settings::SettingFlags;
use super::{JSON_VERSION, table, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    /// Take every input as a recording of its own, and recommend one setting for all
    #[arg(long)]
    each: bool,
    /// Also replay the stages of this file, or of a template: camera-service or sensor-fusion
    #[arg(long, value_name = "FILE.ron", conflicts_with = "each")]
    pipeline: Option<std::path::PathBuf>,
    #[command(flatten)]
    settings: SettingFlags<true>,
    #[command(flatten)]
    inputs: Inputs,
}

/// A recording with its arrivals.
struct Opened {
    name: String,
    recording: Arc<Recording>,
    landmarks: Landmarks,
    traffic: Vec<Arc<Traffic>>,
}

impl Opened {
    fn runner(&self) -> ReplayRunner<'_> {
        ReplayRunner {
            recording: &self.recording,
            landmarks: &self.landmarks,
            traffic: &self.traffic,
            should_continue: &|| true,
        }
    }
}

struct Report<'a> {
    recording: &'a Recording,
    settings: &'a Settings,
    watermark: Delta,
    figures: Figures,
    /// For each stream, the smallest watermark and the delays.
    watermarks: Vec<Option<Delta>>,
    delays: Vec<Option<Percentiles>>,
    advice: Advice,
    batching: Batching,
    estimate: Estimate,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    // One recommendation needs one set of rules, so those of the first recording hold for all.
    let (mut all, mut shared) = (Vec::new(), None);
    for (paths, name) in flags.inputs.recordings(flags.each) {
        let mut snapshot = flags.inputs.open_some(&paths)?;
        let settings = match &shared {
            Some(settings) => settings,
            None => shared.insert(flags.settings.over(snapshot.project.settings.clone())?),
        };
        let named = |error: anyhow::Error| if flags.each { error.context(name.clone()) } else { error };
        snapshot.project.settings.clone_from(settings);
        let landmarks = super::progress::showing("Analysing", |job| snapshot.landmarks(job))
            .map_err(|error| named(error.into()))?;
        let recording = snapshot.recording;
        let traffic = ReplayRunner::traffic(&recording, settings).map_err(|error| named(error.into()))?;
        all.push(Opened { name, recording, landmarks, traffic });
    }
    let Some(settings) = &shared else { return Ok(()) };
    let trial = flags
        .pipeline
        .as_deref()
        .map(|named| super::pipeline::replay(named, &all[0].recording, settings))
        .transpose()?;
    let reports = all.iter().map(|own| Report::new(own, settings)).collect::<Result<Vec<_>, _>>()?;
    match &reports[..] {
        [report] if !flags.each && flags.json => {
            write_json(out, &merged([report.json()].into_iter().chain(trial.as_ref().map(super::pipeline::json))))?
        }
        [report] if !flags.each => {
            report.write(out)?;
            trial.iter().try_for_each(|trial| super::pipeline::write(out, trial))?;
        }
        _ => {
            let advice = tune::advise(&all.iter().map(Opened::runner).collect::<Vec<_>>(), settings)?;
            write_all(out, &all, &reports, &advice, flags.json)?;
        }
    }
    Ok(())
}

/// The fields that tell the advice.
fn advice_json(advice: &Advice) -> Value {
    let (watermark, window, stream, reason) = match advice {
        Advice::Take { watermark, window, set_by: (_, stream) } => (Some(watermark), *window, Some(stream), None),
        Advice::Impossible(reason) => (None, None, None, Some(reason)),
    };
    json!({"recommended_watermark_ns": watermark, "recommended_window_ns": window, "watermark_set_by": stream, "reason": reason})
}

/// The fields of all `objects`, in their order.
fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    objects.into_iter().filter_map(|object| object.as_object().cloned()).flatten().collect()
}

fn write_all(
    out: &mut impl Write,
    all: &[Opened],
    reports: &[Report<'_>],
    advice: &Advice,
    is_json: bool,
) -> io::Result<()> {
    let setter = if let Advice::Take { set_by: (number, _), .. } = advice { Some(&all[*number].name) } else { None };
    if is_json {
        let each = all.iter().zip(reports).map(|(own, report)| merged([json!({"recording": own.name}), report.json()]));
        let rest = json!({"watermark_set_in": setter, "recordings": each.collect::<Vec<_>>()});
        return write_json(out, &merged([json!({"version": JSON_VERSION}), advice_json(advice), rest]));
    }
    let rows = all.iter().zip(reports).map(|(own, report)| {
        let [watermark, stream] = match &report.advice {
            Advice::Take { watermark, set_by: (_, stream), .. } => [watermark.to_string(), stream.clone()],
            Advice::Impossible(reason) => ["-".to_owned(), reason.clone()],
        };
        [own.name.clone(), report.figures.arrivals_word().to_owned(), watermark, stream]
    });
    table::write(out, ["recording", "arrivals", ">needs", "for"], rows)?;
    let line =
        wording::advice(advice, reports[0].settings) + &setter.map_or(String::new(), |name| format!(" of {name}"));
    writeln!(out, "\n{}", super::terminal::printable(&line))
}

impl<'a> Report<'a> {
    fn new(opened: &'a Opened, settings: &'a Settings) -> Result<Self, TuneError> {
        let (runner, recording) = (opened.runner(), &opened.recording);
        let replay = || {
            let watermark = match settings.watermark {
                Some(watermark) => watermark,
                None => runner.watermarks_here(settings, 0.0)?.into_iter().flatten().max().unwrap_or_default(),
            };
            runner.figures(&settings.with_watermark(watermark), recording.timeline().span()).map(|own| (watermark, own))
        };
        let (replayed, advised, delays) = std::thread::scope(|scope| {
            let replayed = scope.spawn(replay);
            let advised = runner.advice(settings);
            let delays = runner.delays(settings);
            (replayed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), advised, delays)
        });
        let (watermark, figures) = replayed?;
        let (watermarks, advice) = advised?;
        let batching = tune::batching(recording, settings);
        let estimate = tune::estimate(&batching, &settings.with_watermark(watermark), Some(&figures));
        Ok(Self { recording, settings, watermark, figures, watermarks, delays, advice, batching, estimate })
    }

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
                "delay_ns": self.delays[each.index],
                "latency_ns": result.latency,
                "recommended_watermark_ns": self.watermarks[each.index],
            })
        });
        let replay = json!({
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
        });
        let rest = json!({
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
        });
        merged([replay, advice_json(&self.advice), rest])
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { figures, settings, .. } = self;
        let window = settings.window_in_use().map_or("No window".to_owned(), |window| format!("Window {window}"));
        let chosen = if settings.watermark.is_none() { " (the smallest with nothing late)" } else { "" };
        writeln!(out, "{window}, watermark {}{chosen}, {}\n", self.watermark, wording::arrivals(figures))?;
        let rows = self.recording.streams().zip(&figures.streams).map(|(each, result)| {
            let spell = |own: Option<Delta>| own.map_or("-".to_owned(), |own| own.to_string());
            let wait = |pick: fn(Percentiles) -> Delta| spell(result.latency.map(pick));
            let delay = |pick: fn(Percentiles) -> Delta| spell(self.delays[each.index].map(pick));
            [
                each.stream.id().to_owned(),
                wording::origin(result.origin).to_owned(),
                result.figures.frames.to_string(),
                result.figures.late.to_string(),
                wording::percent(result.figures.late, result.figures.frames),
                result.figures.lost.to_string(),
                result.figures.evicted.to_string(),
                delay(|delay| delay.p50),
                delay(|delay| delay.p99),
                delay(|delay| delay.max),
                wait(|latency| latency.p50),
                wait(|latency| latency.p99),
                wait(|latency| latency.max),
                result.figures.held_open.to_string(),
                spell(self.watermarks[each.index]),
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
            ">delay p50",
            ">p99",
            ">max",
            ">latency p50",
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
        writeln!(out, "{}\n", super::terminal::printable(&wording::advice(&self.advice, settings)))?;
        let mut rows = wording::cost(&self.batching, &self.estimate, settings).into_iter();
        rows.try_for_each(|(name, text)| writeln!(out, "{name:11}{text}"))
    }
}
