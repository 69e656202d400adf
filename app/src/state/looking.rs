//! Which streams and channels are on show, and how closely. No result depends on any of it.

use std::collections::BTreeMap;
use std::time::Instant;

use hyperframes_engine::recording::{Recording, StreamRef, TimeSpelling};
use hyperframes_engine::schema::workspace::{Lane, Plot, TimeFormat};
use hyperframes_model::{StreamKind, Time};

use super::catalogue::{Catalogue, Offer};
use super::playback::index_after;
use super::{Effect, Footage, Session};

static USUAL_LANE: Lane = Lane { hidden: false, pinned: false, collapsed: None, height: None, channels: None };
static USUAL_PLOT: Plot = Plot { channels: Vec::new(), range: None, xy: false };

/// How a picture is shown that is not fitted to its pane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnified {
    /// The pixels of the screen for one of the picture.
    pub scale: f32,
    /// The point in the middle of the pane, as shares of the picture's width and height.
    pub centre: [f32; 2],
}

/// Streams and channels are named by their index.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    /// The panes that follow a stream turn to this one, and its lane shows these channels.
    Select(usize, Option<Vec<usize>>),
    Lane(usize, Lane),
    /// `None` leaves it to the room that there is.
    CollapseAll(Option<bool>),
    ShowAllLanes,
    /// Moves the first stream's lane to the place of the second.
    Reorder(usize, usize),
    Plot(u8, Plot),
    PlotChannels(u8, Vec<(usize, usize)>),
    Cursors([Option<Time>; 2]),
    Magnify(usize, Option<Magnified>),
    /// Between 1:1 and the whole picture, for all cameras.
    ToggleActualSize,
    /// The second camera is shown over a part of the first.
    Wipe(Option<[usize; 2]>),
    Time(TimeFormat),
    CopyTime,
}

#[derive(Default)]
pub struct Looking {
    pub catalogue: Catalogue,
    /// The indices of all streams, in the order of their lanes.
    pub order: Vec<usize>,
    /// The streams that were selected, the latest first.
    selected: Vec<usize>,
    /// The channel of a sound that was selected.
    pub sound_channel: usize,
    /// Counts the selections, each of which brings its lane into view.
    pub selections: u64,
    /// A and B, in all plots.
    pub cursors: [Option<Time>; 2],
    pub magnified: BTreeMap<usize, Magnified>,
    pub wipe: Option<[usize; 2]>,
    pub spelling: TimeSpelling,
}

impl Looking {
    pub fn selected(&self) -> Option<usize> {
        self.selected.first().copied()
    }

    /// Follows its streams into a new recording.
    pub(super) fn follow(&mut self, before: &Recording, after: &Recording) {
        let follow = |index| index_after(before, after, index);
        *self = Self {
            catalogue: Catalogue::of(after),
            selected: self.selected.iter().copied().filter_map(follow).collect(),
            selections: self.selections,
            magnified: self.magnified.iter().filter_map(|(&camera, &own)| Some((follow(camera)?, own))).collect(),
            wipe: self.wipe.and_then(|[under, over]| Some([follow(under)?, follow(over)?])),
            ..Self::default()
        };
    }
}

impl Session {
    pub fn lane(&self, each: StreamRef<'_>) -> &Lane {
        self.arranging.workspace.lanes.get(each.stream.id()).unwrap_or(&USUAL_LANE)
    }

    /// The channels that a stream's lane shows.
    pub fn lane_channels(&self, footage: Footage<'_>, each: StreamRef<'_>) -> Vec<usize> {
        let own = self.counterpart(footage, each).unwrap_or(each);
        match (&self.lane(own).channels, each.content.table()) {
            (Some(names), Some(table)) => {
                (0..table.channels.len()).filter(|&index| names.contains(&table.channels[index].name)).collect()
            }
            _ => footage.catalogue.channels(each).most_telling.clone(),
        }
    }

    pub fn plot(&self, number: u8) -> &Plot {
        self.arranging.workspace.plots.get(&number).unwrap_or(&USUAL_PLOT)
    }

    /// The streams and channels of a plot. One that has none of its own shows those of the selected lane.
    pub fn plotted(&self, number: u8) -> Vec<(usize, usize)> {
        let find = |(id, name): &(String, String)| {
            let each = self.recording().streams().find(|each| each.stream.id() == id)?;
            Some((each.index, each.content.table()?.channels.iter().position(|channel| channel.name == *name)?))
        };
        let own: Vec<_> = self.plot(number).channels.iter().filter_map(find).collect();
        match self.followed(Offer::Curves).filter(|_| own.is_empty()) {
            Some(each) => {
                self.lane_channels(self.footage(), each).into_iter().map(|channel| (each.index, channel)).collect()
            }
            None => own,
        }
    }

