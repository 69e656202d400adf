//! Plans and exports of a log. Clips are tested end to end, against FFmpeg.

use std::path::Path;

use hyperframes_formats::Job;

use super::{ExportError, Obstacle, Options, Outcome, SpanFault};
use crate::review::Decision::{Keep, Reject};
use crate::review::Snapshot;
use crate::testing::{at, clip, folder_with_gap, mark, open, span, write_log};

fn export(snapshot: &Snapshot, out: &Path) -> Outcome {
    let options = Options::default();
    let plans = snapshot.plan_export(&[clip(3000, 5000, Keep)], &snapshot.rejections(&[]), &options).unwrap();
    let mut outcomes = Vec::new();
    snapshot.export(&plans, &options, out, &Job::default(), |_, _, outcome| outcomes.push(outcome)).unwrap();
    outcomes.remove(0)
}

#[test]
fn a_rejection_cuts_through_a_kept_segment() {
    let folder = folder_with_gap();
    let mut snapshot = open(folder.path());
    mark(&mut snapshot, vec![clip(2000, 2500, Reject)]);
    let plan =
        |start, end| snapshot.plan_export(&[clip(start, end, Keep)], &snapshot.rejections(&[]), &Options::default());
    let planned: Vec<_> = plan(1000, 3000)
        .unwrap()
        .iter()
        .map(|plan| (plan.span, plan.streams().next().unwrap().frames.clone()))
        .collect();
    assert_eq!(planned, [(span(1000, 2000), 100..200), (span(2500, 3000), 250..300)]);
    assert!(matches!(plan(2100, 2200), Err(ExportError::AllRejected { .. })));

    let fault = |start, end| match plan(start, end) {
        Err(ExportError::Span { fault, .. }) => fault,
        other => panic!("{other:?}"),
    };
    assert_eq!(fault(5000, 5000), SpanFault::Empty);
    assert_eq!(fault(4000, 4050), SpanFault::NoFrames);
    assert_eq!(fault(11_000, 12_000), SpanFault::Outside { end: at(10_000) });
}

#[test]
fn an_export_opens_with_its_rows_and_its_gap() {
    let folder = folder_with_gap();
    let out = tempfile::tempdir().unwrap();
    export(&open(folder.path()), out.path());
    let recording = open(out.path()).recording;
    let timing = recording.stream(0).stream.timing();
    assert_eq!((timing.len(), timing.missing()), (195, 5));
}

#[test]
fn an_earlier_export_is_kept_and_only_called_the_same_if_it_is() {
    let folder = folder_with_gap();
    let out = tempfile::tempdir().unwrap();
    let snapshot = open(folder.path());
    assert!(matches!(export(&snapshot, out.path()), Outcome::Written(_)));
    assert!(matches!(export(&snapshot, out.path()), Outcome::Kept));

    write_log(&folder.path().join("imu.csv"), (0..350).chain(355..1000));
    let outcome = export(&open(folder.path()), out.path());
    let is_outdated =
        matches!(outcome, Outcome::Failed(ExportError::Occupied { obstacle: Obstacle::OutdatedExport, .. }));
    assert!(is_outdated, "{outcome:?}");
}
