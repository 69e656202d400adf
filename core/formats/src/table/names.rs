//! What a column's name says about it.

use crate::TimeUnit;

const TIME_WORDS: &[&str] = &[
    "time",
    "timestamp",
    "timestamps",
    "stamp",
    "datetime",
    "date",
    "ts",
    "t",
    "epoch",
    "unix",
    "unixtime",
    "utc",
    "elapsed",
    "uptime",
    "zeit",
    "zeitstempel",
    "uhrzeit",
    "datum",
    "temps",
    "horodatage",
    "heure",
    "tiempo",
    "fecha",
    "hora",
    "tempo",
    "tijd",
    "время",
];
const TIME_IDEOGRAMS: &[&str] = &["时间", "時間", "时刻", "時刻", "日期", "日時", "年月日", "시간"];
const ARRIVAL_WORDS: &[&str] =
    &["arrival", "arrived", "received", "receive", "reception", "receipt", "recv", "rcv", "rx"];
const ARRIVAL_IDEOGRAMS: &[&str] = &["到达", "到達", "接收"];
/// They qualify a time without making it another quantity.
const FILLER_WORDS: &[&str] =
    &["at", "in", "since", "header", "field", "wall", "local", "host", "system", "sensor", "start", "frame"];

/// A column's name as lower-case words.
pub(super) struct Name(Vec<String>);

impl Name {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        let mut previous = ' ';
        for letter in name.chars() {
            // `timeMs` is two words, but `mS` is one.
            let in_word = spaced.chars().rev().take_while(|each| each.is_alphabetic()).take(2).count();
            if letter.is_uppercase() && previous.is_lowercase() && in_word > 1 {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase());
            previous = letter;
        }
        Self(
            spaced
                .split(|letter: char| !letter.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect(),
        )
    }

    fn has(&self, words: &[&str], ideograms: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()) || ideograms.iter().any(|part| word.contains(part)))
    }

    fn has_only_time_words_and(&self, more: &[&str]) -> bool {
        let is_known = |word: &str| [TIME_WORDS, FILLER_WORDS, more].iter().any(|words| words.contains(&word));
        let is_ideographic =
            |word: &str| [TIME_IDEOGRAMS, ARRIVAL_IDEOGRAMS].concat().iter().any(|part| word.contains(part));
        let is_factor = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit()) && self.unit().is_some();
        self.0.iter().all(|word| is_known(word) || is_factor(word) || is_ideographic(word) || unit_of(word).is_some())
    }

    /// 0 if it names nothing but a time, 1 if it mentions one.
    pub fn time_rank(&self) -> Option<usize> {
        let mentions = self.has(TIME_WORDS, TIME_IDEOGRAMS)
            || self.0.iter().any(|word| word.starts_with("time") || word.ends_with("time") || word.ends_with("stamp"));
        match (self.has_only_time_words_and(&[]) && !self.0.is_empty(), self.0.as_slice()) {
            // A letter alone is as likely a temperature or a height.
            (true, [only]) if only.len() == 1 => Some(1),
            (true, _) if mentions => Some(0),
            (true, _) if self.unit().is_some() || self.has(&["start"], &[]) => Some(1),
            _ => mentions.then_some(1),
        }
    }

    /// Whether it is one of `words`, and no error, accuracy or acceleration along it.
    pub fn is_angle(&self, words: &[&str]) -> bool {
        const BESIDE: &[&str] =
            &["gps", "gnss", "deg", "degrees", "position", "pos", "location", "fix", "field", "data", "geo"];
        self.has(words, &[])
            && self.0.iter().all(|word| words.contains(&word.as_str()) || BESIDE.contains(&word.as_str()))
    }

    /// Whether it says that it counts on through the steps or laps of a test.
    pub fn is_total(&self) -> bool {
        self.has(&["total", "cumulative", "accumulated", "test", "overall"], &["总", "累计"])
    }

    pub fn is_arrival(&self) -> bool {
        self.has(ARRIVAL_WORDS, ARRIVAL_IDEOGRAMS) && self.has_only_time_words_and(ARRIVAL_WORDS) && self.0 != ["rx"]
    }

    /// Whether it is a frame counter's.
    pub fn is_sequence(&self) -> bool {
        const ALONE: &[&str] =
            &["counter", "frame", "sample", "scan", "packet", "framenumber", "packetcounter", "序号"];
        const COUNTED: &[&str] = &["frame", "sample", "packet", "msg", "message"];
        const COUNTS: &[&str] = &["no", "nr", "num", "number", "index", "idx", "id", "count", "counter"];
        match self.0.as_slice() {
            [only] if ALONE.contains(&only.as_str()) => true,
            [what, count] if COUNTED.contains(&what.as_str()) && COUNTS.contains(&count.as_str()) => true,
            _ => self.has(&["seq", "sequence", "seqno", "seqnum"], &[]),
        }
    }

    /// Whether it says which device or kind of message a row is from. Satellites and tracked things are neither.
    pub fn is_key(&self) -> bool {
        const PUBLISHERS: &[&str] = &[
            "sensor",
            "device",
            "dev",
            "node",
            "tag",
            "source",
            "station",
            "imu",
            "module",
            "board",
            "channel",
            "topic",
            "stream",
            "camera",
            "probe",
            "can",
            "mac",
            "address",
            "addr",
            "serial",
            "type",
            "kind",
            "name",
            "id",
            "pid",
            "sensorid",
            "deviceid",
            "nodeid",
            "sensortype",
            "devicename",
            "anchor",
            "mote",
            "moteid",
            "设备",
            "设备名称",
        ];
        const QUALIFIERS: &[&str] = &["no", "number", "index", "msg", "message", "event", "record", "data", "row"];
        let is_known = |word: &String| PUBLISHERS.contains(&word.as_str()) || QUALIFIERS.contains(&word.as_str());
        self.has(PUBLISHERS, &[]) && self.0.iter().all(is_known)
    }

    pub fn is_date(&self) -> bool {
        self.has(&["date", "datum", "fecha"], &["日期", "年月日"]) && !self.has(&["time"], &[])
    }

    /// Whether it gives an event's extent, which is no measurement.
    pub fn is_extent(&self) -> bool {
        self.time_rank().is_some() || self.has(&["end", "stop", "duration", "length", "id"], &[])
    }

    pub fn unit(&self) -> Option<TimeUnit> {
        // `min`, `h` and `d` mean much else, so they count only at the end.
        let is_sure = |(index, unit): &(usize, TimeUnit)| {
            unit.length() <= TimeUnit::Seconds.length()
                || (*index > 0 && index + 1 == self.0.len())
                || self.0[*index].len() > 4
        };
        self.0
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(index, word)| Some((index, unit_of(word)?)))
            .find(is_sure)
            .map(|(_, unit)| unit)
    }

    /// Whether `other` is the same but for the unit, as `stamp.nanosec` is beside `stamp.sec`.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let stem = |name: &'_ Self| name.0.iter().filter(|word| unit_of(word).is_none()).cloned().collect::<Vec<_>>();
        stem(self) == stem(other)
    }
}

