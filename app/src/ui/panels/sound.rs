//! The controls of what is heard, and its meters.

use egui::{Painter, Popup, PopupCloseBehavior, Rect, Role, Sense, Slider, Ui, WidgetInfo, vec2};
use hyperframes_engine::analysis::signals::Waveform;
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::{Delta, Span, StreamKind};

use crate::state::{Action, Preference, Session, Solo, Transport};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{paint, theme};
use crate::wording;

/// A meter shows the peak of so much sound, from this level up.
const METER_TIME: Delta = Delta::millis(50);
const METER_FLOOR_DB: f32 = -60.0;
const MAX_METERS: usize = 8;

/// In dB of full scale, at the playhead; `None` where there is no sound, or it is not yet analysed.
fn peak_db(session: &Session, each: StreamRef<'_>, channel: usize) -> Option<f32> {
    let samples = each.stream.frames_in(Span::new(session.playhead(), session.playhead() + METER_TIME));
    let waveform = session.document.analyses()[each.index].waveform.as_ref().filter(|_| !samples.is_empty())?;
    waveform.extent(channel, samples).map(|[least, most]| 20.0 * most.max(-least).log10())
}

pub fn paint_meter(painter: &Painter, rect: Rect, session: &Session, each: StreamRef<'_>, channel: usize) {
    painter.rect_filled(rect, 1, theme::control_hovered());
    let level = peak_db(session, each, channel).unwrap_or(METER_FLOOR_DB).clamp(METER_FLOOR_DB, 0.0);
    let colour = if level > -0.1 { theme::error() } else { theme::good() };
    painter.rect_filled(rect.with_max_x(rect.right() - rect.width() * level / METER_FLOOR_DB), 1, colour);
}

fn channels_of(each: StreamRef<'_>) -> std::ops::Range<usize> {
    0..if let Content::Audio(track) = each.content { Waveform::count(track.channels()) } else { 0 }
}

/// From right to left. Nothing is shown for a recording without sound.
pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let recording = session.recording();
    if recording.streams().all(|each| each.stream.kind() != StreamKind::Audio) {
        return;
    }
    let heard = session.playback.heard().into_iter().map(|voice| recording.stream(voice.stream));
    let meters: Vec<_> =
        heard.flat_map(|each| channels_of(each).map(move |channel| (each, channel))).take(MAX_METERS).collect();
    let (rect, response) = ui.allocate_exact_size(vec2(72.0, 22.0), Sense::hover());
    let levels = || {
        let level = |&(each, channel): &(StreamRef<'_>, usize)| {
            let peak = peak_db(session, each, channel).filter(|peak| peak.is_finite());
            let name = wording::sound_channel(channel, channels_of(each).len());
            format!("{} {name}: {}", each.label, peak.map_or("silent".to_owned(), |peak| format!("{peak:.1} dBFS")))
        };
        meters.iter().map(level).collect::<Vec<_>>().join("\n")
    };
    response.widget_info(|| WidgetInfo::labeled(Role::Meter, true, levels()));
    response.on_hover_ui(|ui| _ = ui.label(levels()));
    let pitch = (rect.height() / meters.len() as f32).min(8.0);
    for (&(each, channel), top) in
        meters.iter().zip(paint::steps(rect.center().y - 0.5 * pitch * meters.len() as f32, pitch))
    {
        paint_meter(
            ui.painter(),
            Rect::from_x_y_ranges(rect.x_range(), top + 0.15 * pitch..=top + 0.85 * pitch),
            session,
            each,
            channel,
        );
    }

    let icon = if session.preferences.is_muted { Icon::Muted } else { Icon::Sound };
    let emphasis = if session.playback.solo.is_some() { Emphasis::Lit } else { Emphasis::Framed };
    let button = widgets::icon_button(ui, icon, "Volume and tracks", emphasis);
    Popup::menu(&button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show(|ui| mixer_ui(ui, session, actions));
}

fn mixer_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let preferences = &session.preferences;
    ui.horizontal(|ui| {
        let (mute, mut volume) = (Action::Prefer(Preference::ToggleMute), preferences.volume);
        if widgets::toggle(ui, "Mute", preferences.is_muted).on_hover_text(keys::tip(ui.ctx(), "", &mute)).clicked() {
            actions.push(mute);
        }
        if widgets::slider(ui, "Volume", 150.0, Slider::new(&mut volume, 0.0..=1.0)).changed() {
            actions.push(Preference::SetVolume(volume).into());
        }
    });
    if ui.checkbox(&mut preferences.scrubs_aloud.clone(), "Sound while scrubbing").changed() {
        actions.push(Preference::ToggleScrubbingAloud.into());
    }
    ui.separator();
    for each in session.recording().streams().filter(|each| each.stream.kind() == StreamKind::Audio) {
        ui.horizontal(|ui| {
            let checkbox = ui.checkbox(&mut session.playback.audible.contains(&each.index), each.label);
            if checkbox.accessible_name(format!("Hear {}", each.stream.id())).changed() {
                actions.push(Transport::ToggleHeard(each.index).into());
            }
            let channels = channels_of(each);
            let parts = channels
                .clone()
                .filter(|_| channels.len() > 1)
                .map(|channel| (Some(channel), wording::sound_channel(channel, channels.len())));
            for (channel, name) in [(None, "Solo".to_owned())].into_iter().chain(parts) {
                let solo = Solo { stream: each.index, channel };
                if widgets::toggle(ui, &name, session.playback.solo == Some(solo))
                    .on_hover_text("Hear this alone")
                    .clicked()
                {
                    actions.push(Transport::ToggleSolo(solo).into());
                }
            }
        });
    }
}
