//! Keys, roles, choices, shifts and skew, from the flags through projects, profiles and exports.

use hyperframes_tests::fixtures::{H264, healthy_log, log, shot, tone, view};
use hyperframes_tests::product::{Scratch, items};

/// Two devices at 100 Hz in one table. The stamps of `right` are `behind_ms` off, and it loses rows 300 to 349.
fn rig(behind_ms: usize) -> Scratch {
    let row = |row: usize, device: &str, behind_ms: usize| {
        let time = 1_766_000_000_000 + 10 * row;
        format!("{},{},{device},{}.5\n", time - behind_ms, time + 3, row.pow(3) % 1009)
    };
    let both = |number| {
        row(number, "left", 0)
            + &if (300..350).contains(&number) { String::new() } else { row(number, "right", behind_ms) }
    };
    let scratch = Scratch::default();
    scratch.write(
        "run/rig.csv",
        "timestamp_ms,arrival_ms,device,x\n".to_owned() + &(0..1000).map(both).collect::<String>(),
    );
    scratch
}

fn ids(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let report = scratch.json(&format!("check {arguments}"));
    items(&report["streams"]).iter().map(|stream| stream["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn findings_and_clean_stretches_follow_the_choice_of_streams() {
    let scratch = rig(0);
    assert_eq!(ids(&scratch, "run --stream rig"), ["rig:left", "rig:right"]);
    assert_eq!(scratch.json("check run")["verdict"], "fail");
    for choice in ["--stream *:left", "--exclude rig:right", "--role rig:right=on-demand"] {
        assert_eq!(scratch.json(&format!("check run {choice}"))["verdict"], "pass", "{choice}");
        assert_eq!(scratch.run(&format!("segments run --clean 9s {choice}")).stdout.lines().count(), 2, "{choice}");
    }
    scratch.run("check run --stream rig:centre").assert_refused(&["rig:centre", "rig:left"]);
    scratch.run("check run --role rig=steady").assert_refused(&["on-demand"]);
}

#[test]
fn an_export_of_a_shared_table_opens_with_the_same_streams() {
    let scratch = rig(0);
    let folder = scratch.export("run", "2s..6s", "out");
    assert_eq!(ids(&scratch, &folder), ["rig:left", "rig:right"]);
    let report = scratch.json(&format!("check {folder}"));
    assert_eq!([0, 1].map(|stream| report["streams"][stream]["frames"].as_u64().unwrap()), [400, 350]);
}

#[test]
fn a_stream_on_a_wrong_clock_is_blamed_alone_and_its_shift_is_kept() {
    let scratch = rig(5000);
    let kinds = |arguments: &str| {
        let report = scratch.json(&format!("check {arguments}"));
        let faults = items(&report["findings"]).iter().filter(|finding| finding["severity"] != "info");
        faults.map(|finding| format!("{} {}", finding["kind"], finding["stream"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(kinds("run"), ["clock_offset rig:right", "gap rig:right"]);
    assert_eq!(kinds("run --shift rig:right=5s"), ["gap rig:right"]);
    scratch.run("check run --shift rig:right=5s --save-profile rig.ron");
    assert_eq!(kinds("run --profile rig.ron"), ["gap rig:right"]);
    scratch.run("sync run --save run.ron").assert_done();
    assert_eq!(kinds("run.ron"), ["gap rig:right"]);
}

#[test]
fn a_profile_limits_skew_delay_and_late_frames() {
    let scratch = rig(2);
    let skew = scratch.json("skew run --of rig:right --to rig:left");
    assert_eq!((&skew["median_ns"], &skew["frames"]), (&(-2_000_000).into(), &950.into()));
    let broken = |limit: &str| {
        let streams = format!(r#"[(id: "rig:right", longest_delay: "{limit}", late_percent: 1.0)]"#);
        let skews = format!(r#"[(of: "rig:right", to: "rig:left", at_most: "{limit}")]"#);
        let rest = format!(r#"settings: {{"watermark": "{limit}"}}, tolerances: (ignore: [gap]), deep: false"#);
        scratch.write("rig.ron", format!("(version: 2, streams: {streams}, skews: {skews}, {rest})"));
        let report = scratch.json("check run --profile rig.ron");
        items(&report["broken_rules"]).iter().map(|rule| rule["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(broken("6ms"), [""; 0]);
    assert_eq!(broken("0ms"), ["longest_delay", "skew"]);
}

#[test]
fn a_row_for_each_picture_follows_its_video() {
    let scratch = Scratch::default();
    scratch.write("run/notes.txt", "Take 3.");
    scratch.film("run/mouse.mp4", &shot(1, 60), H264);
    scratch.write("run/mouse_pose.csv", log("x,y\n", 60, &(0..0), |_, x, y| format!("{x},{y}")));
    let report = scratch.json("check run");
    assert_eq!((&report["streams"][1]["id"], &report["streams"][1]["rate_hz"]), (&"mouse/pose".into(), &25.0.into()));
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn dead_microphones_and_sensors_are_found_and_a_parked_robot_is_not() {
    let scratch = Scratch::default();
    scratch.write("run/healthy.csv", healthy_log(2));
    scratch.record("run/mic.wav", &vec![0; 96_000], "");
    scratch.record("run/stereo.wav", &tone(2), "-af pan=stereo|FL=c0");
    for (name, header) in [("imu", "ax,ay,az"), ("wheels", "left,right,speed")] {
        scratch.write(
            format!("run/{name}.csv"),
            log(&format!("time_ms,{header}\n"), 200, &(0..0), |row, _, _| format!("{},0,0,0", 10 * row)),
        );
    }
    let report = scratch.json("check run --deep");
    let faults = items(&report["findings"]).iter().filter(|finding| finding["severity"] != "info");
    let faults: Vec<_> =
        faults.map(|finding| format!("{} {}", finding["kind"], finding["stream"]).replace('"', "")).collect();
    assert_eq!(faults, ["dead mic/audio", "dead stereo/audio", "dead imu"]);
}

#[test]
fn copies_that_pad_lost_pictures_are_found_and_a_doubled_rate_is_not() {
    let scratch = Scratch::default();
    let lost = |frame: usize| if frame % 13 == 5 { frame - 1 } else { frame };
    scratch.film("padded.mp4", &(0..150).map(|frame| view(1, 2 * lost(frame))).collect::<Vec<_>>(), H264);
    scratch.film("doubled.mp4", &(0..150).map(|frame| view(1, frame / 2 * 2)).collect::<Vec<_>>(), H264);
    assert_eq!(
        scratch.messages("padded.mp4 --deep", "repeated"),
        ["12 frames lost in 12 places, and padded by copies"]
    );
    assert_eq!(scratch.json("check doubled.mp4 --deep")["verdict"], "pass");
}

#[test]
fn a_camera_that_loses_its_focus_is_blurred() {
    let scratch = Scratch::default();
    let blur = "boxblur=5:2:enable='between(t,3,5)'";
    scratch.ffmpeg(&format!("-f lavfi -i testsrc2=s=640x360:r=25:d=8 -vf {blur} {H264} soft.mp4"));
    assert_eq!(scratch.messages("soft.mp4 --deep", "blurred").len(), 1);
}

#[test]
fn a_soft_scene_is_not_blurred_while_its_caption_is_short() {
    let scratch = Scratch::default();
    let scene = "color=gray:s=320x180:r=25:d=8,geq=lum='128+40*sin((X+N)/5)*sin(Y/7)':cb=128:cr=128";
    let caption = "geq=lum='if(lt(Y,16),255*mod(floor(X/if(between(T,3,5),80,10)),2),lum(X,Y))':cb=128:cr=128";
    scratch.ffmpeg(&format!("-f lavfi -i {scene},{caption} {H264} captioned.mp4"));
    assert_eq!(scratch.messages("captioned.mp4 --deep", "blurred"), [""; 0]);
}
