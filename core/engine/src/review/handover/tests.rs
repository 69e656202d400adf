use super::*;
use crate::review::Decision;
use crate::schema::annotation::Tag;
use crate::testing::{clip, open, span, write_log};

const AWKWARD: &str = "a & <b> \"c\" --> =1+1\n\n002  AX";

/// `a.csv` begins two seconds after `b.csv`.
fn fixture() -> (tempfile::TempDir, Snapshot, Marks) {
    let folder = tempfile::tempdir().unwrap();
    write_log(&folder.path().join("a é.csv"), 200..1000);
    write_log(&folder.path().join("b.csv"), 0..1000);
    let labelled = |clip: Clip| Clip { label: AWKWARD.to_owned(), note: "why".to_owned(), ..clip };
    let clips = vec![
        labelled(clip(3000, 4400, Decision::Keep)),
        clip(4000, 5000, Decision::Keep),
        clip(5000, 6001, Decision::Keep),
        labelled(clip(7000, 8000, Decision::Reject)),
    ];
    let tag = Tag { tier: "keep".to_owned(), label: AWKWARD.to_owned(), note: "n".to_owned(), ..Tag::default() };
    let annotations =
        [span(3200, 3200), span(4000, 6000), span(5000, 7000)].map(|span| Annotation::new(span, tag.clone()));
    let snapshot = open(folder.path());
    (folder, snapshot, Marks { clips, annotations: annotations.into(), ..Marks::default() })
}

#[test]
fn marks_come_back_whole_in_the_time_of_either_source() {
    let (folder, Snapshot { recording, .. }, marks) = fixture();
    for (format, lead) in [Format::Otio, Format::Eaf].into_iter().flat_map(|format| [(format, 0), (format, 1)]) {
        let (path, text) = (
            folder.path().join("marks").with_extension(format.extension()),
            write(&recording, &marks, format, Some(lead)).unwrap(),
        );
        std::fs::write(&path, &text).unwrap();
        assert_eq!(read(&path, &recording).unwrap(), marks, "{text}");
        std::fs::write(&path, &text[..text.len() - 30]).unwrap();
        assert!(read(&path, &recording).unwrap_err().to_string().contains("it is no"));
        std::fs::write(&path, text.replace(".csv", "2.mp4")).unwrap();
        assert!(read(&path, &recording).unwrap_err().to_string().contains("which is no file of"));
    }
}

#[test]
fn a_label_makes_no_cue_and_no_event() {
    let (_folder, Snapshot { recording, .. }, marks) = fixture();
    let [edl, vtt] = [Format::Edl, Format::Vtt].map(|format| write(&recording, &marks, format, None).unwrap());
    let events: Vec<_> = edl.lines().filter(|line| line.starts_with("00")).map(|line| &line[29..]).collect();
    assert_eq!((events.len(), events[1]), (3, "00:00:02:00 00:00:03:00 00:00:01:10 00:00:02:10"));
    assert_eq!((vtt.matches("-->").count(), vtt.matches("\n\n").count()), (7, 7));
    assert!(vtt.starts_with("WEBVTT\n\n00:00:01.000 --> 00:00:02.400\na &amp; &lt;b&gt;"), "{vtt}");
}

#[test]
fn the_time_is_that_of_a_source_that_has_begun() {
    let (_folder, Snapshot { recording, .. }, mut marks) = fixture();
    marks.clips.push(clip(500, 900, Decision::Keep));
    assert!(write(&recording, &marks, Format::Vtt, None).unwrap().contains("00:00:00.500 --> 00:00:00.900"));
    assert!(write(&recording, &marks, Format::Vtt, Some(0)).unwrap_err().contains("has not begun"));
}

#[test]
fn what_has_no_place_in_the_recording_is_named() {
    let (folder, Snapshot { recording, .. }, marks) = fixture();
    let mut edit: serde_json::Value = write(&recording, &marks, Format::Otio, None).unwrap().parse().unwrap();
    let clip = &mut edit["tracks"]["children"][0]["children"][0];
    clip["media_reference"]["target_url"] = "file:///C:/My%20Music/song.wav".into();
    let mut over_it = clip["source_range"].clone();
    over_it["start_time"]["value"] = 0.into();
    edit["tracks"]["markers"] = serde_json::json!([{"name": "chorus", "marked_range": over_it}]);
    let path = folder.path().join("edit.otio");
    std::fs::write(&path, edit.to_string()).unwrap();
    let read = read(&path, &recording).unwrap();
    let [clips, markers] = &read.left_out[..] else { panic!("{read:?}") };
    assert!(clips.contains("1 of its clips") && clips.contains("song.wav"), "{clips}");
    assert!(markers.contains("1 of its markers"), "{markers}");
    assert_eq!(read.clips, marks.clips[1..]);
}

#[test]
fn points_from_another_program_stay_annotations() {
    let (folder, Snapshot { recording, .. }, _) = fixture();
    let eaf = r#"<ANNOTATION_DOCUMENT><MEDIA_DESCRIPTOR MEDIA_URL="b.csv"/>
        <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="1000"/>
        <TIER TIER_ID="Markers"><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
        <ANNOTATION_VALUE>knock</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER></ANNOTATION_DOCUMENT>"#;
    let time = |frames: u32| serde_json::json!({"rate": 25, "value": frames});
    let range = |start, length| serde_json::json!({"start_time": time(start), "duration": time(length)});
    let marker = serde_json::json!({"name": "knock", "marked_range": range(25, 0)});
    let item = serde_json::json!({
        "OTIO_SCHEMA": "Clip.2", "name": "b.csv", "source_range": range(0, 100), "markers": [marker],
    });
    let otio = serde_json::json!({"OTIO_SCHEMA": "Timeline.1", "tracks": {"children": [{"children": [item]}]}});

    let tag = Tag { tier: "Markers".to_owned(), label: "knock".to_owned(), ..Tag::default() };
    let point = [Annotation::new(span(1000, 1000), tag)];
    for (name, text) in [("marks.eaf", eaf.to_owned()), ("marks.otio", otio.to_string())] {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        assert_eq!(read(&path, &recording).unwrap().annotations, point, "{name}");
    }
}

#[test]
fn the_glosses_of_a_words_morphemes_are_in_its_note() {
    let (folder, Snapshot { recording, .. }, _) = fixture();
    let dependent = |id: &str, parent: &str, value: &str| {
        format!(
            r#"<REF_ANNOTATION ANNOTATION_ID="{id}" ANNOTATION_REF="{parent}">
            <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION>"#
        )
    };
    let eaf = format!(
        r#"<ANNOTATION_DOCUMENT><MEDIA_DESCRIPTOR MEDIA_URL="b.csv"/>
        <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="2000"/>
        <TIER TIER_ID="words"><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
        <ANNOTATION_VALUE>dogs</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
        <TIER TIER_ID="morphemes">{}{}</TIER><TIER TIER_ID="glosses">{}</TIER></ANNOTATION_DOCUMENT>"#,
        dependent("a2", "a1", "dog"),
        dependent("a3", "a1", "-s"),
        dependent("a4", "a3", "PL"),
    );
    let path = folder.path().join("words.eaf");
    std::fs::write(&path, eaf).unwrap();
    assert_eq!(read(&path, &recording).unwrap().annotations[0].tag.note, "dog; -s; PL");
}
