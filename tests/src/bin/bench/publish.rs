//! A hundred cameras into a Redis on loopback, with a consumer reading along.

use std::time::Instant;

use hyperframes_tests::product::Scratch;
use hyperframes_tests::redis::Redis;
use hyperframes_tests::stage::wait_until;

const SOURCES: usize = 100;
const FPS: usize = 25;

pub fn run() -> anyhow::Result<()> {
    let scratch = Scratch::default();
    for (folder, seconds) in [("short", 10), ("long", 120)] {
        scratch
            .ffmpeg(&format!("-f lavfi -i testsrc=s=64x64:r={FPS}:d={seconds} -g {FPS} -pix_fmt yuv420p {folder}.mp4"));
        std::fs::create_dir(scratch.path(folder))?;
        (0..SOURCES).try_for_each(|number| {
            std::fs::hard_link(scratch.path(format!("{folder}.mp4")), scratch.path(format!("{folder}/{number}.mp4")))
        })?;
    }
    for (folder, seconds, speed) in [("short", 10, "1"), ("long", 120, "max")] {
        for window in ["1s", "40ms"] {
            let redis = Redis::start(&scratch, false);
            let _consumer = scratch.start(&format!("consume --from {}", redis.url()), "seen");
            wait_until("the group is there", || redis.ask("EXISTS hyperframes:0") == ["1"]);
            let began = Instant::now();
            let output = scratch.run(&format!(
                "publish {folder} --per-source --window {window} --speed {speed} --lossless --to {}",
                redis.url()
            ));
            anyhow::ensure!(output.status == Some(0), "{}", output.stderr);
            let entries: f64 = output.stdout.trim().trim_start_matches("Entries sent: ").parse()?;
            wait_until("all are read", || {
                redis.ask("XINFO GROUPS hyperframes:0").ends_with(&["lag".to_owned(), "0".to_owned()])
            });
            let elapsed = began.elapsed().as_secs_f64();
            let info = redis.ask("INFO");
            let figure = |name: &str| {
                info.iter().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok()).unwrap_or(0.0)
            };
            println!(
                "publish      {window:4} windows, speed {speed:3} | {:.0} frames/s as {:.0} entries/s | Redis: {:.2} s of CPU, {:.1} MB at most",
                (SOURCES * FPS * seconds) as f64 / elapsed,
                entries / elapsed,
                figure("used_cpu_sys:") + figure("used_cpu_user:"),
                figure("used_memory_peak:") / 1e6
            );
        }
    }
    Ok(())
}
