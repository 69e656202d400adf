//! Saving, opening and migrating a project.

use std::fs;

use super::SaveError;
use crate::review::AnchoredAnnotation;
use crate::review::Decision::Reject;
use crate::schema::annotation::{Annotation, Region, Tag};
use crate::schema::report::Report;
use crate::schema::workspace::{Flow, Pane, Tile, Workspace};
use crate::testing::{clip, folder_with_gap, mark, open, span};

#[test]
fn marks_come_back_after_the_folder_has_moved() {
    let folder = folder_with_gap();
    let mut snapshot = open(folder.path());
    mark(&mut snapshot, vec![clip(3900, 4200, Reject)]);
    let gap = snapshot.recording.findings()[0].clone();
    snapshot.project.review.accept(&snapshot.recording, &gap, Some("known".to_owned()));
    snapshot.project.save(&snapshot.recording, &folder.path().join("run.ron"), false).unwrap();

    let elsewhere = tempfile::tempdir().unwrap();
    fs::rename(folder.path(), elsewhere.path().join("run")).unwrap();
    let reopened = open(elsewhere.path().join("run/run.ron"));
    assert_eq!(reopened.clips(), [clip(3900, 4200, Reject)]);
    assert_eq!(reopened.project.review.acceptance(&reopened.recording, &reopened.findings()[0]), Some("known"));
}

#[test]
fn a_file_that_another_program_has_changed_is_not_replaced() {
    let folder = folder_with_gap();
    let path = folder.path().join("run.ron");
    let first = open(folder.path());
    first.project.save(&first.recording, &path, false).unwrap();
    let again = first.project.save(&first.recording, &path, false);
    assert!(matches!(again, Err(SaveError::Exists(_))), "{again:?}");

    let reopened = open(&path);
    fs::write(&path, fs::read_to_string(&path).unwrap() + "// a remark\n").unwrap();
    let outdated = reopened.project.save(&reopened.recording, &path, false);
    assert!(matches!(outdated, Err(SaveError::ChangedElsewhere(_))), "{outdated:?}");
}

#[test]
fn a_plain_source_becomes_one_with_a_chosen_reader() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "GYROFLOW IMU LOG\ntscale,0.001\ngscale,0.5\nt,gx\n0,2\n5,4\n10,6\n";
    fs::write(folder.path().join("gyro.csv"), rows).unwrap();
    assert_eq!(open(folder.path()).recording.sources()[0].format, "gcsv");
    for (version, plain) in [(1, ""), (2, "plain: true,")] {
        let path = folder.path().join(format!("{version}.ron"));
        let source = format!(r#"(path: "gyro.csv", {plain} start: "0s", placed: shared_clock)"#);
        fs::write(&path, format!("(version: {version}, sources: [{source}])")).unwrap();
        let snapshot = open(&path);
        assert_eq!(snapshot.recording.sources()[0].format, "table", "version {version}");
        snapshot.project.save(&snapshot.recording, &path, false).unwrap();
        let saved = fs::read_to_string(&path).unwrap();
        assert_eq!((saved.contains(r#""reader": "table""#), saved.contains("plain")), (true, false), "{saved}");
    }
}

#[test]
fn annotations_and_the_workspace_come_back_and_reach_the_report() {
    let folder = folder_with_gap();
    let mut snapshot = open(folder.path());
    let tag = |label: &str| Tag { tier: "Activity".to_owned(), label: label.to_owned(), ..Tag::default() };
    let region = Some(Region { x: 1, y: 2, width: 30, height: 40 });
    let annotations = vec![
        Annotation::new(span(1000, 3000), tag("=turning")),
        Annotation::new(span(2000, 2000), Tag { stream: Some("imu".to_owned()), region, ..tag("knock") }),
    ];
    for annotation in &annotations {
        let footage = &snapshot.recording.sources()[0].file.identity;
        let anchored = AnchoredAnnotation::new(&snapshot.recording, footage, annotation.clone());
        snapshot.project.review.annotations.push(anchored.into());
    }
    let layout = Tile::Split(Flow::Down, vec![(1.0, Tile::Tabs(vec![Pane::Plot(2), Pane::Camera("a".to_owned())]))]);
    let workspace = Workspace { layouts: [("Mine".to_owned(), layout)].into(), ..Workspace::default() };
    snapshot.project.workspace = Some(workspace.clone());
    snapshot.project.save(&snapshot.recording, &folder.path().join("run.ron"), false).unwrap();

    let reopened = open(folder.path().join("run.ron"));
    assert_eq!(reopened.project.workspace, Some(workspace));
    assert_eq!(Report::new(String::new(), &reopened, None).annotations, annotations);
    assert_eq!(reopened.project.review.annotations_in(&reopened.recording, span(2001, 9000)), annotations[..1]);
    let mut list = Vec::new();
    crate::review::list::write_annotations(&mut list, &annotations).unwrap();
    assert!(list.ends_with(b"1,3,Activity,'=turning,,,,,,\n2,2,Activity,knock,,imu,1,2,30,40\n"));
}
