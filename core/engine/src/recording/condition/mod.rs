//! Evaluates an expression over a recording. A value holds until its stream's next frame, and is unknown in a gap.

mod names;
mod rules;
mod signal;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use hyperframes_formats::table::Table;
use hyperframes_model::{Delta, Span, StreamKind};
use rayon::prelude::*;

pub(crate) use self::names::Meaning;
pub use self::signal::Signal;
use self::steps::Steps;
use super::{Recording, StreamRef};
use crate::schema::expression::{Expression, FUNCTIONS, Function, Mistake, Node, Operator, Place, Term};

const NO_CONDITION: &str = "it is a number, where a condition is due; compare it, as with > 1";

/// What only decoding tells of a picture or a sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Brightness,
    Motion,
    Loudness,
}

impl Measure {
    fn of(kind: StreamKind) -> impl Iterator<Item = Self> {
        let all = [
            (Self::Brightness, StreamKind::Video),
            (Self::Motion, StreamKind::Video),
            (Self::Loudness, StreamKind::Audio),
        ];
        all.into_iter().filter(move |&(_, own)| own == kind).map(|(measure, _)| measure)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Brightness => "brightness",
            Self::Motion => "motion",
            Self::Loudness => "loudness",
        }
    }
}

/// One measure of a stream.
#[derive(Clone, Debug)]
pub struct Measured {
    pub measure: Measure,
    /// How many frames each value is of.
    pub stride: usize,
    pub values: Vec<f32>,
}

/// Gives what has been measured of a stream; `None` where nothing is decoded.
pub(crate) type Measures<'a> = &'a dyn Fn(StreamRef<'_>) -> Option<Vec<Measured>>;

/// What an expression comes to.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub signal: Signal,
    /// Where it holds, if it is a condition.
    pub hits: Option<Vec<Span>>,
    /// Of a condition: the left side of its first comparison, by which people judge its threshold.
    pub compared: Option<Place>,
}

enum Value<'a> {
    Number(Signal),
    Truth(Signal),
    Vector(Vec<Signal>),
    Events(StreamRef<'a>, &'a Table),
    Text(String),
    Length(Delta),
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

/// A flag that is only ever 0 or 1 is a condition as it is.
fn is_flag(signal: &Signal) -> bool {
    signal.values.iter().all(|value| value.is_nan() || [0.0, 1.0].contains(value))
}

impl Value<'_> {
    fn number(self, place: &Place) -> Result<Signal, Mistake> {
        let cause = match self {
            Self::Number(signal) | Self::Truth(signal) => return Ok(signal),
            Self::Vector(parts) => format!("it is {} channels; name one, or take their norm(…)", parts.len()),
            Self::Events(..) => "it is text; compare it with \"words\" by = or contains".to_owned(),
            Self::Text(_) => "it is text, where a number is due; a name takes `backticks`".to_owned(),
            Self::Length(_) => "it is a length of time, where a number is due".to_owned(),
        };
        Err(Mistake::new(place, cause))
    }

    fn truth(self, place: &Place) -> Result<Signal, Mistake> {
        match self {
            Self::Number(signal) if !is_flag(&signal) => Err(Mistake::new(place, NO_CONDITION)),
            other => other.number(place),
        }
    }
}

struct Evaluator<'a> {
    recording: &'a Recording,
    measures: Measures<'a>,
    steps: HashMap<usize, Steps>,
}

impl<'a> Evaluator<'a> {
    fn steps(&mut self, each: StreamRef<'_>, stride: usize) -> &Steps {
        self.steps.entry(each.index).or_insert_with(|| Steps::of(each, stride))
    }

    fn number(&mut self, node: &Node) -> Result<Signal, Mistake> {
        self.value(node)?.number(&node.place)
    }

    fn truth(&mut self, node: &Node) -> Result<Signal, Mistake> {
        self.value(node)?.truth(&node.place)
    }

