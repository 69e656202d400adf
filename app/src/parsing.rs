//! Typed values that the commands and the window share.

use hyperframes_engine::formats::text::typed_number;

pub fn positive(text: &str) -> Result<f64, String> {
    Some(typed_number(text)?).filter(|&value| value > 0.0).ok_or_else(|| "write a number over zero".to_owned())
}

/// `224x224`.
pub fn size(text: &str) -> Result<(usize, usize), String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=16_384).contains(side));
    text.split_once(['x', 'X', '×'])
        .and_then(|(width, height)| side(width).zip(side(height)))
        .ok_or_else(|| "write it like 224x224, up to 16384".to_owned())
}

pub fn audio_rate(text: &str) -> Result<u32, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|rate| (100..=384_000).contains(rate))
        .ok_or_else(|| "write samples a second, from 100 to 384000".to_owned())
}
