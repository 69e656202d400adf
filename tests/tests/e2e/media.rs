//! What the index says of video and sound files, and how their pictures look.

use hyperframes_tests::fixtures::{H264, HEIGHT, WIDTH, shot, tone};
use hyperframes_tests::product::Scratch;

#[test]
fn holes_in_picture_and_sound_are_found_in_every_container() {
    let scratch = Scratch::default();
    for name in ["clip.mp4", "clip.mkv", "clip.ts"] {
        scratch.film(
            name,
            &shot(1, 100),
            &format!("-vf select=not(between(n\\,40\\,46)) -fps_mode passthrough {H264}"),
        );
        assert_eq!(scratch.faults(name), ["gap 1600..1880 7"], "{name}");
    }
    scratch.record("mic.mka", &tone(3), "-c:a flac -frame_size 960 -bsf:a noise=drop=between(n\\,50\\,54)");
    assert_eq!(scratch.faults("mic.mka"), ["gap 1000..1100 4800"]);
}

#[test]
fn a_wrapping_transport_stream_clock_loses_nothing() {
    let scratch = Scratch::default();
    scratch.film("wrap.ts", &shot(1, 100), &format!("{H264} -output_ts_offset 95440"));
    assert_eq!(scratch.faults("wrap.ts"), [""; 0]);
    assert_eq!(scratch.json("check wrap.ts")["duration_ns"], 4_000_000_000_u64);
}

#[test]
fn a_truncated_file_gives_what_it_holds() {
    let scratch = Scratch::default();
    scratch.film("whole.mp4", &shot(1, 100), &format!("{H264} -movflags +faststart"));
    scratch.film("whole.mkv", &shot(1, 100), H264);
    scratch.record("whole.wav", &tone(4), "");
    for extension in ["mp4", "mkv", "wav"] {
        let whole = scratch.read(&format!("whole.{extension}"));
        let name = format!("cut.{extension}");
        scratch.write(&name, &whole[..whole.len() * 6 / 10]);
        let (faults, length_ns) =
            (scratch.faults(&name), scratch.json(&format!("check {name}"))["duration_ns"].as_i64());
        assert!(faults.len() == 1, "{name}: {faults:?}");
        assert!(faults[0].starts_with("truncated"), "{name}: {faults:?}");
        assert!((1_400_000_000..2_700_000_000).contains(&length_ns.unwrap()), "{name}");
    }
}

fn middle_pixel(scratch: &Scratch, name: &str) -> Vec<u8> {
    assert_eq!(scratch.run(&format!("still {name} --at 0 --out still.png")).status, Some(0));
    scratch.ffmpeg("-i still.png -vf crop=1:1 -pix_fmt rgb24 -f rawvideo -")
}

#[test]
fn colours_follow_the_matrix_and_the_range() {
    let scratch = Scratch::default();
    for (matrix, tag, range) in [("bt709", "bt709", "tv"), ("bt601", "smpte170m", "tv"), ("bt709", "bt709", "pc")] {
        scratch.ffmpeg(&format!(
            "-f lavfi -i color=0x20c040:64x64:d=0.2,format=rgb24 -vf scale=out_color_matrix={matrix}:out_range={range} \
             -pix_fmt yuv420p -colorspace {tag} -color_range {range} green.mp4"
        ));
        let pixel = middle_pixel(&scratch, "green.mp4");
        assert!(
            pixel.iter().zip([32, 192, 64]).all(|(got, wanted)| got.abs_diff(wanted) <= 4),
            "{tag} {range}: {pixel:?}"
        );
    }
}

#[test]
fn hdr_highlights_stay_apart_and_are_called_approximate() {
    let scratch = Scratch::default();
    // About 200 and 1000 cd/m².
    let [white, highlight] = ["0x949494", "0xc0c0c0"].map(|grey| {
        scratch.ffmpeg(&format!(
            "-f lavfi -i color={grey}:64x64:d=0.2 -c:v ffv1 -pix_fmt yuv420p10le -color_trc smpte2084 hdr.mkv"
        ));
        middle_pixel(&scratch, "hdr.mkv")[1]
    });
    assert!(white > 170, "{white} {highlight}");
    assert!(highlight > white + 30, "{white} {highlight}");
    assert_eq!(scratch.json("check hdr.mkv")["findings"][0]["kind"], "approximate_colour");
}

#[test]
fn sizes_are_as_displayed() {
    let scratch = Scratch::default();
    scratch.film("wide.mp4", &shot(1, 5), &format!("-vf setsar=2 {H264}"));
    let stream = &scratch.json("check wide.mp4")["streams"][0];
    assert_eq!([&stream["width"], &stream["height"]], [2 * WIDTH, HEIGHT]);

    // A quarter turn in the track header's matrix, which each version of ffmpeg asks for with another flag.
    scratch.film("flat.mp4", &shot(1, 5), H264);
    let mut bytes = scratch.read("flat.mp4");
    let matrix = bytes.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    bytes[matrix..matrix + 20].copy_from_slice([0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).as_flattened());
    scratch.write("phone.mp4", bytes);
    scratch.run("still phone.mp4 --at 0 --out still.png");
    let [ours, theirs] = ["still.png", "phone.mp4"]
        .map(|name| scratch.ffmpeg(&format!("-i {name} -frames:v 1 -pix_fmt gray -f rawvideo -")));
    assert!(ours.len() == theirs.len());
    assert!(ours.iter().zip(theirs).all(|(a, b)| a.abs_diff(b) < 6));
    assert_eq!(scratch.json("check phone.mp4")["streams"][0]["width"], HEIGHT);
}

/// Fragments have no sample table, so their packets are all read.
#[test]
fn a_long_mp4_is_indexed_from_its_tables_as_if_it_were_read() {
    use hyperframes_media::Track;

    let scratch = Scratch::default();
    let source = "-f lavfi -i testsrc2=s=64x48:r=50:d=50 -f lavfi -i sine=d=50:r=48000 -vf select=not(between(n\\,1200\\,1209)) -fps_mode passthrough";
    for (name, codec) in [("closed", "-g 30 -bf 3"), ("open", "-g 30 -bf 3 -x264-params open-gop=1"), ("flat", "-bf 0")]
    {
        scratch.ffmpeg(&format!("{source} -c:v libx264 -preset veryfast {codec} -c:a aac -aac_coder fast {name}.mp4"));
        scratch.ffmpeg(&format!("-i {name}.mp4 -c copy -movflags frag_keyframe+delay_moov {name}-read.mp4"));
        let [quick, read] = ["", "-read"].map(|ending| {
            hyperframes_media::index(&scratch.path(format!("{name}{ending}.mp4")), None, &|_| true).unwrap().tracks
        });
        let frames = |track: &Track| {
            (0..track.timing().len())
                .map(|frame| track.timing().time_of(frame) - track.timing().time_of(0))
                .collect::<Vec<_>>()
        };
        assert!(frames(&quick[0]) == frames(&read[0]), "{name}");
        assert!(quick[0].timing().keyframes() == read[0].timing().keyframes(), "{name}");
        assert_eq!((quick[0].timing().missing(), quick[1].timing().missing()), (10, 0));
        assert!(quick[1].timing().len().abs_diff(50 * 48_000) < 1024);
    }
    let whole = scratch.read("closed.mp4");
    scratch.ffmpeg("-i closed.mp4 -c copy -movflags +faststart front.mp4");
    scratch.write("cut.mp4", &scratch.read("front.mp4")[..whole.len() - 3000]);
    assert!(scratch.faults("cut.mp4").iter().any(|fault| fault.starts_with("truncated")));
}
