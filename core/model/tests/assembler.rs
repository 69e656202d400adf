//! The assembler's guarantees, on random input and against a naive model.

use hyperframes_model::assemble::{
    Assembler, CloseRule, Closed, ClosedBy, Closing, Cut, CutRules, Fate, Frame, LatePolicy, Mark, Output, Overflow,
    Summary, Timeline, Windows,
};
use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::tune::{Arrivals, LateCurve, Network, Origin, Replay, Traffic};
use hyperframes_model::{Delta, Stream, StreamKind, Time};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const STREAMS: usize = 3;

fn at(millis: i64) -> Time {
    Time::ZERO + Delta::millis(millis)
}

/// In order of arrival, each carrying its number. Whole milliseconds make ties common.
fn frames() -> impl Strategy<Value = Vec<Frame<usize>>> {
    let delay = prop_oneof![4 => 0..20_i64, 1 => 0..300_i64];
    vec((0..STREAMS, 0..1000_i64, delay, 1..50_usize), 1..200).prop_map(|mut sent| {
        sent.extend((0..STREAMS).map(|stream| (stream, 0, 0, 1)));
        sent.sort_by_key(|&(_, time, delay, _)| time + delay);
        let frame = |(number, (stream, time, delay, bytes))| {
            Frame::new(stream, at(time), at(time + delay), number).with_bytes(bytes)
        };
        sent.into_iter().enumerate().map(frame).collect()
    })
}

fn millis(range: std::ops::Range<i64>) -> impl Strategy<Value = Delta> {
    range.prop_map(Delta::millis)
}

fn rules() -> impl Strategy<Value = CutRules> {
    let flag = || proptest::bool::weighted(0.25);
    (option::weighted(0.8, millis(5..200)), option::of((0..STREAMS, 1..9_usize)), flag(), flag()).prop_map(
        |(window, count, snaps, opens_with_frame)| {
            let mut rules = CutRules::default();
            rules.window = window;
            rules.count = count;
            rules.snaps = snaps;
            rules.opens_with_frame = opens_with_frame;
            rules
        },
    )
}

fn marks() -> impl Strategy<Value = Vec<(Time, Mark)>> {
    vec(((1..1000_i64).prop_map(at), select(vec![Mark::Event, Mark::Jump, Mark::Keyframe, Mark::Keyframe])), 0..12)
}

fn closings() -> impl Strategy<Value = Closing> {
    let late = select(vec![LatePolicy::Next, LatePolicy::Queue, LatePolicy::Drop]);
    (select(vec![CloseRule::Clock, CloseRule::Bounds]), millis(0..80), late, option::of(millis(1..150))).prop_map(
        |(rule, watermark, late, idle)| {
            let mut closing = Closing::by(rule, watermark);
            closing.late = late;
            closing.idle = idle;
            closing
        },
    )
}

fn limited_closings() -> impl Strategy<Value = Closing> {
    let overflow = select(vec![Overflow::Close, Overflow::Evict]);
    (closings(), option::of(millis(200..400)), option::of(0..600_usize), overflow).prop_map(
        |(mut closing, time, bytes, overflow)| {
            closing.buffer_time = time;
            closing.buffer_bytes = bytes;
            closing.overflow = overflow;
            closing
        },
    )
}

struct Run {
    fates: Vec<Fate>,
    out: Vec<Output<usize>>,
    summary: Summary,
}

impl Run {
    /// Also asserts that the assembler keeps its own bound, and never takes it back.
    fn new(rules: CutRules, closing: Closing, marks: &[(Time, Mark)], frames: &[Frame<usize>], end: Time) -> Self {
        let mut assembler = Assembler::new(rules, closing, STREAMS, Time::ZERO).expect("the settings are valid");
        let (mut fates, mut out) = (Vec::new(), Vec::new());
        for &(time, mark) in marks {
            assembler.mark(time, mark, &mut out);
        }
        for frame in frames {
            let (bound, given) = (assembler.bound(), out.len());
            fates.push(assembler.push(frame.clone(), &mut out));
            assert!(assembler.bound() >= bound);
            assert!(closed(&out[given..]).all(|closed| closed.window.span.start >= bound));
        }
        let summary = assembler.finish(end, &mut out);
        Self { fates, out, summary }
    }

    fn of_equal_windows(window: Delta, closing: Closing, frames: &[Frame<usize>]) -> Self {
        Self::new(CutRules::windows_of(window), closing, &[], frames, Time::ZERO)
    }

    fn late(&self) -> Vec<bool> {
        self.fates.iter().map(|&fate| fate != Fate::InTime).collect()
    }
}

