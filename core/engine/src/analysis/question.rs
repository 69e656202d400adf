//! Asks a recording an expression, and decodes the streams whose pictures or sound that names.

use hyperframes_formats::{Job, merged_spans};
use hyperframes_model::{Delta, Span};

use super::signals;
use crate::recording::condition::{Answer, Measured};
use crate::recording::{Recording, StreamRef};
use crate::schema::expression::{Expression, Mistake};

fn decoding(job: &Job) -> impl Fn(StreamRef<'_>) -> Option<Vec<Measured>> {
    |each| signals::run(each, job, None).map(|analysis| analysis.measures)
}

pub fn answer(recording: &Recording, expression: &Expression, job: &Job) -> Result<Answer, Mistake> {
    recording.evaluate(expression, &decoding(job))
}

/// The spans in which a condition holds, in order.
pub fn spans_where(recording: &Recording, condition: &Expression, job: &Job) -> Result<Vec<Span>, Mistake> {
    recording.spans_where(condition, &decoding(job))
}

/// Each span widened at both ends, but not beyond `whole`. Those that then overlap are one.
pub fn padded(spans: &[Span], pad: Delta, whole: Span) -> Vec<Span> {
    let widened = |span: &Span| Span::new((span.start - pad).max(whole.start), (span.end + pad).min(whole.end));
    merged_spans(spans.iter().map(widened))
}
