//! Long recordings, made once beside the program.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use hyperframes_tests::product::Scratch;

/// Six channels at 1 kHz.
pub fn write_log(path: &Path, seconds: u64) -> std::io::Result<()> {
    let mut log = BufWriter::new(File::create(path)?);
    let mut rng = fastrand::Rng::with_seed(1);
    writeln!(log, "timestamp_ns,gx,gy,gz,ax,ay,az")?;
    for row in 0..1000 * seconds {
        write!(log, "{}", 1_766_000_000_000_000_000 + row * 1_000_000 + rng.u64(..50_000))?;
        (0..6).try_for_each(|_| {
            write!(log, ",{}{}.{:06}", if rng.bool() { "-" } else { "" }, rng.u8(..2), rng.u32(..1_000_000))
        })?;
        writeln!(log)?;
    }
    log.flush()
}

/// 1080p30 H.264 with AAC: a minute and an hour at 4 Mbit/s, and ten hours at a twentieth of that. A log for each of the long ones.
/// The hour is also there as a transport stream and the minute as H.265, beside 24 s of 4K H.265 with a keyframe every 4 s.
pub fn folder() -> anyhow::Result<PathBuf> {
    let folder = std::env::current_exe()?.with_file_name("bench-inputs");
    if folder.exists() {
        return Ok(folder);
    }
    println!("Making 8 GB of inputs in {}", folder.display());
    let scratch = Scratch::default();
    let draft = tempfile::tempdir_in(folder.with_file_name(""))?;
    let pattern = "-f lavfi -i testsrc2=s=1920x1080:r=30:d=10";
    scratch.ffmpeg(&format!("{pattern},noise=c0s=9:c0f=t -c:v libx264 -preset veryfast -b:v 4M -g 60 take.mp4"));
    scratch.ffmpeg(&format!("{pattern} -c:v libx264 -preset veryfast -b:v 200k -g 60 small.mp4"));
    // A whole number of AAC's blocks and of the tone's periods, so that it loops without a seam.
    scratch.ffmpeg("-f lavfi -i sine=375:r=48000:d=9 -b:a 32k long.aac");
    scratch.ffmpeg("-ss 0.512 -i long.aac -frames:a 375 -c copy tone.aac");
    for (name, take, seconds) in
        [("minute.mp4", "take", 60), ("hour.mp4", "take", 3600), ("ten-hours.mp4", "small", 36_000)]
    {
        scratch.write("sound.aac", scratch.read("tone.aac").repeat(seconds / 8 + 1));
        let path = draft.path().join(name);
        scratch.ffmpeg(&format!(
            "-stream_loop {} -i {take}.mp4 -t {seconds} -i sound.aac -c copy {}",
            seconds / 10 - 1,
            path.display()
        ));
    }
    let out = draft.path().display();
    scratch.ffmpeg(&format!("-i {out}/hour.mp4 -c copy {out}/hour.ts"));
    let hevc = "-c:v libx265 -preset ultrafast -x265-params log-level=none:open-gop=0:keyint";
    scratch.ffmpeg(&format!("-i take.mp4 -b:v 3M {hevc}=60 hevc.mp4"));
    scratch.ffmpeg(&format!("-f lavfi -i testsrc2=s=3840x2160:r=30:d=4,noise=c0s=9:c0f=t -b:v 40M {hevc}=120 4k.mp4"));
    for name in ["hevc.mp4", "4k.mp4"] {
        scratch.ffmpeg(&format!("-stream_loop 5 -i {name} -c copy {out}/{name}"));
    }
    write_log(&draft.path().join("imu.csv"), 3600)?;
    write_log(&draft.path().join("ten-hours.csv"), 36_000)?;
    std::fs::rename(draft.keep(), &folder)?;
    Ok(folder)
}
