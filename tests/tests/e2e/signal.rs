//! Faults inside the signal, which `check --deep` finds.

use hyperframes_tests::fixtures::{H264, log, shot, tone, view};
use hyperframes_tests::product::Scratch;

#[test]
fn frozen_and_black_pictures() {
    let (scratch, mut pictures) = (Scratch::default(), shot(1, 150));
    let held = pictures[29].clone();
    pictures[30..55].fill(held);
    pictures[100..110].iter_mut().for_each(|picture| picture.fill(0));
    scratch.film("clip.mp4", &pictures, H264);
    assert_eq!(scratch.faults("--deep clip.mp4"), ["frozen 1200..2200 25", "black 4000..4400 10"]);
    assert_eq!(scratch.faults("clip.mp4"), [""; 0]);
}

#[test]
fn a_camera_that_rests_is_not_frozen() {
    let scratch = Scratch::default();
    let mut rng = fastrand::Rng::with_seed(1);
    let resting = |frame: usize| view(1, frame.min(30) + frame.saturating_sub(80));
    let noisy = |frame| resting(frame).iter().map(|grey| grey + rng.u8(..6)).collect();
    scratch.film("noisy.mp4", &(0..120).map(noisy).collect::<Vec<_>>(), H264);
    scratch.film("smooth.mp4", &(0..120).map(resting).collect::<Vec<_>>(), H264);
    assert_eq!(scratch.faults("--deep noisy.mp4 smooth.mp4"), [""; 0]);
}

#[test]
fn damage_shows_only_in_decoding() {
    let scratch = Scratch::default();
    scratch.film("clip.mp4", &shot(1, 100), &format!("{H264} -bf 0 -bsf:v noise=amount=eq(n\\,40)*20"));
    let faults = scratch.faults("--deep clip.mp4");
    assert!(!faults.is_empty(), "{faults:?}");
    assert!(faults[0].starts_with("decode_error 1600.."), "{faults:?}");
}

#[test]
fn dropouts_and_clipping() {
    let (scratch, mut samples) = (Scratch::default(), tone(5));
    samples[..24_000].fill(0);
    samples[96_000..100_800].fill(0);
    samples[144_000..168_000].iter_mut().for_each(|sample| *sample = sample.saturating_mul(9));
    scratch.record("mic.wav", &samples, "");
    let faults = scratch.faults("--deep mic.wav");
    assert!(faults.len() == 2, "{faults:?}");
    assert!(faults[1].starts_with("clipping 3000..3500"), "{faults:?}");
    assert_eq!(faults[0], "dropout 2000..2100 4800");
}

#[test]
fn a_lively_channel_sticks_but_a_constant_one_does_not() {
    let scratch = Scratch::default();
    let line = |row, x, _| format!("{}0,{},1", row, if (400..600).contains(&row) { 77.5 } else { x });
    scratch.write("log.csv", log("time_ms,x,mode\n", 1000, &(0..0), line));
    let faults = scratch.faults("--deep log.csv");
    assert!(faults.len() == 1, "{faults:?}");
    assert!(faults[0].starts_with("stuck 40"), "{faults:?}");
    assert!(faults[0].contains("..6000"), "{faults:?}");
}

#[test]
fn a_pedal_at_its_limit_and_a_current_that_is_not_yet_on_are_not_stuck() {
    let scratch = Scratch::default();
    let line = |row: u32| {
        let noise = f64::from(row * row % 89) / 100.0;
        let pedal = match row {
            ..400 => f64::from(row) / 4.0 - noise,
            400..600 => 100.0,
            _ => 60.0 + noise,
        };
        format!("{row}0,{pedal},{}\n", if row < 100 { 0.0 } else { noise - 900.0 })
    };
    scratch.write("log.csv", "time_ms,pedal,current\n".to_owned() + &(0..1000).map(line).collect::<String>());
    assert_eq!(scratch.faults("--deep log.csv"), [""; 0]);
}

#[test]
fn a_large_video_gives_what_a_small_one_does_though_it_is_decoded_roughly() {
    let scratch = Scratch::default();
    let mut pictures = [shot(1, 60), shot(2, 30)].concat();
    let held = pictures[14].clone();
    pictures[15..45].fill(held);
    let [small, large] = [("small.mp4", "160:96"), ("large.mp4", "1280:720")].map(|(name, size)| {
        scratch.film(
            name,
            &pictures,
            &format!("-vf scale={size} -c:v libx264 -preset veryfast -crf 32 -g 20 -pix_fmt yuv420p"),
        );
        let cuts = scratch.json(&format!("scenes {name}"))["boundaries"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|each| each["kind"] == "cut")
            .map(|each| each["frame"].clone())
            .collect::<Vec<_>>();
        (scratch.faults(&format!("{name} --deep")), cuts)
    });
    assert_eq!(large.0, ["frozen 600..1800 30"]);
    assert!(large.1.contains(&60.into()), "{large:?} {small:?}");
    assert!(large.1 == small.1, "{large:?} {small:?}");
}
