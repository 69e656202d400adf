//! The stages of a pipeline, against their definitions and against the assembler.

use hyperframes_model::assemble::{CloseRule, Closing, CutRules, LatePolicy, Windows};
use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::pipeline::{
    Bounds, Cutting, Input, Join, Pipeline, PipelineError, Stage, StageFigures, Watermark, bottleneck,
};
use hyperframes_model::tune::{Arrivals, Network, Replay, Traffic};
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};

fn stream(hz: usize) -> Stream {
    let times = (0..10 * hz).map(|frame| Time::ZERO + Delta::SECOND.scaled(frame, hz)).collect();
    Stream::new(format!("{hz} Hz"), StreamKind::Sensor, inspect::stamped(times, &Hints::default()))
}

fn delayed(hz: usize, millis: i64) -> Arrivals {
    let stream = stream(hz);
    let arrivals: Vec<Time> = (0..10 * hz).map(|frame| stream.time_of(frame) + Delta::millis(millis)).collect();
    Arrivals::stamped(&stream, &arrivals)
}

fn stage(inputs: &[Input], change: impl FnOnce(&mut Stage)) -> Stage {
    let mut stage = Stage::new(format!("after {inputs:?}"), inputs.to_vec());
    change(&mut stage);
    stage
}

fn cutting(rule: CloseRule, watermark_ms: i64) -> Cutting {
    Cutting::new(CutRules::windows_of(Delta::millis(100)), Closing::by(rule, Delta::millis(watermark_ms)))
}

fn replay(stages: Vec<Stage>, streams: &[Arrivals]) -> Vec<StageFigures> {
    Pipeline::new(stages).expect("the stages can run").replay(streams, &|| true).expect("nothing cancels it")
}

fn longest_ms(figures: &StageFigures) -> usize {
    figures.latencies.percentiles().map_or(0, |latency| latency.max.whole_steps(Delta::millis(1)))
}

const BOTH: [Input; 2] = [Input::Stream(0), Input::Stream(1)];

fn random_stage(rng: &mut fastrand::Rng, earlier: usize) -> Stage {
    let input = |rng: &mut fastrand::Rng| match rng.usize(..earlier + 2) {
        stream @ ..2 => Input::Stream(stream),
        stage => Input::Stage(stage - 2),
    };
    stage(&[input(rng), input(rng)], |stage| {
        stage.keep_every = rng.usize(1..4);
        stage.batch = rng.usize(1..5);
        stage.workers = rng.usize(1..4);
        stage.takes = Delta::millis(rng.i64(0..80));
        stage.in_flight = rng.bool().then(|| rng.usize(4..9));
        stage.queue = rng.bool().then(|| rng.usize(4..9));
        stage.gives_summary = rng.bool();
        stage.bounds = [Bounds::Forward, Bounds::WithOutput, Bounds::Offset(Delta::millis(7))][rng.usize(..3)];
        let mut own = cutting([CloseRule::Clock, CloseRule::Bounds][rng.usize(..2)], rng.i64(0..30));
        own.closing.late = [LatePolicy::Next, LatePolicy::Queue, LatePolicy::Drop][rng.usize(..3)];
        own.closing.buffer_bytes = rng.bool().then_some(200);
        own.rules.slide = rng.bool().then_some(Delta::millis(25));
        own.is_keyed = rng.bool();
        own.watermarks.push((0, Watermark::Adaptive));
        stage.join = [Join::Merge, Join::Windows(own), Join::Match { slop: Delta::millis(20), queue: 5 }]
            [rng.usize(..3)]
        .clone();
    })
}

#[test]
fn every_frame_is_counted_once_at_every_stage() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let streams =
            [30, 100].map(|hz| Arrivals::simulated(&stream(hz), Network::CELLULAR, seed).with_frame_bytes(16));
        let stages: Vec<Stage> = (0..4).map(|earlier| random_stage(&mut rng, earlier)).collect();
        let figures = replay(stages.clone(), &streams);
        for (stage, own) in stages.iter().zip(&figures) {
            let sent = |input: &Input| match *input {
                Input::Stream(stream) => streams[stream].sample(Span::new(Time::MIN, Time::MAX), usize::MAX).count(),
                Input::Stage(stage) => figures[stage].frames_out,
            };
            assert_eq!(own.frames_in, stage.inputs.iter().map(sent).sum::<usize>(), "seed {seed}");
            assert_eq!(own.frames_in, own.frames_out + own.dropped.total(), "seed {seed}");
        }
    }
}

#[test]
fn a_forwarded_bound_never_passes_a_frame_that_is_still_to_come() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut stages: Vec<Stage> = (0..3).map(|earlier| random_stage(&mut rng, earlier)).collect();
        for stage in &mut stages {
            stage.bounds = if stage.bounds == Bounds::WithOutput { Bounds::Forward } else { stage.bounds };
            stage.gives_summary = false;
            if let Join::Windows(own) = &mut stage.join {
                own.closing = Closing::by(CloseRule::Bounds, Delta::ZERO);
            }
        }
        stages.push(stage(&[Input::Stage(2)], |last| last.join = Join::Windows(cutting(CloseRule::Bounds, 0))));
        assert_eq!(replay(stages, &[delayed(30, 40), delayed(100, 3)])[3].late, 0, "seed {seed}");
    }
}

