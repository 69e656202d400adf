//! Records a Foxglove WebSocket as MCAP. Messages keep their bytes and the bridge's log times.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use base64::Engine;
use hyperframes_formats::live::Header;
use hyperframes_model::Time;
use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use serde::Deserialize;
use serde_json::json;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

use crate::document::live::address::Address;
use crate::document::live::link::{ConnectionError, Link, LinkState};
use crate::document::live::spool::SpoolFile;

/// The SDK's servers take only the first, and older bridges only the second.
const PROTOCOLS: &str = "foxglove.sdk.v1,foxglove.websocket.v1";
const USUAL_PORT: u16 = 8765;
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_CHANNELS: usize = 2000;
/// A server that does not answer for so long is gone. After half of it, it is pinged.
const TIMEOUT: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(50);
/// Messages that come this close together are written as one, and share an arrival.
const GATHERING: Duration = Duration::from_millis(1);
const MESSAGE_DATA: u8 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Channel {
    id: u64,
    topic: String,
    encoding: String,
    schema_name: String,
    schema: String,
    schema_encoding: Option<String>,
}

#[derive(Deserialize)]
struct Operation {
    op: String,
    #[serde(default)]
    channels: Vec<Channel>,
}

/// What the MCAP writer has made and the file has not yet got.
struct Unwritten<'a>(&'a RefCell<Vec<u8>>);

impl Write for Unwritten<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Recorder<'a> {
    link: &'a Link,
    name: String,
    topics: &'a [String],
    writer: mcap::Writer<NoSeek<Unwritten<'a>>>,
    unwritten: &'a RefCell<Vec<u8>>,
    /// When the oldest unwritten message came.
    oldest: Option<(Instant, Time)>,
    output: Option<SpoolFile<'a>>,
    /// The file's channel for each subscription of this connection.
    subscriptions: HashMap<u32, u16>,
}

fn connect(address: &Address) -> Result<WebSocket<TcpStream>, ConnectionError> {
    let mut failure = io::Error::other("its host has no address");
    for place in (address.host(), address.port().unwrap_or(USUAL_PORT)).to_socket_addrs()? {
        match TcpStream::connect_timeout(&place, TIMEOUT) {
            Ok(stream) => {
                stream.set_read_timeout(Some(TIMEOUT))?;
                stream.set_write_timeout(Some(TIMEOUT))?;
                let mut request = address.without(&[]).0.into_client_request().map_err(|_| "it is no valid URL")?;
                request.headers_mut().insert("Sec-WebSocket-Protocol", PROTOCOLS.parse()?);
                let limits = WebSocketConfig::default()
                    .max_message_size(Some(MAX_MESSAGE_BYTES))
                    .max_frame_size(Some(MAX_MESSAGE_BYTES));
                let opened = tungstenite::client::client_with_config(request, stream, Some(limits));
                return Ok(opened.map_err(|error| format!("it is no Foxglove WebSocket: {error}"))?.0);
            }
            Err(error) => failure = error,
        }
    }
    Err(hyperframes_formats::io_message(&failure).into())
}