fn closed<T>(out: &[Output<T>]) -> impl Iterator<Item = &Closed<T>> {
    out.iter().filter_map(|output| if let Output::Closed(closed) = output { Some(closed) } else { None })
}

/// Irregular streams, which end just after their last frames.
fn index(frames: &[Frame<usize>]) -> (Timeline, Traffic) {
    let stream = |number: usize| {
        let mut own: Vec<_> =
            frames.iter().filter(|frame| frame.stream == number).map(|frame| (frame.time, frame.arrival)).collect();
        own.sort_unstable();
        let (times, arrivals): (Vec<_>, Vec<_>) = own.into_iter().unzip();
        let stream = Stream::new(number.to_string(), StreamKind::Event, inspect::irregular(times));
        let arrivals = Arrivals::recorded(&stream, &arrivals);
        (stream, arrivals)
    };
    let (streams, arrivals) = (0..STREAMS).map(stream).unzip();
    (Timeline::new(streams), Traffic::new(arrivals))
}

/// Steps the clock by milliseconds, and asks at each step whether the definitions close the oldest window.
fn naive(window: Delta, closing: Closing, frames: &[Frame<usize>]) -> (Vec<bool>, Vec<Time>) {
    let (mut late, mut closings) = (Vec::new(), Vec::new());
    let mut heard = [(Time::MIN, Time::ZERO); STREAMS];
    let close = |now: Time, heard: &[(Time, Time)], closings: &mut Vec<Time>| loop {
        let end = Time::ZERO + window * (closings.len() + 1);
        let is_past = now >= end + closing.watermark;
        let lets_go = |&(newest, last): &(Time, Time)| {
            newest - closing.watermark >= end || is_past && closing.idle.is_some_and(|idle| now >= last + idle)
        };
        if !(if closing.rule == CloseRule::Clock { is_past } else { heard.iter().all(lets_go) }) {
            break;
        }
        closings.push(now);
    };
    for now in (0..).map(at).take_while(|&now| frames.iter().any(|frame| frame.arrival >= now)) {
        close(now, &heard, &mut closings);
        for frame in frames.iter().filter(|frame| frame.arrival == now) {
            late.push(frame.time < Time::ZERO + window * closings.len());
            heard[frame.stream] = (heard[frame.stream].0.max(frame.time), now);
            close(now, &heard, &mut closings);
        }
    }
    (late, closings)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_frame_leaves_once_and_no_window_closes_twice(
        rules in rules(), closing in limited_closings(), marks in marks(), frames in frames(),
    ) {
        let run = Run::new(rules, closing, &marks, &frames, Time::ZERO);
        let mut exits: Vec<usize> = run.fates.iter().map(|&fate| usize::from(fate == Fate::Dropped)).collect();
        for output in &run.out {
            match output {
                Output::Closed(closed) => {
                    prop_assert!(closed.frames.iter().all(|frame| closed.window.span.contains(frame.time)));
                    prop_assert!(closed.frames.is_sorted_by_key(|frame| (frame.stream, frame.time, frame.payload)));
                    closed.frames.iter().chain(&closed.carried).for_each(|frame| exits[frame.payload] += 1);
                }
                Output::Queued(frame) | Output::Evicted(frame) => exits[frame.payload] += 1,
                _ => unreachable!(),
            }
        }
        prop_assert_eq!(exits, vec![1; frames.len()]);
        prop_assert_eq!(run.summary.streams.iter().map(|tally| tally.in_time + tally.late()).sum::<usize>(), frames.len());
        prop_assert!(closing.buffer_bytes.is_none_or(|limit| run.summary.peak.bytes <= limit));
        for (before, after) in closed(&run.out).zip(closed(&run.out).skip(1)) {
prop_assert!(after.window.index == before.window.index + 1);
prop_assert!(after.closure.at >= before.closure.at);
            prop_assert!(after.window.span.start >= before.window.span.end);
        }
    }

    #[test]
    fn with_no_frame_late_any_order_gives_the_hyperframes_of_review(
        rules in rules(), rule in select(vec![CloseRule::Clock, CloseRule::Bounds]), marks in marks(), frames in frames(),
    ) {
        let timeline = index(&frames).0;
        let run = Run::new(rules, Closing::by(rule, Delta::millis(300)), &marks, &frames, timeline.end());
        let review = Windows::by_rules(&rules, marks, &timeline)?;
        prop_assert!(!run.late().contains(&true));
        prop_assert_eq!(closed(&run.out).map(|closed| closed.window.span.start).collect::<Vec<_>>(), review.iter().map(|window| window.span.start).collect::<Vec<_>>());
        for (closed, window) in closed(&run.out).zip(review.iter()) {
            let counts: Vec<_> = timeline.counts(window.span).map(|counts| counts.actual).collect();
            prop_assert_eq!((0..STREAMS).map(|stream| closed.frames_of(stream).len()).collect::<Vec<_>>(), counts);
            prop_assert!(window.cut == Cut::End || closed.window == window);
        }
    }

    #[test]
    fn it_agrees_with_a_naive_model(window in millis(5..200), closing in closings(), frames in frames()) {
        let (run, (late, closings)) = (Run::of_equal_windows(window, closing, &frames), naive(window, closing, &frames));
        prop_assert_eq!(run.late(), late);
        let before_the_end = closed(&run.out).filter(|closed| closed.closure.by != ClosedBy::End);
        prop_assert_eq!(before_the_end.map(|closed| closed.closure.at).collect::<Vec<_>>(), closings);
    }

    #[test]
    fn a_longer_watermark_makes_no_frame_late(window in millis(5..200), closing in closings(), more in millis(1..60), frames in frames()) {
        let mut patient = closing;
        patient.watermark = closing.watermark + more;
        let [short, long] = [closing, patient].map(|closing| Run::of_equal_windows(window, closing, &frames).late());
        prop_assert!(short.iter().zip(long).all(|(&was_late, is_late)| was_late || !is_late));
    }

    #[test]
    fn a_replay_and_the_curve_count_the_late_frames_of_a_live_run(window in millis(5..200), watermark in millis(0..80), frames in frames()) {
        let ((timeline, traffic), closing) = (index(&frames), Closing::by(CloseRule::Clock, watermark));
let live = Run::of_equal_windows(window, closing, &frames);
let windows = Windows::equal(window, timeline.end())?;
        let replay = Replay::run(&traffic, &windows, closing, timeline.span(), &|| true)?.expect("it went on");
        for (stream, tally) in live.summary.streams.iter().enumerate() {
            let by_window = windows.iter().map(|window| replay.hyperframe(&timeline, window).streams[stream].late);
            let curve = LateCurve::by_clock(&traffic.streams()[stream], &windows);
            let by_curve = curve.points.iter().rfind(|point| point.0 <= watermark).expect("it begins at zero").1;
            prop_assert_eq!([replay.figures()[stream].late, by_window.sum(), by_curve], [tally.late(); 3]);
        }
    }
}

