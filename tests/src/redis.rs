//! A private Redis on loopback.

use std::net::TcpListener;
use std::process::Stdio;

use crate::product::Scratch;
use crate::stage::{Running, wait_until};

pub const PASSWORD: &str = "s3cret-word";

pub struct Redis<'a> {
    scratch: &'a Scratch,
    port: String,
    /// Whether it keeps every write on the disk.
    is_durable: bool,
    server: Option<Running>,
}

impl<'a> Redis<'a> {
    pub fn start(scratch: &'a Scratch, is_durable: bool) -> Self {
        let port =
            TcpListener::bind("127.0.0.1:0").and_then(|probe| probe.local_addr()).expect("a port is free").port();
        let mut redis = Self { scratch, port: port.to_string(), is_durable, server: None };
        redis.restart();
        redis
    }

    pub fn kill(&mut self) {
        self.server = None;
    }

    /// With no chance to shut down in order.
    pub fn restart(&mut self) {
        self.kill();
        let mut command = self.scratch.command("redis-server");
        command.args(["--bind", "127.0.0.1", "--port", &self.port, "--save", "", "--requirepass", PASSWORD]);
        command.args(["--appendonly", if self.is_durable { "yes" } else { "no" }, "--appendfsync", "always"]);
        self.server = Some(Running(
            command.stdout(Stdio::null()).spawn().expect("redis-server is installed; ./dev test installs it"),
        ));
        wait_until("Redis answers", || self.ask("PING") == ["PONG"]);
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// The lines of the answer to a command whose words hold no spaces.
    pub fn ask(&self, command: &str) -> Vec<String> {
        let mut client = self.scratch.command("redis-cli");
        let output =
            client.env("REDISCLI_AUTH", PASSWORD).args(["--raw", "-p", &self.port]).args(command.split(' ')).output();
        String::from_utf8_lossy(&output.expect("redis-cli is installed").stdout).lines().map(str::to_owned).collect()
    }

    pub fn length(&self, stream: &str) -> usize {
        self.ask(&format!("XLEN {stream}")).concat().parse().unwrap_or(0)
    }

    pub fn entries(&self, stream: &str) -> Vec<serde_json::Value> {
        let words = self.ask(&format!("XRANGE {stream} - +"));
        words
            .windows(2)
            .filter(|pair| pair[0] == "json")
            .filter_map(|pair| serde_json::from_str(&pair[1]).ok())
            .collect()
    }
}
