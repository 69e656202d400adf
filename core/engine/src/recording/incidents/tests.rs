//! Incidents among the findings of whole recordings.

use super::*;
use crate::testing::{open, write_log};

#[test]
fn a_shared_stall_is_one_incident_and_so_is_a_gap_that_recurs() {
    let folder = tempfile::tempdir().unwrap();
    let lost: Vec<i64> = (2..12).map(|turn| 900 + 15 * turn * turn).collect();
    let rows = || (0..3000).filter(|row| !(500..550).contains(row));
    write_log(&folder.path().join("left.csv"), rows());
    write_log(&folder.path().join("right.csv"), rows().filter(|row| !lost.contains(row)));
    let snapshot = open(folder.path());
    let found = incidents(snapshot.findings(), 0..snapshot.findings().len());
    let found: Vec<_> =
        found.iter().map(|incident| (incident.streams.len(), incident.findings.len(), incident.count)).collect();
    assert_eq!(found, [(2, 2, Some(100)), (1, 10, Some(10))]);
}
