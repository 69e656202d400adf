//! Unpacks the chunks that an MCAP file's summary lists on other threads, ahead of the scan.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use parking_lot::Mutex;

use super::records::{Block, Reader};

/// The scan itself is on one thread, and keeps no more of them busy.
const MAX_WORKERS: usize = 4;
/// Fewer are read before a thread has paid off.
const MIN_CHUNKS: usize = 8;

/// A chunk, and where it ends.
type Unpacked = Option<(Block, u64)>;

#[derive(Default)]
pub(super) struct ReadAhead {
    /// Each chunk's position, with the number of its worker.
    pending: VecDeque<(u64, usize)>,
    /// A worker ends when its receiver is dropped.
    workers: Vec<Receiver<Unpacked>>,
    spare: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl ReadAhead {
    pub fn start(path: &Path, chunks: &BTreeSet<u64>) -> Self {
        let mut own = Self::default();
        if chunks.len() < MIN_CHUNKS {
            return own;
        }
        let count = rayon::current_num_threads().min(MAX_WORKERS);
        own.pending = chunks.iter().copied().zip((0..count).cycle()).collect();
        for worker in 0..count {
            let positions: Vec<u64> = chunks.iter().copied().skip(worker).step_by(count).collect();
            let (sender, receiver) = sync_channel(2);
            let (reader, spare) = (Reader::open(path), Arc::clone(&own.spare));
            own.workers.push(receiver);
            std::thread::spawn(move || {
                let (mut reader, mut packed) = (reader.ok()?, Vec::new());
                positions.into_iter().try_for_each(|position| {
                    let data = spare.lock().pop().unwrap_or_default();
                    sender.send(reader.usual_chunk(position, &mut packed, data)).ok()
                })
            });
        }
        own
    }

    /// `None` if the scan must read it itself, and tell what is wrong with it. Positions must rise.
    pub fn take(&mut self, position: u64) -> Unpacked {
        while let Some((own, worker)) = self.pending.pop_front_if(|(own, _)| *own <= position) {
            let unpacked = self.workers[worker].recv().ok().flatten();
            if own == position {
                return unpacked;
            }
        }
        None
    }

    /// Its memory serves a later chunk.
    pub fn give_back(&self, block: Block) {
        let mut spare = self.spare.lock();
        if spare.len() < self.workers.len() {
            spare.push(block.data);
        }
    }
}
