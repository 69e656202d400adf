//! `publish`: replays hyperframes into Redis Streams. `consume`: the reference consumer.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use clap::Args;
use hyperframes_engine::Job;
use hyperframes_engine::output::publish::consume::{self, Handled};
use hyperframes_engine::output::publish::{self, Address, Figures, Options, PictureOptions};
use hyperframes_model::{Delta, Time};

use super::input::Inputs;
use super::pictures::PictureFlags;
use super::settings::SettingFlags;
use super::{progress, warn};
use crate::{parsing, wording};

pub fn duration(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::from_nanos(text.parse::<Delta>()?.as_nanos().unsigned_abs()))
}

/// Infinite for `max`.
fn speed(text: &str) -> Result<f64, String> {
    if text.eq_ignore_ascii_case("max") {
        Ok(f64::INFINITY)
    } else {
        parsing::positive(text.trim_end_matches(['x', 'X', '×']))
    }
}

#[derive(Args)]
struct StreamFlags {
    /// The streams are NAME:0, NAME:1 and so on
    #[arg(long, value_name = "NAME", default_value = "hyperframes")]
    key: String,
    /// How many streams there are
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=1024))]
    shards: u16,
    /// For how long a lost connection is tried again
    #[arg(long, value_name = "D", default_value = "30s", value_parser = duration)]
    retry_for: Duration,
}

impl StreamFlags {
    fn address(&self, url: &str) -> Address {
        Address {
            url: url.to_owned(),
            password: std::env::var("REDISCLI_AUTH").ok(),
            key: self.key.clone(),
            shards: self.shards.into(),
            retry_for: self.retry_for,
        }
    }
}

/// How entries are sent, in a replay and live.
#[derive(Args)]
#[command(next_help_heading = "Publishing")]
pub struct DeliveryFlags {
    #[command(flatten)]
    streams: StreamFlags,
    /// Entries that a group may be behind in a stream: at 70% it warns, at 90% it sheds, and at 100% it waits [default: 10000]
    #[arg(long, value_name = "N")]
    backlog_limit: Option<NonZeroUsize>,
    /// Never shed this stream; may be repeated
    #[arg(long, value_name = "STREAM")]
    priority: Vec<String>,
    /// Shed nothing, and only wait
    #[arg(long)]
    lossless: bool,
    /// At the limit, trim the oldest unread entries instead of waiting
    #[arg(long, conflicts_with = "lossless")]
    trim_unread: bool,
    /// Entries that a stream keeps after they have been read [default: 100000]
    #[arg(long, value_name = "N")]
    max_len: Option<NonZeroUsize>,
    /// Fail if a full stream stands still for this long [default: 1m]
    #[arg(long, value_name = "D", value_parser = duration)]
    patience: Option<Duration>,
    /// Write sampled pictures here, and name them in the entries
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// The oldest pictures go when all take more than this
    #[arg(long, value_name = "SIZE", default_value = "1GB")]
    pictures_limit: ByteSize,
    /// Pictures go when they are older than this
    #[arg(long, value_name = "D", value_parser = duration, requires = "pictures")]
    pictures_age: Option<Duration>,
    #[command(flatten)]
    sampling: PictureFlags,
}

#[derive(Args)]
pub struct Flags {
    #[arg(long, value_name = "redis://HOST:PORT", help = "The server. A password is safer in REDISCLI_AUTH than here")]
    to: String,
    /// How many times faster than life, or max
    #[arg(long, value_name = "X|max", default_value = "1", value_parser = speed)]
    speed: f64,
    /// Begin at this time
    #[arg(long, value_name = "T")]
    at: Option<Delta>,
    /// Take every input as a recording of its own, and play them side by side
    #[arg(long)]
    each: bool,
    /// Start over, instead of going on after what an earlier run has sent
    #[arg(long)]
    again: bool,
    #[command(flatten)]
    delivery: DeliveryFlags,
    #[command(flatten)]
    settings: SettingFlags<false>,
    #[command(flatten)]
    inputs: Inputs,
}

impl DeliveryFlags {
    pub fn options(&self, url: &str) -> Options {
        let usual = Options::new(self.streams.address(url));
        let sampling = &self.sampling;
        let pictures = |folder| PictureOptions {
            folder,
            sampling: sampling.sampling(),
            size: sampling.size,
            fit: sampling.fit,
            most_bytes: self.pictures_limit.0,
            most_age: self.pictures_age,
        };
        Options {
            backlog_limit: self.backlog_limit.map_or(usual.backlog_limit, NonZeroUsize::get),
            is_lossless: self.lossless,
            trims_unread: self.trim_unread,
            priority: self.priority.clone(),
            length: self.max_len.map_or(usual.length, NonZeroUsize::get),
            patience: self.patience.unwrap_or(usual.patience),
            pictures: self.pictures.clone().map(pictures),
            ..usual
        }
    }
}

