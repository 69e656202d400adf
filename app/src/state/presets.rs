//! The layouts that come with the program. A pane with nothing to show takes no room, so each lists all that it may need.

use hyperframes_engine::recording::Recording;
use hyperframes_engine::schema::workspace::{Flow, Pane, Tile};
use hyperframes_model::StreamKind;

pub const REVIEW: &str = "Review";
pub const SYNC: &str = "Sync";
pub const TUNE: &str = "Tune";
const SIGNALS: &str = "Signals";
pub const LIVE: &str = "Live";
pub const NAMES: [&str; 5] = [REVIEW, SIGNALS, SYNC, TUNE, LIVE];

const LISTS: [Pane; 4] = [Pane::Findings, Pane::Segments, Pane::Annotations, Pane::Notes];
/// With more streams, the timeline gets more of the window.
const FEW_STREAMS: usize = 12;

fn tabs(panes: impl Into<Vec<Pane>>) -> Tile {
    Tile::Tabs(panes.into())
}

fn across(parts: impl Into<Vec<(f32, Tile)>>) -> Tile {
    Tile::Split(Flow::Across, parts.into())
}

fn down(parts: impl Into<Vec<(f32, Tile)>>) -> Tile {
    Tile::Split(Flow::Down, parts.into())
}

fn over_details(upper: Tile) -> Tile {
    down([(0.42, upper), (0.58, tabs([Pane::Details]))])
}

fn all_pictures() -> Tile {
    across([(1.0, tabs([Pane::Cameras])), (1.0, tabs([Pane::Beside]))])
}

/// One or two cameras have a pane each, and more share a grid. The `spare` panes stand behind the first.
fn pictures(recording: &Recording, spare: Vec<Pane>) -> Tile {
    let cameras = recording.streams().filter(|each| each.stream.kind() == StreamKind::Video);
    let mut groups: Vec<Vec<Pane>> = cameras.map(|each| vec![Pane::Camera(each.stream.id().to_owned())]).collect();
    let count = groups.len();
    if !(1..=2).contains(&count) {
        groups = vec![Vec::new()];
    }
    groups[0].push(Pane::Cameras);
    groups[0].extend(spare);
    if count < 2 {
        groups.push(vec![Pane::Points]);
    } else {
        groups[0].push(Pane::Points);
    }
    across(groups.into_iter().chain([vec![Pane::Beside]]).map(|panes| (1.0, tabs(panes))).collect::<Vec<_>>())
}

fn review(recording: &Recording) -> Tile {
    let has = |kind| recording.streams().any(|each| each.stream.kind() == kind);
    let mut left = vec![Pane::Streams, Pane::Sources];
    let mut values = vec![Pane::Message, Pane::Hyperframe, Pane::Log];
    let (spare, curves) = match (has(StreamKind::Video), has(StreamKind::Sensor)) {
        (true, true) => (Vec::new(), vec![Pane::Plot(1), Pane::Spectrogram, Pane::Track]),
        (false, true) => (vec![Pane::Plot(1)], vec![Pane::Track, Pane::Spectrogram]),
        (false, false) => (vec![Pane::Spectrogram], vec![Pane::Plot(1), Pane::Track]),
        // Footage without sensors leaves all the middle to its pictures.
        (true, false) => {
            left.push(values.remove(1));
            (vec![Pane::Spectrogram], vec![Pane::Plot(1), Pane::Track])
        }
    };
    let middle =
        down([(0.56, pictures(recording, spare)), (0.44, across([(0.58, tabs(curves)), (0.42, tabs(values))]))]);
    let upper = across([(0.18, tabs(left)), (0.565, middle), (0.255, over_details(tabs(LISTS)))]);
    let timeline = if recording.streams().len() > FEW_STREAMS { 0.48 } else { 0.44 };
    down([(1.0 - timeline, upper), (timeline, tabs([Pane::Timeline]))])
}

fn signals() -> Tile {
    let middle =
        down([(0.58, tabs([Pane::Plot(1)])), (0.42, tabs([Pane::Spectrogram, Pane::Points, Pane::Track, Pane::Ask]))]);
    let values = tabs([Pane::Message, Pane::Log, Pane::Findings, Pane::Details]);
    let right = down([(0.45, all_pictures()), (0.55, values)]);
    let upper = across([(0.18, tabs([Pane::Streams, Pane::Sources])), (0.565, middle), (0.255, right)]);
    down([(0.65, upper), (0.35, tabs([Pane::Timeline]))])
}

fn sync() -> Tile {
    let left = over_details(tabs([Pane::Sources, Pane::Streams, Pane::Findings]));
    let upper = across([(0.28, left), (0.34, all_pictures()), (0.38, tabs([Pane::Sync]))]);
    down([(0.58, upper), (0.42, tabs([Pane::Timeline]))])
}

fn tune() -> Tile {
    let lists = tabs([Pane::Findings, Pane::Streams, Pane::Details]);
    let upper = across([(0.25, lists), (0.42, all_pictures()), (0.33, tabs([Pane::Hyperframe]))]);
    down([(0.24, upper), (0.37, tabs([Pane::Timeline])), (0.39, tabs([Pane::Tune, Pane::Pipeline]))])
}

fn live() -> Tile {
    let middle = down([(0.62, all_pictures()), (0.38, tabs([Pane::Plot(1), Pane::Log, Pane::Track, Pane::Points]))]);
    let upper = across([(0.33, tabs([Pane::Live, Pane::Streams])), (0.44, middle), (0.23, over_details(tabs(LISTS)))]);
    down([(0.6, upper), (0.4, tabs([Pane::Timeline]))])
}

/// Any other name gives the layout for review.
pub(super) fn named(name: &str, recording: &Recording) -> Tile {
    match name {
        SIGNALS => signals(),
        SYNC => sync(),
        TUNE => tune(),
        LIVE => live(),
        _ => review(recording),
    }
}

/// Whether `pane` may join the tabs of `other`, when it is opened in a layout that lacks it.
pub(super) fn are_related(pane: &Pane, other: &Pane) -> bool {
    let family = |pane: &Pane| match pane {
        Pane::Streams | Pane::Sources | Pane::Live => Some(0),
        Pane::Cameras | Pane::Camera(_) | Pane::Beside | Pane::Points => Some(1),
        Pane::Plot(_) | Pane::Spectrogram | Pane::Track | Pane::Sync | Pane::Ask => Some(2),
        Pane::Hyperframe | Pane::Message | Pane::Log => Some(3),
        Pane::Findings | Pane::Segments | Pane::Annotations | Pane::Notes | Pane::Details => Some(4),
        Pane::Tune | Pane::Pipeline => Some(5),
        Pane::Timeline => None,
    };
    family(pane).is_some() && family(pane) == family(other)
}
