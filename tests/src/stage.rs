//! A private display and sound server, on which the real window can be driven, seen and heard.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::product::{Scratch, binary};

pub const SCREEN: [usize; 2] = [1280, 720];
/// Long enough for the slowest machine; only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Ends when dropped.
pub struct Running(pub Child);

impl Running {
    /// Gives its exit status.
    pub fn finish(mut self) -> Option<i32> {
        wait_until("it has ended", || self.0.try_wait().is_ok_and(|status| status.is_some()));
        self.0.wait().ok()?.code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn start(command: &mut Command) -> Running {
    Running(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}; ./dev test installs it")))
}

pub struct Stage<'a> {
    scratch: &'a Scratch,
    display: String,
    _screen: Running,
    /// The recorder, and the server whose output it records.
    sound: Vec<Running>,
}

impl<'a> Stage<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        let arguments =
            format!("-displayfd 1 -noreset -nolisten tcp -screen 0 {}x{}x24 -fbdir .", SCREEN[0], SCREEN[1]);
        let mut screen =
            start(scratch.command("Xvfb").args(arguments.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null()));
        let announcement = BufReader::new(screen.0.stdout.take().expect("it is piped")).lines().next();
        let number = announcement.and_then(Result::ok).expect("Xvfb names its display");
        let mut stage = Self { scratch, display: format!(":{number}"), _screen: screen, sound: Vec::new() };

        // Without a cookie the server drops its clients, and without `norewinds` it stalls them.
        scratch.write("cookie", [0; 256]);
        let socket = format!("module-native-protocol-unix socket={} auth-anonymous=1", scratch.path("sound").display());
        let mut server = stage.command("pulseaudio");
        server.args(["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]);
        server.args(["-L", "module-null-sink sink_name=stage rate=48000 channels=2 norewinds=1", "-L", &socket]);
        let server = start(server.stderr(Stdio::null()));
        wait_until("the sound server answers", || {
            stage.command("pactl").arg("info").output().is_ok_and(|output| output.status.success())
        });
        let heard = std::fs::File::create(scratch.path("heard")).expect("the file can be made");
        let arguments = "-d stage.monitor --format=s16le --rate=48000 --channels=1 --latency-msec=20 --raw";
        stage.sound = vec![start(stage.command("parec").args(arguments.split(' ')).stdout(heard)), server];
        stage
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.scratch.command(program);
        command
            .env("DISPLAY", &self.display)
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("DBUS_SESSION_BUS_ADDRESS")
            .env("XDG_RUNTIME_DIR", self.scratch.path(""));
        command.env("PULSE_SERVER", format!("unix:{}", self.scratch.path("sound").display()));
        command.env("PULSE_COOKIE", self.scratch.path("cookie"));
        command
    }

    /// Any program. The window traces its frames into `.trace`.
    pub fn start(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Running {
        let mut command = self.command(&program);
        // Unless a test puts a zenity into `.bin`, the window has no file dialog, and asks for paths itself.
        if program.as_ref() == binary() {
            command.env("PATH", self.scratch.path(".bin")).env("HYPERFRAMES_TRACE", self.scratch.path(".trace"));
        }
        start(command.args(arguments.split_whitespace()))
    }

    /// Starts the window, and waits until it has this title and the keyboard.
    pub fn open(&self, arguments: &str, title: &str) -> Running {
        let window = self.start(binary(), arguments);
        self.focus(title);
        window
    }

    /// Waits for a window with this title, and gives it the keyboard.
    pub fn focus(&self, title: &str) {
        let focus = ["search", "--onlyvisible", "--name", title, "windowfocus", "--sync"];
        wait_until("the window appears", || {
            self.command("xdotool").args(focus).output().is_ok_and(|output| output.status.success())
        });
    }

    /// On the window that has the keyboard.
    pub fn drop_file(&self, file: &std::path::Path) {
        let focused = self.command("xdotool").args(["getwindowfocus", "-f"]).output().expect("xdotool runs").stdout;
        let window = String::from_utf8_lossy(&focused).trim().parse().expect("a window has the keyboard");
        crate::dropping::drop_file(&self.display, window, file).expect("the window takes the drop");
    }

    /// What the window has last traced of a drawing.
    pub fn traced(&self) -> serde_json::Value {
        String::from_utf8_lossy(&self.scratch.read(".trace"))
            .lines()
            .rev()
            .find_map(|line| line.parse().ok())
            .unwrap_or_default()
    }

    pub fn press(&self, key: &str) {
        self.xdotool(&format!("key {key}"));
    }

    pub fn xdotool(&self, arguments: &str) {
        assert!(self.command("xdotool").args(arguments.split(' ')).status().is_ok_and(|status| status.success()));
    }

    /// How many are connected to the sound server, with the recorder and the one who asks.
    pub fn sound_clients(&self) -> usize {
        self.command("pactl")
            .args(["list", "short", "clients"])
            .output()
            .map_or(0, |output| output.stdout.lines().count())
    }

    pub fn unplug_sound(&mut self) {
        self.sound.clear();
    }

    /// All that has been played so far.
    pub fn heard(&self) -> Vec<i16> {
        self.scratch.read("heard").as_chunks().0.iter().map(|&bytes| i16::from_le_bytes(bytes)).collect()
    }

    /// The screen's rows, as RGB.
    pub fn rows(&self) -> Vec<Vec<[u8; 3]>> {
        let dump = self.scratch.read("Xvfb_screen0");
        let pixels = dump[dump.len() - 4 * SCREEN[0] * SCREEN[1]..].as_chunks::<4>().0;
        pixels
            .chunks(SCREEN[0])
            .map(|row| row.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect())
            .collect()
    }
}
