//! A new file, and its tracks' packets in order of time.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use ffmpeg_next::codec::packet::Mut;
use ffmpeg_next::codec::packet::side_data::Type;
use ffmpeg_next::codec::{Parameters, encoder};
use ffmpeg_next::format::context::{Output, StreamIo};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Dictionary, Error, Packet, Rational, ffi, format, media};
use hyperframes_model::Delta;

use super::{containers, tags};
use crate::MediaError;
use crate::orientation::Orientation;

/// What a track's side data says of how its pictures are shown.
const DISPLAY_SIDE_DATA: [Type; 5] =
    [Type::DisplayMatrix, Type::MasteringDisplayMetadata, Type::ContentLightLevel, Type::DataSpherical, Type::Stereo3d];

/// Gives one track's packets in the order of decoding, stamped in the time base that the track was added with.
pub(super) trait Producer {
    fn next(&mut self) -> Result<Option<Packet>, MediaError>;

    /// The pictures that did not decode, and were left out.
    fn damaged(&self) -> &[usize] {
        &[]
    }
}

/// `length` in ticks of `1 / per_second`, to the nearest.
pub(super) fn ticks(length: Delta, per_second: i32) -> i64 {
    let scaled = i128::from(length.as_nanos()) * i128::from(per_second);
    i64::try_from((scaled + 500_000_000).div_euclid(1_000_000_000)).unwrap_or(i64::MAX)
}

fn status(code: i32) -> Result<(), MediaError> {
    if code < 0 { Err(failure(Error::from(code))) } else { Ok(()) }
}

/// A fault of the disk must be told from a container's refusal, for which there is a fallback.
fn failure(error: Error) -> MediaError {
    // Windows numbers its own errors otherwise.
    let kind = match error {
        Error::Other { errno: ffi::ENOSPC } => ErrorKind::StorageFull,
        Error::Other { errno: ffi::EFBIG } => ErrorKind::FileTooLarge,
        Error::Other { errno: ffi::EROFS } => ErrorKind::ReadOnlyFilesystem,
        Error::Other { errno: ffi::EIO } => ErrorKind::Other,
        other => return other.into(),
    };
    std::io::Error::new(kind, error.to_string().to_lowercase()).into()
}

