//! A folder of sampled pictures, named by their content and kept within limits.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use hyperframes_media::Picture;
use hyperframes_store::atomic;
use twox_hash::XxHash3_128;

use crate::analysis::sampling::{Fit, Sampling};
use crate::output::still;

#[derive(Clone, Debug, PartialEq)]
pub struct PictureOptions {
    pub folder: PathBuf,
    pub sampling: Sampling,
    pub size: Option<(usize, usize)>,
    pub fit: Fit,
    pub most_bytes: u64,
    pub most_age: Option<Duration>,
}

pub(super) struct Store<'a> {
    pub options: &'a PictureOptions,
    /// By when each was last referred to, with its size.
    files: BTreeMap<(SystemTime, String), u64>,
    used: HashMap<String, SystemTime>,
    bytes: u64,
}

impl<'a> Store<'a> {
    /// It never touches a file that is not named as its own are.
    pub fn open(options: &'a PictureOptions) -> io::Result<Self> {
        std::fs::create_dir_all(&options.folder)?;
        let own = |entry: std::fs::DirEntry| {
            let (id, metadata) = (entry.file_name().to_str()?.strip_suffix(".png")?.to_owned(), entry.metadata().ok()?);
            (id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
                .then_some(((metadata.modified().ok()?, id), metadata.len()))
        };
        let files: BTreeMap<_, _> = options.folder.read_dir()?.flatten().filter_map(own).collect();
        Ok(Self {
            options,
            bytes: files.values().sum(),
            used: files.keys().map(|(time, id)| (id.clone(), *time)).collect(),
            files,
        })
    }

    fn path(&self, id: &str) -> PathBuf {
        self.options.folder.join(id).with_extension("png")
    }

    /// Gives its id: the hash of its file.
    pub fn put(&mut self, picture: &Picture) -> io::Result<String> {
        let (mut png, now) = (Vec::new(), SystemTime::now());
        still::encode_png(&mut png, picture)?;
        let id = format!("{:032x}", XxHash3_128::oneshot(&png));
        atomic::write_whole(&self.path(&id), |out| out.write_all(&png))?;
        if let Some(before) = self.used.insert(id.clone(), now) {
            self.bytes -= self.files.remove(&(before, id.clone())).unwrap_or(0);
        }
        self.bytes += png.len() as u64;
        self.files.insert((now, id.clone()), png.len() as u64);
        let is_old = |time: SystemTime| {
            self.options.most_age.is_some_and(|most| now.duration_since(time).is_ok_and(|age| age > most))
        };
        while let Some(oldest) = self
            .files
            .first_entry()
            .filter(|oldest| oldest.key().1 != id && (self.bytes > self.options.most_bytes || is_old(oldest.key().0)))
        {
            let ((_, old), bytes) = oldest.remove_entry();
            std::fs::remove_file(self.path(&old)).ok();
            self.used.remove(&old);
            self.bytes -= bytes;
        }
        Ok(id)
    }
}
