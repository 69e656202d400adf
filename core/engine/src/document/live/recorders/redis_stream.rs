//! Records a Redis stream as JSON Lines. It joins no group, so it takes nothing from the stream's consumers.

use std::time::Duration;

use hyperframes_formats::live::Header;
use hyperframes_formats::table::is_time_name;
use redis::{Value, cmd};
use serde_json::value::RawValue;

use crate::document::live::address::Address;
use crate::document::live::link::{Link, LinkState};
use crate::document::live::spool::SpoolFile;
use crate::output::publish::{self, Server};

const BLOCK_MS: usize = 100;
const MAX_ENTRIES: usize = 10_000;

fn items(value: &Value) -> &[Value] {
    value.as_sequence().unwrap_or_default()
}

fn text(value: &Value) -> String {
    if let Value::BulkString(bytes) = value { String::from_utf8_lossy(bytes).into_owned() } else { String::new() }
}

/// Numbers and objects stay as they were typed. An entry that names no time gets that of its id.
fn row(id: &str, fields: &[Value]) -> String {
    let (mut members, mut has_time) = (Vec::new(), false);
    for [name, value] in fields.as_chunks().0 {
        let (name, value) = (text(name), text(value));
        let is_json = !value.contains('\n') && serde_json::from_str::<&RawValue>(&value).is_ok();
        has_time |= is_time_name(&name) || is_json && value.starts_with('{');
        members.push(format!(
            "{}:{}",
            serde_json::json!(name),
            if is_json { value } else { serde_json::json!(value).to_string() }
        ));
    }
    if !has_time {
        members.insert(0, format!("\"time_ms\":{}", id.split('-').next().unwrap_or_default()));
    }
    format!("{{{}}}\n", members.join(","))
}

pub(super) fn record(address: &Address, link: &Link) {
    let key = address.option("stream").unwrap_or_default();
    let server = publish::Address {
        url: address.without(&["stream", "from", "protocol"]).0,
        password: std::env::var("REDISCLI_AUTH").ok(),
        key: key.to_owned(),
        shards: 1,
        retry_for: Duration::ZERO,
    };
    // After a lost connection it goes on where it was, so only what has been trimmed meanwhile is a gap.
    let mut last = address.option("from").map(str::to_owned);
    let mut output = None;
    link.keep_connected(|| {
        let mut redis = Server::connect(&server, &link.spool.job)?.connection;
        if last.is_none() {
            let newest: Value = cmd("XREVRANGE").arg(key).arg("+").arg("-").arg("COUNT").arg(1).query(&mut redis)?;
            last = Some(items(&newest).first().and_then(|entry| items(entry).first()).map_or("0".to_owned(), text));
        }
        link.set(LinkState::Up);
        while !link.is_stopped() {
            let mut read = cmd("XREAD");
            read.arg("COUNT").arg(MAX_ENTRIES).arg("BLOCK").arg(BLOCK_MS).arg("STREAMS").arg(key).arg(&last);
            let (reply, mut rows): (Value, _) = (read.query(&mut redis)?, String::new());
            for entry in items(&reply).iter().filter_map(|stream| items(stream).get(1)).flat_map(items) {
                if let [id, fields] = items(entry) {
                    rows += &row(last.insert(text(id)), items(fields));
                }
            }
            let output = match &mut output {
                _ if rows.is_empty() => continue,
                Some(output) => output,
                None => output.insert(SpoolFile::announced(
                    &link.spool,
                    &format!("{}.jsonl", address.name()),
                    &Header::new(true, None),
                )?),
            };
            output.write(rows.as_bytes(), Some(link.spool.now()))?;
        }
        Ok(())
    });
}
