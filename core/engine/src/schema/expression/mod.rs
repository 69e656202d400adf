//! The language of conditions and derived channels, as it is typed. It has no loops, and no way to name a file.

mod parser;
mod tokens;

use std::ops::Range;
use std::str::FromStr;

use hyperframes_model::Delta;
use serde::{Deserialize, Serialize};

/// The bytes of an expression's text that something stands in.
pub type Place = Range<usize>;

/// What is wrong with an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Mistake {
    pub cause: String,
    pub place: Place,
}

impl Mistake {
    pub(crate) fn new(place: &Place, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), place: place.clone() }
    }

    /// A sentence that quotes the place in `text`.
    pub fn told_in(&self, text: &str) -> String {
        let letter = text.get(..self.place.start).unwrap_or(text).chars().count() + 1;
        match text.get(self.place.clone()).unwrap_or_default() {
            "" => format!("at the end of \"{text}\": {}", self.cause),
            part => format!("at \"{part}\" (letter {letter}): {}", self.cause),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    Contains,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Abs,
    Sqrt,
    Norm,
    Min,
    Max,
    Rate,
    Mean,
    Known,
    At,
}

/// Each with its name, and an example of its use.
pub(crate) const FUNCTIONS: [(&str, Function, &str); 9] = [
    ("abs", Function::Abs, "abs(imu.ax)"),
    ("sqrt", Function::Sqrt, "sqrt(imu.ax)"),
    ("norm", Function::Norm, "norm(imu.ax, imu.ay)"),
    ("min", Function::Min, "min(imu.ax, 0)"),
    ("max", Function::Max, "max(imu.ax, 0)"),
    ("rate", Function::Rate, "rate(gps.speed)"),
    ("mean", Function::Mean, "mean(imu.ax, 500ms)"),
    ("known", Function::Known, "known(gps.speed)"),
    ("at", Function::At, "at(events contains \"clap\")"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Number(f64),
    Length(Delta),
    Text(String),
    /// Its parts, which dots have joined.
    Name(Vec<String>),
    Negative(Box<Node>),
    Not(Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    Call(Function, Vec<Node>),
    Lasting(Box<Node>, Delta),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub term: Term,
    pub place: Place,
}

impl Node {
    /// From left to right.
    pub fn names(&self) -> Vec<(&[String], &Place)> {
        match &self.term {
            Term::Name(parts) => vec![(parts, &self.place)],
            Term::Negative(inner) | Term::Not(inner) | Term::Lasting(inner, _) => inner.names(),
            Term::Binary(_, sides) => sides.iter().flat_map(Self::names).collect(),
            Term::Call(_, arguments) => arguments.iter().flat_map(Self::names).collect(),
            Term::Number(_) | Term::Length(_) | Term::Text(_) => Vec::new(),
        }
    }
}

/// Its syntax is sound. Whether its names mean anything depends on the recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    pub(crate) root: Node,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        Ok(Self { text: text.to_owned(), root: parser::parse(text)? })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A stream's or a channel's name as an expression must spell it.
    pub fn quoted(name: &str) -> String {
        if name.split('.').all(tokens::is_bare) { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).map_err(|mistake| mistake.told_in(text))
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.text
    }
}
