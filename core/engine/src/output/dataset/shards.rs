//! Writes batches into files of bounded size, out of sight until all are whole.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;
use hyperframes_model::StreamKind;
use hyperframes_store::atomic;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use tempfile::TempDir;

use super::{DatasetError, Description, Format, Target};
use crate::output::{draft_folder_beside, publish_folder};
use crate::schema::TRAINING_SET_DESCRIPTION;

const METADATA_KEY: &str = "hyperframes";
/// What a reader must hold at once.
const ROW_GROUP_BYTES: usize = 32 << 20;

enum Shard {
    Parquet(Box<ArrowWriter<File>>),
    Arrow(Box<FileWriter<BufWriter<File>>>),
}

pub(super) struct Shards<'a> {
    target: &'a Target<'a>,
    draft: TempDir,
    schema: Arc<Schema>,
    properties: WriterProperties,
    row_bytes: usize,
    /// About what the schema and the description take in a file.
    overhead: usize,
    names: Vec<String>,
    /// With its rows, and those of them that are not yet in a row group.
    current: Option<(Shard, usize, usize)>,
}

fn failed(path: &Path, cause: impl std::fmt::Display) -> DatasetError {
    DatasetError::Failed(format!("{}: {cause}", path.display()))
}

/// The folder must be absent or empty. If the target overwrites, it may also hold a training set and nothing else.
fn check_free(target: &Target<'_>) -> Result<(), DatasetError> {
    let folder = target.folder;
    if folder.symlink_metadata().is_err() {
        return Ok(());
    }
    let names: Vec<PathBuf> = folder
        .read_dir()
        .map_err(|_| failed(folder, "it is not a folder"))?
        .flatten()
        .map(|entry| entry.file_name().into())
        .collect();
    let is_set = Description::read(folder).is_ok_and(|set| {
        names.iter().all(|name| {
            name == Path::new(TRAINING_SET_DESCRIPTION) || set.shards.iter().any(|own| name == Path::new(own))
        })
    });
    match (names.is_empty(), is_set) {
        (false, false) => Err(failed(folder, "it holds other files than a training set, so it is left alone")),
        (false, true) if !target.overwrites => Err(failed(
            folder,
            "a training set is there already, and is kept; overwrite it (--overwrite) or choose another folder",
        )),
        _ => Ok(()),
    }
}

impl<'a> Shards<'a> {
    pub fn new(description: &Description, target: &'a Target<'a>) -> Result<Self, DatasetError> {
        check_free(target)?;
        let (_, draft) = draft_folder_beside(target.folder)
            .map_err(|error| failed(target.folder, hyperframes_formats::io_message(&error.kind().into())))?;
        let text = serde_json::to_string(description).map_err(|error| failed(target.folder, error))?;
        let schema = super::columns::schema(description)?.with_metadata([(METADATA_KEY.to_owned(), text.clone())]);
        let overhead = 3 * text.len() + 1000 * schema.fields().len();
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(vec![KeyValue::new(METADATA_KEY.to_owned(), text)]));
        for shape in &description.streams {
            let path = || ColumnPath::new(vec![shape.name.clone(), "list".to_owned(), "element".to_owned()]);
            properties = properties
                .set_column_dictionary_enabled(path(), false)
                .set_column_statistics_enabled(path(), EnabledStatistics::None);
            // Parquet stores a byte as a 32-bit integer, which would take four bytes in the plain encoding.
            if shape.kind == StreamKind::Video && shape.dtype != "png" {
                properties = properties.set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED);
            }
        }
        Ok(Self {
            target,
            draft,
            schema: Arc::new(schema),
            properties: properties.build(),
            row_bytes: description.row_bytes(),
            overhead,
            names: Vec::new(),
            current: None,
        })
    }

    fn close(&mut self) -> Result<(), Box<dyn Error>> {
        let file = match self.current.take() {
            Some((Shard::Parquet(writer), ..)) => writer.into_inner()?,
            Some((Shard::Arrow(writer), ..)) => writer.into_inner()?.into_inner()?,
            None => return Ok(()),
        };
        Ok(file.sync_all()?)
    }

    fn append(&mut self, batch: &RecordBatch) -> Result<(), Box<dyn Error>> {
        // Nothing grows by more than a quarter when it is encoded.
        let most = |rows: usize| rows * self.row_bytes / 4 * 5 + self.overhead;
        let would_take = match &self.current {
            Some((Shard::Parquet(writer), _, pending)) => writer.bytes_written() + most(pending + batch.num_rows()),
            Some((Shard::Arrow(_), rows, _)) => most(rows + batch.num_rows()),
            None => 0,
        };
        if would_take > self.target.shard_bytes && batch.num_rows() > 0 {
            self.close()?;
        }
        if self.current.is_none() {
            let extension = if self.target.format == Format::Arrow { "arrow" } else { "parquet" };
            let name = format!("part-{:05}.{extension}", self.names.len());
            let file = File::create_new(self.draft.path().join(&name))?;
            self.names.push(name);
            let shard = match self.target.format {
                Format::Parquet => Shard::Parquet(Box::new(ArrowWriter::try_new(
                    file,
                    Arc::clone(&self.schema),
                    Some(self.properties.clone()),
                )?)),
                Format::Arrow => Shard::Arrow(Box::new(FileWriter::try_new_buffered(file, &self.schema)?)),
            };
            self.current = Some((shard, 0, 0));
        }
        let Some((shard, rows, pending)) = self.current.as_mut().filter(|_| batch.num_rows() > 0) else {
            return Ok(());
        };
        *rows += batch.num_rows();
        *pending += batch.num_rows();
        match shard {
            Shard::Arrow(writer) => writer.write(batch)?,
            Shard::Parquet(writer) => {
                writer.write(batch)?;
                if *pending * self.row_bytes >= ROW_GROUP_BYTES.min(self.target.shard_bytes / 4) {
                    *pending = 0;
                    writer.flush()?;
                }
            }
        }
        Ok(())
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), DatasetError> {
        self.append(batch).map_err(|error| failed(self.target.folder, error))
    }

    pub fn finish(mut self, description: &mut Description) -> Result<(), DatasetError> {
        self.close().map_err(|error| failed(self.target.folder, error))?;
        check_free(self.target)?;
        description.shards = self.names;
        let folder = dunce::canonicalize(self.target.folder).unwrap_or_else(|_| self.target.folder.to_owned());
        let draft = self.draft.path();
        let publish = || -> io::Result<()> {
            atomic::write_durably(&draft.join(TRAINING_SET_DESCRIPTION), |out| {
                Ok(serde_json::to_writer_pretty(out, description)?)
            })?;
            let replaces = self.target.overwrites && folder.join(TRAINING_SET_DESCRIPTION).exists();
            publish_folder(draft, &folder, replaces)
        };
        publish().map_err(|error| failed(self.target.folder, hyperframes_formats::io_message(&error)))
    }
}
