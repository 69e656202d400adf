//! A connection to Redis that is made again when it is lost. No message of it holds the password.

use std::time::{Duration, Instant};

use hyperframes_formats::{Cancelled, Job};
use redis::{Client, Connection, IntoConnectionInfo, RedisError, RedisResult};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    /// A sentence that names the server or the file, and the cause.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Where the streams are.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub url: String,
    /// For a URL that has none.
    pub password: Option<String>,
    pub key: String,
    pub shards: usize,
    /// For how long a lost connection is tried again.
    pub retry_for: Duration,
}

impl std::fmt::Debug for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Address").field("key", &self.key).finish_non_exhaustive()
    }
}

impl Address {
    /// A source keeps its shard from run to run.
    pub(super) fn shard_of(&self, source: &str) -> usize {
        usize::try_from(twox_hash::XxHash3_128::oneshot(source.as_bytes()) % self.shards as u128).unwrap_or(0)
    }

    pub(super) fn stream(&self, shard: usize) -> String {
        format!("{}:{shard}", self.key)
    }
}

/// Sleeps, but not past a cancel.
pub(super) fn pause(length: Duration, job: &Job) -> Result<(), PublishError> {
    let began = Instant::now();
    while !job.is_cancelled() {
        let Some(rest) = length.checked_sub(began.elapsed()).filter(|rest| !rest.is_zero()) else { return Ok(()) };
        std::thread::sleep(rest.min(FIRST_PAUSE));
    }
    Err(PublishError::Cancelled(Cancelled))
}

pub(crate) struct Server {
    client: Client,
    pub connection: Connection,
    retry_for: Duration,
    /// Since when nothing has succeeded, and the next pause.
    backoff: Option<(Instant, Duration)>,
}

/// The code of a server's error. A transaction has one for each command, of which the first tells why.
pub(super) fn code_of(error: &RedisError) -> Option<String> {
    let first = error.clone().into_server_errors().and_then(|errors| Some(errors.first()?.1.code().to_owned()));
    first.or_else(|| error.code().map(str::to_owned))
}

/// Whether the server is running a script, loading its data, or a replica for the moment.
fn is_transient(error: &RedisError) -> bool {
    matches!(code_of(error).as_deref(), Some("BUSY" | "LOADING" | "READONLY" | "MASTERDOWN"))
}

/// In one sentence, also for a transaction.
fn describe(error: &RedisError) -> String {
    let errors = error.clone().into_server_errors();
    let first = errors.as_deref().and_then(<[_]>::first);
    first.map_or_else(|| error.to_string(), |(_, own)| format!("{} {}", own.code(), own.details().unwrap_or_default()))
}

fn connect(client: &Client) -> RedisResult<Connection> {
    let mut connection = client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
    connection.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
    connection.set_write_timeout(Some(RESPONSE_TIMEOUT))?;
    redis::cmd("PING").exec(&mut connection).map(|()| connection)
}

fn failure(client: &Client, cause: impl std::fmt::Display) -> PublishError {
    let info = client.get_connection_info();
    let cause = cause.to_string();
    let password = info.redis_settings().password().filter(|password| !password.is_empty());
    PublishError::Failed(format!(
        "Redis at {}: {}",
        info.addr(),
        password.map_or(cause.clone(), |password| cause.replace(password, "…"))
    ))
}

impl Server {
    pub fn connect(address: &Address, job: &Job) -> Result<Self, PublishError> {
        let refuse = |_| {
            PublishError::Failed(
                "the address is no Redis URL; write it like redis://[:PASSWORD@]HOST[:PORT][/DB], without TLS"
                    .to_owned(),
            )
        };
        let info = address.url.trim().into_connection_info().map_err(refuse)?;
        let settings = info.redis_settings().clone();
        let given = address.password.as_ref().filter(|_| settings.password().is_none());
        let client = Client::open(
            info.set_redis_settings(given.map_or(settings.clone(), |password| settings.set_password(password))),
        )
        .map_err(refuse)?;
        // A refused connection is most likely a wrong address, and is told at once.
        let began = Instant::now();
        loop {
            match connect(&client) {
                Ok(connection) => return Ok(Self { client, connection, retry_for: address.retry_for, backoff: None }),
                Err(error) if is_transient(&error) && began.elapsed() < address.retry_for => pause(FIRST_PAUSE, job)?,
                Err(error) => return Err(failure(&client, describe(&error))),
            }
        }
    }

    /// Resets the backoff after a success, so that the next failure is retried for the whole time again.
    pub fn has_worked(&mut self) {
        self.backoff = None;
    }

    /// Waits a little longer each time; `false` if nothing has worked for all of `patience`.
    pub fn waits(&mut self, patience: Duration, job: &Job) -> Result<bool, PublishError> {
        let (began, wait) = self.backoff.get_or_insert_with(|| (Instant::now(), FIRST_PAUSE));
        let Some(rest) = patience.checked_sub(began.elapsed()) else { return Ok(false) };
        let length = rest.min(*wait);
        *wait = (2 * *wait).min(MAX_PAUSE);
        pause(length, job)?;
        Ok(true)
    }

    pub fn failure(&self, cause: impl std::fmt::Display) -> PublishError {
        failure(&self.client, cause)
    }

    /// Connects again after `error`, unless that is one which will only come again.
    pub fn recover(&mut self, mut error: RedisError, job: &Job) -> Result<(), PublishError> {
        while error.is_io_error() || error.is_connection_dropped() || is_transient(&error) {
            if !self.waits(self.retry_for, job)? {
                let what = if is_transient(&error) { "it took no commands" } else { "the connection was lost" };
                let cause = format!("{what}, and did not come back in {:.0?}: {}", self.retry_for, describe(&error));
                return Err(self.failure(cause));
            }
            match connect(&self.client) {
                Ok(connection) => {
                    self.connection = connection;
                    return Ok(());
                }
                Err(next) => error = next,
            }
        }
        Err(self.failure(describe(&error)))
    }
}
