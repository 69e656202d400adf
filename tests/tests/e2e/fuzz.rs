//! Seeded damage to every kind of file. `FUZZ_ROUNDS` and `FUZZ_SEED` make a longer hunt.

use fastrand::Rng;
use hyperframes_engine::Job;
use hyperframes_engine::formats::ImportChoices;
use hyperframes_engine::recording::{Recording, Request};
use hyperframes_model::assemble::Windows;
use hyperframes_tests::fixtures::{H264, shot, tone};
use hyperframes_tests::product::Scratch;

const TOKENS: [&str; 22] = [
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\"",
    "#",
    "-",
    ".",
    ":",
    "e99",
    "e-99",
    "9223372036854775807",
    "NaN",
    "inf",
    "\0",
    "时间",
    "{",
    "[[[",
    "}",
    ",seq,arrival",
    "T24:61:00+99:99",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn damaged(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..12) {
        // Headers decide the most, so half of the damage goes near the start.
        let reach = if rng.bool() { bytes.len().min(200) } else { bytes.len() };
        let start = rng.usize(..=reach);
        let end = (start + rng.usize(..40)).min(bytes.len());
        let (place, replacement) = match rng.u8(..8) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (start..end, Vec::new()),
            2 => (start..start, bytes[start..end].repeat(rng.usize(..30))),
            3 | 4 => (start..end.min(start + 4), (start..end.min(start + 4)).map(|_| rng.u8(..)).collect()),
            _ => (start..start, rng.choice(TOKENS).unwrap().into()),
        };
        bytes.splice(place, replacement);
    }
    bytes
}

/// Whatever opens must account for all its frames, and the rest must be refused by name.
fn hunt(files: &[(&str, Vec<u8>)], rounds: u64) {
    let (scratch, first_seed) = (Scratch::default(), setting("FUZZ_SEED", 0) << 32);
    for seed in first_seed..first_seed + rounds {
        let mut rng = Rng::with_seed(seed);
        let (name, original) = rng.choice(files).unwrap();
        scratch.write(name, damaged(&mut rng, original));
        let opened = std::panic::catch_unwind(|| {
            Recording::open(Request::new(vec![scratch.path(name)], ImportChoices::default()), &Job::default())
        });
        match opened.unwrap_or_else(|_| panic!("seed {seed} on {name} panicked")) {
            Err(error) => assert!(error.to_string().contains(name), "seed {seed}: {error}"),
            Ok(recording) => {
                let timeline = recording.timeline();
                let windows = Windows::equal(
                    timeline.end().since_zero().scaled(1, 7) + hyperframes_model::Delta::NANOSECOND,
                    timeline.end(),
                );
                let held: usize = windows
                    .unwrap()
                    .iter()
                    .flat_map(|window| timeline.counts(window.span))
                    .map(|counts| counts.actual)
                    .sum();
                assert_eq!(
                    held,
                    timeline.streams().iter().map(|stream| stream.timing().len()).sum::<usize>(),
                    "seed {seed} on {name}"
                );
            }
        }
    }
}

#[test]
fn damaged_tables() {
    let mut files = crate::tables::spellings();
    let rows = |row: usize| format!("{},{}.{:03},{row},1\n", 10 * row, row / 100, row % 100 * 10 + 7);
    files.push((
        "counted.csv",
        ["time_ms,arrival,seq,x\n".to_owned()].into_iter().chain((0..200).map(rows)).collect::<String>().into(),
    ));
    files.push(("events.csv", b"time,event\n1:02.5,\"go, now\"\n1:04,stop\n".to_vec()));
    hunt(&files, setting("FUZZ_ROUNDS", 1500));
}

#[test]
fn damaged_media() {
    let scratch = Scratch::default();
    let names = ["a.mp4", "a.mkv", "a.ts", "a.wav"];
    scratch.record("a.wav", &tone(1), "-ar 8000");
    for name in &names[..3] {
        scratch.film(name, &shot(1, 25), &format!("-i a.wav {H264} -c:a aac -movflags +faststart"));
    }
    hunt(&names.map(|name| (name, scratch.read(name))), setting("FUZZ_ROUNDS", 1500) / 5);
}

#[test]
fn damaged_device_logs() {
    hunt(&crate::devices::texts(), setting("FUZZ_ROUNDS", 1500));
}
