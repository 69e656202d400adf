//! Spans, points and boxes on tiers.

use std::fs;

use egui::{Key, Modifiers, vec2};
use hyperframes_engine::output::table;
use hyperframes_engine::review::handover::Format;
use hyperframes_engine::schema::annotation::Annotation;

use super::{Action, Window, ffmpeg, sample};
use crate::state::{Dialog, Purpose};

impl Window {
    /// Each as `Tier/label 1000..2000`, in milliseconds.
    fn annotations(&self) -> Vec<String> {
        let describe = |each: &Annotation| {
            let [start, end] = [each.start_ns, each.end_ns].map(|time| time.as_nanos() / 1_000_000);
            format!("{}/{} {start}..{end}", each.tag.tier, each.tag.label)
        };
        self.session().reviewing.annotations.iter().map(describe).collect()
    }
}

#[test]
fn overlapping_spans_and_a_point_are_made_by_their_keys_then_renamed_undone_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(&[sample().join("rear.mp4")]);
    window.apply(Action::ShowDialog(Some(Dialog::Tiers)));
    window.click("Add a label to tier 1");
    window.click("Add a tier");
    for (field, name) in
        [("label 1 of tier 1", "walking"), ("label 2 of tier 1", "talking"), ("label 1 of tier 2", "clap")]
    {
        window.enter(&format!("Name of {field}"), name);
    }
    window.click_exactly("Point");
    window.click("Use these");
    for (at_ms, key) in [(1000, Key::F1), (2000, Key::F2), (2400, Key::F3), (3000, Key::F1), (5000, Key::F2)] {
        window.go_to_ms(at_ms);
        window.tap(&[key]);
    }
    let made = ["Activity/walking 1000..3040", "Activity/talking 2000..5040", "Tier 2/clap 2400..2400"];
    assert_eq!((window.annotations(), window.segments().len()), (made.map(str::to_owned).into(), 0));
    assert!(window.place_of("Activity lane").height() > 1.5 * window.place_of("Tier 2 lane").height());

    window.apply(Action::ShowDialog(Some(Dialog::Tiers)));
    window.enter("Tier 2", "b");
    window.click("Use these");
    assert_eq!(window.annotations()[2], "Tier 2b/clap 2400..2400");
    window.enter("Search the annotations", "WALK");
    assert!(!window.shows("Activity: talking"));
    window.click("Activity: walking");
    window.tap(&[Key::Delete]);
    assert_eq!(window.annotations().len(), 2);
    window.apply(Action::Undo);
    window.apply(Action::Undo);
    assert_eq!(window.annotations(), made);

    let path = folder.path().join("all.csv");
    window.use_path(Purpose::WriteAnnotations, &path);
    assert!(fs::read_to_string(path).unwrap().contains("\n2,5.04,Activity,talking,"));
}

#[test]
fn a_box_is_drawn_in_the_picture_s_own_pixels_and_holds_for_its_frame() {
    let mut window = Window::open(&[sample().join("rear.mp4")]);
    window.go_to_ms(4010);
    window.press(Modifiers::SHIFT, Key::F);
    let middle = window.place_of("rear/video: frame").center();
    window.drag(Modifiers::SHIFT, middle, middle + vec2(100.0, 50.0));
    window.enter("Its label", "glare");
    assert_eq!(window.annotations(), ["Activity/glare 4000..4040"]);
    let tag = &window.session().reviewing.annotations[0].tag;
    let region = tag.region.unwrap();
    let errors = [(region.x, 384), (region.y, 216), (region.width, 100), (region.height, 50)]
        .map(|(own, wanted)| own.abs_diff(wanted));
    assert!(errors.iter().all(|&error| error <= 1) && tag.stream.as_deref() == Some("rear/video"), "{tag:?}");
}

#[test]
fn marks_at_an_ntsc_rate_come_back_on_their_frames_and_a_colleagues_changes_replace_them() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc2=s=64x48:r=30000/1001:d=4 -timecode 19:26:48:04 take.mp4");
    let mut window = Window::open(&[folder.path().join("take.mp4")]);
    window.go_to_ms(1470);
    window.tap(&[Key::I]);
    window.go_to_ms(1970);
    window.tap(&[Key::O, Key::Enter, Key::Escape, Key::Z]);
    window.enter("Its label", "gust");
    let marks =
        |window: &Window| (window.session().reviewing.clips.clone(), window.session().reviewing.annotations.clone());
    let made = marks(&window);
    assert_eq!(window.annotations(), ["Activity/gust 1968..1968"]);

    for format in [Format::Otio, Format::Eaf] {
        let path = folder.path().join("marks").with_extension(format.extension());
        window.use_path(Purpose::WriteList(format), &path);
        window.use_path(Purpose::ReadList, &path);
        assert_eq!(marks(&window), made, "{format:?}");
        let mut fresh = Window::open(&[folder.path().join("take.mp4")]);
        fresh.use_path(Purpose::ReadList, &path);
        assert_eq!(marks(&fresh), made, "{format:?}");
    }

    let path = folder.path().join("marks.eaf");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("gust", "wind")).unwrap();
    window.use_path(Purpose::ReadList, &path);
    window.click("Replace mine");
    assert_eq!((window.annotations(), marks(&window).0), (vec!["Activity/wind 1968..1968".to_owned()], made.0));

    let (path, options) =
        (folder.path().join("flat.csv"), table::Options { at: "take".to_owned(), ..Default::default() });
    window.use_path(Purpose::Table(options, false), &path);
    let table = fs::read_to_string(path).unwrap();
    let labelled: Vec<_> = table.lines().filter(|line| !line.ends_with(',')).collect();
    assert_eq!(labelled, ["time_ns,tier.Activity", "1968633333,wind"]);
}