#[test]
fn windows_of_windows_close_by_the_first_stage_s_bound() -> Result<(), Box<dyn std::error::Error>> {
    let stage = |window, watermark| {
        (CutRules::windows_of(Delta::millis(window)), Closing::by(CloseRule::Bounds, Delta::millis(watermark)))
    };
    let ((fine_rules, fine_closing), (coarse_rules, coarse_closing)) = (stage(100, 20), stage(1000, 0));
    let mut fine = Assembler::new(fine_rules, fine_closing, 1, Time::ZERO)?;
    let mut coarse = Assembler::new(coarse_rules, coarse_closing, 1, Time::ZERO)?;
    let (mut tenths, mut seconds) = (Vec::new(), Vec::new());
    for millis in (0..2050).step_by(10) {
        fine.push(Frame::new(0, at(millis), at(millis + 3), ()), &mut tenths);
        for tenth in closed(&std::mem::take(&mut tenths)) {
            coarse.push(Frame::new(0, tenth.window.span.start, tenth.closure.at, tenth.frames.len()), &mut seconds);
        }
        coarse.promise(0, fine.bound(), &mut seconds);
    }
    let summary = |second: &Closed<usize>| (second.closure.at, second.frames.iter().map(|tenth| tenth.payload).sum());
    assert_eq!(closed(&seconds).map(summary).collect::<Vec<_>>(), [(at(1023), 100), (at(2023), 100)]);
    Ok(())
}

#[test]
fn a_sliding_frame_is_in_each_window_that_holds_it() {
    let mut rules = CutRules::windows_of(Delta::millis(100));
    rules.slide = Some(Delta::millis(25));
    let frames: Vec<_> = (0..40).map(|number| Frame::new(0, at(5 * number), at(5 * number), 0)).collect();
    let run = Run::new(rules, Closing::default(), &[], &frames, at(200));
    let windows: Vec<_> = closed(&run.out).map(|closed| (closed.window.span.start, closed.frames.len())).collect();
    assert_eq!(windows, [0, 25, 50, 75, 100].map(|start| (at(start), 20)));
}

