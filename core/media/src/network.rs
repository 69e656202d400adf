//! Cameras on the network, as the bytes of a media file. Nothing is decoded or encoded.

use std::ffi::{CString, c_int, c_void};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::context::{Input, Output, StreamIo};
use ffmpeg_next::{Dictionary, Error, Rational, ffi, format, media};

use crate::{MediaError, container};

/// A connection that is silent for so many microseconds is lost.
const TIMEOUT_US: &str = "3000000";
/// More than any datagram.
const READ_BYTES: usize = 1 << 16;
/// What a transport stream can carry. Any other codec goes into Matroska.
const TRANSPORTED: &[Id] = &[Id::H264, Id::HEVC, Id::MPEG2VIDEO, Id::AAC, Id::MP2, Id::MP3, Id::AC3];

/// Says whether to stop waiting.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// The bytes that come by UDP or SRT.
pub struct Datagrams {
    context: *mut ffi::AVIOContext,
    /// FFmpeg holds a pointer to it.
    _interrupt: Box<Interrupt>,
    buffer: Vec<u8>,
}

extern "C" fn is_interrupted(interrupt: *mut c_void) -> c_int {
    // SAFETY: the pointer is to the closure that `Datagrams` keeps for as long as its context is open.
    c_int::from(unsafe { (*interrupt.cast::<Interrupt>())() })
}

impl Datagrams {
    /// `host` is that of the `url`. Without it, FFmpeg would take UDP on every address of the machine.
    /// The `secrets` are options that are kept out of the URL, since FFmpeg logs that.
    pub fn open(url: &str, host: &str, secrets: &[(String, String)], interrupt: Interrupt) -> Result<Self, MediaError> {
        container::initialise();
        let mut options: Dictionary<'_> = secrets.iter().collect();
        options.set("protocol_whitelist", "udp,srt");
        if url.starts_with("srt") {
            options.set("rw_timeout", TIMEOUT_US);
        } else {
            // A keyframe comes as one burst. The FIFO counts packets of 188 bytes.
            options.set("buffer_size", "16777216");
            options.set("fifo_size", "100000");
            options.set("overrun_nonfatal", "1");
            if !host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_multicast()) {
                options.set("localaddr", host);
            }
        }
        let url = CString::new(url).map_err(io::Error::other)?;
        let mut interrupt = Box::new(interrupt);
        let callback = ffi::AVIOInterruptCB { callback: Some(is_interrupted), opaque: (&raw mut *interrupt).cast() };
        let mut context = std::ptr::null_mut();
        // SAFETY: FFmpeg copies the URL and the callback, and gives back the options that it has not used.
        let status = unsafe {
            let mut options = options.disown();
            let status = ffi::avio_open2(
                &raw mut context,
                url.as_ptr(),
                ffi::AVIO_FLAG_READ,
                &raw const callback,
                &raw mut options,
            );
            Dictionary::own(options);
            status
        };
        if status < 0 {
            return Err(match Error::from(status) {
                Error::ProtocolNotFound => io::Error::other("this build of FFmpeg has no SRT; use UDP or RTSP").into(),
                other => other.into(),
            });
        }
        Ok(Self { context, _interrupt: interrupt, buffer: vec![0; READ_BYTES] })
    }

    /// Waits for the next datagram.
    pub fn receive(&mut self) -> Result<&[u8], MediaError> {
        let room = c_int::try_from(self.buffer.len()).unwrap_or(0);
        // SAFETY: the context is open, and the buffer has that much room.
        let status = unsafe { ffi::avio_read_partial(self.context, self.buffer.as_mut_ptr(), room) };
        usize::try_from(status).map(|count| &self.buffer[..count]).map_err(|_| Error::from(status).into())
    }
}

impl Drop for Datagrams {
    fn drop(&mut self) {
        // SAFETY: the context is open, and is not used again.
        unsafe { ffi::avio_closep(&raw mut self.context) };
    }
}

/// The first presentation time in some packets of a transport stream, in its 33 bits at 90 kHz (ITU-T H.222.0, 2.4.3).
pub fn first_stamp(bytes: &[u8]) -> Option<i64> {
    bytes.as_chunks::<188>().0.iter().find_map(|packet| {
        let (begins_unit, has_adaptation) = (packet[1] & 0x40 != 0, packet[3] & 0x20 != 0);
        let payload =
            packet.get(if has_adaptation { 5 + usize::from(packet[4]) } else { 4 }..).filter(|_| begins_unit)?;
        let [0, 0, 1, 0xc0..=0xef, _, _, _, 0x80..=0xff, _, stamp @ ..] = payload.first_chunk::<14>()? else {
            return None;
        };
        let stamp = stamp.map(i64::from);
        Some((stamp[0] & 0x0e) << 29 | stamp[1] << 22 | (stamp[2] & 0xfe) << 14 | stamp[3] << 7 | stamp[4] >> 1)
    })
}

struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How far a file had been written at each time of its own clock, if it was written as it was recorded.
pub fn growth(path: &std::path::Path) -> Result<Vec<(hyperframes_model::Time, u64)>, MediaError> {
    let (mut input, mut growth) = (container::open(path)?, Vec::new());
    while let Some(packet) = container::read_packet(&mut input)? {
        if let Some((ticks, stream)) = packet.pts().or(packet.dts()).zip(input.stream(packet.stream())) {
            let end = u64::try_from(packet.position()).unwrap_or(0) + packet.size() as u64;
            growth.push((crate::index::time_from_ticks(ticks, stream.time_base()), end));
        }
    }
    Ok(growth)
}

/// The packets of an RTSP camera, remuxed.
pub struct Rtsp {
    input: Input,
    output: Output,
    written: Receiver<Vec<u8>>,
    /// For each of the camera's tracks, its number in the output and the time at which its last packet is decoded.
    tracks: Vec<Option<(usize, Option<i64>)>>,
    pub extension: &'static str,
}

impl Rtsp {
    pub fn open(url: &str, interrupt: Interrupt) -> Result<Self, MediaError> {
        container::initialise();
        // Over TCP nothing is lost on the way, and no port is opened here. Probing ends with the first picture's size.
        let options = [
            ("protocol_whitelist", "rtsp,rtp,tcp"),
            ("format_whitelist", "rtsp,mpegts"),
            ("rtsp_transport", "tcp"),
            ("timeout", TIMEOUT_US),
            ("fpsprobesize", "0"),
        ];
        let input =
            format::input_with_interrupt_and_dictionary(url, move || interrupt(), options.into_iter().collect())?;
        let is_kept = |stream: &format::stream::Stream<'_>| {
            let own = stream.parameters();
            matches!(own.medium(), media::Type::Video | media::Type::Audio) && own.id() != Id::None
        };
        let is_transported =
            input.streams().filter(is_kept).all(|stream| TRANSPORTED.contains(&stream.parameters().id()));
        let (extension, name) = if is_transported { ("ts", "mpegts") } else { ("mkv", "matroska") };
        let (sender, written) = channel();
        let mut output = format::output_to_stream(StreamIo::from_write(Pipe(sender))?, None, Some(name))?;
        let mut tracks = vec![None; input.streams().len()];
        for stream in input.streams().filter(is_kept) {
            let mut own = output.add_stream(None::<ffmpeg_next::Codec>)?;
            own.set_parameters(stream.parameters());
            own.set_time_base(Rational(1, 90_000));
            tracks[stream.index()] = Some((own.index(), None));
        }
        // Each packet is written at once, where the muxers would gather them for seconds.
        let options = [("flush_packets", "1"), ("pes_payload_size", "0"), ("cluster_time_limit", "1"), ("live", "1")];
        output.write_header_with(options.into_iter().collect())?;
        Ok(Self { input, output, written, tracks, extension })
    }

    /// Waits for the next packet, and gives what it adds to the file.
    pub fn receive(&mut self) -> Result<Vec<u8>, MediaError> {
        let mut packet = container::read_packet(&mut self.input)?.ok_or(Error::Eof)?;
        let number = packet.stream();
        if let (Some(Some((track, last))), Some(from)) = (self.tracks.get_mut(number), self.input.stream(number)) {
            let to = self.output.stream(*track).ok_or(MediaError::NoTracks)?.time_base();
            packet.rescale_ts(from.time_base(), to);
            // A muxer takes only times that rise. RTP gives no time of decoding, and its first packet may have none at all.
            let least = last.map(|last| last + 1);
            let decoded = packet.dts().or(packet.pts()).max(least).unwrap_or(0);
            packet.set_dts(Some(decoded));
            packet.set_pts(packet.pts().max(Some(decoded)));
            packet.set_stream(*track);
            *last = Some(decoded);
            packet.write(&mut self.output)?;
        }
        Ok(self.written.try_iter().flatten().collect())
    }

    /// The last bytes of the file.
    pub fn finish(mut self) -> Vec<u8> {
        self.output.write_trailer().ok();
        self.written.try_iter().flatten().collect()
    }
}
