//! Records UDP, SRT and RTSP. A camera whose clock has begun anew gets a new file, which its arrivals place.

use hyperframes_formats::live::Header;
use hyperframes_media::network::{self, Datagrams, Rtsp};
use hyperframes_model::{Delta, Time};

use crate::document::live::address::Address;
use crate::document::live::link::{Link, LinkState};
use crate::document::live::spool::SpoolFile;

/// After a silence this long, the sender may have been started again.
const SILENCE: Delta = Delta::millis(300);
/// A sender's stamps may go back this far, or this much further ahead than the time that has passed, and be one series.
const SLACK: Delta = Delta::seconds(2);
/// By so many datagrams, a transport stream has shown a stamp.
const MAX_HELD: usize = 200;
const RTP_HEADER_BYTES: usize = 12;

/// The files of one address.
struct Parts<'a> {
    link: &'a Link,
    name: String,
    /// The name of the first, and how many there are.
    first: Option<String>,
    count: usize,
}

impl<'a> Parts<'a> {
    fn new(address: &Address, link: &'a Link) -> Self {
        Self { link, name: address.name(), first: None, count: 0 }
    }

    fn next(&mut self, extension: &str) -> std::io::Result<SpoolFile<'a>> {
        self.count += 1;
        let number = if self.count == 1 { String::new() } else { format!("_{}", self.count) };
        let header = Header::new(true, self.first.clone());
        let output = SpoolFile::announced(&self.link.spool, &format!("{}{number}.{extension}", self.name), &header)?;
        if self.first.is_none() {
            self.first = output.path.file_name().map(|name| name.display().to_string());
            self.name = output.path.file_stem().unwrap_or_default().display().to_string();
        }
        Ok(output)
    }
}

struct DatagramRecorder<'a> {
    parts: Parts<'a>,
    output: Option<SpoolFile<'a>>,
    extension: &'static str,
    heard: Time,
    /// The last stamp of a transport stream, and when it came.
    stamp: Option<(i64, Time)>,
    /// What has come since a silence, until a stamp tells which file it belongs in.
    held: Vec<(Vec<u8>, Time)>,
}

impl DatagramRecorder<'_> {
    fn receive(&mut self, datagram: &[u8], arrival: Time) -> std::io::Result<()> {
        // RTP's payload type 33 is a transport stream (RFC 2250).
        let is_wrapped =
            matches!(datagram, [0x80, kind, ..] if kind & 0x7f == 33) && datagram.len() % 188 == RTP_HEADER_BYTES;
        let mut bytes = datagram[if is_wrapped { RTP_HEADER_BYTES } else { 0 }..].to_vec();
        if self.output.is_none() {
            self.extension = super::extension_of(&bytes);
            self.output = Some(self.parts.next(self.extension)?);
        }
        if matches!(self.extension, "csv" | "jsonl") && !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        let stamp = network::first_stamp(&bytes).filter(|_| self.extension == "ts");
        let is_unsure = self.stamp.is_some() && (arrival - self.heard > SILENCE || !self.held.is_empty());
        self.heard = arrival;
        self.held.push((bytes, arrival));
        match (stamp, self.stamp) {
            (None, _) if is_unsure && self.held.len() < MAX_HELD => return Ok(()),
            (Some(stamp), Some((last, last_arrival))) if is_unsure => {
                // A transport stream counts at 90 kHz, and wraps after 33 bits.
                let step = Delta::from_ticks((stamp - last + (1 << 32)).rem_euclid(1 << 33) - (1 << 32), 1, 90_000);
                if step < -SILENCE || step > arrival - last_arrival + SLACK {
                    self.output = Some(self.parts.next(self.extension)?);
                }
            }
            _ => {}
        }
        self.stamp = stamp.map(|stamp| (stamp, arrival)).or(self.stamp);
        self.flush()
    }

    fn flush(&mut self) -> std::io::Result<()> {
        let Some(output) = &mut self.output else { return Ok(()) };
        self.held.drain(..).try_for_each(|(bytes, arrival)| output.write(&bytes, Some(arrival)))
    }
}

pub(super) fn record_datagrams(address: &Address, link: &Link) {
    let (url, secrets) = address.without(&["passphrase", "streamid"]);
    let parts = Parts::new(address, link);
    let mut recorder =
        DatagramRecorder { parts, output: None, extension: "", heard: Time::MIN, stamp: None, held: Vec::new() };
    link.keep_connected(|| {
        let mut datagrams = Datagrams::open(&url, address.host(), &secrets, link.interrupt())?;
        link.set(LinkState::Up);
        loop {
            let datagram = datagrams.receive()?;
            if !datagram.is_empty() {
                recorder.receive(datagram, link.spool.now())?;
            }
        }
    });
    recorder.flush().ok();
}

pub(super) fn record_rtsp(address: &Address, link: &Link) {
    let (url, _) = address.without(&[]);
    let mut parts = Parts::new(address, link);
    link.keep_connected(|| {
        let mut camera = Rtsp::open(&url, link.interrupt())?;
        link.set(LinkState::Up);
        let mut output = parts.next(camera.extension)?;
        let loss = loop {
            match camera.receive() {
                Ok(bytes) => output.write(&bytes, Some(link.spool.now()))?,
                Err(loss) => break loss,
            }
        };
        output.write(&camera.finish(), Some(link.spool.now()))?;
        Err(loss.into())
    });
}
