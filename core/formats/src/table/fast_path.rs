//! A fast path for the usual line of a long log: only plain decimals, one to a cell. Any other line takes the long way.

use hyperframes_model::{Delta, Time};

use super::cell_format::CellFormat;
use super::number::Notation;
use super::rows::Rows;
use super::schema::Schema;

/// Up to here, both a whole number and a power of ten are exact as floats, so their quotient is rounded rightly.
const EXACT_MANTISSA: u64 = 1 << 53;
const POWERS: [u64; 20] = {
    let (mut powers, mut exponent) = ([1; 20], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// For each number of decimals, the nanoseconds in the last digit; 0 if that is no whole number.
type Scales = [u64; POWERS.len()];

fn scales(unit: Delta) -> Scales {
    let unit = unit.as_nanos().unsigned_abs();
    POWERS.map(|power| if unit.is_multiple_of(power) { unit / power } else { 0 })
}

#[derive(Clone, Copy)]
enum Role {
    Time(Scales),
    Arrival(Scales),
    Sequence,
    Channel(usize),
}

pub(super) struct FastPath {
    roles: Vec<Role>,
    separator: u8,
}

/// Takes the digits at `at` into `mantissa`, eight at a time. It wraps past 19 of them, and fails at the end of `text`.
#[inline]
fn digits(text: &[u8], mut at: usize, mantissa: &mut u64) -> Option<usize> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    loop {
        let values = u64::from_le_bytes(*text.get(at..)?.first_chunk()?) ^ (EACH * u64::from(b'0'));
        let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
        let count = others.trailing_zeros() / 8;
        let ones = values.unbounded_shl(64 - 8 * count);
        let tens = (ones.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
        let myriads = (tens.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
        *mantissa =
            mantissa.wrapping_mul(POWERS[count as usize]).wrapping_add(myriads.wrapping_mul(1 + (10_000 << 32)) >> 32);
        at += count as usize;
        if count < 8 {
            return Some(at);
        }
    }
}

impl FastPath {
    /// `None` unless every column is a number.
    pub fn new(schema: &Schema, separator: u8) -> Option<Self> {
        schema.channels.iter().all(|channel| channel.format == CellFormat::Decimal).then_some(())?;
        let mut roles = vec![None; schema.width];
        let time = schema.time.as_ref().filter(|_| schema.notation != Notation::DecimalComma)?;
        roles[time.column] = Some(Role::Time(scales(time.plain_unit()?)));
        if let Some(arrival) = &schema.arrival {
            roles[arrival.column] = Some(Role::Arrival(scales(arrival.plain_unit()?)));
        }
        schema.sequence.inspect(|&column| roles[column] = Some(Role::Sequence));
        schema
            .channels
            .iter()
            .enumerate()
            .for_each(|(index, channel)| roles[channel.column] = Some(Role::Channel(index)));
        Some(Self { roles: roles.into_iter().collect::<Option<_>>()?, separator })
    }

    /// Adds the plain lines at the start of `text`, and gives their length.
    pub fn take(&self, text: &[u8], rows: &mut Rows) -> usize {
        let mut done = 0;
        while let Some(next) = self.line(text, done, rows) {
            rows.lines_read += 1;
            rows.lines.push(rows.lines_read);
            done = next;
        }
        rows.drop_unfinished();
        done
    }

    #[inline]
    fn line(&self, text: &[u8], mut at: usize, rows: &mut Rows) -> Option<usize> {
        for (column, role) in self.roles.iter().enumerate() {
            let start = at;
            let is_negative = *text.get(at)? == b'-';
            let mut mantissa = 0;
            let first = at + usize::from(is_negative);
            let point = if let Some(&[digit @ b'0'..=b'9', b'.']) = text.get(first..)?.first_chunk() {
                mantissa = (digit - b'0').into();
                first + 1
            } else {
                digits(text, first, &mut mantissa).filter(|&point| point > first)?
            };
            at = if text[point] == b'.' { digits(text, point + 1, &mut mantissa)? } else { point };
            let decimals = (at - point).saturating_sub(1);
            let is_whole = point - first + decimals < POWERS.len();
            let time = |scales: &Scales| {
                let scale = *scales.get(decimals).filter(|&&scale| is_whole && !is_negative && scale > 0)?;
                i64::try_from(mantissa.checked_mul(scale)?).ok().filter(|&nanos| nanos < i64::MAX).map(Time::from_nanos)
            };
            match role {
                Role::Time(scales) => rows.times.push(time(scales)?),
                Role::Arrival(scales) => rows.arrivals.push(Some(time(scales)?)),
                Role::Sequence => rows
                    .sequence
                    .push(Some(mantissa.try_into().ok().filter(|_| is_whole && !is_negative && at == point)?)),
                &Role::Channel(index) if is_whole && mantissa < EXACT_MANTISSA && text[at] | 0x20 != b'e' => {
                    let size = mantissa.cast_signed() as f64 / POWERS[decimals].cast_signed() as f64;
                    rows.channels[index].push(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63));
                }
                &Role::Channel(index) => {
                    let (value, length) = fast_float2::parse_partial::<f64, _>(&text[start..])
                        .ok()
                        .filter(|(value, _)| value.is_finite())?;
                    rows.channels[index].push(value);
                    at = start + length;
                }
            }
            let is_last = column + 1 == self.roles.len();
            at += usize::from(is_last && *text.get(at)? == b'\r');
            (*text.get(at)? == if is_last { b'\n' } else { self.separator }).then_some(())?;
            at += 1;
        }
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImportOptions;
    use crate::table::{delimited, dialect};

    #[test]
    fn it_gives_what_the_long_way_does() {
        let head: Vec<String> = ["time_s,seq,x,arrival".to_owned()]
            .into_iter()
            .chain((0..30).map(|row| format!("{row}.5,{row},1.5,{row}.6")))
            .collect();
        let (dialect, preview) = dialect::detect(&head).unwrap();
        let schema = Schema::infer(&preview, &ImportOptions::default(), true).unwrap();
        let fast_path = FastPath::new(&schema, b',').unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let cell = |rng: &mut fastrand::Rng| {
            let mut run = |most: usize| (0..rng.usize(..=most)).map(|_| rng.digit(10)).collect::<String>();
            let (whole, short, long) = (run(9), run(4), run(22));
            match rng.u8(..30) {
                0 => format!(
                    "{whole}{}{short}",
                    rng.choice(["e", "E-", "e999", " ", ",", ":", "/", "\r", "é", ".."]).unwrap()
                ),
                1 => long,
                2 | 3 => format!("-{whole}.{long}"),
                4..15 => whole,
                _ => format!("{whole}.{short}"),
            }
        };
        let line =
            |_| (0..4).map(|_| cell(&mut rng)).collect::<Vec<_>>().join(",") + if rng.bool() { "\n" } else { "\r\n" };
        let text: String = (0..20_000).map(line).collect();
        let [quick, long] = [Some(&fast_path), None].map(|fast_path| {
            let rows = delimited::parse(text.as_bytes(), &dialect, &schema, fast_path);
            let values: Vec<Vec<f64>> = rows.channels.iter().map(|values| values.iter().collect()).collect();
            let others: Vec<_> =
                rows.times.iter().zip(rows.lines.iter()).zip(rows.arrivals.iter()).zip(rows.sequence.iter()).collect();
            format!("{:?}", (others, values, rows.rejected.lines, rows.damaged.lines))
        });
        assert!(quick == long, "the fast path and the whole parser disagree");
        assert_eq!(fast_path.take(b"1.5,2,-3e1,4\n12345678", &mut Rows::new(&schema)), 13);
    }
}
