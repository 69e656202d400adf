//! Runs the real program in a scratch folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::stage::Running;

/// The `hyperframes` that was built beside the running test or benchmark, unless `HYPERFRAMES` names another.
pub fn binary() -> PathBuf {
    if let Some(other) = std::env::var_os("HYPERFRAMES") {
        return other.into();
    }
    let own = std::env::current_exe().expect("a running program has a path");
    let found = own.ancestors().skip(1).take(2).map(|folder| folder.join("hyperframes")).find(|path| path.is_file());
    found.expect("hyperframes is not built; run ./dev test")
}

pub fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sample-data")
}

pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json_lines(&self) -> Vec<Value> {
        assert!(matches!(self.status, Some(0 | 1)), "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
    }

    #[track_caller]
    pub fn assert_done(&self) {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
    }

    /// Asserts that the command refused, and named all of `causes`.
    #[track_caller]
    pub fn assert_refused(&self, causes: &[&str]) {
        assert_eq!(self.status, Some(2), "{}{}", self.stdout, self.stderr);
        assert!(causes.iter().all(|cause| self.stderr.contains(cause)), "{causes:?} not in: {}", self.stderr);
    }
}

/// A working folder, with a cache and settings of its own.
pub struct Scratch {
    work: TempDir,
    home: TempDir,
}

impl Default for Scratch {
    fn default() -> Self {
        let [work, home] = [(); 2].map(|()| tempfile::tempdir().expect("there is a folder for temporary files"));
        Self { work, home }
    }
}

impl Scratch {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.work.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("it is inside the folder")).expect("the folder can be made");
        std::fs::write(path, content).expect("the file can be written");
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect("the file is there")
    }

    /// The names in a folder, hidden ones too, in order.
    pub fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// Where the program keeps its cache, settings and state.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Copies the sample recording to `sample`.
    #[must_use]
    pub fn with_sample(self) -> Self {
        for entry in sample().read_dir().expect("the sample is there").flatten() {
            self.write(Path::new("sample").join(entry.file_name()), std::fs::read(entry.path()).expect("it is a file"));
        }
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.work.path())
            .env("XDG_CACHE_HOME", self.home.path())
            .env("XDG_CONFIG_HOME", self.home.path())
            .env("XDG_STATE_HOME", self.home.path());
        command
    }

    /// Runs `hyperframes` with arguments that hold no spaces.
    pub fn run(&self, arguments: &str) -> Output {
        let output = self.command(binary()).args(arguments.split_whitespace()).output().expect("hyperframes starts");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Output { status: output.status.code(), stdout, stderr }
    }

    /// Starts `hyperframes`, with its output going to the file `name` and its errors to `name.err`.
    pub fn start(&self, arguments: &str, name: &str) -> Running {
        let file =
            |ending: &str| std::fs::File::create(self.path(format!("{name}{ending}"))).expect("the file can be made");
        let mut command = self.command(binary());
        Running(
            command
                .args(arguments.split_whitespace())
                .stdout(file(""))
                .stderr(file(".err"))
                .spawn()
                .expect("hyperframes starts"),
        )
    }

    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json_lines().remove(0)
    }

    /// The warnings and errors of `check`, as `kind from..to count`, in milliseconds.
    pub fn faults(&self, arguments: &str) -> Vec<String> {
        let report = self.json(&format!("check {arguments}"));
        let describe = |finding: &Value| {
            let [start, end] =
                ["start_ns", "end_ns"].map(|field| (finding[field].as_f64().unwrap_or(0.0) / 1e6).round());
            format!("{} {start}..{end} {}", finding["kind"].as_str().unwrap_or_default(), finding["count"])
        };
        items(&report["findings"]).iter().filter(|finding| finding["severity"] != "info").map(describe).collect()
    }

    /// The messages of the findings of `check` that are of one kind.
    pub fn messages(&self, arguments: &str, kind: &str) -> Vec<String> {
        let report = self.json(&format!("check {arguments}"));
        let of_kind = items(&report["findings"]).iter().filter(|finding| finding["kind"] == kind);
        of_kind.map(|finding| finding["message"].as_str().unwrap_or_default().to_owned()).collect()
    }

    /// The streams of `check`, as `id kind frames`.
    pub fn streams(&self, arguments: &str) -> Vec<String> {
        let describe =
            |stream: &Value| format!("{} {} {}", stream["id"], stream["kind"], stream["frames"]).replace('"', "");
        items(&self.json(&format!("check {arguments}"))["streams"]).iter().map(describe).collect()
    }

    /// Exports a range into `out`, and gives the segment's folder.
    pub fn export(&self, inputs: &str, range: &str, out: &str) -> String {
        self.run(&format!("export {inputs} --range {range} --out {out}")).assert_done();
        format!(
            "{out}/{}",
            self.list(out)
                .iter()
                .find(|name| *name != "index.json" && !name.starts_with('.'))
                .expect("there is a segment")
        )
    }

    pub fn manifest(&self, folder: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("{folder}/manifest.json"))).expect("the manifest is JSON")
    }

    /// The values that `ffprobe` shows for some entries; at least one.
    pub fn probe(&self, file: &str, entries: &str) -> Vec<String> {
        let arguments = ["-v", "error", "-of", "default=nw=1:nk=1", "-show_entries", entries, file];
        let output = self.command("ffprobe").args(arguments).output().expect("ffprobe is installed");
        let values: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
        assert!(!values.is_empty(), "{file} has no {entries}");
        values
    }

    /// The size and the grey values of the picture at a time.
    pub fn still_at(&self, file: &str, at: &str) -> ([u32; 2], Vec<u8>) {
        self.run(&format!("still {file} --at {at} --out .still.png")).assert_done();
        let png = self.read(".still.png");
        let size = [16, 20].map(|at| u32::from_be_bytes(*png[at..].first_chunk().expect("a PNG has a header")));
        (size, self.ffmpeg("-i .still.png -pix_fmt gray -f rawvideo -"))
    }

    /// Runs `ffmpeg` with arguments that hold no spaces, and gives its standard output.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let output = self.command("ffmpeg").args(["-v", "error", "-y"]).args(arguments.split_whitespace()).output();
        let output = output.expect("ffmpeg is installed");
        assert!(output.status.success(), "ffmpeg {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().expect("it is a list")
}
