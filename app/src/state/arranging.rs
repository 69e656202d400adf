//! Which layout is on show, and where its panes are.

use std::time::Instant;

use hyperframes_engine::schema::pipeline::PipelineFile;
use hyperframes_engine::schema::workspace::{Pane, Tile, Workspace};
use hyperframes_model::StreamKind;

use super::catalogue::Offer;
use super::tiles::{self, Side};
use super::{Effect, Look, Preference, Selection, Session, TaskKind, presets};

/// A stream, or some of its channels, on the way from the stream tree to a pane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dragged {
    pub stream: usize,
    pub channels: Option<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Arrange {
    UseLayout(String),
    /// To the layout for tuning, or back from it.
    ToggleTune,
    SaveLayout(String),
    /// Takes back all rearranging of the layout on show.
    ResetLayout,
    DeleteLayout,
    Show(Pane),
    Close(Pane),
    /// To one side of a pane, or without a side among its tabs.
    Dock(Pane, Pane, Option<Side>),
    Drop(Dragged, Pane, Option<Side>),
    /// The path to a split, and the shares of its parts.
    Resize(Vec<usize>, Vec<f32>),
    Maximise(Option<Pane>),
    ToggleFullScreen,
    NewPlot,
    SetPipeline(Option<PipelineFile>),
}

pub struct Arranging {
    pub workspace: Workspace,
    /// The layout on show.
    pub tile: Tile,
    /// It need not be in the layout.
    pub maximised: Option<Pane>,
    pub is_full_screen: bool,
    /// The layout that Tune was opened from.
    before_tuning: String,
}

impl Default for Arranging {
    fn default() -> Self {
        Self {
            workspace: Workspace::default(),
            tile: Tile::Tabs(Vec::new()),
            maximised: None,
            is_full_screen: false,
            before_tuning: presets::REVIEW.to_owned(),
        }
    }
}

impl Arranging {
    pub fn holds(&self, pane: &Pane) -> bool {
        tiles::any_pane(&self.tile, &|each| each == pane)
    }

    /// Makes a pane the current one among its tabs.
    pub(super) fn bring_forward(&mut self, pane: Pane) {
        self.workspace.front.retain(|each| *each != pane);
        self.workspace.front.insert(0, pane);
    }

    fn change(&mut self, change: impl FnOnce(&mut Tile)) {
        change(&mut self.tile);
        self.workspace.layouts.insert(self.workspace.layout.clone(), self.tile.clone());
    }

    fn unused_plot(&self) -> u8 {
        (1..u8::MAX).find(|&number| !self.holds(&Pane::Plot(number))).unwrap_or(u8::MAX)
    }
}

impl Session {
    /// A pane without any has neither a tab nor room.
    pub fn has_content(&self, pane: &Pane) -> bool {
        let offers = |offer| self.looking.catalogue.offers(offer);
        match pane {
            Pane::Cameras | Pane::Camera(_) => self.cameras_in(pane).next().is_some(),
            Pane::Beside => self.beside.is_some(),
            Pane::Live => self.document.live_status().is_some(),
            Pane::Points => offers(Offer::Points),
            Pane::Track => offers(Offer::Track),
            Pane::Plot(_) => offers(Offer::Curves),
            Pane::Spectrogram => offers(Offer::Spectrum),
            Pane::Message => offers(Offer::Fields),
            Pane::Log => offers(Offer::Log),
            // While a sync is previewed, the Sync pane tells of the selected source.
            Pane::Details if self.syncing.proposal.is_some() => {
                !matches!(self.panes.subject, None | Some(Selection::Source(_)))
            }
            Pane::Details => self.panes.subject.is_some(),
            _ => true,
        }
    }

    /// The indices of the cameras that a pane shows.
    pub fn cameras_in(&self, pane: &Pane) -> impl Iterator<Item = usize> {
        self.looking.order.iter().copied().filter(move |&index| {
            let each = self.recording().stream(index);
            let is_own = |pane: &Pane| matches!(pane, Pane::Camera(id) if id == each.stream.id());
            let is_in_grid = || *pane == Pane::Cameras && !tiles::any_pane(&self.arranging.tile, &is_own);
            each.stream.kind() == StreamKind::Video && !self.lane(each).hidden && (is_own(pane) || is_in_grid())
        })
    }

