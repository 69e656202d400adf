//! The worker that decodes the pictures of a proxy, which stand in for a video's own.

use std::ops::RangeInclusive;
use std::sync::Arc;

use hyperframes_media::write::ProxyDecoder;
use hyperframes_media::{Converter, MediaError, Size};

use super::Shown;
use super::cache::Cache;
use crate::document::worker_thread::WorkerHandle;
use crate::document::{Proxy, Wake};

#[derive(Default)]
struct Reader {
    /// With the end of the frames of its chunk.
    open: Option<(ProxyDecoder, usize)>,
    converter: Converter,
}

impl Reader {
    /// Gives `keep` the last of `frames`, and those of the others that are in its chunk.
    fn read(
        &mut self,
        proxy: &Proxy,
        frames: &RangeInclusive<usize>,
        size: Size,
        keep: impl Fn(Shown),
    ) -> Result<(), MediaError> {
        let needed = *frames.end();
        let is_to_come = |(decoder, end): &(ProxyDecoder, usize)| {
            decoder.upcoming().is_some_and(|upcoming| upcoming <= *frames.start() && needed < *end)
        };
        let (decoder, _) = if let Some(open) = self.open.take().filter(is_to_come) {
            self.open.insert(open)
        } else {
            let (chunk, packets) = proxy.chunk_with(needed).ok_or(MediaError::Undecodable(needed))?;
            self.open.insert((ProxyDecoder::open(packets)?, chunk.end))
        };
        while let Some(decoded) = decoder.next_frame()?.filter(|decoded| decoded.number <= needed) {
            if frames.contains(&decoded.number) {
                let picture = Ok(self.converter.picture(&decoded, size)?);
                keep(Shown { frame: decoded.number, picture_type: '?', is_proxy: true, picture });
            }
            if decoded.number == needed {
                return Ok(());
            }
        }
        Err(MediaError::Undecodable(needed))
    }
}

pub(super) fn spawn(proxy: Arc<Proxy>, frames: usize, wake: Wake) -> WorkerHandle<Cache> {
    WorkerHandle::spawn("proxy pictures", Cache::default(), move |context| {
        let keep = |shown| {
            if context.with(|cache| cache.keep(shown)) == Some(true) {
                wake();
            }
        };
        let mut reader = Reader::default();
        let find_work = |cache: &mut Cache| cache.work(frames).filter(|(_, run)| proxy.has(*run.end()));
        while let Some((wanted, run)) = context.wait(find_work) {
            if let Err(error) = reader.read(&proxy, &run, wanted.size, keep) {
                keep(Shown::failed(*run.end(), &error));
            }
        }
    })
}
