//! Makes the tree of an expression, by precedence climbing.

use hyperframes_model::Delta;

use super::tokens::{self, Token};
use super::{FUNCTIONS, Mistake, Node, Operator, Place, Term};

/// These bound the depth of a tree, and so the stack that parses and evaluates it.
const MAX_TOKENS: usize = 500;
const MAX_NESTING: usize = 40;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const NEGATION: u8 = 7;
const OPERATORS: [(&str, Operator, u8); 14] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("<", Operator::Less, COMPARISON),
    ("<=", Operator::AtMost, COMPARISON),
    (">", Operator::Greater, COMPARISON),
    (">=", Operator::AtLeast, COMPARISON),
    ("=", Operator::Equal, COMPARISON),
    ("!=", Operator::Unequal, COMPARISON),
    ("contains", Operator::Contains, COMPARISON),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("^", Operator::Power, 8),
];

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Place)>,
    next: usize,
    nesting: usize,
}

fn binary(operator: Operator, left: Node, right: Node) -> Node {
    Node { place: left.place.start..right.place.end, term: Term::Binary(operator, Box::new([left, right])) }
}

impl Parser<'_> {
    fn peek(&self) -> Option<&Token> {
        self.tokens.get(self.next).map(|(token, _)| token)
    }

    fn mistake(&self, cause: &str) -> Mistake {
        let end = self.text.len()..self.text.len();
        Mistake::new(self.tokens.get(self.next).map_or(&end, |(_, place)| place), cause)
    }

    /// Consumes `token` if it is next, and says whether it was.
    fn accept(&mut self, token: &Token) -> bool {
        let is_next = self.peek() == Some(token);
        if is_next {
            self.next += 1;
        }
        is_next
    }

    /// From the token `first` to the last that was taken.
    fn node(&self, first: usize, term: Term) -> Node {
        Node { term, place: self.tokens[first].1.start..self.tokens[self.next - 1].1.end }
    }

    fn close(&mut self) -> Result<(), Mistake> {
        if self.accept(&Token::Sign(")")) { Ok(()) } else { Err(self.mistake("a closing ) is due")) }
    }

    /// An expression, with the `for` that may end it.
    fn whole(&mut self) -> Result<Node, Mistake> {
        let first = self.next;
        let node = self.binding(0)?;
        if !self.accept(&Token::Sign("for")) {
            return Ok(node);
        }
        for word in ["at", "least"] {
            self.accept(&Token::Name(vec![word.to_owned()]));
        }
        let Some(length) = self.length() else { return Err(self.mistake("a length of time is due, such as 2s")) };
        if self.operator().is_some() {
            return Err(self.mistake("for ends a condition, so put that in parentheses: (a > 1 for 2s) and b > 1"));
        }
        Ok(self.node(first, Term::Lasting(Box::new(node), length)))
    }

    /// Its unit may follow after a space.
    fn length(&mut self) -> Option<Delta> {
        let (length, tokens) = match &self.tokens[self.next..] {
            [(Token::Length(length), _), ..] => (*length, 1),
            [(Token::Number(_), number), (Token::Name(_), unit), ..] => {
                ([&self.text[number.clone()], &self.text[unit.clone()]].concat().parse().ok()?, 2)
            }
            _ => return None,
        };
        self.next += tokens;
        Some(length)
    }

    fn operator(&self) -> Option<(Operator, u8)> {
        let found = OPERATORS.iter().find(|(sign, ..)| self.peek() == Some(&Token::Sign(sign)));
        found.map(|&(_, operator, precedence)| (operator, precedence))
    }

    /// Parses on as long as the operators have at least `min_precedence`.
    fn binding(&mut self, min_precedence: u8) -> Result<Node, Mistake> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.mistake(&format!("it is nested more than {MAX_NESTING} deep")));
        }
        let mut left = self.operand()?;
        let mut compared = None;
        while let Some((operator, precedence)) = self.operator().filter(|&(_, precedence)| precedence >= min_precedence)
        {
            self.next += 1;
            let right = self.binding(if operator == Operator::Power { NEGATION } else { precedence + 1 })?;
            // As in mathematics, 1 < x < 2 compares x twice.
            let middle = std::mem::replace(&mut compared, (precedence == COMPARISON).then(|| right.clone()));
            left = match middle.filter(|_| precedence == COMPARISON) {
                // The middle operand is copied, so nested comparisons would double the tree at each level.
                Some(middle) if self.text[middle.place.clone()].contains(['<', '>', '=', '≤', '≥', '≠']) => {
                    return Err(Mistake::new(&middle.place, "a comparison cannot be compared; join them with and"));
                }
                Some(middle) => binary(Operator::And, left, binary(operator, middle, right)),
                None => binary(operator, left, right),
            };
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node, Mistake> {
        let first = self.next;
        let lacking = self.mistake("a channel, a number or a ( is due");
        if let Some(length) = self.length() {
            return Ok(self.node(first, Term::Length(length)));
        }
        let Some(token) = self.peek().cloned() else { return Err(lacking) };
        self.next += 1;
        let term = match token {
            Token::Number(number) => Term::Number(number),
            Token::Text(text) => Term::Text(text),
            Token::Name(parts) if self.accept(&Token::Sign("(")) => self.call(&parts.join("."), &lacking.place)?,
            Token::Name(parts) => Term::Name(parts),
            Token::Sign("-") => Term::Negative(Box::new(self.binding(NEGATION)?)),
            Token::Sign("+") => self.binding(NEGATION)?.term,
            Token::Sign("not") => Term::Not(Box::new(self.binding(NOT)?)),
            Token::Sign("(") => self.whole().and_then(|inner| self.close().map(|()| inner.term))?,
            Token::Sign("/") => {
                return Err(Mistake::new(&lacking.place, "a topic needs backticks, as in `/imu/data`.x"));
            }
            Token::Sign(_) | Token::Length(_) => return Err(lacking),
        };
        Ok(self.node(first, term))
    }

    fn call(&mut self, name: &str, place: &Place) -> Result<Term, Mistake> {
        let Some(&(_, function, _)) = FUNCTIONS.iter().find(|(own, ..)| own.eq_ignore_ascii_case(name)) else {
            let known = FUNCTIONS.map(|(own, ..)| own).join(", ");
            return Err(Mistake::new(place, format!("there is no such function; there are {known}")));
        };
        let mut arguments = vec![self.whole()?];
        while self.accept(&Token::Sign(",")) {
            arguments.push(self.whole()?);
        }
        self.close().map(|()| Term::Call(function, arguments))
    }
}

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let mut parser = Parser { text, tokens: tokens::split(text)?, next: 0, nesting: 0 };
    if let Some((_, place)) = parser.tokens.get(MAX_TOKENS) {
        return Err(Mistake::new(place, format!("an expression has at most {MAX_TOKENS} words and signs")));
    }
    let root = parser.whole()?;
    match parser.peek() {
        None => Ok(root),
        Some(Token::Sign(",")) => Err(parser.mistake("a comma stands only between arguments; write 1.5 with a point")),
        Some(_) => Err(parser.mistake("an operator is due, such as > or and")),
    }
}