    /// Of a group of tabs, the one that is on show.
    pub fn current_tab<'a>(&self, tabs: &'a [Pane]) -> Option<&'a Pane> {
        let recency =
            |pane: &&Pane| self.arranging.workspace.front.iter().position(|each| each == *pane).unwrap_or(usize::MAX);
        tabs.iter().filter(|pane| self.has_content(pane)).min_by_key(recency)
    }

    pub(super) fn is_in_sight(&self, pane: &Pane) -> bool {
        let current = || self.current_tab(tiles::tabs_with(&self.arranging.tile, &|each| each == pane)?);
        self.arranging.maximised.as_ref().or_else(current) == Some(pane)
    }

    /// Live is offered only for a recording that comes from a watch.
    pub fn preset_names(&self) -> impl Iterator<Item = &'static str> {
        presets::NAMES.into_iter().filter(|name| *name != presets::LIVE || self.has_content(&Pane::Live))
    }

    /// The presets first, and then those that the user has saved or the project has brought.
    pub fn layout_names(&self) -> Vec<&str> {
        let own = self.preferences.layouts.keys().chain(self.arranging.workspace.layouts.keys()).map(String::as_str);
        let own: std::collections::BTreeSet<&str> = own.filter(|name| !presets::NAMES.contains(name)).collect();
        self.preset_names().map(|name| name as &str).chain(own).collect()
    }

    /// For a recording that replaces the last. Without a workspace of its own, it keeps the panes as they are.
    pub(super) fn adopt_workspace(&mut self, own: Option<Workspace>) {
        let last = &self.arranging.workspace;
        let carried = || Workspace {
            layout: last.layout.clone(),
            layouts: self.preferences.rearranged.clone(),
            time: last.time,
            ..Workspace::default()
        };
        self.arranging.workspace = own.unwrap_or_else(carried);
        self.arranging.maximised = None;
    }

    /// After any change to the workspace or the recording.
    pub(super) fn refresh_layout(&mut self) {
        if !self.layout_names().contains(&self.arranging.workspace.layout.as_str()) {
            presets::REVIEW.clone_into(&mut self.arranging.workspace.layout);
        }
        let Workspace { layout: name, layouts, .. } = &self.arranging.workspace;
        let stored = layouts.get(name).or(self.preferences.layouts.get(name)).cloned();
        self.arranging.tile = stored.unwrap_or_else(|| presets::named(name, self.recording()));
        if self.arranging.maximised.as_ref().is_some_and(|pane| !self.has_content(pane)) {
            self.arranging.maximised = None;
        }
        if self.arranging.is_full_screen && self.arranging.maximised.is_none() {
            self.arranging.is_full_screen = false;
            self.effects.push(Effect::FullScreen(false));
        }
        if self.cutting.is_tuning != self.is_in_sight(&Pane::Tune) {
            self.cutting.is_tuning ^= true;
            self.cutting.recut(&self.document, self.playback.view.span());
            if !self.tasks.is_running(TaskKind::Publishing) {
                self.outputs.publishing = None;
            }
        }
    }

    /// Brings a pane into sight, and into the layout if need be.
    pub(super) fn show(&mut self, pane: Pane) {
        let arranging = &mut self.arranging;
        if !arranging.holds(&pane) {
            let relative = tiles::tabs_with(&arranging.tile, &|other| presets::are_related(&pane, other))
                .map(|tabs| tabs[0].clone());
            let side =
                if matches!(pane, Pane::Timeline | Pane::Tune | Pane::Pipeline) { Side::Bottom } else { Side::Right };
            arranging.change(|tile| match relative {
                Some(relative) => tiles::dock(tile, &pane, &relative, None),
                None => tiles::split(tile, pane.clone(), side, 0.35),
            });
        }
        arranging.maximised.take_if(|maximised| *maximised != pane);
        arranging.bring_forward(pane);
        self.refresh_layout();
    }

    pub(super) fn use_layout(&mut self, name: &str) {
        let last = std::mem::replace(&mut self.arranging.workspace.layout, name.to_owned());
        if last != presets::TUNE {
            self.arranging.before_tuning = last;
        }
        self.arranging.maximised = None;
        self.refresh_layout();
    }

    pub(super) fn arrange(&mut self, arrange: Arrange, now: Instant) {
        let name = self.arranging.workspace.layout.clone();
        match arrange {
            Arrange::UseLayout(name) => self.use_layout(&name),
            Arrange::ToggleTune if name == presets::TUNE => self.use_layout(&self.arranging.before_tuning.clone()),
            Arrange::ToggleTune => self.use_layout(presets::TUNE),
            Arrange::SaveLayout(new) => {
                let tile = self.arranging.tile.clone();
                self.arranging.workspace.layouts.remove(&name);
                self.arranging.workspace.layouts.insert(new.clone(), tile.clone());
                self.prefer(Preference::SetLayout(new.clone(), Some(tile)));
                self.use_layout(&new);
            }
            Arrange::ResetLayout => {
                self.arranging.workspace.layouts.remove(&name);
                self.preferences.rearranged.remove(&name);
                self.arranging.workspace.front.clear();
                self.arranging.maximised = None;
            }
            Arrange::DeleteLayout => {
                self.prefer(Preference::SetLayout(name, None));
                self.arrange(Arrange::ResetLayout, now);
            }
            Arrange::Show(pane) => self.show(pane),
            Arrange::Close(Pane::Details) => self.panes.subject = None,
            Arrange::Close(Pane::Beside) => self.beside = None,
            Arrange::Close(pane) => {
                self.arranging.maximised = None;
                self.arranging.change(|tile| tiles::remove(tile, &pane));
            }
            Arrange::Dock(pane, beside, side) => {
                self.arranging.change(|tile| tiles::dock(tile, &pane, &beside, side));
                self.arranging.bring_forward(pane);
            }
            Arrange::Drop(dragged, target, side) => self.drop_stream(&dragged, target, side, now),
            Arrange::Resize(path, shares) => self.arranging.change(|tile| tiles::resize(tile, &path, &shares)),
            Arrange::Maximise(pane) => self.arranging.maximised = pane,
            Arrange::ToggleFullScreen if self.arranging.is_full_screen => self.arranging.maximised = None,
            Arrange::ToggleFullScreen => {
                let camera = self.lead_camera().map(|each| Pane::Camera(each.stream.id().to_owned()));
                self.arranging.maximised = self.arranging.maximised.take().or(camera).or(Some(Pane::Timeline));
                self.arranging.is_full_screen = true;
                self.effects.push(Effect::FullScreen(true));
            }
            Arrange::SetPipeline(pipeline) => self.arranging.workspace.pipeline = pipeline,
            Arrange::NewPlot => self.show(Pane::Plot(self.arranging.unused_plot())),
        }
        self.refresh_layout();
        if self.saving.file.is_none() {
            self.preferences.rearranged = self.arranging.workspace.layouts.clone();
        }
        self.note_change();
    }

    /// A pane that can show the stream takes it. Anywhere else, the stream gets a pane of its own.
    fn drop_stream(&mut self, Dragged { stream, channels }: &Dragged, target: Pane, side: Option<Side>, now: Instant) {
        let each = self.recording().stream(*stream);
        let has = |offer| self.looking.catalogue.has(*stream, offer);
        let pane = match (&target, side) {
            (Pane::Plot(_), None) if has(Offer::Curves) => target.clone(),
            (Pane::Spectrogram, None) if has(Offer::Spectrum) => target.clone(),
            (Pane::Track, None) if has(Offer::Track) => target.clone(),
            (Pane::Message | Pane::Timeline, None) => target.clone(),
            _ if each.stream.kind() == StreamKind::Video => Pane::Camera(each.stream.id().to_owned()),
            _ if each.stream.kind() == StreamKind::Audio => Pane::Spectrogram,
            _ if has(Offer::Points) => Pane::Points,
            _ if has(Offer::Curves) => Pane::Plot(self.arranging.unused_plot()),
            _ if has(Offer::Log) => Pane::Log,
            _ => Pane::Message,
        };
        if let Pane::Plot(number) = pane {
            let kept = if pane == target { self.plotted(number) } else { Vec::new() };
            let added = channels.clone().unwrap_or_else(|| self.lane_channels(self.footage(), each));
            let added = added.into_iter().map(|channel| (*stream, channel)).filter(|new| !kept.contains(new));
            let all: Vec<_> = kept.iter().copied().chain(added).collect();
            self.look(Look::PlotChannels(number, all), now);
        } else {
            self.look(Look::Select(*stream, channels.clone()), now);
        }
        self.arrange(Arrange::Dock(pane, target, side), now);
    }
}
