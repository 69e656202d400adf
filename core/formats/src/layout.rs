//! Records of a fixed layout, as loggers write them, and the rows that they make.

use hyperframes_model::Time;

use crate::bytes::{Scalar, until_nul};
use crate::table::TableBuilder;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// With what it is divided by.
    Number(Scalar, f64),
    /// Of so many bytes.
    Text(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    /// Its place among all fields.
    column: usize,
    offset: usize,
    kind: Kind,
}

impl Field {
    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text(_))
    }
}

/// A record in little-endian bytes, or as the cells of a line.
pub(crate) trait Record {
    /// NaN if it is absent or a text.
    fn number(&self, field: &Field) -> f64;
    fn text(&self, field: &Field) -> String;
}

impl Record for [u8] {
    fn number(&self, field: &Field) -> f64 {
        let Kind::Number(scalar, divisor) = field.kind else { return f64::NAN };
        self.get(field.offset..).and_then(|bytes| scalar.read(bytes, false)).map_or(f64::NAN, |raw| raw / divisor)
    }

    fn text(&self, field: &Field) -> String {
        match field.kind {
            Kind::Text(length) => until_nul(self.get(field.offset..field.offset + length).unwrap_or_default()),
            #[expect(clippy::cast_possible_truncation, reason = "it was stored in single precision")]
            Kind::Number(Scalar::Float(4), _) => (self.number(field) as f32).to_string(),
            Kind::Number(..) => self.number(field).to_string(),
        }
    }
}

impl Record for [&str] {
    fn number(&self, field: &Field) -> f64 {
        self.get(field.column).and_then(|cell| cell.parse().ok()).unwrap_or(f64::NAN)
    }

    fn text(&self, field: &Field) -> String {
        self.get(field.column).copied().unwrap_or_default().to_owned()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub fields: Vec<Field>,
    pub size: usize,
    columns: usize,
}

impl Layout {
    fn push(&mut self, name: String, kind: Kind, size: usize) {
        self.fields.push(Field { name, column: self.columns, offset: self.size, kind });
        self.columns += 1;
        self.size += size;
    }

    pub fn push_scaled(&mut self, name: &str, scalar: Scalar, divisor: f64) {
        self.push(name.to_owned(), Kind::Number(scalar, divisor), scalar.bytes());
    }

    /// Several become `name.0`, `name.1` and so on.
    pub fn push_numbers(&mut self, name: &str, scalar: Scalar, count: usize) {
        for index in 0..count {
            let name = if count == 1 { name.to_owned() } else { format!("{name}.{index}") };
            self.push(name, Kind::Number(scalar, 1.0), scalar.bytes());
        }
    }

    pub fn push_text(&mut self, name: &str, length: usize) {
        self.push(name.to_owned(), Kind::Text(length), length);
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Takes out a field that is to be no channel, such as the time.
    pub fn remove(&mut self, name: &str) -> Option<Field> {
        self.fields.extract_if(.., |field| field.name == name).next()
    }

    fn has_text(&self) -> bool {
        self.fields.iter().any(Field::is_text)
    }

    pub fn table(&self) -> TableBuilder {
        let channels = if self.has_text() { &[] } else { &self.fields[..] };
        TableBuilder::with_channels(channels.iter().map(|field| field.name.clone()))
    }

    /// `rows` come from [`Self::table`]. A record with a text is an event, whose numbers are spelled after that.
    pub fn add_row(&self, rows: &mut TableBuilder, time: Time, record: &(impl Record + ?Sized)) {
        if rows.has_numbers() || self.fields.is_empty() {
            return rows.push_row(time, self.fields.iter().map(|field| record.number(field)));
        }
        let (texts, numbers): (Vec<_>, Vec<_>) = self.fields.iter().partition(|field| field.is_text());
        let texts = texts.into_iter().map(|field| record.text(field));
        let numbers = numbers.into_iter().map(|field| format!("{} {}", field.name, record.text(field)));
        rows.push_event(time, texts.chain(numbers).collect::<Vec<_>>().join(", "));
    }
}
