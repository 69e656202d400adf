//! `watch`: records live inputs, and tells of their streams, hyperframes and findings as they come.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use bytesize::ByteSize;
use clap::Args;
use hyperframes_engine::Job;
use hyperframes_engine::analysis::tune::live::{Closer, LiveHyperframe};
use hyperframes_engine::document::check::Options;
use hyperframes_engine::document::live::{Health, LinkState, LiveInput, News, Watch, WatchOptions};
use hyperframes_engine::output::line::Line;
use hyperframes_engine::output::publish::LivePublisher;
use hyperframes_engine::review::Snapshot;
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::report::{FindingReport, Verdict};
use serde::Serialize;
use serde_json::json;

use super::input::{self, ImportFlags};
use super::publish::{self, DeliveryFlags};
use super::settings::SettingFlags;
use super::terminal::printable;
use super::{JSON_VERSION, check, progress, table, warn, write_json};
use crate::wording;

/// How often all streams are told of, besides whenever one stops or comes back.
const STATUS_INTERVAL: Duration = Duration::from_secs(1);
const TABLE_INTERVAL: Duration = Duration::from_secs(10);
const WARNING_INTERVAL: Duration = Duration::from_mins(1);

#[derive(Args)]
pub struct Flags {
    /// Files or folders that grow, - for standard input, or udp, rtsp, srt, ws and redis addresses
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Keep all that comes in this folder, with its arrival times
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Without --record, stop when this much has come [default: 20GB, or half of what is free]
    #[arg(long, value_name = "SIZE", conflicts_with = "record")]
    spool: Option<ByteSize>,
    /// End when nothing has come for this long
    #[arg(long, value_name = "D", value_parser = publish::duration)]
    until_idle: Option<Duration>,
    /// Judge by this profile
    #[arg(long, value_name = "FILE.ron")]
    profile: Option<PathBuf>,
    /// Print a JSON line for each hyperframe and finding, and last the report
    #[arg(long)]
    json: bool,
    #[arg(
        long,
        value_name = "redis://HOST:PORT",
        help = "Publish the hyperframes. A password is safer in REDISCLI_AUTH"
    )]
    to: Option<String>,
    #[command(flatten)]
    delivery: DeliveryFlags,
    #[command(flatten)]
    settings: SettingFlags<false>,
    #[command(flatten)]
    import: ImportFlags,
}

pub fn live_inputs(typed: &[PathBuf]) -> anyhow::Result<Vec<LiveInput>> {
    Ok(typed.iter().map(|input| LiveInput::parse(input.as_os_str())).collect::<Result<_, _>>()?)
}

#[derive(Serialize)]
struct Typed<'a, T> {
    r#type: &'a str,
    #[serde(flatten)]
    rest: T,
}

/// A reader that has gone stops the printing, and not the recording.
struct Printer<'a, W> {
    out: &'a mut W,
    is_json: bool,
    is_unheard: bool,
    links: Vec<(String, LinkState)>,
    health: Vec<Health>,
    told_status: Instant,
    told_room: Option<Instant>,
}

