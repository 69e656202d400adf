//! Precision and recall of hard cuts, beside the `scenedetect` program's.
//!
//! Each line of the labels is a clip's path, then the first frame of each new shot. The clips are judged as they
//! are, and then as films spliced from pieces of their shots, whose cuts are known by construction.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hyperframes_tests::product::{Scratch, items};

const PICTURE_BYTES: usize = 320 * 180 * 3;
const SPLICES: usize = 60;
const PIECE_FRAMES: Range<usize> = 16..40;
const LOOKS: [(&str, &str); 3] =
    [("plain", "null"), ("bars", "pad=320:320:0:70"), ("dark", "lutyuv=y=16+(val-16)*0.35")];

struct Clip {
    path: PathBuf,
    cuts: Vec<usize>,
}

pub fn run(labels: &Path) -> anyhow::Result<()> {
    let text = std::fs::read_to_string(labels).with_context(|| labels.display().to_string())?;
    let clip = |line: &str| -> anyhow::Result<Clip> {
        let mut words = line.split_whitespace();
        let path = std::path::absolute(labels.with_file_name(words.next().context("a line is empty")?))?;
        Ok(Clip { path, cuts: words.map(str::parse).collect::<Result<_, _>>()? })
    };
    let clips: Vec<Clip> = text.lines().map(clip).collect::<Result<_, _>>()?;
    ensure!(clips.len() > 1, "splicing needs two clips or more");
    let scratch = Scratch::default();
    report(&scratch, "clips", &clips);
    report(&scratch, "spliced", &spliced(&scratch, &clips));
    Ok(())
}

fn spliced(scratch: &Scratch, clips: &[Clip]) -> Vec<Clip> {
    let decode = |clip: &Clip| {
        let path = clip.path.display();
        scratch
            .ffmpeg(&format!("-i {path} -frames:v 720 -fps_mode passthrough -s 320x180 -pix_fmt rgb24 -f rawvideo -"))
    };
    let footage: Vec<Vec<u8>> = clips.iter().map(decode).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let film = |(name, filter): (&str, &str)| {
        let mut pictures = Vec::new();
        let mut cuts = Vec::new();
        let mut previous = usize::MAX;
        while cuts.len() <= SPLICES {
            let (index, length) = (rng.usize(..clips.len()), rng.usize(PIECE_FRAMES));
            let start = rng.usize(..=footage[index].len() / PICTURE_BYTES);
            let is_one_shot = !clips[index].cuts.iter().any(|cut| (start..start + length).contains(cut));
            let piece = footage[index].get(start * PICTURE_BYTES..(start + length) * PICTURE_BYTES);
            if let Some(piece) = piece.filter(|_| is_one_shot && index != previous) {
                cuts.push(pictures.len() / PICTURE_BYTES);
                pictures.extend(piece);
                previous = index;
            }
        }
        scratch.write("pictures", pictures);
        scratch.ffmpeg(&format!(
            "-f rawvideo -pix_fmt rgb24 -s 320x180 -i pictures -vf {filter} -pix_fmt yuv420p {name}.mp4"
        ));
        Clip { path: scratch.path(format!("{name}.mp4")), cuts: cuts.split_off(1) }
    };
    LOOKS.into_iter().map(film).collect()
}

fn ours(scratch: &Scratch, clip: &Path) -> Vec<usize> {
    let report = scratch.json(&format!("scenes {}", clip.display()));
    let cuts = items(&report["boundaries"]).iter().filter(|each| each["kind"] == "cut");
    cuts.filter_map(|each| usize::try_from(each["frame"].as_u64()?).ok()).collect()
}

fn theirs(scratch: &Scratch, clip: &Path, detector: &str) -> Option<Vec<usize>> {
    let mut command = scratch.command("scenedetect");
    command.args(["-q", "-i"]).arg(clip).args([detector, "list-scenes", "--skip-cuts", "-f", "scenes.csv"]);
    command.status().ok().filter(std::process::ExitStatus::success)?;
    // Below the header and the first scene, the second column counts frames from 1.
    let first_frame = |line: &str| line.split(',').nth(1)?.parse::<usize>().ok()?.checked_sub(1);
    String::from_utf8_lossy(&scratch.read("scenes.csv")).lines().skip(2).map(first_frame).collect()
}

fn report(scratch: &Scratch, set: &str, clips: &[Clip]) {
    for detector in ["hyperframes", "detect-adaptive", "detect-content"] {
        let detect = |clip: &Clip| match detector {
            "hyperframes" => Some(ours(scratch, &clip.path)),
            _ => theirs(scratch, &clip.path, detector),
        };
        let Some(found) = clips.iter().map(detect).collect::<Option<Vec<_>>>() else {
            println!("{set:8} {detector:16} scenedetect does not run here");
            continue;
        };
        let hits =
            clips.iter().zip(&found).flat_map(|(clip, found)| found.iter().filter(|cut| clip.cuts.contains(cut)));
        let (hits, reported) = (hits.count(), found.iter().map(Vec::len).sum::<usize>());
        let truths: usize = clips.iter().map(|clip| clip.cuts.len()).sum();
        println!("{set:8} {detector:16} precision {hits}/{reported}  recall {hits}/{truths}");
    }
}
