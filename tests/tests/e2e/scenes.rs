//! What is a new shot, and what only looks like one.

use hyperframes_tests::fixtures::{Grey, H264, WIDTH, shot, tone, view};
use hyperframes_tests::product::{Scratch, items};

fn shot_changes(pictures: &[Grey], filter: &str) -> Vec<(String, u64)> {
    let scratch = Scratch::default();
    scratch.film("clip.mp4", pictures, &format!("-vf {filter} {H264}"));
    let report = scratch.json("scenes clip.mp4");
    let changes = items(&report["boundaries"]).iter().filter(|each| each["kind"] != "still");
    changes.map(|each| (each["kind"].as_str().unwrap().to_owned(), each["frame"].as_u64().unwrap())).collect()
}

fn mixed(a: &Grey, b: &Grey, share: usize, of: usize) -> Grey {
    let mix =
        |(&a, &b): (&u8, &u8)| u8::try_from((usize::from(a) * (of - share) + usize::from(b) * share) / of).unwrap();
    a.iter().zip(b).map(mix).collect()
}

#[test]
fn cuts_are_found_to_the_frame_even_between_black_bars() {
    let pictures = [shot(1, 37), shot(2, 8), shot(3, 30)].concat();
    for filter in ["null", "crop=56:96,pad=160:96:52:0"] {
        assert_eq!(shot_changes(&pictures, filter), [("cut".to_owned(), 37), ("cut".to_owned(), 45)], "{filter}");
    }
}

#[test]
fn a_flash_a_whip_pan_a_shake_and_a_caption_are_no_cuts() {
    let mut rng = fastrand::Rng::with_seed(1);
    let place = |frame: usize| match frame {
        ..40 => frame,
        40..43 => 60 * (frame - 39) + 40,
        60..90 => 220 + rng.usize(..30),
        _ => 220,
    };
    let mut pictures: Vec<Grey> = (0..140).map(place).map(|x| view(1, x)).collect();
    pictures[20..22].iter_mut().flatten().for_each(|grey| *grey = 170 + *grey / 3);
    pictures[110..].iter_mut().for_each(|picture| picture[..16 * WIDTH].fill(255));
    assert_eq!(shot_changes(&pictures, "null"), []);
}

#[test]
fn a_dissolve_and_a_fade_through_black_are_one_boundary_each() {
    let (black, [a, b, c]) = (vec![0; view(0, 0).len()], [1, 2, 3].map(|seed| view(seed, 0)));
    let blend = |from, to| (0..40_usize).map(move |frame| mixed(from, to, frame.saturating_sub(24), 16));
    let fade_in = (0..40).map(|frame| mixed(&black, &c, frame.min(16), 16));
    let found = shot_changes(&blend(&a, &b).chain(blend(&b, &black)).chain(fade_in).collect::<Vec<_>>(), "null");
    assert!(found.len() == 2, "{found:?}");
    assert!(found.iter().all(|(kind, _)| kind == "fade"), "{found:?}");
    assert!(found[0].1.abs_diff(32) <= 3, "{found:?}");
    assert!(found[1].1.abs_diff(81) <= 3, "{found:?}");
}

#[test]
fn a_long_scene_is_split_in_its_silence() {
    let (scratch, mut samples) = (Scratch::default(), tone(6));
    samples[96_000..144_000].iter_mut().for_each(|sample| *sample /= 200);
    scratch.record("mic.wav", &samples, "");
    let first = &scratch.run("frames mic.wav --level scene --max-scene 4s").json_lines()[0];
    assert!(first["cut"] == "silence", "{first}");
    assert!(first["end_ns"].as_u64().unwrap().abs_diff(2_500_000_000) < 60_000_000, "{first}");
}
