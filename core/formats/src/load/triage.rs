//! Tells whether a file that no reader takes may be recording data. In doubt, it may.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::signature;
use crate::table::is_time_name;
use crate::{file_name, pattern};

const HEAD_BYTES: u64 = 128 << 10;
/// A calibration or a list of settings is smaller.
const MAX_SETTINGS_BYTES: u64 = 1 << 20;
/// Fewer lines, objects or elements are no series.
pub(crate) const MIN_RECORDS: usize = 20;
/// Fewer numbers in JSON or XML are settings.
const MIN_NUMBERS: usize = 2000;
/// Fewer pictures in a folder are photos or figures.
pub(crate) const MIN_FRAMES: usize = 10;

const DOCUMENTS: &str = "bib doc docx drawio epub htm html ipynb key md odp odt pages pdf ppt pptx rst rtf svg tex";
const SETTINGS: &str =
    "a2l cfg conf dbc env idl ini launch lock msg plist properties proto ron rviz sdf toml urdf xacro";
const PROGRAMS: &str = "bat c cmake cpp css dll exe h hpp ino jar java js m ps1 py pyc r rs sh so";
const MODELS: &str = "3dl blend cube dae fbx glb mtl obj onnx pt pth safetensors step stl ttf";
/// What cameras, editors and systems leave beside a recording: proxies, thumbnails, indexes and checksums.
const LITTER: &str = "aae bdm bdmv bim clpi cpi ctg db3-shm db3-wal ico lnk lrf lrv md5 mhl mpl mpls pek pkf reapeaks sfk sha1 sha256 \
                      tdms_index thm url xmp";
const LITTER_NAMES: &[&str] =
    &["android.log.zip", "thumbs.db", "ehthumbs.db", "leinfo.sav", "indexervolumeguid", "wpsettings.dat"];
/// Pictures in a format that is not read.
const PICTURES: &str = "arw avif cr2 cr3 dng dpx exr gif gpr heic heif jp2 jxl nef orf pfm psd raf rw2";
/// In a name, these say that a file describes the rig and not a run.
const SETTING_WORDS: &[&str] = &[
    "calib",
    "camchain",
    "changelog",
    "checksum",
    "config",
    "distort",
    "extrinsic",
    "ffmpeg",
    "intrinsic",
    "licence",
    "license",
    "md5sum",
    "param",
    "readme",
    "setting",
    "sha1sum",
    "sha256sum",
    "sha512sum",
];

/// A key of JSON, an element or attribute of XML, or a key of YAML.
static KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""([^"\n]{1,40})"\s*:|<([\w:]{1,40})|\s([\w:]{1,40})="|\s([a-z_]{1,40}):\s"#));
/// A key or an element, and a list of many numbers or numbered values.
static LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z_]{1,40})"?\s*[:>]\s*[\[{]?(?:[\s"]*-?\d[\d.eE+-]*[",:\s]+){20}"#));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\s\[,:>]-?\d+(\.\d+)?"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([A-Za-z_][\w .\-/]*)[:=]"));
static LOG_LEVEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(trace|debug|info|warn|warning|error|fatal)\b"));

fn is_among(extensions: &str, extension: &str) -> bool {
    extensions.split_whitespace().any(|known| known == extension)
}

pub(crate) fn is_named_as_settings(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    SETTING_WORDS.iter().any(|word| name.contains(word))
}

/// What a file is, as far as its first bytes tell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nature {
    NoRecording,
    /// It is recording data only among many like it.
    Picture,
    /// A clause that says what it is and how to go on, and whether that names its format.
    Data {
        what: String,
        is_known: bool,
    },
}

impl Nature {
    fn unknown(what: &str) -> Self {
        Self::Data { what: what.to_owned(), is_known: false }
    }
}

/// `extension` is in lower case.
pub(crate) fn nature_of(path: &Path, extension: &str) -> io::Result<Nature> {
    let name = file_name(path).to_lowercase();
    let is_plainly_other =
        [DOCUMENTS, SETTINGS, PROGRAMS, MODELS, LITTER].iter().any(|known| is_among(known, extension));
    if is_plainly_other || LITTER_NAMES.contains(&&*name) || name.starts_with("~$") {
        return Ok(Nature::NoRecording);
    }
    if is_among(PICTURES, extension) || crate::pictures::is_picture(path) {
        return Ok(Nature::Picture);
    }
    let (file, mut head) = (File::open(path)?, Vec::new());
    let folder = path.with_file_name("");
    let is_settings =
        file.metadata()?.len() <= MAX_SETTINGS_BYTES && (is_named_as_settings(path) || is_named_as_settings(&folder));
    file.take(HEAD_BYTES).read_to_end(&mut head)?;

    // The readers of these formats have already judged the file.
    if matches!(
        (extension, &head[..]),
        ("parquet", [b'P', b'A', b'R', b'1', ..]) | ("mcap", [0x89, b'M', ..]) | ("xlsx" | "xlsm", [b'P', b'K', ..])
    ) {
        return Ok(Nature::NoRecording);
    }
    if let Some(format) = signature::format_of(&head, extension) {
        let what = format!("it is {}; {}", format.name, format.remedy);
        return Ok(if format.is_general && is_settings {
            Nature::NoRecording
        } else {
            Nature::Data { what, is_known: true }
        });
    }
    if is_settings || head.is_empty() || head.starts_with(b"%PDF") || head.starts_with(b"\x7fELF") {
        return Ok(Nature::NoRecording);
    }
    head.clear();
    crate::text::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    let controls = head.iter().filter(|byte| byte.is_ascii_control() && !b"\t\n\r\x0c\x1b".contains(byte)).count();
    if controls * 100 > head.len() {
        return Ok(Nature::unknown(
            "its format is not known; name it as an input if it is video or sound, or else convert it",
        ));
    }
    Ok(nature_of_text(&String::from_utf8_lossy(&head), extension))
}

