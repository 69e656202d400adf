//! Replays into a real Redis, with every hyperframe accounted for.

use std::collections::BTreeSet;

use hyperframes_tests::fixtures::{log, shot};
use hyperframes_tests::product::{Scratch, items};
use hyperframes_tests::redis::{PASSWORD, Redis};
use hyperframes_tests::stage::wait_until;
use serde_json::Value;

const STREAM: &str = "hyperframes:0";

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn indices(entries: &[Value]) -> Vec<u64> {
    entries.iter().map(|entry| number(&entry["index"])).collect()
}

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

fn printed(scratch: &Scratch, name: &str) -> Vec<Value> {
    text(scratch, name).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn a_restart_of_redis_or_of_the_publisher_loses_nothing_and_repeats_nothing() {
    for is_durable in [true, false] {
        let scratch = Scratch::default().with_sample();
        let mut redis = Redis::start(&scratch, is_durable);
        let publish = format!("publish sample --to {} --speed", redis.url());
        let publisher = scratch.start(&format!("{publish} 3"), "first");
        wait_until("some are sent", || redis.length(STREAM) > 10);
        redis.restart();
        let kept = redis.length(STREAM);
        wait_until("it has connected again", || redis.length(STREAM) > kept + 10);
        drop(publisher);
        scratch.run(&format!("{publish} max")).assert_done();
        assert_eq!(indices(&redis.entries(STREAM)), (0..300).collect::<Vec<_>>());
        assert!(scratch.run(&format!("{publish} max")).stderr.contains("--again"));
        scratch.run(&format!("{publish} max --again")).assert_done();
        let entries = redis.entries(STREAM);
        assert!(entries.len() == 600);
        assert!(entries[7]["id"] == entries[307]["id"]);
        assert!(entries[7]["series"] != entries[307]["series"]);
    }
}

#[test]
fn a_killed_consumers_entries_are_taken_over() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    scratch.run(&format!("publish sample --to {} --speed max", redis.url())).assert_done();
    let consume = format!("consume --from {} --reclaim-after 300ms", redis.url());
    let victim = scratch.start(&format!("{consume} --delay 50ms"), "victim");
    wait_until("it has begun", || printed(&scratch, "victim").len() >= 2);
    drop(victim);
    let heir = scratch.run(&format!("{consume} --until-idle 100ms"));
    assert!(heir.status == Some(0), "{}", heir.stderr);
    assert!(heir.stderr.contains("missing 0"), "{}", heir.stderr);
    let all: BTreeSet<_> = indices(&[printed(&scratch, "victim"), heir.json_lines()].concat()).into_iter().collect();
    assert_eq!((all, redis.ask(&format!("XPENDING {STREAM} hyperframes"))[0].as_str()), ((0..300).collect(), "0"));
}

#[test]
fn behind_a_slow_consumer_all_that_is_shed_is_declared_and_lossless_sheds_nothing() {
    for (flags, sheds) in [("--priority gps", true), ("--lossless", false)] {
        let scratch = Scratch::default().with_sample();
        let redis = Redis::start(&scratch, false);
        let consumer = scratch.start(&format!("consume --from {} --delay 5ms", redis.url()), "seen");
        wait_until("the group is there", || redis.ask(&format!("EXISTS {STREAM}")) == ["1"]);
        let output = scratch
            .run(&format!("publish sample --to {} --speed max --backlog-limit 20 --max-len 10 {flags}", redis.url()));
        assert!(output.status == Some(0), "{}", output.stderr);
        assert!(output.stderr.contains("% of the limit"), "{}", output.stderr);
        assert!(redis.length(STREAM) <= 22);
        wait_until("the last has been read", || {
            printed(&scratch, "seen").last().is_some_and(|entry| entry["is_last"] == true)
        });
        drop(consumer);

        let entries = printed(&scratch, "seen");
        let lines = scratch.run("frames sample").json_lines();
        let streams = |of: &[Value]| {
            of.iter().flat_map(|entry| entry["streams"].as_object().unwrap().clone()).collect::<Vec<_>>()
        };
        let kept = |stream: &Value| {
            items(&stream["positions"]).iter().map(|run| number(&run[1]) - number(&run[0])).sum::<u64>()
        };
        let before = |what: &str| entries.iter().map(|entry| number(&entry["shed_before"][what])).sum::<u64>();
        assert_eq!((entries.len() as u64 + before("hyperframes"), before("hyperframes") > 0), (300, sheds));
        let told: u64 = streams(&entries).iter().map(|(_, stream)| kept(stream) + number(&stream["shed"])).sum();
        assert_eq!(
            told + before("frames"),
            streams(&lines).iter().map(|(_, stream)| number(&stream["actual"])).sum::<u64>()
        );
        assert_eq!(
            streams(&entries).iter().filter(|(id, _)| id == "gps").map(|(_, stream)| kept(stream)).sum::<u64>(),
            60
        );
        let keyframes = |of: &[Value], is_kept: &dyn Fn(&Value) -> bool| {
            streams(of).iter().filter(|(_, stream)| stream["has_keyframe"] == true && is_kept(stream)).count()
        };
        assert_eq!(keyframes(&entries, &|stream| kept(stream) > 0), keyframes(&lines, &|_| true));
        assert_eq!(text(&scratch, "seen.err"), "");
    }
}

