//! Input past a limit is refused with the cause, and no name or content leads anywhere else.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hyperframes_tests::fixtures::{H264, shot};
use hyperframes_tests::product::{Scratch, items};

#[test]
fn each_limit_is_named() {
    let scratch = Scratch::default().with_sample();
    scratch.write("long.csv", format!("time,x\n0,1\n1,{}\n", "9".repeat(2 << 20)));
    scratch.run("check long.csv").assert_refused(&["long.csv", "line 3", "1 MB"]);
    scratch.write("wide.csv", format!("time{}\n0{1}\n1{1}\n", ",x".repeat(10_000), ",1".repeat(10_000)));
    scratch.run("check wide.csv").assert_refused(&["wide.csv", "10001 columns"]);
    scratch.write(format!("{}log.csv", "deep/".repeat(40)), "time,x\n0,1\n");
    scratch.run("check deep").assert_refused(&["32 deep"]);
    (0..=2000).for_each(|index| scratch.write(format!("many/{index}.csv"), "time,x\n0,1\n"));
    scratch.run("check many").assert_refused(&["2001", "limit is 2000"]);
    scratch.run("frames sample --window 100ns").assert_refused(&["more than 100000000 hyperframes"]);
    scratch.run("frames sample --window 0").assert_refused(&["longer than zero"]);
    scratch.write("huge.y4m", "YUV4MPEG2 W30000 H30000 F25:1 C420\nFRAME\n");
    scratch.run("check huge.y4m").assert_refused(&["huge.y4m"]);
}

#[test]
fn a_playlist_opens_nothing_else() {
    let scratch = Scratch::default();
    scratch.film("other.ts", &shot(1, 25), H264);
    scratch.write("list.mp4", "ffconcat version 1.0\nfile other.ts\n");
    scratch.write("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n");
    for name in ["list.mp4", "list.m3u8"] {
        scratch.run(&format!("check {name}")).assert_refused(&[name]);
    }
}

#[test]
fn any_name_opens() {
    let scratch = Scratch::default();
    scratch.film("clip.mp4", &shot(1, 25), H264);
    for name in ["12:30:00.mp4".as_bytes(), "前 摄像头.MP4".as_bytes(), b"caf\xe9.mp4", b"concat:a|b%03d.mp4"] {
        scratch.write(std::path::Path::new("odd").join(OsStr::from_bytes(name)), scratch.read("clip.mp4"));
    }
    assert_eq!(scratch.faults("--deep odd"), [""; 0]);
    assert_eq!(items(&scratch.json("check odd")["streams"]).len(), 4);
}
