//! Shortens the names of streams to what tells them apart.

use super::stream_names::count_uses;

/// At the end of a name, these say only what kind of stream it is.
const KINDS: &[&str] = &[
    "video",
    "audio",
    "image",
    "image_raw",
    "image_rect",
    "image_rect_raw",
    "image_color",
    "compressed",
    "compressedDepth",
];
/// A longer name loses parts at its start too.
const LONG_LETTERS: usize = 22;

/// Replaces each name by its `shorter` form, where that leaves it unlike all others. Says whether any changed.
fn shorten<'a>(names: &mut [&'a str], shorter: impl Fn(&'a str) -> Option<&'a str>) -> bool {
    let candidates: Vec<Option<&str>> = names.iter().map(|name| shorter(name)).collect();
    let users = count_uses(candidates.iter().flatten().chain(names.iter()).copied());
    let mut has_changed = false;
    for (name, candidate) in names.iter_mut().zip(candidates) {
        if let Some(candidate) = candidate.filter(|candidate| !candidate.is_empty() && users[candidate] == 1) {
            *name = candidate;
            has_changed = true;
        }
    }
    has_changed
}

fn without_kind(mut name: &str) -> &str {
    while let Some((start, _)) = name.rsplit_once('/').filter(|(_, end)| KINDS.contains(end)) {
        name = start;
    }
    name
}

pub(super) fn of(names: &[String]) -> Vec<String> {
    let mut labels: Vec<&str> = names.iter().map(String::as_str).collect();
    // Of a camera and its microphone, the camera gets the bare name.
    for is_sound in [false, true] {
        shorten(&mut labels, |name| (name.ends_with("/audio") == is_sound).then(|| without_kind(name)));
    }
    shorten(&mut labels, |name| name.strip_suffix("/compressed"));
    while let [first, _, ..] = labels[..]
        && let Some(shared) = first.find('/').map(|slash| &first[..=slash])
        && labels.iter().all(|label| label.len() > shared.len() && label.starts_with(shared))
    {
        for label in &mut labels {
            *label = &label[shared.len()..];
        }
    }
    while shorten(&mut labels, |name| {
        name.split_once('/').filter(|(_, rest)| name.len() > LONG_LETTERS && rest.contains('/')).map(|(_, rest)| rest)
    }) {}
    labels.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    fn labels(names: &str) -> String {
        super::of(&names.split(' ').map(str::to_owned).collect::<Vec<_>>()).join(" ")
    }

    #[test]
    fn a_name_keeps_only_what_tells_it_apart() {
        assert_eq!(labels("front/image/compressed rear/image/compressed imu/data"), "front rear imu/data");
        assert_eq!(labels("front/video front/audio mic/audio"), "front front/audio mic");
        assert_eq!(
            labels("r1/cam/image_raw r1/cam/image_rect/compressed r1/odom"),
            "cam/image_raw cam/image_rect odom"
        );
        assert_eq!(
            labels("a/sensing/lidar/top/points a/sensing/lidar/rear/points b"),
            "lidar/top/points lidar/rear/points b"
        );
        assert_eq!(labels("left/video left"), "left/video left");
    }
}