fn nature_of_text(text: &str, extension: &str) -> Nature {
    let start = text.trim_start();
    let structured = match extension {
        "yaml" | "yml" => Some("YAML"),
        _ if extension == "json" || start.starts_with('{') => Some("JSON"),
        _ if start.starts_with('<') => Some("XML"),
        _ => None,
    };
    match structured {
        Some(syntax) if has_series(text, syntax) => {
            Nature::unknown(&format!("it holds a series in {syntax}; save that as CSV or JSON Lines"))
        }
        None if has_records(text) => {
            Nature::unknown("it holds lines of numbers in no known layout; save it as CSV with a column of times")
        }
        _ => Nature::NoRecording,
    }
}

/// Whether a time is given again and again, or there are more numbers than settings have.
fn has_series(text: &str, syntax: &str) -> bool {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for key in KEY.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
        *uses.entry(key.as_str()).or_default() += 1;
    }
    let is_unix_time = |key: &&&str| key.parse::<f64>().is_ok_and(|number| number > 1e9);
    let lists_times = |name: &str| is_time_name(name) || name == "coordinates";
    uses.iter().any(|(key, &count)| count >= MIN_RECORDS && (is_time_name(key) || *key == "when"))
        || uses.keys().filter(is_unix_time).count() >= MIN_RECORDS
        || LIST.captures_iter(text).any(|list| lists_times(&list[1]))
        || syntax != "YAML" && NUMBER.find_iter(text).nth(MIN_NUMBERS).is_some()
}

/// Whether many lines are rich in digits, and are neither settings nor a program's messages.
fn has_records(text: &str) -> bool {
    let lines: Vec<&str> = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(500).collect();
    let is_numeric = |line: &&&str| {
        let digits = line.bytes().filter(u8::is_ascii_digit).count();
        digits * 4 >= line.bytes().filter(u8::is_ascii_alphanumeric).count().max(1) && !LOG_LEVEL.is_match(line)
    };
    let numeric = lines.iter().filter(is_numeric).count();
    let keys: HashSet<_> = lines.iter().filter_map(|line| Some(SETTING.captures(line)?.get(1)?.as_str())).collect();
    let is_one_long_line = lines.len() < MIN_RECORDS && NUMBER.find_iter(text).nth(MIN_NUMBERS).is_some();
    is_one_long_line || numeric >= MIN_RECORDS && numeric * 3 >= lines.len() && keys.len() * 2 < lines.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(line: impl Fn(usize) -> String) -> String {
        (0..50).map(|number| line(number) + "\n").collect()
    }

    #[test]
    fn a_series_is_data_and_settings_are_not() {
        let is_data = |text: &str, extension| nature_of_text(text, extension) != Nature::NoRecording;
        assert!(is_data(&lines(|row| format!("AX:{row} AY:17 AZ:981")), "txt"));
        assert!(is_data(&format!("[{}]", lines(|row| format!(r#"{{"timestamp": {row}, "x": 1}},"#))), "json"));
        assert!(is_data(&lines(|row| format!(r#"<sample time="{row}"/>"#)), "xml"));
        assert!(is_data(&format!(r#"{{"time": [{}]}}"#, lines(|row| format!("{row}.5,"))), "json"));
        assert!(is_data(&format!("{{{}}}", lines(|row| format!(r#""17000000{row:02}": {{"x": 1}},"#))), "json"));
        assert!(is_data(&lines(|row| format!("- time: {row}\n  x: 1")), "yaml"));
        assert!(!is_data(&lines(|row| format!("K_{row}: 9.84e+02 0.00e+00 6.90e+02")), "txt"));
        assert!(!is_data(&lines(|row| format!("[17000000{row}.25] [INFO] [camera]: started")), "log"));
        assert!(!is_data(&lines(|row| format!("Take {row} went well, and the light held.")), "txt"));
        assert!(!is_data(r#"{"rig": 4, "start_time": 1700000000}"#, "json"));
    }
}