impl Recorder<'_> {
    fn is_wanted(&self, topic: &str) -> bool {
        let topic = topic.trim_start_matches('/');
        let names = [topic.to_owned(), format!("{}/{topic}", self.name), self.name.clone()];
        let fits = |pattern: &String| {
            let pattern = hyperframes_formats::file_pattern(
                pattern.trim_start_matches('/').split(':').next().unwrap_or_default(),
            );
            names.iter().any(|name| pattern.matches(name))
        };
        self.topics.is_empty() || self.topics.iter().any(fits)
    }

    /// Gives the request that subscribes to them.
    fn subscribe(&mut self, channels: Vec<Channel>) -> Result<String, ConnectionError> {
        let mut subscriptions = Vec::new();
        for channel in channels {
            if !self.is_wanted(&channel.topic) || self.subscriptions.len() >= MAX_CHANNELS {
                continue;
            }
            let encoding = match (channel.schema_encoding.as_deref(), channel.encoding.as_str()) {
                (Some(given), _) if !given.is_empty() => given,
                (_, "json") => "jsonschema",
                (_, "ros1") => "ros1msg",
                (_, "cdr") => "ros2msg",
                (_, other) => other,
            };
            let is_binary = matches!(encoding, "protobuf" | "flatbuffer");
            let decoded = is_binary.then(|| base64::prelude::BASE64_STANDARD.decode(&channel.schema).ok()).flatten();
            let schema = match decoded.as_deref().unwrap_or(channel.schema.as_bytes()) {
                [] if channel.schema_name.is_empty() => 0,
                data => self.writer.add_schema(&channel.schema_name, encoding, data)?,
            };
            let id = u32::try_from(self.subscriptions.len())? + 1;
            self.subscriptions
                .insert(id, self.writer.add_channel(schema, &channel.topic, &channel.encoding, &BTreeMap::new())?);
            subscriptions.push(json!({"id": id, "channelId": channel.id}));
        }
        Ok(json!({"op": "subscribe", "subscriptions": subscriptions}).to_string())
    }

    fn take_message(&mut self, bytes: &[u8]) -> Result<(), ConnectionError> {
        let Some(([MESSAGE_DATA, a, b, c, d, log_time @ ..], data)) = bytes.split_first_chunk::<13>() else {
            return Ok(());
        };
        if let Some(&channel_id) = self.subscriptions.get(&u32::from_le_bytes([*a, *b, *c, *d])) {
            let log_time = u64::from_le_bytes(*log_time);
            self.writer.write_to_known_channel(
                &MessageHeader { channel_id, sequence: 0, log_time, publish_time: log_time },
                data,
            )?;
            self.oldest.get_or_insert_with(|| (Instant::now(), self.link.spool.now()));
        }
        Ok(())
    }

    fn write(&mut self) -> io::Result<()> {
        let Some((_, arrival)) = self.oldest.take() else { return Ok(()) };
        let output = match &mut self.output {
            Some(output) => output,
            none => none.insert(SpoolFile::announced(
                &self.link.spool,
                &format!("{}.mcap", self.name),
                &Header::new(true, None),
            )?),
        };
        output.write(&self.unwritten.take(), Some(arrival))
    }

    fn listen(&mut self, socket: &mut WebSocket<TcpStream>) -> Result<(), ConnectionError> {
        self.subscriptions.clear();
        let (mut heard, mut is_pinged, mut waits) = (Instant::now(), false, TIMEOUT);
        while !self.link.is_stopped() {
            let wait = if self.oldest.is_some() { GATHERING } else { POLL };
            if std::mem::replace(&mut waits, wait) != wait {
                socket.get_ref().set_read_timeout(Some(wait))?;
            }
            match socket.read() {
                Ok(message) => {
                    heard = Instant::now();
                    is_pinged = false;
                    match message {
                        Message::Binary(bytes) => self.take_message(&bytes)?,
                        Message::Text(text) => {
                            let operation = serde_json::from_str::<Operation>(&text).ok();
                            if let Some(Operation { channels, .. }) = operation.filter(|own| own.op == "advertise") {
                                socket.send(self.subscribe(channels)?.into())?;
                            }
                            self.link.set(LinkState::Up);
                        }
                        _ => {}
                    }
                }
                Err(tungstenite::Error::Io(error))
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut | io::ErrorKind::Interrupted
                    ) =>
                {
                    if heard.elapsed() > TIMEOUT {
                        return Err("it does not answer".into());
                    }
                    if heard.elapsed() > TIMEOUT / 2 && !std::mem::replace(&mut is_pinged, true) {
                        socket.send(Message::Ping(Vec::new().into()))?;
                    }
                }
                Err(error) => return Err(error.into()),
            }
            if self.oldest.is_some_and(|(came, _)| came.elapsed() >= GATHERING) {
                self.write()?;
            }
        }
        Ok(())
    }
}

pub(super) fn record(address: &Address, topics: &[String], link: &Link) {
    let unwritten = &RefCell::default();
    // A chunk would be lost whole in a kill.
    let options = mcap::WriteOptions::new().library("hyperframes").use_chunks(false).disable_seeking(true);
    let Ok(writer) = options.create(NoSeek::new(Unwritten(unwritten))) else { return };
    let (name, subscriptions) = (address.name(), HashMap::new());
    let mut recorder = Recorder { link, name, topics, writer, unwritten, oldest: None, output: None, subscriptions };
    link.keep_connected(|| {
        let ended = recorder.listen(&mut connect(address)?);
        recorder.write()?;
        ended
    });
    if recorder.output.is_some() && recorder.writer.finish().is_ok() {
        recorder.oldest = Some((Instant::now(), link.spool.now()));
        recorder.write().ok();
    }
}