    fn value(&mut self, node: &Node) -> Result<Value<'a>, Mistake> {
        Ok(match &node.term {
            Term::Number(number) => Value::Number(Signal::constant(*number)),
            Term::Length(length) => Value::Length(*length),
            Term::Text(text) => Value::Text(text.clone()),
            Term::Name(parts) => self.named(parts).map_err(|cause| Mistake::new(&node.place, cause))?,
            Term::Negative(inner) => Value::Number(self.number(inner)?.map(|value| -value)),
            Term::Not(inner) => Value::Truth(self.truth(inner)?.map(|value| 1.0 - value)),
            Term::Lasting(inner, length) => Value::Truth(self.truth(inner)?.lasting(*length)),
            Term::Binary(operator, sides) => self.binary(*operator, sides, &node.place)?,
            Term::Call(function, arguments) => self.call(*function, arguments, &node.place)?,
        })
    }

    fn named(&mut self, parts: &[String]) -> Result<Value<'a>, String> {
        let (each, meaning) = self.recording.meaning(parts)?;
        Ok(match meaning {
            Meaning::Text(table) => Value::Events(each, table),
            Meaning::Channels(table, channels) => {
                let steps = self.steps(each, 1);
                let mut parts: Vec<_> =
                    channels.par_iter().map(|&own| steps.signal(table.channels[own].values.iter())).collect();
                if parts.len() == 1 { Value::Number(parts.remove(0)) } else { Value::Vector(parts) }
            }
            Meaning::Measure(measure) => {
                let all = (self.measures)(each).ok_or("it is measured by decoding, which is not done here")?;
                let own = all.into_iter().find(|own| own.measure == measure).ok_or("its stream cannot be decoded")?;
                Value::Number(self.steps(each, own.stride).signal(own.values.into_iter().map(f64::from)))
            }
        })
    }

    #[expect(clippy::float_cmp, reason = "modes and flags are compared exactly")]
    fn binary(&mut self, operator: Operator, [a, b]: &[Node; 2], place: &Place) -> Result<Value<'a>, Mistake> {
        fn comparing(holds: impl Fn(f64, f64) -> bool) -> impl Fn(f64, f64) -> f64 {
            move |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { truth(holds(a, b)) }
        }
        let (left, right) = match (self.value(a)?, self.value(b)?, operator) {
            (
                Value::Events(each, table),
                Value::Text(text),
                Operator::Equal | Operator::Unequal | Operator::Contains,
            )
            | (Value::Text(text), Value::Events(each, table), Operator::Equal | Operator::Unequal) => {
                let text = text.to_lowercase();
                let holds = |label: String| match operator {
                    Operator::Contains => label.to_lowercase().contains(&text),
                    _ => (label.trim().to_lowercase() == text) == (operator == Operator::Equal),
                };
                return Ok(Value::Truth(self.steps(each, 1).signal(table.labels.iter().map(holds).map(truth))));
            }
            (left, right, Operator::And | Operator::Or) => (left.truth(&a.place)?, right.truth(&b.place)?),
            (left, right, _) => (left.number(&a.place)?, right.number(&b.place)?),
        };
        Ok(match operator {
            // One side may settle it while the other is unknown.
            Operator::And => Value::Truth(left.combine(right, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })),
            Operator::Or => Value::Truth(left.combine(right, |a, b| if a == 1.0 || b == 1.0 { 1.0 } else { a + b })),
            Operator::Less => Value::Truth(left.combine(right, comparing(|a, b| a < b))),
            Operator::AtMost => Value::Truth(left.combine(right, comparing(|a, b| a <= b))),
            Operator::Greater => Value::Truth(left.combine(right, comparing(|a, b| a > b))),
            Operator::AtLeast => Value::Truth(left.combine(right, comparing(|a, b| a >= b))),
            Operator::Equal => Value::Truth(left.combine(right, comparing(|a, b| a == b))),
            Operator::Unequal => Value::Truth(left.combine(right, comparing(|a, b| a != b))),
            Operator::Contains => return Err(Mistake::new(place, "contains stands between events and \"words\"")),
            Operator::Add => Value::Number(left.combine(right, |a, b| a + b)),
            Operator::Subtract => Value::Number(left.combine(right, |a, b| a - b)),
            Operator::Multiply => Value::Number(left.combine(right, |a, b| a * b)),
            Operator::Divide => Value::Number(left.combine(right, |a, b| a / b)),
            Operator::Power => Value::Number(left.combine(right, unless_unknown(f64::powf))),
        })
    }

    /// Joins all the channels of `arguments`, each after it is `prepared`.
    fn joined(
        &mut self,
        arguments: &[Node],
        prepared: fn(f64) -> f64,
        join: fn(f64, f64) -> f64,
    ) -> Result<Signal, Mistake> {
        let mut parts = Vec::new();
        for argument in arguments {
            match self.value(argument)? {
                Value::Vector(own) => parts.extend(own),
                other => parts.push(other.number(&argument.place)?),
            }
        }
        let parts = parts.into_iter().map(|part| part.map(prepared));
        Ok(parts.reduce(|all, part| all.combine(part, unless_unknown(join))).unwrap_or_default())
    }

    /// Changes a number, or each channel of a vector.
    fn each(&mut self, node: &Node, change: impl Fn(Signal) -> Signal) -> Result<Value<'a>, Mistake> {
        Ok(match self.value(node)? {
            Value::Vector(parts) => Value::Vector(parts.into_iter().map(change).collect()),
            other => Value::Number(change(other.number(&node.place)?)),
        })
    }

    fn call(&mut self, function: Function, arguments: &[Node], place: &Place) -> Result<Value<'a>, Mistake> {
        Ok(match (function, arguments) {
            (Function::Abs, [only]) => self.each(only, |signal| signal.map(f64::abs))?,
            (Function::Sqrt, [only]) => self.each(only, |signal| signal.map(f64::sqrt))?,
            (Function::Norm, _) => {
                Value::Number(self.joined(arguments, |value| value * value, |a, b| a + b)?.map(f64::sqrt))
            }
            (Function::Min, _) => Value::Number(self.joined(arguments, |value| value, f64::min)?),
            (Function::Max, _) => Value::Number(self.joined(arguments, |value| value, f64::max)?),
            (Function::Rate, [only]) => match self.each(only, Signal::rate)? {
                Value::Number(signal) if signal.is_mixed => {
                    return Err(Mistake::new(place, "a rate is of one stream's frames; write rate(a.x) - rate(b.x)"));
                }
                rate => rate,
            },
            (Function::Mean, [of, length]) if let Ok(Value::Length(length)) = self.value(length) => {
                self.each(of, |signal| signal.mean(length))?
            }
            (Function::Known, [only]) => {
                let all = self.joined(std::slice::from_ref(only), |value| value, f64::min)?;
                Value::Truth(all.since_ever().map(|value| truth(!value.is_nan())))
            }
            (Function::At, [only]) => Value::Truth(self.truth(only)?.instants()),
            _ => {
                let example = FUNCTIONS.iter().find(|(_, own, _)| *own == function).map_or("", |(.., example)| example);
                return Err(Mistake::new(place, format!("it is used as in {example}")));
            }
        })
    }
}