/// The next packet that an encoder has ready.
pub(super) fn receive(encoder: &mut encoder::Encoder) -> Result<Option<Packet>, MediaError> {
    let mut packet = Packet::empty();
    match encoder.receive_packet(&mut packet) {
        Ok(()) => Ok(Some(packet)),
        Err(Error::Eof | Error::Other { errno: ffi::EAGAIN }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn dictionary(tags: &tags::Tags) -> Dictionary<'_> {
    tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

fn set_side_data(stream: &mut ffi::AVStream, kind: Type, data: &[u8]) -> Result<(), MediaError> {
    // SAFETY: the stream is alive, and FFmpeg gives null or room for that many bytes.
    unsafe {
        #[cfg(not(side_data_in_parameters))]
        let room = ffi::av_stream_new_side_data(stream, kind.into(), data.len());
        #[cfg(side_data_in_parameters)]
        let room = {
            let own = &mut *stream.codecpar;
            let (list, count) = (&raw mut own.coded_side_data, &raw mut own.nb_coded_side_data);
            let entry = ffi::av_packet_side_data_new(list, count, kind.into(), data.len(), 0);
            entry.as_ref().map_or(std::ptr::null_mut(), |entry| entry.data)
        };
        status(if room.is_null() { -ffi::ENOMEM } else { 0 })?;
        room.copy_from_nonoverlapping(data.as_ptr(), data.len());
    }
    Ok(())
}

pub(super) struct Muxer {
    output: Output,
    options: Dictionary<'static>,
    /// For each track, that of its packets.
    time_bases: Vec<Rational>,
}

impl Muxer {
    pub fn create(path: &Path, extension: &str) -> Result<Self, MediaError> {
        crate::container::initialise();
        let name = containers::format_name(extension);
        let output = format::output_to_stream(StreamIo::from_write_seek(File::create(path)?)?, None, Some(name))?;
        // MP4 keeps the distance between tracks in the movie's time scale, which is otherwise a millisecond.
        let options = [("movie_timescale", "90000"), ("rf64", "auto")].into_iter().collect();
        Ok(Self { output, options, time_bases: Vec::new() })
    }

    pub fn set_tags(&mut self, tags: &tags::Tags) {
        if tags.iter().any(|(key, _)| key == "time_reference" || key == "origination_time") {
            self.options.set("write_bext", "1");
        }
        // Phones name their make, model and place under keys that MP4 otherwise leaves out.
        if tags.iter().any(|(key, _)| key.starts_with("com.")) {
            self.options.set("movflags", "+use_metadata_tags");
        }
        self.output.set_metadata(dictionary(tags));
    }

    /// `like` gives the track its tags, rate and rotation.
    pub fn add_track(
        &mut self,
        parameters: Parameters,
        per_second: i32,
        like: Option<&Stream<'_>>,
    ) -> Result<(), MediaError> {
        let format = self.output.format();
        let medium = parameters.medium();
        let mut stream = self.output.add_stream(None::<ffmpeg_next::Codec>)?;
        stream.set_parameters(parameters);
        // AVI counts in frames.
        let own_base = like.filter(|_| format.name() == "avi" && medium == media::Type::Video).map(Stream::time_base);
        stream.set_time_base(own_base.unwrap_or(Rational(1, per_second)));
        self.time_bases.push(Rational(1, per_second));
        // SAFETY: both streams are alive, the new one owns its parameters, and a format's tags are static.
        unsafe {
            let new = &mut *stream.as_mut_ptr();
            let own = &mut *new.codecpar;
            // A tag may hold a profile or a pixel format, so it stays if the container knows it. Else the muxer picks one.
            let is_known = ffi::av_codec_get_id((*format.as_ptr()).codec_tag, own.codec_tag) == own.codec_id;
            if medium == media::Type::Audio || medium != media::Type::Data && !is_known {
                own.codec_tag = 0;
            }
            let Some(like) = like else { return Ok(()) };
            let old = &*like.as_ptr();
            if old.sample_aspect_ratio.num > 0 {
                own.sample_aspect_ratio = old.sample_aspect_ratio;
            } else if own.codec_id == (*old.codecpar).codec_id {
                // The bitstream may change the shape of its pixels, which a shape in the container would overrule.
                own.sample_aspect_ratio = Rational(0, 1).into();
            }
            new.sample_aspect_ratio = own.sample_aspect_ratio;
            new.avg_frame_rate = old.avg_frame_rate;
            new.disposition = old.disposition;
            for side in like.side_data().filter(|side| DISPLAY_SIDE_DATA.contains(&side.kind())) {
                set_side_data(new, side.kind(), side.data())?;
            }
            stream.set_metadata(dictionary(&tags::of_track(like)));
        }
        Ok(())
    }

    /// For the track that was added last.
    pub fn set_orientation(&mut self, orientation: Orientation) -> Result<(), MediaError> {
        let mut stream = self.output.stream_mut(self.time_bases.len() - 1).ok_or(MediaError::NoTracks)?;
        // SAFETY: the stream is alive.
        set_side_data(unsafe { &mut *stream.as_mut_ptr() }, Type::DisplayMatrix, &orientation.matrix())
    }

    pub fn begin(&mut self) -> Result<(), MediaError> {
        self.output.write_header_with(std::mem::take(&mut self.options)).map(drop).map_err(failure)
    }

    pub fn write(&mut self, track: usize, mut packet: Packet) -> Result<(), MediaError> {
        packet.set_stream(track);
        packet.set_position(-1);
        packet.rescale_ts(self.time_bases[track], self.output.stream(track).ok_or(MediaError::NoTracks)?.time_base());
        // SAFETY: both are alive. ffmpeg-next would refuse the empty packet in which FLAC gives its final header.
        status(unsafe { ffi::av_interleaved_write_frame(self.output.as_mut_ptr(), packet.as_mut_ptr()) })
    }

    pub fn finish(mut self) -> Result<(), MediaError> {
        self.output.write_trailer().map_err(failure)
    }

    /// `should_continue` is given the seconds written.
    pub fn write_all(
        mut self,
        producers: &mut [Box<dyn Producer>],
        should_continue: &dyn Fn(f64) -> bool,
    ) -> Result<(), MediaError> {
        self.begin()?;
        let mut waiting = producers.iter_mut().map(|producer| producer.next()).collect::<Result<Vec<_>, _>>()?;
        loop {
            let seconds = |(track, packet): (usize, &Option<Packet>)| {
                Some((track, packet.as_ref()?.dts().unwrap_or(0) as f64 * f64::from(self.time_bases[track])))
            };
            let Some((track, seconds)) =
                waiting.iter().enumerate().filter_map(seconds).min_by(|a, b| a.1.total_cmp(&b.1))
            else {
                return self.finish();
            };
            if !should_continue(seconds) {
                return Err(MediaError::Cancelled);
            }
            if let Some(packet) = std::mem::replace(&mut waiting[track], producers[track].next()?) {
                self.write(track, packet)?;
            }
        }
    }
}