#[test]
fn unread_entries_go_only_on_request_and_a_consumer_notices_that_and_poison() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    redis.ask(&format!("XGROUP CREATE {STREAM} hyperframes 0 MKSTREAM"));
    let publish = format!(
        "publish sample/imu.csv --to {} --speed max --priority imu --backlog-limit 50 --max-len 5",
        redis.url()
    );
    scratch.run(&format!("{publish} --patience 100ms")).assert_refused(&["50 entries behind"]);
    assert_eq!(indices(&redis.entries(STREAM)), (0..50).collect::<Vec<_>>());
    assert!(scratch.run(&format!("{publish} --trim-unread")).stdout.contains("entries trimmed unread: 250"));

    redis.ask(&format!("XADD {STREAM} * json nonsense"));
    let output = scratch.run(&format!(
        "consume --from {} --until-idle 100ms --reclaim-after 20ms --retries 1 -- grep -qv \"index\":277,",
        redis.url()
    ));
    assert!(output.status == Some(1), "{}", output.stderr);
    assert!(
        output.stderr.contains("processed 49, reclaimed 2, dead 2, shed by the publisher 0, missing 250"),
        "{}",
        output.stderr
    );
    assert_eq!(indices(&redis.entries("dead:hyperframes")), [277]);
}

#[test]
fn sources_keep_their_shard_and_order_and_pictures_their_limit() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    let flags =
        "--speed max --shards 3 --per-source --window 1s --fps 1 --size 64x36 --pictures frames --pictures-limit 30kB";
    scratch.write("frames/mine.png", "kept");
    scratch.run(&format!("publish --each sample sample/rear.mp4 --to {} {flags}", redis.url())).assert_done();
    let mut sources = Vec::new();
    for entries in (0..3).map(|shard| redis.entries(&format!("hyperframes:{shard}"))) {
        for series in entries.iter().map(|entry| entry["series"].as_str().unwrap()).collect::<BTreeSet<_>>() {
            let own: Vec<_> = entries.iter().filter(|entry| entry["series"] == series).cloned().collect();
            assert_eq!(indices(&own), (0..own.len() as u64).collect::<Vec<_>>());
            sources.extend(own.last().cloned());
        }
    }
    assert_eq!(sources.len(), 7);
    let last = sources.iter().find_map(|entry| entry["streams"]["rear/video"]["pictures"][0]["id"].as_str()).unwrap();
    let (names, size) = (scratch.list("frames"), |name: &String| scratch.read(&format!("frames/{name}")).len());
    assert!(
        names.contains(&format!("{last}.png"))
            && names.contains(&"mine.png".to_owned())
            && names.iter().map(size).sum::<usize>() <= 30_004
    );
}

#[test]
fn no_failure_shows_the_password() {
    let scratch = Scratch::default().with_sample();
    let mut redis = Redis::start(&scratch, false);
    let url = redis.url();
    for (address, cause) in [
        (url.replace(PASSWORD, &format!("{PASSWORD}2")), "Redis at 127.0.0.1"),
        (url.replace("redis:", "http:"), "no Redis URL"),
    ] {
        let output = scratch.run(&format!("publish sample --to {address}"));
        output.assert_refused(&[cause]);
        assert!(!output.stderr.contains(PASSWORD));
    }
    let publisher = scratch.start(&format!("publish sample --to {url} --retry-for 300ms"), "lost");
    wait_until("some are sent", || redis.length(STREAM) > 0);
    redis.kill();
    assert_eq!(publisher.finish(), Some(2));
    assert!(text(&scratch, "lost.err").contains("did not come back"));
    assert!(!text(&scratch, "lost.err").contains(PASSWORD));
}

