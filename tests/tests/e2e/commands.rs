//! The commands, on the sample recording.

use hyperframes_tests::product::{Scratch, items};

#[test]
fn the_sample_has_the_faults_that_its_readme_lists_and_no_others() {
    let scratch = Scratch::default().with_sample();
    let readme = String::from_utf8(scratch.read("sample/README.md")).unwrap();
    let rows = readme.split("## Planted faults").nth(1).unwrap().lines().filter(|line| line.starts_with('|')).skip(2);
    let listed: Vec<Vec<&str>> = rows.map(|row| row.trim_matches('|').split('|').map(str::trim).collect()).collect();
    let report = scratch.json("check --deep sample");
    let found = items(&report["findings"]).iter().filter(|finding| finding["severity"] != "info").map(|finding| {
        let [stream, kind] = ["stream", "kind"].map(|field| finding[field].as_str().unwrap().to_owned());
        let [start, end] = ["start_ns", "end_ns"].map(|field| (finding[field].as_f64().unwrap() / 1e9).to_string());
        vec![stream, kind, start, end, finding["count"].to_string()]
    });
    assert_eq!(found.collect::<Vec<_>>(), listed);
    assert_eq!(listed.len(), 3);
}

#[test]
fn the_status_tells_clean_from_faulty_from_impossible() {
    let scratch = Scratch::default().with_sample();
    assert_eq!(scratch.run("check sample/front.mp4").status, Some(0));
    assert_eq!(scratch.run("check sample").status, Some(1));
    scratch.run("check sample absent.mp4").assert_refused(&["absent.mp4", "no such file"]);
}

#[test]
fn hyperframes_tile_and_add_up_to_the_streams() {
    let scratch = Scratch::default().with_sample();
    let report = scratch.json("check sample");
    for flags in ["--window 33ms", "--window 7s", "--level scene"] {
        let lines = scratch.run(&format!("frames sample {flags}")).json_lines();
        assert!(lines.windows(2).all(|pair| pair[0]["end_ns"] == pair[1]["start_ns"]));
        assert_eq!(lines.last().unwrap()["end_ns"], report["duration_ns"]);
        for stream in items(&report["streams"]).iter().filter(|stream| stream["kind"] != "event") {
            let id = stream["id"].as_str().unwrap();
            let total = |field| lines.iter().map(|line| line["streams"][id][field].as_u64().unwrap()).sum::<u64>();
            assert_eq!(stream["frames"], total("actual"), "{id}");
            assert_eq!(stream["missing"], total("expected") - total("actual"), "{id}");
        }
    }
}

#[test]
fn scenes_begin_at_the_shots() {
    let lines = Scratch::default().with_sample().run("frames sample --level scene").json_lines();
    let starts: Vec<_> = lines.iter().map(|line| line["start_ns"].as_i64().unwrap() / 1_000_000).collect();
    assert_eq!(starts, [0, 3000, 10_800, 20_400]);
}

#[test]
fn a_still_in_a_gap_is_the_held_frame_and_says_so() {
    let scratch = Scratch::default().with_sample();
    let still = |at: &str| scratch.run(&format!("still sample --stream rear.mp4 --at {at} --out {at}.png"));
    assert_eq!((still("12.16s").stderr, still("12.68s").status), (String::new(), Some(0)));
    assert!(still("12.5s").stderr.contains("gap of 12 frames"));
    assert_eq!(scratch.read("12.5s.png"), scratch.read("12.16s.png"));
    assert_ne!(scratch.read("12.5s.png"), scratch.read("12.68s.png"));
    still("31s").assert_refused(&["past the end"]);
    scratch.run("still sample --at 1s --out sample/front.mp4").assert_refused(&[".png"]);
}

#[test]
fn a_bad_file_is_named_and_the_others_open() {
    let scratch = Scratch::default().with_sample();
    scratch.write("sample/empty.wav", "");
    scratch.write("sample/words.mp4", "no video\n".repeat(50));
    let report = scratch.json("check sample");
    let unreadable = items(&report["findings"]).iter().filter(|finding| finding["kind"] == "unreadable");
    let names: Vec<_> =
        unreadable.map(|finding| finding["message"].as_str().unwrap().split(':').next().unwrap()).collect();
    assert_eq!((names, items(&report["streams"]).len()), (vec!["empty.wav", "words.mp4"], 6));
    scratch.run("check sample/empty.wav").assert_refused(&["empty.wav", "is empty"]);
}

#[test]
fn a_closed_pipe_stops_a_command_quietly_and_hides_no_failure() {
    let scratch = Scratch::default().with_sample();
    for (arguments, status) in [
        ("frames sample --window 1ms", 0),
        ("completions bash", 0),
        ("schema", 0),
        ("check sample", 1),
        ("check --each sample/front.mp4 sample/rear.mp4", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.command(hyperframes_tests::product::binary());
        let output = command.args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]), "{arguments}");
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let scratch = Scratch::default();
    scratch.run("man-pages .").assert_done();
    assert!(scratch.read("hyperframes-export.1").windows(5).any(|word| word == b"range"));
}