impl<W: Write> Printer<'_, W> {
    fn print(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        self.is_unheard = self.is_unheard || write(self.out).and_then(|()| self.out.flush()).is_err();
    }

    fn line(&mut self, kind: &str, rest: impl Serialize, text: Option<String>) {
        match text {
            _ if self.is_json => self.print(|out| write_json(out, &Typed { r#type: kind, rest })),
            Some(text) => self.print(|out| writeln!(out, "{}", printable(&text))),
            None => {}
        }
    }

    fn hyperframes(&mut self, hyperframes: &[LiveHyperframe]) {
        for live in hyperframes {
            self.line("hyperframe", Line::of_live(live), None);
        }
    }

    fn findings(&mut self, findings: &[FindingReport]) {
        for each in findings {
            let place = each.stream.iter().cloned().chain(each.start_ns.map(|start| format!("at {start}")));
            let text = format!(
                "{}: {}",
                [each.severity.name().to_owned()].into_iter().chain(place).collect::<Vec<_>>().join(" "),
                each.message
            );
            self.line("finding", each, Some(text));
        }
    }

    fn status(&mut self, watch: &Watch) {
        let links = watch.links();
        for (index, (name, state)) in links.iter().enumerate() {
            match (self.links.get(index).map(|(_, before)| before), state) {
                (before, LinkState::Down(cause)) if before != Some(state) => {
                    warn(&format!("{name}: {cause}; it is tried again"))
                }
                (Some(LinkState::Down(_)), LinkState::Up) => warn(&format!("{name}: it is connected")),
                _ => {}
            }
        }
        self.links = links;
        if let Some(warning) =
            watch.room_warning().filter(|_| self.told_room.is_none_or(|told| told.elapsed() > WARNING_INTERVAL))
        {
            self.told_room = Some(Instant::now());
            warn(&warning);
        }

        let health = watch.health();
        let has_changed =
            !health.iter().map(|own| (&own.id, own.state)).eq(self.health.iter().map(|own| (&own.id, own.state)));
        let interval = if self.is_json { STATUS_INTERVAL } else { TABLE_INTERVAL };
        if !health.is_empty() && (has_changed || self.told_status.elapsed() >= interval) {
            (self.health, self.told_status) = (health.to_vec(), Instant::now());
            self.line("status", json!({"streams": health}), None);
            if !self.is_json {
                let header = ["stream", "state", ">rate", ">frames", ">missing", ">delay"];
                self.print(|out| {
                    table::write(out, header, health.iter().map(wording::health)).and_then(|()| writeln!(out))
                });
            }
        }
    }
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let profile = flags.profile.as_deref().map(Profile::read).transpose()?.map(Arc::new);
    let mut closer =
        Closer::new(flags.settings.over(profile.as_ref().map(|own| own.settings.clone()).unwrap_or_default())?)?;
    let checking = Options { choices: flags.import.choices(), profile, ..Options::default() };
    let inputs = live_inputs(&flags.inputs)?;
    let name = flags.record.as_ref().map_or_else(|| inputs[0].name(), |folder| folder.display().to_string());
    let delivery = flags.to.as_deref().map(|url| flags.delivery.options(url));
    let decodes = delivery.as_ref().is_some_and(|own| own.pictures.is_some());
    let backlog_limit = delivery.as_ref().map_or(1, |own| own.backlog_limit);
    let mut publisher = delivery.map(LivePublisher::start).transpose()?;

    let interrupted = Job::default();
    let signal = interrupted.clone();
    // The first Ctrl+C ends the watch with its report, and a second at once.
    ctrlc::set_handler(move || if signal.is_cancelled() { std::process::exit(2) } else { signal.cancel() })?;
    let options =
        WatchOptions { inputs, record: flags.record.clone(), spool_limit: flags.spool.map(|size| size.0), decodes };
    let mut watch = Watch::start(options, checking.request(&[]))?;
    let (links, health, told_status) = (Vec::new(), Vec::new(), Instant::now());
    let mut printer =
        Printer { out, is_json: flags.json, is_unheard: false, links, health, told_status, told_room: None };
    let names: Vec<String> = watch.links().into_iter().map(|(name, _)| name).collect();
    let text = format!("Watching {}. Ctrl+C ends it.", names.join(", "));
    printer.line("ready", json!({"version": JSON_VERSION, "inputs": names}), Some(text));

    let (mut news, mut is_warned, mut publishing) = (News::default(), false, Ok(()));
    while !(interrupted.is_cancelled()
        || watch.has_ended()
        || flags.until_idle.is_some_and(|limit| watch.idle() >= limit))
    {
        if printer.is_unheard && flags.record.is_none() && publisher.is_none() {
            return Ok(ExitCode::SUCCESS);
        }
        if watch.look()? {
            let snapshot = Snapshot { recording: Arc::clone(watch.recording()), ..Snapshot::default() };
            printer.findings(&news.findings(&snapshot, false));
            for rule in news.broken_rules(&snapshot) {
                printer.line("broken_rule", &rule, Some(rule.message.clone()));
            }
        }
        let closed = closer.advance(watch.recording(), watch.clock())?;
        printer.hyperframes(&closed);
        printer.status(&watch);
        publisher.as_ref().inspect(|own| publish::warn_of_backlog(&own.figures(), backlog_limit, &mut is_warned));
        if let Some(failed) = publisher.take_if(|own| !own.publish(watch.recording(), &closed, false)) {
            publishing = failed.finish().map(drop).inspect_err(|error| warn(&format!("{error}; the watch goes on")));
        }
        watch.rest();
    }

    watch.finish()?;
    let reopened = reopen(&watch, &name);
    if watch.recording().streams().len() > 0 {
        let closed = closer.finish(watch.recording(), reopened.as_ref().ok().map(|whole| &*whole.recording))?;
        printer.hyperframes(&closed);
        publisher.as_ref().map(|own| own.publish(watch.recording(), &closed, true));
    }
    if let Some(publisher) = publisher {
        publishing = publisher.finish().map(|figures| warn(&wording::published(&figures)));
    }
    let verdict = reopened.map(|snapshot| report(snapshot, name, &checking, &mut news, &mut printer));
    if let Some(cause) = watch.failure() {
        bail!(cause);
    }
    publishing?;
    Ok(ExitCode::from(u8::from(verdict? == Verdict::Fail)))
}

/// Opens all that has come as an ordinary recording.
fn reopen(watch: &Watch, name: &str) -> anyhow::Result<Snapshot> {
    let is_empty = watch.spool().written() == 0 && watch.request().inputs == [watch.spool().folder.clone()];
    let opened = input::open_quietly(watch.request().clone());
    if is_empty { opened.ok().with_context(|| format!("{name}: nothing has come")) } else { opened }
}

/// Checks it as `check` does.
fn report(
    mut snapshot: Snapshot,
    name: String,
    checking: &Options,
    news: &mut News,
    printer: &mut Printer<'_, impl Write>,
) -> Verdict {
    let report = progress::showing("Checking", |job| checking.check_open(name, &mut snapshot, job)).report;
    if printer.is_json {
        printer.findings(&news.findings(&snapshot, true));
        printer.line("report", &report, None);
    } else {
        printer.print(|out| {
            check::write_tables(out, &snapshot.recording, &snapshot.project.review, snapshot.findings(), &report)
        });
    }
    report.verdict
}
