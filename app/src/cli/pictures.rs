//! The flags that choose pictures, for training sets and for published entries.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hyperframes_engine::analysis::sampling::{Fit, Sampling};

use crate::parsing;

#[derive(Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureFlags {
    /// Take the first picture in each 1/N s of a window [default: every picture]
    #[arg(long, value_name = "N", value_parser = parsing::positive, group = "sampling")]
    fps: Option<f64>,
    /// Take keyframes only
    #[arg(long, group = "sampling")]
    keyframes: bool,
    /// Take a window's first picture, and each that differs from the last one taken by this many levels of 255
    #[arg(long, value_name = "LEVELS", value_parser = parsing::positive, group = "sampling")]
    on_change: Option<f64>,
    /// [default: each video's own]
    #[arg(long, value_name = "WxH", value_parser = parsing::size)]
    pub size: Option<(usize, usize)>,
    /// How a picture of another shape comes to that size
    #[arg(long, default_value = "stretch", ignore_case = true, value_parser = PossibleValuesParser::new(["stretch", "crop", "pad"]).map(fit))]
    pub fit: Fit,
}

#[expect(clippy::needless_pass_by_value, reason = "clap hands it over")]
fn fit(name: String) -> Fit {
    match name.to_lowercase().as_str() {
        "crop" => Fit::Crop,
        "pad" => Fit::Pad,
        _ => Fit::Stretch,
    }
}

impl PictureFlags {
    pub fn sampling(&self) -> Sampling {
        let chosen = self.fps.map(Sampling::Fps).or(self.on_change.map(Sampling::OnChange));
        chosen.unwrap_or(if self.keyframes { Sampling::Keyframes } else { Sampling::All })
    }
}
