//! A new file, and its tracks' packets in order of time.

use std::fs::File;
use std::path::Path;

use ffmpeg_next::codec::Parameters;
use ffmpeg_next::codec::packet::Mut;
use ffmpeg_next::format::context::{Input, Output, StreamIo};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Dictionary, Error, Packet, Rational, ffi, format};
use hyperframes_model::{Delta, Time};

use super::TrackCut;
use crate::{MediaError, Track};

/// Tags that a cut would make untrue. Matroska's statistics may have a language after them.
const OUTDATED_TAGS: &[&str] = &[
    "creation_time",
    "timecode",
    "time_reference",
    "duration",
    "encoder",
    "bps",
    "number_of_",
    "_statistics",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "itunsmpb",
];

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
    match error {
        Error::Other { errno } if [ffi::ENOSPC, ffi::EIO, ffi::EFBIG, ffi::EROFS].contains(&errno) => {
            std::io::Error::from_raw_os_error(errno).into()
        }
        other => other.into(),
    }
}

fn still_true<'a>(tags: impl Iterator<Item = (&'a str, &'a str)>) -> Dictionary<'a> {
    tags.filter(|(key, _)| !OUTDATED_TAGS.iter().any(|outdated| key.to_lowercase().starts_with(outdated))).collect()
}

/// The tags of a file or a track that are valid text; ffmpeg-next would take any bytes for that.
fn tags(dictionary: *const ffi::AVDictionary) -> Vec<(String, String)> {
    let mut entry = std::ptr::null();
    let next = || {
        // SAFETY: the dictionary is alive or null, and its entries are C strings.
        unsafe {
            entry = ffi::av_dict_get(dictionary, c"".as_ptr(), entry, ffi::AV_DICT_IGNORE_SUFFIX);
            let texts = entry
                .as_ref()
                .map(|entry| [entry.key, entry.value].map(|text| std::ffi::CStr::from_ptr(text).to_str()));
            texts.map(|[key, value]| Some((key.ok()?.to_owned(), value.ok()?.to_owned())))
        }
    };
    std::iter::from_fn(next).flatten().collect()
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
        let name = match extension {
            "m4v" | "m4a" => "mp4",
            "mkv" | "mka" => "matroska",
            "ts" => "mpegts",
            "aif" => "aiff",
            other => other,
        };
        let output = format::output_to_stream(StreamIo::from_write_seek(File::create(path)?)?, None, Some(name))?;
        // MP4 keeps the distance between tracks in the movie's time scale, which is otherwise a millisecond.
        let options = [("movie_timescale", "90000"), ("rf64", "auto")].into_iter().collect();
        Ok(Self { output, options, time_bases: Vec::new() })
    }

    /// Takes over the source's tags. A broadcast WAV's clock is moved on to `zero`.
    pub fn describe_like(&mut self, source: &Input, first: &TrackCut, zero: Time) {
        // SAFETY: the context is open.
        let own = tags(unsafe { (*source.as_ptr()).metadata });
        let mut kept = still_true(own.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        if let Track::Audio(track) = &first.track
            && own.iter().any(|(key, value)| key == "time_reference" && value != "0")
            && source.format().name() == "wav"
        {
            kept.set("time_reference", &ticks(zero.since_zero(), track.rate.cast_signed()).to_string());
            self.options.set("write_bext", "1");
        }
        self.output.set_metadata(kept);
    }

    /// `like` gives the track its tags, rate and rotation.
    pub fn add_track(
        &mut self,
        parameters: Parameters,
        per_second: i32,
        like: Option<&Stream<'_>>,
    ) -> Result<(), MediaError> {
        let is_quicktime = matches!(self.output.format().name(), "mp4" | "mov");
        let mut stream = self.output.add_stream(None::<ffmpeg_next::Codec>)?;
        stream.set_parameters(parameters);
        stream.set_time_base((1, per_second));
        self.time_bases.push(Rational(1, per_second));
        // SAFETY: both streams are alive, and the new one owns its parameters.
        unsafe {
            let new = &mut *stream.as_mut_ptr();
            // The muxer picks the codec's tag. But Apple's players need the one that HEVC came with, and ProRes has its profile there.
            let tag = (*new.codecpar).codec_tag.to_le_bytes();
            if !(is_quicktime && matches!(&tag, b"hvc1" | b"apco" | b"apcs" | b"apcn" | b"apch" | b"ap4h" | b"ap4x")) {
                (*new.codecpar).codec_tag = 0;
            }
            let Some(like) = like else { return Ok(()) };
            let old = &*like.as_ptr();
            if old.sample_aspect_ratio.num > 0 {
                (*new.codecpar).sample_aspect_ratio = old.sample_aspect_ratio;
            }
            (new.sample_aspect_ratio, new.avg_frame_rate) = ((*new.codecpar).sample_aspect_ratio, old.avg_frame_rate);
            new.disposition = old.disposition;
            #[cfg(not(side_data_in_parameters))]
            for side in like.side_data() {
                use ffmpeg_next::codec::packet::side_data::Type;
                if matches!(
                    side.kind(),
                    Type::DisplayMatrix
                        | Type::MasteringDisplayMetadata
                        | Type::ContentLightLevel
                        | Type::DataSpherical
                        | Type::Stereo3d
                ) {
                    let copy = ffi::av_stream_new_side_data(new, side.kind().into(), side.data().len());
                    status(if copy.is_null() { -ffi::ENOMEM } else { 0 })?;
                    copy.copy_from_nonoverlapping(side.data().as_ptr(), side.data().len());
                }
            }
            let own = tags(old.metadata);
            stream.set_metadata(still_true(own.iter().map(|(key, value)| (key.as_str(), value.as_str()))));
        }
        Ok(())
    }

    pub fn set_comment(&mut self, comment: &str) {
        self.output.set_metadata([("comment", comment)].into_iter().collect());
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

    /// `goes_on` is given the seconds written.
    pub fn write_all(
        mut self,
        producers: &mut [Box<dyn Producer>],
        goes_on: &dyn Fn(f64) -> bool,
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
            if !goes_on(seconds) {
                return Err(MediaError::Cancelled);
            }
            if let Some(packet) = std::mem::replace(&mut waiting[track], producers[track].next()?) {
                self.write(track, packet)?;
            }
        }
    }
}
