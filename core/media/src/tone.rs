//! Fits HDR pictures to an ordinary screen. The result is for looking at, not for grading.

use std::sync::LazyLock;

use ffmpeg_next::color::TransferCharacteristic;

const LEVELS: usize = 4096;
/// Graphics white by ITU-R BT.2408, in cd/m².
const REFERENCE_WHITE: f32 = 203.0;
const BT709_FROM_BT2020: [[f32; 3]; 3] =
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HdrCurve {
    Pq,
    Hlg,
}

fn table<T>(entry: impl Fn(f32) -> T) -> Vec<T> {
    (0..LEVELS).map(|level| entry(level as f32 / (LEVELS - 1) as f32)).collect()
}

static LIGHT_FROM_PQ: LazyLock<Vec<f32>> = LazyLock::new(|| {
    table(|signal| {
        let root = signal.powf(1.0 / 78.843_75);
        ((root - 0.835_937_5).max(0.0) / (18.851_562 - 18.6875 * root)).powf(1.0 / 0.159_301_76) * 10_000.0
            / REFERENCE_WHITE
    })
});

static LIGHT_FROM_HLG: LazyLock<Vec<f32>> = LazyLock::new(|| {
    table(|signal| {
        let scene = if signal <= 0.5 {
            signal * signal / 3.0
        } else {
            (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0
        };
        scene.powf(1.2) * 1000.0 / REFERENCE_WHITE
    })
});

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the value is within a byte")]
static BYTE_FROM_LIGHT: LazyLock<Vec<u8>> =
    LazyLock::new(|| table(|light| (light.powf(1.0 / 2.4) * 255.0).round() as u8));

impl HdrCurve {
    pub fn of(transfer: TransferCharacteristic) -> Option<Self> {
        match transfer {
            TransferCharacteristic::SMPTE2084 => Some(Self::Pq),
            TransferCharacteristic::ARIB_STD_B67 => Some(Self::Hlg),
            _ => None,
        }
    }

    /// Appends 8-bit RGBA for a row of little-endian 16-bit BT.2020 RGB.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the index is clamped first")]
    pub fn map_row(self, row: &[u8], rgba: &mut Vec<u8>) {
        let light_from_signal: &[f32] = if self == Self::Pq { &LIGHT_FROM_PQ } else { &LIGHT_FROM_HLG };
        let byte_from_light: &[u8] = &BYTE_FROM_LIGHT;
        for pixel in row.as_chunks::<6>().0 {
            let wide =
                [0, 2, 4].map(|at| light_from_signal[usize::from(u16::from_le_bytes([pixel[at], pixel[at + 1]]) >> 4)]);
            let light = BT709_FROM_BT2020.map(|[red, green, blue]| red * wide[0] + green * wide[1] + blue * wide[2]);
            // Reinhard's curve keeps the shadows and leaves half the range to highlights. One gain keeps the hue.
            let peak = light[0].max(light[1]).max(light[2]);
            let gain = 1.0 / (1.0 + peak);
            rgba.extend(
                light.map(|each| byte_from_light[((each * gain).clamp(0.0, 1.0) * (LEVELS - 1) as f32) as usize]),
            );
            rgba.push(u8::MAX);
        }
    }
}
