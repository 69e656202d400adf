//! Makes the sample recording: a short drive, with the faults that its README lists.

mod canvas;
mod drive;
mod logs;
mod scenery;
mod sound;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use self::canvas::{Canvas, HEIGHT, WIDTH};
use self::scenery::Facing;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: make-sample FOLDER")?);
    std::fs::create_dir_all(&folder)?;
    film(&folder.join("front.mp4"), Facing::Front, (30_000, 1001), "null")?;
    film(&folder.join("rear.mp4"), Facing::Rear, (25, 1), "select=not(between(n\\,305\\,316))")?;
    // Packets of 20 ms are dropped after encoding, so the others keep their times.
    let microphone = "-f s16le -ar 48000 -ac 1 -i - -c:a flac -frame_size 960 -bsf:a noise=drop=between(n\\,470\\,479)";
    encode(&folder.join("mic.mka"), microphone, |pipe| pipe.write_all(&sound::samples(48_000)))?;
    for (name, text) in [("imu.csv", logs::imu(3060..3105)), ("gps.csv", logs::gps()), ("events.csv", logs::events())] {
        std::fs::write(folder.join(name), text)?;
    }
    Ok(())
}

fn film(path: &Path, facing: Facing, (frames, per_s): (u32, u32), filter: &str) -> anyhow::Result<()> {
    let arguments = format!(
        "-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {frames}/{per_s} -i - \
         -vf {filter},scale=768:432:out_color_matrix=bt709 -fps_mode passthrough -c:v libx264 -crf 27 -g 50 \
         -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709 -movflags +faststart"
    );
    encode(path, &arguments, |pipe| {
        let mut canvas = Canvas::default();
        let times = (0..).map(|frame| f64::from(frame * per_s) / f64::from(frames));
        times.take_while(|&time_s| time_s < drive::LENGTH_S - 0.01).try_for_each(|time_s| {
            scenery::draw(&mut canvas, facing, time_s);
            pipe.write_all(canvas.bytes())
        })
    })
}

fn encode(
    path: &Path,
    arguments: &str,
    feed: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-y"]).args(arguments.split_whitespace()).args(["-fflags", "+bitexact"]).arg(path);
    let mut child = ffmpeg.stdin(Stdio::piped()).spawn().context("ffmpeg cannot be started")?;
    feed(&mut child.stdin.take().context("ffmpeg has no input")?)?;
    ensure!(child.wait()?.success(), "ffmpeg could not write {}", path.display());
    Ok(())
}
