//! Tracks, and the joining of files.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use hyperframes_engine::review::project::Project;
use hyperframes_model::FindingKind;

use super::Window;
use crate::state::{Action, Edit, Selection};

/// Ten seconds on a line to the east.
fn write_way(folder: &Path, name: &str, first_row: usize) {
    let mut text = "time_ms,Latitude (°),Longitude (°)\n".to_owned();
    (first_row..first_row + 101).for_each(|row| writeln!(text, "{},47.5,8.{row:04}", 100 * row).unwrap());
    std::fs::write(folder.join(name), text).unwrap();
}

#[test]
fn a_click_on_the_track_goes_to_that_place() {
    let folder = tempfile::tempdir().unwrap();
    write_way(folder.path(), "way.csv", 0);
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.click("Track of way: 47.50000, 8.00000");
    assert_eq!(window.playhead_ms(), 5000);
    assert!(window.shows("47.50000, 8.00500"));
}

#[test]
fn joined_files_are_separated_in_place_and_a_project_keeps_either() {
    let folder = tempfile::tempdir().unwrap();
    write_way(folder.path(), "way_1.csv", 0);
    write_way(folder.path(), "way_2.csv", 101);
    let mut window = Window::open(&[folder.path().to_owned()]);
    let file = folder.path().join("saved.ron");
    for (button, starts_ms) in [("Separate its 2 files", &[0, 10_100][..]), ("Join with 1 file like it", &[0])] {
        let key = Arc::clone(&window.session().recording().sources()[0].file.identity);
        window.apply(Action::Inspect(Some(Selection::Source(key))));
        window.click(button);
        window.settle();
        Project::default().save(window.session().recording(), &file, true).unwrap();
        window = Window::open(std::slice::from_ref(&file));
        let starts = window.session().recording().streams().map(|each| each.stream.span().start.as_nanos() / 1_000_000);
        assert_eq!(starts.collect::<Vec<_>>(), starts_ms);
        assert_eq!(window.session().recording().timeline().end().as_nanos(), 20_200_000_000);
    }
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.click("Open the project");
    window.settle();
    assert_eq!(window.session().name(), "saved");
}

#[test]
fn an_accepted_finding_stays_accepted_through_a_join_and_back() {
    let folder = tempfile::tempdir().unwrap();
    write_way(folder.path(), "way_1.csv", 0);
    let rows: Vec<_> =
        (101..202).filter(|row| *row != 150).map(|row| format!("{},47.5,8.{row:04}\n", 100 * row)).collect();
    let [first, second] = ["way_1.csv", "way_2.csv"].map(|name| Arc::<Path>::from(folder.path().join(name)));
    std::fs::write(&second, "time_ms,Latitude (°),Longitude (°)\n".to_owned() + &rows.concat()).unwrap();
    let mut window = Window::open(&[folder.path().to_owned()]);
    let gap = |window: &Window| {
        window.session().findings.all().iter().find(|each| each.finding.kind == FindingKind::Gap).cloned().unwrap()
    };
    window.apply(Edit::Accept(gap(&window), Some("known".to_owned())).into());
    for change in [Action::Separate(Arc::clone(&first)), Action::Join(vec![first, second])] {
        window.apply(change);
        assert_eq!(window.session().acceptance(&gap(&window)), Some("known"));
    }
}