#[test]
fn carried_frames_are_pointed_to_and_namesakes_resume_in_any_order() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    for day in ["one", "two"] {
        scratch.write(format!("{day}/imu.csv"), scratch.read("sample/imu.csv"));
    }
    for inputs in ["one/imu.csv two/imu.csv", "two/imu.csv one/imu.csv"] {
        scratch.run(&format!("publish --each {inputs} --to {} --speed max --watermark 5ms", redis.url())).assert_done();
    }
    let entries = redis.entries(STREAM);
    let streams: Vec<_> = entries.iter().map(|entry| &entry["streams"]["imu"]).collect();
    assert!(entries.len() == 600);
    assert!(streams.iter().any(|stream| stream["carried"] != 0));
    for stream in streams {
        let listed: u64 = items(&stream["positions"]).iter().map(|run| number(&run[1]) - number(&run[0])).sum();
        assert_eq!(listed, number(&stream["actual"]) + number(&stream["carried"]));
    }
}

#[test]
fn a_moved_marker_makes_other_hyperframes_which_are_sent_anew() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    for at in ["11s", "12s"] {
        let source = r#"(path: "sample/imu.csv", start: "0s", placed: assumed)"#;
        let marker = format!(r#"(source: "sample/imu.csv", at: "{at}")"#);
        scratch.write("drive.ron", format!("(version: 2, sources: [{source}], markers: [{marker}])"));
        let flags = "--speed max --level scene --max-scene 1m";
        scratch.run(&format!("publish drive.ron --to {} {flags}", redis.url())).assert_done();
    }
    let starts: Vec<_> = redis.entries(STREAM).iter().map(|entry| number(&entry["start_ns"]) / 1_000_000_000).collect();
    assert_eq!(starts, [0, 11, 0, 12]);
}

#[test]
fn two_publishers_send_once_and_nothing_unread_is_trimmed() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    let publish = format!("publish sample --to {} --speed 30 --max-len 10", redis.url());
    for publisher in ["one", "two"].map(|name| scratch.start(&publish, name)) {
        assert_eq!(publisher.finish(), Some(0));
    }
    assert_eq!(indices(&redis.entries(STREAM)), (0..300).collect::<Vec<_>>());
}

#[test]
fn an_evicted_stream_fails_the_run() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    let publisher = scratch.start(&format!("publish sample --to {}", redis.url()), "run");
    wait_until("some are sent", || redis.length(STREAM) > 2);
    redis.ask(&format!("DEL {STREAM}"));
    assert_eq!(publisher.finish(), Some(2));
    assert!(text(&scratch, "run.err").contains("evicted or deleted"));
}

#[test]
fn a_full_server_can_be_drained() {
    let scratch = Scratch::default().with_sample();
    let redis = Redis::start(&scratch, false);
    redis.ask(&format!("XGROUP CREATE {STREAM} hyperframes 0 MKSTREAM"));
    scratch.run(&format!("publish sample --to {} --speed max", redis.url())).assert_done();
    redis.ask("CONFIG SET maxmemory 1");
    let consumer = scratch.run(&format!("consume --from {} --until-idle 100ms", redis.url()));
    consumer.assert_done();
    assert_eq!(consumer.json_lines().len(), 300);
    assert_eq!(redis.ask(&format!("XPENDING {STREAM} hyperframes"))[0], "0");
}

#[test]
fn source_times_are_those_in_the_file_after_a_reset() {
    let scratch = Scratch::default();
    let redis = Redis::start(&scratch, false);
    scratch.write("log.csv", log("time_ms,x\n", 400, &(0..0), |row, x, _| format!("{},{x}", row % 200 * 10)));
    scratch.run(&format!("publish log.csv --to {} --speed max --window 1s", redis.url())).assert_done();
    let starts: Vec<_> =
        redis.entries(STREAM).iter().map(|entry| entry["streams"]["log"]["source_start_ns"].clone()).collect();
    assert_eq!(starts, ["0", "1000000000", "0", "1000000000"]);
}

#[test]
fn shedding_keeps_a_stop_button_and_drops_intra_pictures() {
    let scratch = Scratch::default();
    let redis = Redis::start(&scratch, false);
    scratch.write(
        "run/stop.csv",
        log("time_ms,pressed\n", 400, &(0..0), |row, _, _| format!("{},{}", 10 * row, u8::from(row >= 333))),
    );
    scratch.film("run/cam.avi", &shot(1, 100), "-c:v mjpeg");
    redis.ask(&format!("XGROUP CREATE {STREAM} hyperframes 0 MKSTREAM"));
    scratch.run(&format!("publish run --to {} --speed max --backlog-limit 8 --trim-unread", redis.url())).assert_done();
    let entries = redis.entries(STREAM);
    let late = entries.iter().filter(|entry| number(&entry["index"]) >= 10);
    let kept = |id: &str| {
        late.clone()
            .flat_map(|entry| items(&entry["streams"][id]["positions"]))
            .map(|run| number(&run[0]))
            .collect::<Vec<_>>()
    };
    assert_eq!(kept("stop"), [333]);
    assert_eq!(kept("cam/video"), [25, 50, 75]);
}