#[test]
fn a_gap_cuts_where_the_stream_resumes_unless_a_straggler_fills_it() -> Result<(), Box<dyn std::error::Error>> {
    let mut rules = CutRules::default();
    rules.gap = Some(Delta::millis(15));
    let mut assembler = Assembler::new(rules, Closing::by(CloseRule::Clock, Delta::millis(50)), 1, Time::ZERO)?;
    assembler.declare_period(0, Delta::millis(10));
    let mut out = Vec::new();
    for (time, arrival) in [(0, 0), (30, 30), (20, 35), (40, 40), (90, 90)] {
        assembler.push(Frame::new(0, at(time), at(arrival), ()), &mut out);
    }
    assembler.finish(at(100), &mut out);
    let ends: Vec<_> = closed(&out).map(|closed| (closed.window.span.end, closed.window.cut)).collect();
    assert_eq!(ends, [(at(90), Cut::Jump), (at(100), Cut::End)]);
    Ok(())
}

fn steady(period_ms: i64, count: i64) -> Stream {
    let times = (0..count).map(|frame| at(frame * period_ms)).collect();
    Stream::new(format!("every {period_ms}"), StreamKind::Sensor, inspect::stamped(times, &Hints::default()))
}

#[test]
fn a_heartbeat_frees_windows_from_a_sparse_stream() -> Result<(), Box<dyn std::error::Error>> {
    let timeline = Timeline::new(vec![steady(10, 1000), steady(2000, 6)]);
    let windows = Windows::equal(Delta::millis(100), at(10_000))?;
    let first_closure = |beats: Vec<Time>| {
        let [fast, sparse] = [0, 1].map(|stream| Arrivals::simulated(&timeline.streams()[stream], Network::LOCAL, 1));
        let traffic = Traffic::new(vec![fast, sparse.with_heartbeats(beats)]);
        let replay = Replay::run(
            &traffic,
            &windows,
            Closing::by(CloseRule::Bounds, Delta::millis(20)),
            timeline.span(),
            &|| true,
        );
        let closure = replay.ok()??.closure(0)?;
        Some((closure.at.since_zero().whole_steps(Delta::millis(10)), closure.held_by?))
    };
    assert_eq!(first_closure(Vec::new()), Some((200, 1)));
    assert_eq!(first_closure(Traffic::heartbeats(Delta::millis(50), timeline.end())?.collect()), Some((12, 0)));
    Ok(())
}

#[test]
fn arrivals_on_another_clock_are_shifted_and_say_so() {
    let stream = steady(10, 100);
    let origin_and_first = |ahead: Delta| {
        let arrivals: Vec<_> =
            (0..100).map(|frame| stream.time_of(frame) + ahead + Delta::millis(1) * ((frame + 2) % 5)).collect();
        let arrivals = Arrivals::recorded(&stream, &arrivals);
        (arrivals.origin(), arrivals.sample(stream.span(), 100).next().map(|(_, arrival)| arrival))
    };
    assert_eq!(origin_and_first(Delta::millis(7)), (Origin::Recorded, Some(at(9))));
    for ahead in [Delta::seconds(3600), Delta::seconds(-2)] {
        assert_eq!(origin_and_first(ahead), (Origin::Shifted, Some(at(2))));
    }
}

#[test]
fn a_simulation_follows_its_seed_and_its_network() {
    let stream = steady(1, 20_000);
    let simulate = |network, seed| {
        Arrivals::simulated(&stream, network, seed).sample(stream.span(), usize::MAX).collect::<Vec<_>>()
    };
    let cellular = simulate(Network::CELLULAR, 1);
    assert!(cellular == simulate(Network::CELLULAR, 1));
    assert!(cellular != simulate(Network::CELLULAR, 2));
    assert!((19_850..19_950).contains(&cellular.len()), "one in 200 is lost");
    let mut delays: Vec<_> =
        simulate(Network::WIRED, 1).into_iter().map(|(time, arrival)| (arrival - time).as_nanos() / 100_000).collect();
    delays.sort_unstable();
    assert!(delays[0] >= 20);
    assert!((29..=30).contains(&delays[10_000]));
    assert!(delays[19_990] > 100);
}

#[test]
fn a_frame_that_missed_the_last_sliding_window_still_leaves() {
    let at = |millis| Time::ZERO + Delta::millis(millis);
    let mut rules = CutRules::windows_of(Delta::millis(100));
    rules.slide = Some(Delta::millis(50));
    let mut assembler = Assembler::new(rules, Closing::by(CloseRule::Clock, Delta::ZERO), 1, at(0)).unwrap();
    let mut out = Vec::new();
    assembler.push(Frame::new(0, at(60), at(60), "in time"), &mut out);
    assembler.push(Frame::new(0, at(70), at(110), "late"), &mut out);
    let summary = assembler.finish(at(100), &mut out);
    let [Output::Closed(only), Output::Queued(late)] = &out[..] else { panic!("{out:?}") };
    assert_eq!((only.frames.len(), late.payload, summary.streams[0].queued), (1, "late", 1));
}
