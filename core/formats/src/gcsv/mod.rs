//! Gyroflow's `.gcsv`: keys and values, and then rows of counts that those scale.

use std::collections::HashMap;
use std::path::Path;

use hyperframes_model::{Delta, Time};

use crate::table::{Schedule, TableBuilder, each_line};
use crate::{Format, Input, ReadError, Sink};

const QUANTITIES: [(&str, &str, &str); 3] = [("g", "gscale", "rad/s"), ("a", "ascale", "g"), ("m", "mscale", "gauss")];

pub(crate) struct Gcsv;

impl Format for Gcsv {
    fn name(&self) -> &'static str {
        "gcsv"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["gcsv"]
    }

    /// Loggers also write the format as `.csv` and `.txt`, so its first line tells.
    fn probe(&self, _: &Path, head: &[String]) -> bool {
        head.first().is_some_and(|line| line.starts_with("GYROFLOW IMU LOG") || line.starts_with("CAMERA IMU LOG"))
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }
}

/// A column's name with its unit, and its scale.
fn column(name: &str, keys: &HashMap<String, String>) -> (String, f64) {
    let quantity = QUANTITIES.iter().find(|(letter, ..)| name.len() == 2 && name.starts_with(letter));
    let scaled = quantity.and_then(|(_, key, unit)| Some((format!("{name} ({unit})"), keys.get(*key)?.parse().ok()?)));
    scaled.unwrap_or((name.to_owned(), 1.0))
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let mut keys: HashMap<String, String> = HashMap::new();
    let mut columns = Vec::new();
    let mut rows = TableBuilder::default();
    let mut tick: Option<f64> = None;
    each_line(&input.file.path, input.progress, |line, text, is_unfinished| {
        let cells: Vec<&str> = text.split([',', ';', '\t']).map(|cell| cell.trim_matches([' ', '"'])).collect();
        if cells.iter().all(|cell| cell.is_empty()) {
            return;
        }
        if columns.is_empty() {
            let key = cells[0].to_lowercase();
            if matches!(&*key, "t" | "time") {
                columns = cells[1..]
                    .iter()
                    .filter(|name| !name.is_empty())
                    .map(|name| column(&name.to_lowercase(), &keys))
                    .collect();
                tick = keys.get("tscale").and_then(|scale| scale.parse().ok()).filter(|&scale: &f64| scale > 0.0);
            }
            if keys.len() < 1000
                && let Some(value) = cells.get(1)
            {
                keys.insert(key, (*value).to_owned());
            }
            return;
        }
        let values: Option<Vec<f64>> =
            cells.get(..=columns.len()).and_then(|cells| cells.iter().map(|cell| cell.parse().ok()).collect());
        let Some((values, tick)) = values.zip(tick) else {
            return rows.reject(line, is_unfinished, "it is not a number for each column");
        };
        // A tick of whole nanoseconds is exact at any count.
        let whole =
            Some(Delta::from_seconds_f64(tick)).filter(|whole| (whole.as_seconds_f64() / tick - 1.0).abs() < 1e-12);
        let time = whole.and_then(|tick| Delta::from_decimal(cells[0].as_bytes(), tick));
        rows.begin_row(Time::ZERO + time.unwrap_or_else(|| Delta::from_seconds_f64(values[0] * tick)), line);
        columns.iter().zip(&values[1..]).for_each(|((name, scale), value)| rows.set(name, value * scale));
    })?;
    let cause = match (columns.is_empty(), tick) {
        (true, _) => "it has no header such as t,gx,gy,gz",
        (_, None) => "it has no tscale, which says what its times count",
        _ => "none of its rows can be read",
    };
    let stream =
        rows.repaired().finish("Gyroflow", Schedule::Measured).ok_or_else(|| ReadError::Unfit(cause.to_owned()))?;
    let start = keys.get("timestamp").and_then(|start| Delta::from_decimal(start.as_bytes(), Delta::SECOND));
    let stamp = |start| hyperframes_media::Stamp {
        name: "timestamp",
        time: stream.timing.span().start + start,
        has_date: true,
        precision: Delta::SECOND,
        timecode: None,
    };
    sink.stamps.extend(start.map(stamp));
    sink.streams.push(stream);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing;

    #[test]
    fn counts_are_scaled_under_any_extension() {
        let text = "GYROFLOW IMU LOG\ntscale,0.001\ngscale,0.5\nt,gx\n0,2\n5,4\n10,6\n";
        for name in ["log.gcsv", "log.csv"] {
            let stream = &testing::read(name, text).unwrap().streams[0];
            assert_eq!(testing::channel(stream, "gx (rad/s)"), [1.0, 2.0, 3.0], "{name}");
            assert_eq!(testing::millis(stream), [0, 5, 10], "{name}");
        }
    }

    #[test]
    fn a_log_without_a_time_scale_is_refused() {
        let error = testing::read("log.gcsv", "GYROFLOW IMU LOG\nt,gx\n0,2\n").unwrap_err();
        assert_eq!(error, "it has no tscale, which says what its times count");
    }
}
