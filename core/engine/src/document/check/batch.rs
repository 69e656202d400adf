//! Many checks at once.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::sync_channel;

use hyperframes_formats::Job;

use crate::output::report::Checked;

/// Hands each result to `take` as it comes. Each thread has a checker of its own, from `checker`.
pub fn in_parallel<C: FnMut(usize) -> Checked, E>(
    count: usize,
    job: &Job,
    checker: impl Fn() -> C + Sync,
    mut take: impl FnMut(usize, Checked) -> Result<(), E>,
) -> Result<(), E> {
    let (next, (sender, results)) = (AtomicUsize::new(0), sync_channel(0));
    // With two, a slow recording holds up no other even on one core.
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).max(2).min(count);
    std::thread::scope(|scope| {
        for sender in vec![sender; threads] {
            let (next, checker) = (&next, &checker);
            scope.spawn(move || {
                let mut check = checker();
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                indices
                    .take_while(|&index| index < count && !job.is_cancelled())
                    .try_for_each(|index| sender.send((index, check(index))).ok())
            });
        }
        let wanted = results
            .into_iter()
            .enumerate()
            .take_while(|(done, _)| job.report_progress((done + 1) as f64 / count as f64));
        wanted.map(|(_, result)| result).try_for_each(|(index, checked)| take(index, checked))
    })
}

/// The same, in order. What is ready before its turn waits on the disk, so that memory does not grow.
pub fn in_order<C: FnMut(usize) -> Checked>(
    count: usize,
    job: &Job,
    checker: impl Fn() -> C + Sync,
    mut take: impl FnMut(usize, Checked) -> io::Result<()>,
) -> io::Result<()> {
    let mut waiting = BTreeMap::new();
    let mut spool = tempfile::tempfile()?;
    let mut turn = 0;
    in_parallel(count, job, checker, |index, checked| {
        let bytes = serde_json::to_vec(&checked)?;
        waiting.insert(index, (spool.seek(SeekFrom::End(0))?, bytes.len()));
        spool.write_all(&bytes)?;
        while let Some((start, length)) = waiting.remove(&turn) {
            let mut bytes = vec![0; length];
            spool.seek(SeekFrom::Start(start))?;
            spool.read_exact(&mut bytes)?;
            take(turn, serde_json::from_slice(&bytes)?)?;
            turn += 1;
        }
        if waiting.is_empty() { spool.set_len(0) } else { Ok(()) }
    })
}