#[test]
fn one_stage_equals_the_assembler() {
    for seed in 0..40 {
        let streams = [30, 200].map(|hz| Arrivals::simulated(&stream(hz), Network::WIFI, seed));
        let mut own = cutting(if seed % 2 == 0 { CloseRule::Clock } else { CloseRule::Bounds }, seed.cast_signed());
        own.closing.late = LatePolicy::Drop;
        let end = Time::ZERO + Delta::seconds(10);
        let windows = Windows::equal(Delta::millis(100), end).expect("there are a hundred");
        let whole =
            Replay::run(&Traffic::new(streams.to_vec()), &windows, own.closing, Span::new(Time::ZERO, end), &|| true);
        let whole = whole.expect("the settings are good").expect("nothing cancels it");
        let mut latencies = whole.figures()[0].latencies.clone();
        latencies.merge(&whole.figures()[1].latencies);

        let figures = &replay(vec![stage(&BOTH, |stage| stage.join = Join::Windows(own))], &streams)[0];
        assert_eq!(figures.late, whole.figures().iter().map(|own| own.late).sum::<usize>(), "seed {seed}");
        assert_eq!(figures.latencies.percentiles(), latencies.percentiles(), "seed {seed}");
        assert_eq!(figures.waits, whole.figures().iter().map(|own| own.held_open).collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn a_sampling_stage_stalls_the_next_unless_it_forwards_its_bound() {
    for (bounds, latency_ms) in [(Bounds::WithOutput, 1001), (Bounds::Forward, 101)] {
        let detect = stage(&[Input::Stream(0)], |stage| (stage.keep_every, stage.bounds) = (30, bounds));
        let fuse = stage(&[Input::Stage(0), Input::Stream(1)], |stage| {
            stage.join = Join::Windows(cutting(CloseRule::Bounds, 0))
        });
        let figures = replay(vec![detect, fuse], &[delayed(30, 1), delayed(200, 1)]);
        assert_eq!((figures[0].frames_out, figures[0].dropped.skipped, longest_ms(&figures[1])), (10, 290, latency_ms));
    }
}

#[test]
fn the_calculator_s_workers_are_the_fewest_that_keep_up() {
    let infer = |workers| {
        stage(&[Input::Stream(0)], |stage| {
            (stage.batch, stage.takes, stage.workers) = (16, Delta::millis(280), workers)
        })
    };
    let behind = replay(vec![infer(2)], &[delayed(160, 1)]);
    assert_eq!(behind[0].batching(&infer(2)).estimate(Delta::ZERO, Delta::ZERO).consumers, Some(3));
    assert_eq!(bottleneck(&[infer(2)], &behind), Some(0));
    assert!(behind[0].peak_queue > 400);
    assert_eq!(replay(vec![infer(3)], &[delayed(160, 1)])[0].peak_queue, 15);
}

#[test]
fn a_match_takes_one_frame_of_each_input_within_the_slop() {
    let sync = stage(&BOTH, |stage| stage.join = Join::Match { slop: Delta::millis(4), queue: 10 });
    let figures = &replay(vec![sync], &[delayed(10, 50), delayed(100, 1)])[0];
    assert_eq!((figures.outputs, figures.dropped.unmatched, figures.held_by()), (100, 900, Some(0)));
    // With a queue of three, the partner is gone by the time that the slow frame comes.
    let short = stage(&BOTH, |stage| stage.join = Join::Match { slop: Delta::millis(4), queue: 3 });
    assert_eq!(replay(vec![short], &[delayed(10, 50), delayed(100, 1)])[0].outputs, 0);
}

#[test]
fn watermarks_differ_by_input_or_adapt_and_keyed_windows_wait_for_no_other() {
    let run = |change: fn(&mut Cutting)| {
        let mut own = cutting(CloseRule::Clock, 5);
        change(&mut own);
        replay(vec![stage(&BOTH, |stage| stage.join = Join::Windows(own))], &[delayed(50, 70), delayed(200, 1)])
            .remove(0)
    };
    assert_eq!(run(|_| {}).late, 300);
    assert_eq!(run(|own| own.watermarks.push((0, Watermark::Adaptive))).late, 0);
    let keyed = run(|own| {
        own.watermarks.push((0, Watermark::Fixed(Delta::millis(70))));
        own.is_keyed = true;
    });
    assert_eq!((keyed.late, keyed.outputs), (0, 200));
    assert!(keyed.latencies.percentiles().is_some_and(|latency| latency.p50 < Delta::millis(75)));
}

#[test]
fn a_cycle_and_a_batch_that_cannot_fill_are_refused_by_name() {
    let cycle = vec![Stage::new("a", vec![Input::Stage(1)]), Stage::new("b", vec![Input::Stream(0), Input::Stage(0)])];
    assert!(matches!(Pipeline::new(cycle), Err(PipelineError::Cycle(names)) if names == ["\"a\"", "\"b\"", "\"a\""]));
    let starved = stage(&BOTH, |stage| (stage.batch, stage.in_flight) = (8, Some(4)));
    assert!(
        matches!(Pipeline::new(vec![starved.clone()]), Err(PipelineError::NeverRuns(name, _)) if name == starved.name)
    );
}
