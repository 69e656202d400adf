//! One recorder for each kind of live input. Each writes what comes to the spool, and reads none of it.

mod camera;
mod files;
mod foxglove;
mod redis_stream;

use std::io::Read;

use hyperframes_formats::live::Header;

use super::address::{LiveInput, Protocol};
use super::link::{Link, LinkState};
use super::spool::SpoolFile;

/// `topics` are the patterns of the streams that are wanted; none for all.
pub(super) fn record(input: &LiveInput, topics: &[String], link: &Link) {
    match input {
        LiveInput::Path(path) => files::record(path, link),
        LiveInput::StandardInput => {
            if let Err(error) = standard_input(link) {
                link.spool.fail(format!("standard input: {error}"));
            }
        }
        LiveInput::Network(address) => match address.protocol {
            Protocol::Udp | Protocol::Srt => camera::record_datagrams(address, link),
            Protocol::Rtsp => camera::record_rtsp(address, link),
            Protocol::Foxglove => foxglove::record(address, topics, link),
            Protocol::Redis => redis_stream::record(address, link),
        },
    }
}

/// The extension of a file that begins so.
fn extension_of(head: &[u8]) -> &'static str {
    match head {
        [0x47, ..] if head.len() >= 188 && head.iter().step_by(188).all(|&byte| byte == 0x47) => "ts",
        [0x89, b'M', b'C', b'A', b'P', ..] => "mcap",
        [0x1a, 0x45, 0xdf, 0xa3, ..] => "mkv",
        [b'R', b'I', b'F', b'F', ..] => "wav",
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "mp4",
        [b'{', ..] => "jsonl",
        _ => "csv",
    }
}

fn standard_input(link: &Link) -> std::io::Result<()> {
    let (mut buffer, mut output) = (vec![0; 1 << 16], None);
    link.set(LinkState::Up);
    loop {
        let count = std::io::stdin().read(&mut buffer)?;
        let (bytes, arrival) = (&buffer[..count], link.spool.now());
        if count == 0 || link.is_stopped() {
            return Ok(());
        }
        let output = match &mut output {
            Some(output) => output,
            None => output.insert(SpoolFile::announced(
                &link.spool,
                &format!("stdin.{}", extension_of(bytes)),
                &Header::new(false, None),
            )?),
        };
        output.write(bytes, Some(arrival))?;
    }
}
