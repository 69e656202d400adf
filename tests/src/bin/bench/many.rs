//! The time and the memory that `check --each` takes for few recordings and for many.

use std::time::Instant;

use anyhow::Context;
use hyperframes_tests::product::{Scratch, binary};

pub fn run() -> anyhow::Result<()> {
    for count in [100, 1000] {
        let scratch = Scratch::default().with_sample();
        let names = (0..count).map(|number| format!("run{number}"));
        for name in names.clone() {
            std::fs::create_dir(scratch.path(&name))?;
            scratch.list("sample").iter().try_for_each(|file| {
                std::fs::hard_link(scratch.path("sample").join(file), scratch.path(&name).join(file))
            })?;
        }
        for cache in ["empty", "full"] {
            let began = Instant::now();
            let mut command = scratch.command("time");
            command
                .args(["-q", "-f", "%M"])
                .arg(binary())
                .args(["check", "--each", "--csv", "all.csv", "--junit", "all.xml"]);
            let output = command.args(names.clone()).output().context("GNU time is needed")?;
            let kilobytes: f64 = String::from_utf8_lossy(&output.stderr).trim().parse()?;
            println!(
                "each         {:6.2} s, {:.0} MB in the largest process | {count} recordings, cache {cache}",
                began.elapsed().as_secs_f64(),
                kilobytes / 1e3
            );
        }
    }
    Ok(())
}