    /// Of the streams that have this to show, the one that was last selected, or else the one with most frames.
    pub fn followed(&self, offer: Offer) -> Option<StreamRef<'_>> {
        let (looking, recording) = (&self.looking, self.recording());
        let selected = looking.selected.iter().find(|&&index| looking.catalogue.has(index, offer));
        let others = recording.streams().filter(|each| looking.catalogue.has(each.index, offer));
        let rank = |each: &StreamRef<'_>| {
            let is_sound = each.stream.kind() == StreamKind::Audio;
            (is_sound != (offer == Offer::Spectrum), std::cmp::Reverse(each.stream.timing().len()))
        };
        selected.map(|&index| recording.stream(index)).or_else(|| others.min_by_key(rank))
    }

    /// The lead stream if it is a camera, and else the first camera.
    pub fn lead_camera(&self) -> Option<StreamRef<'_>> {
        let streams = self.recording().streams();
        let lead = streams.clone().nth(self.playback.lead);
        lead.into_iter().chain(streams).find(|each| each.stream.kind() == StreamKind::Video)
    }

    pub fn time_format(&self) -> TimeFormat {
        self.looking.spelling.in_force(self.arranging.workspace.time)
    }

    /// In the format that the user has chosen.
    pub fn spell(&self, time: Time) -> String {
        self.looking.spelling.spell(self.time_format(), time)
    }

    pub fn parse_time(&self, text: &str) -> Result<Time, String> {
        self.looking.spelling.parse(self.time_format(), text)
    }

    /// After any change to the recording, the lead stream or the order of the lanes.
    pub(super) fn refresh_streams(&mut self) {
        let recording = self.document.recording();
        let places: BTreeMap<&str, usize> =
            self.arranging.workspace.order.iter().map(String::as_str).zip(0..).collect();
        let mut order: Vec<usize> = (0..recording.streams().len()).collect();
        order.sort_by_key(|&index| places.get(recording.stream(index).stream.id()).unwrap_or(&usize::MAX));
        self.looking.order = order;
        self.looking.spelling = TimeSpelling::new(recording, self.playback.lead);
    }

    fn change_lane(&mut self, stream: usize, change: impl FnOnce(&mut Lane)) {
        let id = self.recording().stream(stream).stream.id().to_owned();
        let lanes = &mut self.arranging.workspace.lanes;
        change(lanes.entry(id).or_default());
        lanes.retain(|_, lane| *lane != USUAL_LANE);
    }

    /// Brings a stream's lane into view.
    pub(super) fn select_stream(&mut self, stream: usize) {
        self.looking.selected.retain(|&other| other != stream);
        self.looking.selected.insert(0, stream);
        self.looking.selections += 1;
        self.change_lane(stream, |lane| lane.hidden = false);
    }

    fn select_channels(&mut self, stream: usize, channels: &[usize]) {
        let Some(table) = self.recording().stream(stream).content.table() else {
            self.looking.sound_channel = channels.first().copied().unwrap_or(0);
            return;
        };
        let names = channels.iter().map(|&channel| table.channels[channel].name.clone()).collect();
        self.change_lane(stream, |lane| lane.channels = Some(names));
    }

    fn reorder(&mut self, stream: usize, to: usize) {
        let mut order = self.looking.order.clone();
        let place = order.iter().position(|&other| other == to).unwrap_or(0);
        order.retain(|&other| other != stream);
        order.insert(place, stream);
        let ids = order.into_iter().map(|index| self.recording().stream(index).stream.id().to_owned());
        self.arranging.workspace.order = ids.collect();
        self.refresh_streams();
    }

    pub(super) fn look(&mut self, look: Look, now: Instant) {
        let streams = 0..self.recording().streams().len();
        match look {
            Look::Select(stream, channels) => {
                self.select_stream(stream);
                if let Some(channels) = channels {
                    self.select_channels(stream, &channels);
                }
            }
            Look::Lane(stream, new) => self.change_lane(stream, |lane| *lane = new),
            Look::CollapseAll(collapsed) => {
                streams.for_each(|stream| self.change_lane(stream, |lane| lane.collapsed = collapsed))
            }
            Look::ShowAllLanes => streams.for_each(|stream| self.change_lane(stream, |lane| lane.hidden = false)),
            Look::Reorder(stream, to) => self.reorder(stream, to),
            Look::Plot(number, plot) => _ = self.arranging.workspace.plots.insert(number, plot),
            Look::PlotChannels(number, channels) => {
                let names = |(stream, channel): (usize, usize)| {
                    let each = self.recording().stream(stream);
                    Some((each.stream.id().to_owned(), each.content.table()?.channels.get(channel)?.name.clone()))
                };
                let channels = channels.into_iter().filter_map(names).collect();
                self.arranging.workspace.plots.entry(number).or_default().channels = channels;
            }
            Look::Cursors(cursors) => self.looking.cursors = cursors,
            Look::Magnify(camera, Some(magnified)) => _ = self.looking.magnified.insert(camera, magnified),
            Look::Magnify(camera, None) => _ = self.looking.magnified.remove(&camera),
            Look::ToggleActualSize if self.looking.magnified.is_empty() => {
                let cameras = self.recording().streams().filter(|each| each.stream.kind() == StreamKind::Video);
                let actual = Magnified { scale: 1.0, centre: [0.5; 2] };
                self.looking.magnified = cameras.map(|each| (each.index, actual)).collect();
            }
            Look::ToggleActualSize => self.looking.magnified.clear(),
            Look::Wipe(cameras) => self.looking.wipe = cameras,
            Look::Time(format) => self.arranging.workspace.time = Some(format),
            Look::CopyTime => {
                let text = self.looking.spelling.spell_in_full(self.time_format(), self.playhead());
                self.notices.hint(format!("Copied {text}"), now);
                self.effects.push(Effect::Copy(text));
            }
        }
        self.refresh_layout();
        self.note_change();
    }
}
