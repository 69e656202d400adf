//! Decodes a video's frames by number.
//!
//! Each packet goes in stamped with its number in place of its time, so a picture says which frame
//! it is even where timestamps repeat, restart or are absent.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ffmpeg_next::codec::{Id, decoder};
use ffmpeg_next::{Discard, Error, Rational, ffi, frame, picture};

use crate::cursor::{Cursor, Packets};
use crate::geometry::Geometry;
use crate::index::{SeekPoint, VideoTrack};
use crate::orientation::Orientation;
use crate::{Converter, MediaError, Picture, Size, pixels};

/// Decoding this many packets costs about as much as a seek and refilling the decoder's threads.
const SEEK_WORTH_PACKETS: usize = 10;

/// A decoded frame, to be given to a [`crate::Converter`].
pub struct Decoded {
    /// Its number in presentation order.
    pub number: usize,
    /// As it is shown. It differs from its track's if the size changes midway.
    pub size: Size,
    pub(crate) track_size: Size,
    pub(crate) frame: frame::Video,
    pub(crate) orientation: Orientation,
}

impl Decoded {
    pub(crate) fn new(number: usize, frame: frame::Video, geometry: Geometry, track_size: Size) -> Self {
        Self { number, size: geometry.size_of(&frame), track_size, frame, orientation: geometry.orientation }
    }

    /// `I`, `P` or `B`.
    pub fn picture_type(&self) -> char {
        match self.frame.kind() {
            picture::Type::P | picture::Type::SP | picture::Type::S => 'P',
            picture::Type::B | picture::Type::BI => 'B',
            picture::Type::None if !self.frame.is_key() => 'P',
            _ => 'I',
        }
    }

    /// The same picture with only every so-manyth row, but at least `rows`. It shares the pixels, and scales that much sooner.
    #[must_use]
    pub fn thinned(&self, rows: usize) -> Self {
        let mut frame = frame::Video::empty();
        // SAFETY: the copy refers to the same buffers, and its rows are among the original's in every plane.
        unsafe {
            ffi::av_frame_ref(frame.as_mut_ptr(), self.frame.as_ptr());
            let flags = frame.format().descriptor().map_or(0, |layout| (*layout.as_ptr()).flags);
            let own = &mut *frame.as_mut_ptr();
            let step = own.height / i32::try_from(rows).unwrap_or(i32::MAX).max(4);
            if step > 1 && flags & ffi::AV_PIX_FMT_FLAG_PLANAR as u64 != 0 {
                own.height = own.height / step / 4 * 4;
                own.linesize = own.linesize.map(|bytes| bytes * step);
            }
        }
        Self { frame, ..*self }
    }

    /// The values of a grey picture as they are stored, upright and row by row, with their size.
    pub fn measured(&self) -> (Size, Vec<f32>) {
        let size = Size { width: self.frame.width() as usize, height: self.frame.height() as usize };
        // A value takes as many bytes as a pixel of RGBA, and is turned like one.
        let rgba = pixels::first_component(&self.frame).into_iter().flat_map(f32::to_ne_bytes).collect();
        let upright = self.orientation.upright(Picture { size, rgba });
        (upright.size, upright.rgba.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
    }

    /// Whether the decoder had to conceal errors in it.
    pub fn is_damaged(&self) -> bool {
        self.frame.is_corrupt() || self.frame.has_decode_errors()
    }
}

/// Pictures in the order that the codec gives them, each with the number of its packet.
pub(crate) struct PacketDecoder {
    cursor: Cursor,
    decoder: decoder::Opened,
    is_drained: bool,
    /// Whether the next packet is the first since a seek.
    has_jumped: bool,
}

impl PacketDecoder {
    pub fn open(packets: &Arc<Packets>) -> Result<Self, MediaError> {
        let cursor = Cursor::for_decoding(packets)?;
        Ok(Self { decoder: cursor.decoder()?, cursor, is_drained: false, has_jumped: false })
    }

    pub fn restart_at(&mut self, packet: usize) -> Result<(), MediaError> {
        // x264 names its version in the first packet alone, and some old versions' pictures decode only if that is known.
        if self.cursor.position() == 0
            && self.decoder.id() == Id::H264
            && let Some((_, first)) = self.cursor.read()?
            && first.data().is_some_and(crate::h264::names_old_x264)
        {
            self.decoder.send_packet(&first).ok();
        }
        self.decoder.flush();
        self.is_drained = false;
        self.has_jumped = true;
        self.cursor.seek(packet)
    }

