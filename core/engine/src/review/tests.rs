//! Edits, undo, clean stretches and the verdict, on a log with one gap.

use hyperframes_formats::Job;
use hyperframes_model::{Delta, FindingKind};

use super::Decision::{Keep, Reject};
use super::{Clip, EditError, History, Review, Step};
use crate::schema::profile::Profile;
use crate::schema::report::{Report, Verdict};
use crate::testing::{at, clip, folder_with_gap, mark, open, span, write_log};

#[test]
fn a_split_and_a_join_give_the_segment_back() {
    let folder = folder_with_gap();
    let mut snapshot = open(folder.path());
    let whole = Clip { label: "turn".to_owned(), ..clip(1000, 3000, Keep) };
    assert_eq!(mark(&mut snapshot, vec![whole.clone(), whole.clone()]), 1);
    let (recording, review) = (&snapshot.recording, &mut snapshot.project.review);
    assert_eq!(review.split_segment(recording, 0, at(1000)), Err(EditError::NotInside));
    review.split_segment(recording, 0, at(2000)).unwrap();
    let spans: Vec<_> = review.clips(recording).iter().map(|clip| clip.span).collect();
    assert_eq!(spans, [span(1000, 2000), span(2000, 3000)]);
    review.join_with_next(recording, 0).unwrap();
    assert_eq!(review.clips(recording), [whole]);
    assert_eq!(review.join_with_next(recording, 0), Err(EditError::NoneFollows));
    assert_eq!(review.change_segment(recording, 0, clip(5, 5, Keep)), Err(EditError::EmptySpan));
}

#[test]
fn a_new_edit_ends_what_could_be_redone() {
    let step = |name, selected| Step {
        name,
        review: Review::default(),
        places: [].into(),
        selected: Some(selected),
        sources: None,
    };
    let mut history = History::default();
    history.record(step("first", 1));
    assert_eq!(history.undo(step("", 2)).unwrap().selected, Some(1));
    assert_eq!(history.next_steps(), [None, Some("first")]);
    assert_eq!(history.redo(step("", 1)).unwrap().selected, Some(2));
    history.undo(step("", 2));
    history.record(step("second", 1));
    assert_eq!(history.next_steps(), [Some("second"), None]);
}

#[test]
fn clean_stretches_leave_out_gaps_and_rejections_and_wait_for_the_signals() {
    let folder = folder_with_gap();
    let mut snapshot = open(folder.path());
    mark(&mut snapshot, vec![clip(7050, 7150, Reject)]);
    let windowing = snapshot.windowing(&Job::default()).unwrap();
    assert_eq!(snapshot.clean_stretches(&windowing, &[], Delta::SECOND), None);
    snapshot.analyse(&Job::default());
    let clean = snapshot.clean_stretches(&windowing, &[], Delta::SECOND).unwrap();
    assert_eq!(clean, [span(0, 4000), span(4100, 7000), span(7200, 10_000)]);
    let kinds = |span| snapshot.recording.faults_in(span).map(|each| each.finding.kind).collect::<Vec<_>>();
    assert_eq!([kinds(span(0, 4000)), kinds(span(4049, 4050))], [vec![], vec![FindingKind::Gap]]);
}

#[test]
fn a_gap_fails_unless_a_profile_tolerates_it() {
    let folder = folder_with_gap();
    let snapshot = open(folder.path());
    let verdict = |profile: Option<&str>| {
        let profile = profile.map(|text| Profile::parse(text).unwrap());
        Report::new(String::new(), &snapshot, profile.as_ref()).verdict
    };
    assert_eq!(verdict(None), Verdict::Fail);
    assert_eq!(verdict(Some(r#"(version: 2, tolerances: (longest_gap: "60ms"))"#)), Verdict::Pass);
    assert_eq!(verdict(Some(r#"(version: 2, tolerances: (longest_gap: "40ms"))"#)), Verdict::Fail);
}

#[test]
fn a_pass_says_what_it_rests_on_and_an_unread_file_ends_it() {
    let folder = tempfile::tempdir().unwrap();
    write_log(&folder.path().join("imu.csv"), 0..100);
    let report = Report::new(String::new(), &open(folder.path()), None);
    assert_eq!((report.verdict, report.scope()), (Verdict::Pass, "timing only"));
    std::fs::write(folder.path().join("flight.bin"), b"ULog\x01\x12\x35").unwrap();
    let report = Report::new(String::new(), &open(folder.path()), None);
    assert_eq!((report.verdict, report.faults().next().unwrap().kind), (Verdict::Fail, FindingKind::Unread));
}

#[test]
fn a_stream_keeps_its_id_when_another_file_is_added() {
    let folder = folder_with_gap();
    let id = open(folder.path()).recording.stream(0).id();
    write_log(&folder.path().join("a.csv"), 0..100);
    let recording = open(folder.path()).recording;
    assert_eq!(recording.stream_with_id(&id).map(|each| (each.index, each.stream.timing().len())), Some((1, 995)));
}

#[test]
fn undo_holds_on_to_few_recordings() {
    let (recording, mut history) = (std::sync::Arc::default(), History::default());
    for _ in 0..100 {
        let (review, places, selected) = Default::default();
        history.record(Step {
            name: "add",
            review,
            places,
            selected,
            sources: Some(std::sync::Arc::clone(&recording)),
        });
    }
    assert_eq!(std::sync::Arc::strong_count(&recording), 1 + 12);
}