fn unless_unknown(join: fn(f64, f64) -> f64) -> impl Fn(f64, f64) -> f64 {
    move |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { join(a, b) }
}

/// The side with a channel of the first comparison of numbers.
fn compared(node: &Node) -> Option<Place> {
    match &node.term {
        Term::Binary(Operator::And | Operator::Or, sides) => sides.iter().find_map(compared),
        Term::Not(inner) | Term::Lasting(inner, _) => compared(inner),
        Term::Binary(Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast, sides) => {
            sides.iter().find(|side| !side.names().is_empty()).map(|side| side.place.clone())
        }
        _ => None,
    }
}

impl Recording {
    pub(crate) fn evaluate(&self, expression: &Expression, measures: Measures<'_>) -> Result<Answer, Mistake> {
        let root = &expression.root;
        if root.names().is_empty() {
            return Err(Mistake::new(&root.place, "it names no channel"));
        }
        let value = Evaluator { recording: self, measures, steps: HashMap::new() }.value(root)?;
        let is_truth = matches!(value, Value::Truth(_));
        let signal = value.number(&root.place)?;
        let hits = (is_truth || is_flag(&signal)).then(|| signal.spans(self.timeline().span()));
        Ok(Answer { signal, hits, compared: compared(root) })
    }

    /// The spans in which a condition holds, in order.
    pub(crate) fn spans_where(&self, condition: &Expression, measures: Measures<'_>) -> Result<Vec<Span>, Mistake> {
        self.evaluate(condition, measures)?.hits.ok_or_else(|| Mistake::new(&condition.root.place, NO_CONDITION))
    }

    /// The stream of its first name.
    pub(crate) fn first_stream_of(&self, expression: &Expression) -> Option<StreamRef<'_>> {
        self.meaning(expression.root.names().first()?.0).ok().map(|(each, _)| each)
    }
}
