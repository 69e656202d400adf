//! A small copy of some frames of a heavy video, which decodes at once.

use ffmpeg_next::codec::{self, Id, Parameters, decoder};
use ffmpeg_next::{Packet, Rational, frame};

use super::muxer::receive;
use super::picture_encoder::Quality;
use super::rgba_encoder::RgbaEncoder;
use crate::geometry::Geometry;
use crate::{Converter, Decoded, MediaError, Size, VideoTrack, container};

const BOUNDS: Size = Size { width: 960, height: 960 };
/// In pixels a second: a little over 1080p at 60 fps.
const HEAVY_RATE: f64 = 130e6;

/// Each frame's number with its packet. The first brings the headers, and none needs a later one.
pub type ProxyPackets = Vec<(usize, Vec<u8>)>;

/// `None` if the track decodes quickly enough by itself.
pub fn proxy_size(track: &VideoTrack) -> Option<Size> {
    let effort = if matches!(track.codec_id(), Id::HEVC | Id::VP9 | Id::AV1) { 2.0 } else { 1.0 };
    let rate = effort * (track.size.width * track.size.height) as f64 * track.timing.rate_hz()?;
    let size = track.size.shrunk_to_fit(BOUNDS);
    (rate > HEAVY_RATE && size != track.size)
        .then(|| Size { width: size.width.next_multiple_of(2), height: size.height.next_multiple_of(2) })
}

pub struct ProxyEncoder {
    size: Size,
    converter: Converter,
    pictures: RgbaEncoder,
    packets: ProxyPackets,
}

impl ProxyEncoder {
    pub fn open(size: Size) -> Result<Self, MediaError> {
        let pictures = RgbaEncoder::open(size, Rational(30, 1), Quality::Proxy)?;
        Ok(Self { size, converter: Converter::default(), pictures, packets: Vec::new() })
    }

    pub fn add(&mut self, decoded: &Decoded) -> Result<(), MediaError> {
        let picture = self.converter.picture(&decoded.thinned(2 * self.size.height), self.size)?;
        self.pictures.send(&picture, decoded.number)?;
        self.take_packets()
    }

    fn take_packets(&mut self) -> Result<(), MediaError> {
        while let Some(packet) = receive(self.pictures.encoder())? {
            let number = packet.pts().and_then(|number| usize::try_from(number).ok());
            self.packets.extend(number.zip(packet.data().map(<[u8]>::to_vec)));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<ProxyPackets, MediaError> {
        self.pictures.encoder().send_eof()?;
        self.take_packets()?;
        let parameters = Parameters::from(&*self.pictures.encoder());
        // SAFETY: the parameters are alive.
        let headers = container::extradata(unsafe { &*parameters.as_ptr() });
        if let Some((_, first)) = self.packets.first_mut() {
            first.splice(..0, headers.iter().copied());
        }
        Ok(self.packets)
    }
}

/// Goes through one run of packets.
pub struct ProxyDecoder {
    decoder: decoder::Opened,
    packets: std::vec::IntoIter<(usize, Vec<u8>)>,
}

impl ProxyDecoder {
    pub fn open(packets: ProxyPackets) -> Result<Self, MediaError> {
        let codec = decoder::find(Id::H264).ok_or(MediaError::NoDecoder(Id::H264.name()))?;
        // On one thread, each packet gives its picture at once.
        let decoder = codec::Context::new_with_codec(codec).decoder().open_as(codec)?;
        Ok(Self { decoder, packets: packets.into_iter() })
    }

    /// The number of the frame that comes next.
    pub fn upcoming(&self) -> Option<usize> {
        Some(self.packets.as_slice().first()?.0)
    }

    /// `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Decoded>, MediaError> {
        let Some((number, bytes)) = self.packets.next() else { return Ok(None) };
        let mut picture = frame::Video::empty();
        self.decoder.send_packet(&Packet::copy(&bytes))?;
        self.decoder.receive_frame(&mut picture)?;
        let size = Size { width: picture.width() as usize, height: picture.height() as usize };
        Ok(Some(Decoded::new(number, picture, Geometry::as_stored(), size)))
    }
}
