//! The spectrum of the selected sound or sensor, over the time that the lanes show.

use std::sync::Arc;

use egui::{
    Align2, Color32, ColorImage, ComboBox, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo, pos2,
};
use hyperframes_engine::analysis::spectrogram::{self, Spectrogram, Wanted};
use hyperframes_engine::document::Query;
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::StreamKind;

use super::plot;
use crate::state::{Action, Look, Offer, Session};
use crate::ui::axis::Axis;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::timeline::faults;
use crate::wording;

const MAX_COLUMNS: usize = 480;
/// From the loudest down to black.
const RANGE_DB: f32 = 70.0;
const SHADES: [Color32; 5] = [
    Color32::from_rgb(4, 4, 16),
    Color32::from_rgb(60, 24, 112),
    Color32::from_rgb(176, 54, 116),
    Color32::from_rgb(248, 140, 72),
    Color32::from_rgb(252, 248, 190),
];

struct Drawn {
    of: Arc<(Wanted, Spectrogram)>,
    texture: TextureHandle,
    loudest_db: f32,
}

#[derive(Default)]
pub struct SpectrogramView {
    query: Query<Wanted, Spectrogram>,
    drawn: Option<Drawn>,
}

impl Drawn {
    fn new(ui: &Ui, of: Arc<(Wanted, Spectrogram)>) -> Self {
        let columns = &of.1.columns;
        let size = [columns.len(), columns.iter().map(Vec::len).max().unwrap_or(0)].map(|length| length.max(1));
        // The rounding noise of a dead channel must stay dark.
        let loudest_db = columns.iter().flatten().copied().fold(-100.0, f32::max);
        let shade = |level: &f32| {
            let place = (1.0 + (level - loudest_db) / RANGE_DB).clamp(0.0, 0.999) * (SHADES.len() - 1) as f32;
            SHADES[paint::whole(place)].lerp_to_gamma(SHADES[paint::whole(place) + 1], place.fract())
        };
        let pixel = |column: usize, bin: usize| {
            columns.get(column).and_then(|own| own.get(bin)).map_or(Color32::TRANSPARENT, shade)
        };
        let pixels = (0..size[1]).rev().flat_map(|bin| (0..size[0]).map(move |column| pixel(column, bin))).collect();
        Self {
            texture: ui.load_texture("spectrogram", ColorImage::new(size, pixels), TextureOptions::LINEAR),
            of,
            loudest_db,
        }
    }

    fn describe(&self, across: f32, up: f32) -> Option<String> {
        let Spectrogram { highest_hz, columns } = &self.of.1;
        let column = columns.get(paint::whole(across * columns.len() as f32))?;
        let level = column.get(paint::whole(up * column.len() as f32))?;
        Some(format!("{}: {level:.0} dB", wording::rate(StreamKind::Sensor, Some(f64::from(up) * highest_hz))))
    }
}

/// Gives the channel on show.
fn channel_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) -> usize {
    let (count, current) = match each.content {
        Content::Audio(track) => (track.channels(), session.looking.sound_channel.min(track.channels() - 1)),
        content => (
            content.table().map_or(0, |table| table.channels.len()),
            session.lane_channels(session.footage(), each).first().copied().unwrap_or(0),
        ),
    };
    let name = |channel: usize| {
        each.content
            .table()
            .map_or_else(|| wording::sound_channel(channel, count), |table| table.channels[channel].name.clone())
    };
    let menu = ComboBox::from_id_salt("channel").selected_text(format!("{} · {}", each.label, name(current))).show_ui(
        ui,
        |ui| {
            for channel in 0..count {
                if ui.selectable_label(channel == current, name(channel)).clicked() {
                    actions.push(Look::Select(each.index, Some(vec![channel])).into());
                }
            }
        },
    );
    menu.response.accessible_name("Channel of the spectrogram").on_hover_text("It follows the stream that is selected");
    current
}

impl SpectrogramView {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let Some(each) = session.followed(Offer::Spectrum) else { return };
        ui.spacing_mut().item_spacing.y = 3.0;
        let header = ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.y = 1.0;
            let channel = channel_ui(ui, session, each, actions);
            let levels = self
                .drawn
                .as_ref()
                .map(|drawn| format!("{:.0} to {:.0} dB", drawn.loudest_db - RANGE_DB, drawn.loudest_db));
            ui.label(widgets::dim(levels.unwrap_or("Working it out…".to_owned())).small());
            channel
        });
        let all = ui.available_rect_before_wrap();
        let frame = all.with_min_x(all.left() + 56.0).with_max_y(all.bottom() - 16.0);
        let axis = Axis { span: session.playback.view.span(), x: frame.x_range() };
        let columns = paint::whole(frame.width() / 2.0).next_multiple_of(60).clamp(60, MAX_COLUMNS);
        let wanted = Wanted { stream: each.index, channel: header.inner, span: axis.span, columns };
        let answer = self.query.fetch(&session.document, wanted, spectrogram::of);
        let answer = answer.filter(|answer| (answer.0.stream, answer.0.channel) == (wanted.stream, wanted.channel));
        self.drawn.take_if(|drawn| answer.as_ref().is_none_or(|answer| !Arc::ptr_eq(answer, &drawn.of)));
        let response = ui.interact(frame, ui.scope_id().with("spectrum"), Sense::click_and_drag());
        plot::pointer_ui(ui, &response, axis, actions);
        let Some(answer) = answer else { return };
        let drawn = self.drawn.get_or_insert_with(|| Drawn::new(ui, answer));

        // Until the new one is ready, the last stays where its times are.
        let (painter, span) = (ui.painter_at(frame), drawn.of.0.span);
        let place = Rect::from_x_y_ranges(axis.x_from_time(span.start)..=axis.x_from_time(span.end), frame.y_range());
        paint::image(&painter, &drawn.texture, place, Color32::WHITE);
        faults::paint_gaps(&painter, axis, frame.y_range(), each.stream);
        plot::paint_cursors(&painter, frame, axis, session);
        let frequency = |share: f64| wording::rate(StreamKind::Sensor, Some(share * drawn.of.1.highest_hz));
        for (share, align) in [(1.0, Align2::RIGHT_TOP), (0.5, Align2::RIGHT_CENTER), (0.0, Align2::RIGHT_BOTTOM)] {
            paint::text(
                ui.painter(),
                frame.with_min_x(all.left()).with_max_x(frame.left() - 4.0),
                align,
                &frequency(share),
                fonts::small(),
                theme::dim(),
            );
        }
        for (time, label) in axis
            .marks(session)
            .into_iter()
            .filter(|(time, _)| frame.x_range().shrink(36.0).contains(axis.x_from_time(*time)))
        {
            ui.painter().text(
                pos2(axis.x_from_time(time), frame.bottom() + 2.0),
                Align2::CENTER_TOP,
                label,
                fonts::small(),
                theme::dim(),
            );
        }
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Image, true, format!("Spectrum of {} up to {}", each.label, frequency(1.0)))
        });
        let describe = |pointer: egui::Pos2| {
            drawn.describe((pointer.x - place.left()) / place.width(), (frame.bottom() - pointer.y) / frame.height())
        };
        if let Some(text) = response.hover_pos().and_then(describe) {
            paint::plate(&painter, frame, Align2::RIGHT_TOP, &text, theme::text());
        }
    }
}
