//! Copies some messages into a new MCAP file, with their channels and schemas.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use mcap::records::{MessageHeader, Metadata};
use mcap::{McapError, WriteOptions};

use super::records::Fetcher;
use super::{Messages, RULES};

fn failure(error: McapError) -> io::Error {
    if let McapError::Io(error) = error { error } else { io::Error::other(error) }
}

/// `wanted` are topics of one source, each with the numbers of its messages. They keep their order and their bytes.
pub(crate) fn write(wanted: &[(&Messages, Vec<usize>)], out: File, advance: &dyn Fn(f64) -> bool) -> io::Result<()> {
    let bag = &wanted[0].0.bag;
    let mut writer = WriteOptions::new()
        .profile(&bag.profile)
        .library("hyperframes")
        .create(BufWriter::new(out))
        .map_err(failure)?;
    let mut all = Vec::new();
    for (Messages { channel, places, .. }, numbers) in wanted {
        let schema = &channel.schema;
        let schema = if schema.encoding.is_empty() {
            0
        } else {
            writer.add_schema(&schema.name, &schema.encoding, &schema.data).map_err(failure)?
        };
        let id = writer.add_channel(schema, &channel.topic, &channel.encoding, &channel.metadata).map_err(failure)?;
        all.extend(numbers.iter().map(|&number| (places[number], id)));
    }
    let rules = wanted.iter().map(|(own, _)| Ok((own.channel.topic.clone(), serde_json::to_string(&own.rule)?)));
    writer
        .write_metadata(&Metadata { name: RULES.to_owned(), metadata: rules.collect::<io::Result<_>>()? })
        .map_err(failure)?;
    all.sort_unstable();
    let mut fetcher = Fetcher::default();
    for (done, &(place, channel_id)) in all.iter().enumerate() {
        let (header, data) =
            fetcher.message(&bag.files, place).ok_or_else(|| io::Error::other("it has changed since it was opened"))?;
        writer.write_to_known_channel(&MessageHeader { channel_id, ..header }, data).map_err(failure)?;
        if !advance(done as f64 / all.len() as f64) {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
    writer.finish().map_err(failure)?;
    writer.into_inner().flush()
}
