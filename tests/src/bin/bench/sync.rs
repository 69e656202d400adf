//! How exact a sync is, how often it matches what is unrelated, and what an hour of sound costs.

use std::time::Instant;

use anyhow::Context;
use hyperframes_tests::pairs::{Device, Pairing};
use hyperframes_tests::product::{Scratch, binary, items};
use serde_json::Value;

const RELATED: u64 = 20;
const UNRELATED: u64 = 200;

fn second_source(pairing: Pairing, a: Device, b: Device) -> Value {
    let scratch = Scratch::default();
    scratch.json(&format!("sync {}", pairing.write(&scratch, a, b)))["sources"][1].clone()
}

#[expect(clippy::unnecessary_wraps, reason = "every benchmark has this type")]
pub fn accuracy() -> anyhow::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for pairing in Pairing::ALL {
        let (mut matched, mut worst_s, mut worst_ppm) = (0, 0.0_f64, None::<f64>);
        let (seconds, most_ppm) = if pairing == Pairing::Sounds { (190.0, 150.0) } else { (40.0, 0.0) };
        for world in 0..RELATED {
            let a = Device { world, seconds, ..Device::default() };
            let b = Device { offset_s: 20.0 * rng.f64() - 10.0, drift_ppm: most_ppm * (2.0 * rng.f64() - 1.0), ..a };
            let found = second_source(pairing, a, b);
            let Some(offset_ns) = found["offset_ns"].as_f64() else { continue };
            matched += 1;
            worst_s = worst_s.max((offset_ns / 1e9 - b.offset_s).abs());
            worst_ppm = found["drift_ppm"]
                .as_f64()
                .map(|ppm| (ppm - b.drift_ppm).abs().max(worst_ppm.unwrap_or(0.0)))
                .or(worst_ppm);
        }
        let is_matched = |&number: &u64| {
            let [a, b] = [1000, 2000].map(|first| Device {
                world: first + number,
                seconds: 8.0 + 32.0 * rng.f64(),
                ..Device::default()
            });
            !second_source(pairing, a, b)["offset_ns"].is_null()
        };
        let wrong = (0..UNRELATED).filter(is_matched).count();
        let drift = worst_ppm.map_or(String::new(), |ppm| format!(" and {ppm:.2} ppm"));
        println!(
            "{pairing:?}: {matched} of {RELATED} matched, at worst by {:.3} ms{drift} | unrelated {wrong} of {UNRELATED}",
            1e3 * worst_s
        );
    }
    Ok(())
}

/// Every pair of some files that have nothing to do with each other.
pub fn unrelated(files: &[String]) -> anyhow::Result<()> {
    let scratch = Scratch::default();
    let mut compared = 0;
    let mut matched = 0;
    for (a, b) in files.iter().enumerate().flat_map(|(index, a)| files[index + 1..].iter().map(move |b| (a, b))) {
        let output = scratch
            .command(binary())
            .args(["sync", "--json"])
            .arg(std::path::absolute(a)?)
            .arg(std::path::absolute(b)?)
            .output()?;
        let report: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let Some(found) = items(&report["sources"]).iter().find(|each| each["method"] != "reference") else { continue };
        let reason = found["reason"].as_str().unwrap_or_default();
        compared += usize::from(reason.is_empty() || reason.contains("unrelated") || reason.contains("repeats"));
        if !found["offset_ns"].is_null() {
            matched += 1;
            println!("{a} {b}: {} ns by {}, confidence {}", found["offset_ns"], found["signals"], found["confidence"]);
        }
    }
    println!("{matched} matches among {compared} pairs that could be compared");
    Ok(())
}

pub fn hour() -> anyhow::Result<()> {
    let scratch = Scratch::default();
    let a = Device { seconds: 3600.0, ..Device::default() };
    for (name, device) in [
        ("a.wav", a),
        ("b.wav", Device { offset_s: 7.0, drift_ppm: 50.0, ..a }),
        ("other.wav", Device { world: 1, ..a }),
    ] {
        scratch.record(name, &device.talk(), "");
    }
    for other in ["b.wav", "other.wav"] {
        let began = Instant::now();
        let output = scratch
            .command("time")
            .args(["-f", "%M"])
            .arg(binary())
            .args(["sync", "a.wav", other])
            .output()
            .context("GNU time is needed")?;
        let kilobytes: f64 = String::from_utf8_lossy(&output.stderr).trim().parse()?;
        let result = String::from_utf8_lossy(&output.stdout)
            .lines()
            .last()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        println!("sync-hour    {:6.2} s, {:.0} MB | {result}", began.elapsed().as_secs_f64(), kilobytes / 1e3);
    }
    let began = Instant::now();
    scratch.ffmpeg("-i a.wav -i b.wav -map 0 -map 1 -f null -");
    println!("sync-hour    {:6.2} s | ffmpeg, decoding only", began.elapsed().as_secs_f64());
    Ok(())
}
