use std::fmt::Write;
use std::sync::Arc;

use hyperframes_formats::{ImportChoices, Job};
use hyperframes_model::{FindingKind, Span};

use crate::recording::{Recording, Request};
use crate::schema::expression::Expression;
use crate::schema::profile::Profile;
use crate::testing::{at, span};

/// `ax` is the time in seconds, and lacks 5 to 6 s. `speed` is 5 from 2 to 8 s.
fn open(change: impl FnOnce(&mut Request)) -> (tempfile::TempDir, Recording) {
    let folder = tempfile::tempdir().unwrap();
    let (mut imu, mut gps) = ("time_s,ax,ay,a_covariance[0]\n".to_owned(), "time_s,Speed (m/s)\n".to_owned());
    for seconds in (0..1000).filter(|row| row / 100 != 5).map(|row| f64::from(row) / 100.0) {
        writeln!(imu, "{seconds},{seconds},4,{}", 100.0 - seconds).unwrap();
    }
    for row in 0..20 {
        writeln!(gps, "{},{}", f64::from(row) / 2.0, if (4..16).contains(&row) { 5 } else { 0 }).unwrap();
    }
    let events = "time_s,event\n0,start\n1.6,Clap\n3.1,clap again\n7,stop\n";
    for (name, text) in [("imu.csv", &*imu), ("gps.csv", &gps), ("events.csv", events)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut request = Request::new(vec![folder.path().to_owned()], ImportChoices::default());
    change(&mut request);
    let recording = Recording::open(request, &Job::default()).unwrap();
    (folder, recording)
}

fn hits(recording: &Recording, text: &str) -> Result<Vec<Span>, String> {
    recording.spans_where(&text.parse()?, &|_| None).map_err(|mistake| mistake.told_in(text))
}

#[test]
fn conditions_hold_where_they_should() {
    let (_folder, recording) = open(|_| {});
    let cases: [(&str, &[(i64, i64)]); 17] = [
        ("gps.speed > 1 and imu.ax >= 3", &[(3000, 5000), (6000, 8000)]),
        ("speed > 1 or ax < 0", &[(2000, 8000)]),
        ("not (ax < 4)", &[(4000, 5000), (6000, 10_000)]),
        ("NOT (speed < 1 AND ax > 0)", &[(0, 10), (2000, 8000)]),
        ("not known(imu.ax)", &[(5000, 6000)]),
        ("1 <= ax < 2", &[(1000, 2000)]),
        ("-2^2 + 2 * 3 = ax", &[(2000, 2010)]),
        ("norm(imu.a) ≤ 5", &[(0, 3010)]),
        ("max(ax, speed) == 5", &[(2000, 5000)]),
        ("abs(rate(ax) - 1) < 1e-6", &[(10, 5000), (6010, 10_000)]),
        ("rate(speed) < -9", &[(8000, 8500)]),
        ("mean(ax, 1 s) > 0", &[(1000, 5000), (7000, 10_000)]),
        ("abs(mean(ax, 1s) - 2.505) < 1e-6", &[(3000, 3010)]),
        ("ax >= 3 for at least 3s", &[(6000, 10_000)]),
        ("events contains 'CLAP'", &[(1600, 7000)]),
        ("events.text = \"stop\"", &[(7000, 10_000)]),
        ("1 / (ay - 4) > 0", &[]),
    ];
    for (text, wanted) in cases {
        assert_eq!(hits(&recording, text), Ok(wanted.iter().map(|&(start, end)| span(start, end)).collect()), "{text}");
    }
    assert_eq!(
        hits(&recording, "at(events contains 'clap')"),
        Ok(vec![Span::instant(at(1600)), Span::instant(at(3100))])
    );
}

#[test]
fn a_mistake_is_pointed_at() {
    let (_folder, recording) = open(|_| {});
    let deep = format!("{}ax{}", "(".repeat(100), ")".repeat(100));
    for (text, told) in [
        ("speed > 1 and imu.az > 2", "at \"imu.az\" (letter 15): name one of the channels of imu: ax, ay"),
        ("speed >", "at the end of \"speed >\": a channel"),
        ("speed > 1,5", "write 1.5 with a point"),
        ("imu.ax", "it is a number, where a condition is due"),
        ("speed > 1 and ax", "at \"ax\" (letter 15): it is a number"),
        ("imu.a > 1", "it is 2 channels"),
        ("/imu/data.x > 1", "a topic needs backticks"),
        ("rate(ax - speed) > 1", "a rate is of one stream's frames"),
        ("mean(ax, 5) > 1", "mean(imu.ax, 500ms)"),
        ("open('x') > 1", "there is no such function"),
        ("ax > 1 for 2s and ay > 1", "put that in parentheses"),
        ("ax > 2g", "it is no number"),
        (&deep, "nested more than"),
        (&"1+".repeat(100_000), "at most 500"),
    ] {
        let found = hits(&recording, text).unwrap_err();
        assert!(found.contains(told), "{found}");
    }
}

#[test]
fn every_offered_name_can_be_asked_for_and_no_text_panics() {
    let (_folder, recording) = open(|_| {});
    let mut words = recording.channel_spellings();
    assert_eq!(words, ["gps.Speed", "imu.ax", "imu.ay", "imu.a_covariance[0]", "events.text"]);
    assert_eq!(Expression::quoted("a`b/c"), "`a``b/c`");
    let signs =
        "( ) , ( ) + - * / ^ < >= = and or not for 0s 1s 0 1 1e308 'é' ` . mean( rate( norm( at( known( contains";
    words.extend(signs.split(' ').map(str::to_owned));
    let (mut rng, mut answered) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..200_000 {
        let text: Vec<&str> = (0..rng.usize(1..8)).map(|_| &*words[rng.usize(..words.len())]).collect();
        answered += usize::from(hits(&recording, &text.join(" ")).is_ok());
    }
    assert!(answered > 20, "{answered}");
}

#[test]
fn a_rule_is_a_finding_where_it_is_broken_or_if_it_cannot_be_judged() {
    let rules = r#"(version: 2, rules: [(name: "fast", never: "speed > 1"), (name: "hot", never: "motor.heat > 1")])"#;
    let (_folder, recording) = open(|request| request.profile = Some(Arc::new(Profile::parse(rules).unwrap())));
    let found: Vec<_> =
        recording.findings().iter().map(|each| &each.finding).filter(|own| own.kind == FindingKind::Rule).collect();
    assert_eq!(found.iter().map(|own| own.span).collect::<Vec<_>>(), [None, Some(span(2000, 8000))]);
    assert!(found[0].message.contains("\"hot\" cannot be judged") && found[1].message.contains("\"fast\" is broken"));
    assert!(Profile::parse(&rules.replace("> 1", ">")).unwrap_err().contains("a channel, a number"));
}

#[test]
fn a_derived_stream_has_the_frames_of_the_first_that_it_names() {
    let derived = [("sum", "ax + speed"), ("double", "2 * sum")].map(|(name, text)| (name.to_owned(), text.to_owned()));
    let (_folder, recording) = open(|request| request.choices.streams.derived = derived.to_vec());
    let again = recording.with_places(recording.places().clone());
    for recording in [&recording, &again] {
        let each = recording.stream_named("double", None).unwrap();
        let values = &each.content.table().unwrap().channels[0].values;
        assert_eq!((values.len(), values.get(100), values.get(500)), (900, Some(2.0), Some(22.0)));
        assert_eq!((recording.streams().len(), each.source.streams.len()), (5, 3));
    }
}