/// Warns once each time that the backlog comes near its `limit`.
pub fn warn_of_backlog(figures: &Figures, limit: usize, is_warned: &mut bool) {
    let percent = 100 * figures.backlog / limit;
    if percent >= publish::WARNING_AT && !*is_warned {
        warn(&format!("the consumers are {} entries behind, which is {percent}% of the limit", figures.backlog));
    }
    // The backlog must fall well below the threshold before it is warned of again.
    let threshold = if *is_warned { publish::WARNING_AT / 2 } else { publish::WARNING_AT };
    *is_warned = percent >= threshold;
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let options = Options {
        speed: Some(flags.speed).filter(|speed| speed.is_finite()),
        from: Time::ZERO + flags.at.unwrap_or_default(),
        again: flags.again,
        ..flags.delivery.options(&flags.to)
    };
    let inputs = flags.inputs.recordings(flags.each);
    let assembled: Vec<_> =
        inputs.iter().map(|(paths, _)| flags.inputs.assemble(paths, &flags.settings)).collect::<Result<_, _>>()?;
    let mut recordings = Vec::new();
    for ((_, path), own) in inputs.into_iter().zip(&assembled) {
        // The name picks the shard, so a moved recording keeps it. Recordings that share a name use their paths.
        let is_shared = assembled.iter().filter(|other| other.recording.name() == own.recording.name()).count() > 1;
        let name = if is_shared { path } else { own.recording.name().to_owned() };
        ensure!(recordings.iter().all(|(other, _)| *other != name), "{name}: it is named twice");
        recordings.push((name, own.clone()));
    }
    let mut is_warned = false;
    let mut watch = |figures: &Figures| warn_of_backlog(figures, options.backlog_limit, &mut is_warned);
    let figures = progress::showing("Publishing", |job| publish::publish(&recordings, &options, job, &mut watch))?;
    if figures.sent == 0 && figures.resumed_after > 0 {
        warn("an earlier run has sent all of it; --again sends it once more");
    }
    Ok(writeln!(out, "{}", wording::published(&figures))?)
}

#[derive(Args)]
pub struct ConsumeFlags {
    #[arg(long, value_name = "redis://HOST:PORT", help = "The server. A password is safer in REDISCLI_AUTH than here")]
    from: String,
    #[command(flatten)]
    streams: StreamFlags,
    /// The consumer group, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "hyperframes")]
    group: String,
    /// This member's name [default: one of its own]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Take over an entry that a member has held for this long
    #[arg(long, value_name = "D", default_value = "30s", value_parser = duration)]
    reclaim_after: Duration,
    /// Deliveries after the first, before an entry goes to the stream dead:NAME
    #[arg(long, value_name = "N", default_value = "3")]
    retries: usize,
    /// End when nothing has come, and nothing is pending, for this long
    #[arg(long, value_name = "D", value_parser = duration)]
    until_idle: Option<Duration>,
    /// Take this long over each entry, as a slow consumer would
    #[arg(long, value_name = "D", value_parser = duration)]
    delay: Option<Duration>,
    /// A program that gets each entry on its standard input, and fails it by its exit status [default: print it]
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<String>,
}

fn pipe_to(program: &str, arguments: &[String], json: &str) -> anyhow::Result<bool> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .spawn()
        .with_context(|| format!("{program} cannot be started"))?;
    if let Some(mut input) = child.stdin.take() {
        // The program may end without reading all of its input.
        writeln!(input, "{json}").ok();
    }
    Ok(child.wait()?.success())
}

pub fn consume(flags: &ConsumeFlags, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let options = consume::Options {
        address: flags.streams.address(&flags.from),
        group: flags.group.clone(),
        name: flags.name.clone().unwrap_or_else(|| format!("consumer-{}", std::process::id())),
        reclaim_after: flags.reclaim_after,
        retries: flags.retries,
        until_idle: flags.until_idle,
    };
    let mut trouble = None;
    let mut handle = |json: &str| {
        std::thread::sleep(flags.delay.unwrap_or_default());
        let outcome = match flags.program.split_first() {
            Some((program, arguments)) => pipe_to(program, arguments, json),
            None => writeln!(out, "{}", json.replace(char::is_control, " "))
                .and_then(|()| out.flush())
                .map(|()| true)
                .map_err(Into::into),
        };
        match outcome {
            Ok(true) => Handled::Done,
            Ok(false) => Handled::Failed,
            Err(error) => {
                trouble = Some(error);
                Handled::Stop
            }
        }
    };
    let consume::Figures { processed, reclaimed, dead, shed, missing } =
        consume::consume(&options, &Job::default(), &mut handle, &mut |events| warn(&events))?;
    warn(&format!(
        "processed {processed}, reclaimed {reclaimed}, dead {dead}, shed by the publisher {shed}, missing {missing}"
    ));
    trouble.map_or(Ok(ExitCode::from(u8::from(dead + missing > 0))), Err)
}
