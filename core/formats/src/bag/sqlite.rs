//! The messages of a rosbag2 file in SQLite, with the standard definitions where it brings none.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use hyperframes_model::Span;
use mcap::records::{Channel, MessageHeader};
use rusqlite::{Connection, OpenFlags, Row};

use super::container::{Damage, Take};
use super::records::{Record, Schema};
use crate::bytes::Bytes;
use crate::{Cancelled, Progress, ReadError, archive, table};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn unfit(error: rusqlite::Error) -> ReadError {
    ReadError::Unfit(format!("it is no whole ROS 2 bag ({error})"))
}

/// SQLite would write beside a file that it opens the usual way, even to read it.
pub(super) fn open(path: &Path) -> Result<Connection, ReadError> {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-wal");
    let mut path = std::path::absolute(path)?;
    // A recorder that was killed has its last messages in a journal, which is merged into a copy.
    if fs::metadata(&journal).is_ok_and(|journal| journal.len() > 0) {
        let merge = |folder: &Path| {
            fs::copy(&path, folder.join("bag.db3")).and_then(|_| fs::copy(&journal, folder.join("bag.db3-wal")))?;
            Connection::open(folder.join("bag.db3"))
                .and_then(|copy| copy.execute_batch("PRAGMA journal_mode=DELETE"))
                .map_err(unfit)
        };
        path = table::converted(Path::new(&journal), merge)?.join("bag.db3");
    }
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect::<Vec<_>>().concat();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let bag = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags).map_err(unfit)?;
    // With a writable schema, a file that is shorter than it declares still opens. A view could run for ever.
    bag.execute_batch("PRAGMA writable_schema=ON; PRAGMA trusted_schema=OFF").map_err(unfit)?;
    bag.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false).map_err(unfit)?;
    Ok(bag)
}

pub(super) fn log_span(path: &Path) -> Option<Span> {
    let query = "SELECT (SELECT min(timestamp) FROM messages), (SELECT max(timestamp) FROM messages)";
    let ends = |row: &Row<'_>| Ok([row.get::<_, i64>(0)?, row.get(1)?].map(hyperframes_model::Time::from_nanos));
    open(path).ok()?.query_row(query, [], ends).ok().map(|[first, last]| Span::new(first, last))
}

/// The definition of a standard type, and those that it uses.
fn standard_definition(name: &str) -> Option<String> {
    let all: HashMap<&str, &str> =
        include_str!("standard_types.txt").lines().filter_map(|line| line.split_once(": ")).collect();
    let (mut needed, mut text) = (vec![all.get_key_value(&*name.replace("/msg/", "/"))?], String::new());
    for done in 0.. {
        let Some(&(name, fields)) = needed.get(done) else { break };
        if done > 0 {
            text += &["=".repeat(80), format!("\nMSG: {name}\n")].concat();
        }
        text += &(fields.replace(", ", "\n") + "\n");
        for used in fields.split(", ").filter_map(|field| all.get_key_value(field.split([' ', '[']).next()?)) {
            if !needed.contains(&used) {
                needed.push(used);
            }
        }
    }
    Some(text)
}

/// Gives the id of each topic's channel.
fn declare(bag: &Connection, take: Take<'_>) -> Result<HashMap<i64, u16>, ReadError> {
    let mut ids = HashMap::new();
    let mut topics = bag.prepare("SELECT * FROM topics ORDER BY id").map_err(unfit)?;
    let mut rows = topics.query([]).map_err(unfit)?;
    for id in 1..u16::MAX {
        let Some(row) = rows.next().map_err(unfit)? else { break };
        let text = |column: &str| row.get::<_, String>(column).unwrap_or_default();
        let name = text("type");
        let query = "SELECT encoding, encoded_message_definition FROM message_definitions WHERE topic_type = ?1";
        let own = bag.query_row(query, [&name], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).ok();
        let standard = || Some(("ros2msg".to_owned(), standard_definition(&name)?));
        let (encoding, definition) = own.filter(|(_, text)| !text.is_empty()).or_else(standard).unwrap_or_default();
        take(Record::Schema(id, Schema { name, encoding, data: definition.into_bytes() }), 0, 0)?;
        let metadata = BTreeMap::from([("offered_qos_profiles".to_owned(), text("offered_qos_profiles"))]);
        let channel = Channel {
            id,
            schema_id: id,
            topic: text("name"),
            message_encoding: text("serialization_format"),
            metadata,
        };
        take(Record::Channel(channel), 0, 0)?;
        ids.insert(row.get("id").map_err(unfit)?, id);
    }
    Ok(ids)
}

fn message<'r>(row: &'r Row<'_>, channel_id: u16) -> Option<(MessageHeader, &'r [u8])> {
    let time = row.get::<_, i64>(0).ok()?.max(0).cast_unsigned();
    let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
    Some((header, row.get_ref(1).ok()?.as_bytes().ok()?))
}

pub(super) fn fetch(bag: &Connection, id: u64, data: &mut Vec<u8>) -> Option<MessageHeader> {
    let take = |row: &Row<'_>| {
        Ok(message(row, 0).map(|(header, bytes)| {
            bytes.clone_into(data);
            header
        }))
    };
    bag.query_row("SELECT timestamp, data FROM messages WHERE rowid = ?1", [id.cast_signed()], take).ok()?
}

/// Whether the file is shorter than the pages that its header counts.
fn is_cut(path: &Path) -> Option<bool> {
    let head = archive::head(path, 32);
    let page_bytes =
        Some(u16::from_be_bytes(Bytes(head.get(16..)?).array()?)).filter(|&own| own != 1).map_or(1 << 16, u64::from);
    Some(path.metadata().ok()?.len() < page_bytes * u64::from(u32::from_be_bytes(Bytes(head.get(28..)?).array()?)))
}

pub(super) fn scan(path: &Path, take: Take<'_>, progress: Progress<'_>) -> Result<Damage, ReadError> {
    take(Record::Header("ros2".to_owned()), 0, 0)?;
    let (bag, size) = (open(path)?, path.metadata()?.len());
    let ids = declare(&bag, take)?;
    let mut damage = Damage { is_cut: is_cut(path) == Some(true), ..Damage::default() };
    let query = "SELECT timestamp, data, topic_id, rowid FROM messages WHERE rowid >= ?1 ORDER BY rowid";
    let mut statement = bag.prepare(query).map_err(unfit)?;
    let (mut next, mut stride, mut bytes_read) = (0_i64, 1_i64, 0);
    // After a damaged page, the stride doubles until rows can be read again.
    while stride < 1 << 32 {
        let mut rows = statement.query([next + stride - 1]).map_err(unfit)?;
        let error = loop {
            let row = match rows.next() {
                Ok(Some(row)) => row,
                Ok(None) => return Ok(damage),
                Err(error) => break error,
            };
            let id = row.get::<_, i64>(3).ok().filter(|id| (next..1 << 62).contains(id));
            let channel = row.get(2).ok().and_then(|topic| ids.get(&topic).copied()).unwrap_or(0);
            let Some((id, (header, data))) = id.zip(message(row, channel)) else { break rusqlite::Error::InvalidQuery };
            take(Record::Message(header, data), id.cast_unsigned(), 0)?;
            next = id + 1;
            stride = 1;
            bytes_read += data.len();
            if id % 256 == 0 && !progress(bytes_read as f64 / size as f64) {
                return Err(Cancelled.into());
            }
        };
        if stride == 1 && !damage.is_cut {
            damage.chunks.push(error.to_string().to_lowercase());
        }
        stride *= 2;
    }
    Ok(damage)
}