    /// The first picture from a keyframe on.
    pub fn picture_at(&mut self, packet: usize) -> Result<Option<frame::Video>, MediaError> {
        self.restart_at(packet)?;
        Ok(self.next(|_| false)?.map(|(_, frame)| frame))
    }

    /// The frame rate that the pictures so far have declared in their bitstream.
    pub fn declared_rate(&self) -> Option<Rational> {
        self.decoder.frame_rate().filter(|rate| rate.0 > 0 && rate.1 > 0)
    }

    /// `is_unwanted` says which packets need no picture, unless others refer to them.
    pub fn next(&mut self, is_unwanted: impl Fn(usize) -> bool) -> Result<Option<(usize, frame::Video)>, MediaError> {
        let mut frame = frame::Video::empty();
        // A damaged packet gives an error in place of its picture, and the others go on.
        let mut errors_while_draining = 0;
        loop {
            match self.decoder.receive_frame(&mut frame) {
                Ok(()) => match frame.pts().and_then(|packet| usize::try_from(packet).ok()) {
                    Some(packet) => return Ok(Some((packet, frame))),
                    None => continue,
                },
                Err(Error::Eof) => return Ok(None),
                Err(_) if self.is_drained && errors_while_draining > 64 => return Ok(None),
                Err(_) if self.is_drained => {
                    errors_while_draining += 1;
                    continue;
                }
                Err(_) => {}
            }
            if let Some((number, mut packet)) = self.cursor.read()? {
                packet.set_pts(i64::try_from(number).ok());
                packet.set_dts(None);
                if std::mem::take(&mut self.has_jumped) {
                    self.cursor.packets().attach_updates(number, &mut packet);
                }
                let skip = if is_unwanted(number) { Discard::NonReference } else { Discard::Default };
                self.decoder.skip_frame(skip);
                // An empty packet would mean the end of the stream.
                if packet.size() > 0 && self.decoder.send_packet(&packet) == Err(Error::Other { errno: ffi::EAGAIN }) {
                    self.cursor.put_back(packet);
                }
            } else {
                self.decoder.send_eof().ok();
                self.is_drained = true;
            }
        }
    }
}

/// Seeks and decodes exactly.
pub struct VideoDecoder {
    track: Arc<VideoTrack>,
    packets: PacketDecoder,
    /// The lowest frame number that can still come without a seek.
    upcoming: usize,
    /// Frames before this one need not be given.
    wanted_from: usize,
    /// In HEVC a "non-reference" picture may still serve a higher temporal layer. A second field whose first was
    /// skipped would be paired with the next frame.
    can_skip: bool,
}

impl VideoDecoder {
    /// A decoder whose next frame is the first.
    pub fn open(track: &Arc<VideoTrack>) -> Result<Self, MediaError> {
        let packets = PacketDecoder::open(&track.packets)?;
        let can_skip = matches!(packets.decoder.id(), Id::H264 | Id::MPEG2VIDEO)
            && track.has_own_times
            && !track.may_split_fields();
        Ok(Self { track: Arc::clone(track), packets, upcoming: 0, wanted_from: 0, can_skip })
    }

    pub fn track(&self) -> &Arc<VideoTrack> {
        &self.track
    }

    /// Decodes on in `track`, which [goes on from](VideoTrack::goes_on_from) its own.
    pub fn grow(&mut self, track: &Arc<VideoTrack>) {
        self.packets.cursor.grow(&track.packets);
        self.track = Arc::clone(track);
        if self.packets.is_drained {
            self.upcoming = usize::MAX;
        }
    }

    /// Whether the pictures so far were coded without loss, as far as the codec tells.
    pub(crate) fn is_lossless(&self) -> bool {
        // SAFETY: the decoder is open.
        let properties = unsafe { (*self.packets.decoder.as_ptr()).properties };
        properties & ffi::FF_CODEC_PROPERTY_LOSSLESS.unsigned_abs() != 0
            || (self.track.codec_id() == Id::H264 && crate::h264::is_lossless(self.track.header()))
    }