/// A name as lower-case words, whether they were parted by signs or by capitals.
pub fn words(name: &str) -> Vec<String> {
    Name::new(name).0
}

/// Whether a name says that it is a time, or is the usual `t`.
pub fn is_time_name(name: &str) -> bool {
    name == "t" || name.len() > 1 && Name::new(name).time_rank().is_some()
}

/// `ms`, or the end of a word such as `TIMEMS` or `时间毫秒`.
fn unit_of(word: &str) -> Option<TimeUnit> {
    let after_time = ["timestamp", "time", "时间戳", "时间"].iter().find_map(|time| word.strip_prefix(time));
    TimeUnit::from_word(after_time.filter(|unit| unit.len() > 1).unwrap_or(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_in_names() {
        for (name, unit) in [
            ("#timestamp [ns]", Some(TimeUnit::Nanoseconds)),
            ("Frame timestamp[nanosec]", Some(TimeUnit::Nanoseconds)),
            ("TimeUS", Some(TimeUnit::Microseconds)),
            ("Time (mS)", Some(TimeUnit::Milliseconds)),
            ("时间(毫秒)", Some(TimeUnit::Milliseconds)),
            ("seconds_elapsed", Some(TimeUnit::Seconds)),
            ("Time (min)", Some(TimeUnit::Minutes)),
            ("timestamps", None),
            ("min_time", None),
        ] {
            assert_eq!(Name::new(name).unit(), unit, "{name}");
        }
    }

    #[test]
    fn only_times_of_arrival_are_arrivals() {
        assert!(["arrival_ns", "recv_time", "ReceivedAt", "接收时间"].iter().all(|name| Name::new(name).is_arrival()));
        assert!(!["bytes_received", "rx", "rx_power"].iter().any(|name| Name::new(name).is_arrival()));
    }
}