    /// Leaves the edges of H.264's blocks unsmoothed, which saves a fifth. For pictures that are only seen much reduced.
    pub fn skip_deblocking(&mut self) {
        if self.packets.decoder.id() == Id::H264 {
            self.packets.decoder.skip_loop_filter(Discard::All);
        }
    }

    /// Makes `frame` one of those to come, by a seek if it has passed or is far ahead.
    /// Earlier frames may come first, back to its keyframe.
    fn aim(&mut self, frame: usize) -> Result<(), MediaError> {
        let point = self.track.seek_points[self.track.seek_point_before(frame)];
        if frame < self.upcoming.max(self.wanted_from)
            || point.packet > self.packets.cursor.position() + SEEK_WORTH_PACKETS
        {
            self.restart_at(point)?;
        }
        self.wanted_from = frame;
        Ok(())
    }

    fn restart_at(&mut self, point: SeekPoint) -> Result<(), MediaError> {
        // Should the seek fail, the next aim seeks again.
        self.upcoming = usize::MAX;
        self.packets.restart_at(point.packet)?;
        self.upcoming = point.first_frame;
        Ok(())
    }

    /// The next frame that decodes; `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Decoded>, MediaError> {
        let Self { track, packets, wanted_from, can_skip, .. } = self;
        let is_unwanted = |packet| *can_skip && track.frame_of(packet).is_some_and(|frame| frame < *wanted_from);
        while let Some((packet, frame)) = packets.next(is_unwanted)? {
            // Leading pictures of an open group refer to what a seek has passed over.
            if let Some(number) = track.frame_of(packet).filter(|&number| number >= self.upcoming) {
                self.upcoming = number + 1;
                return Ok(Some(Decoded::new(number, frame, track.geometry(), track.size)));
            }
        }
        self.upcoming = usize::MAX;
        Ok(None)
    }

    /// Exactly `frame`.
    pub fn frame(&mut self, frame: usize) -> Result<Decoded, MediaError> {
        self.frames(frame..=frame, |_| true)
    }

    /// Exactly the last of `frames`. `passing` sees the others, and any earlier ones decoded on the way.
    /// It stops the work by returning false.
    pub fn frames(
        &mut self,
        frames: RangeInclusive<usize>,
        mut passing: impl FnMut(&Decoded) -> bool,
    ) -> Result<Decoded, MediaError> {
        let frame = *frames.end();
        self.aim(*frames.start())?;
        let nearest = self.track.seek_point_before(frame);
        // With gradual refresh, a picture is whole only some way after its keyframe.
        let mut fallbacks = (nearest.saturating_sub(2)..nearest).rev();
        loop {
            match self.next_frame()? {
                Some(decoded) if decoded.number == frame => return Ok(decoded),
                Some(decoded) if decoded.number < frame && passing(&decoded) => {}
                Some(decoded) if decoded.number < frame => return Err(MediaError::Cancelled),
                _ => {
                    self.restart_at(self.track.seek_points[fallbacks.next().ok_or(MediaError::Undecodable(frame))?])?
                }
            }
        }
    }
}

/// The first picture of a file, within `bounds`, without waiting for its index.
pub fn first_picture(path: &std::path::Path, bounds: Size) -> Option<Picture> {
    let mut input = crate::container::open(path).ok()?;
    let stream = input.streams().best(ffmpeg_next::media::Type::Video)?;
    let track = stream.index();
    let mut geometry = Geometry::of(&stream);
    let mut decoder = crate::container::decoder(stream.parameters()).ok()?;
    let mut frame = frame::Video::empty();
    let packets = std::iter::from_fn(|| crate::container::read_packet(&mut input).ok().flatten());
    let key = packets.take(500).find(|packet| packet.stream() == track && packet.is_key())?;
    decoder
        .send_packet(&key)
        .and_then(|()| decoder.send_eof())
        .and_then(|()| decoder.receive_frame(&mut frame))
        .ok()?;
    geometry.orientation = Orientation::of_frame(&frame).unwrap_or(geometry.orientation);
    let size = geometry.size_of(&frame);
    Converter::default().picture(&Decoded::new(0, frame, geometry, size), size.shrunk_to_fit(bounds)).ok()
}
