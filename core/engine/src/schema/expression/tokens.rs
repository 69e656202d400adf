//! Splits an expression into its words and signs.

use hyperframes_model::Delta;

use super::{Mistake, Place};

const KEYWORDS: [&str; 5] = ["and", "or", "not", "for", "contains"];
/// Each spelling with the sign that it stands for. The longer ones come first.
const SIGNS: [(&str, &str); 26] = [
    ("&&", "and"),
    ("||", "or"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "="),
    ("!=", "!="),
    ("<>", "!="),
    ("**", "^"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("−", "-"),
    ("×", "*"),
    ("&", "and"),
    ("|", "or"),
    ("!", "not"),
    ("<", "<"),
    (">", ">"),
    ("=", "="),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("^", "^"),
    ("(", "("),
    (")", ")"),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Length(Delta),
    Text(String),
    Name(Vec<String>),
    /// A sign, a comma or a keyword.
    Sign(&'static str),
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || "_[]".contains(letter)
}

/// Whether a part of a name needs no backticks.
pub(super) fn is_bare(part: &str) -> bool {
    part.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && part.chars().all(is_letter)
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(part))
}

/// What stands before the closing quote, and the rest. A doubled quote stands for itself.
fn quoted(mut rest: &str, quote: char) -> Result<(String, &str), String> {
    let mut inner = String::new();
    loop {
        let (before, after) = rest.split_once(quote).ok_or_else(|| format!("it lacks its closing {quote}"))?;
        inner += before;
        let Some(after) = after.strip_prefix(quote) else { return Ok((inner, after)) };
        inner.push(quote);
        rest = after;
    }
}

fn name(mut rest: &str) -> Result<(Token, &str), String> {
    let (mut parts, is_quoted) = (Vec::new(), rest.starts_with('`'));
    loop {
        let (part, after) = if let Some(inner) = rest.strip_prefix('`') {
            quoted(inner, '`')?
        } else {
            let after = rest.trim_start_matches(is_letter);
            (rest[..rest.len() - after.len()].to_owned(), after)
        };
        parts.push(part);
        let Some(next) = after.strip_prefix('.') else {
            let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(&parts[0]));
            let token = match keyword {
                Some(keyword) if parts.len() == 1 && !is_quoted => Token::Sign(keyword),
                _ => Token::Name(parts),
            };
            return Ok((token, after));
        };
        rest = next;
    }
}

/// A number, or with a unit a length of time.
fn number(text: &str) -> Result<(Token, &str), String> {
    let is_part = |&(at, letter): &(usize, char)| {
        letter.is_alphanumeric() || letter == '.' || "+-".contains(letter) && text[..at].ends_with(['e', 'E'])
    };
    let (word, rest) = text.split_at(text.char_indices().find(|own| !is_part(own)).map_or(text.len(), |(at, _)| at));
    if let Some(number) = word.parse().ok().filter(|number: &f64| number.is_finite()) {
        return Ok((Token::Number(number), rest));
    }
    let cause = "it is no number and no length of time; a name that begins with a digit needs `backticks`";
    word.parse().map(|length| (Token::Length(length), rest)).map_err(|_| cause.to_owned())
}

fn next(rest: &str) -> Result<(Token, &str), String> {
    let mut letters = rest.chars();
    let text = |(text, rest)| (Token::Text(text), rest);
    match letters.next().unwrap_or_default() {
        '0'..='9' | '.' => number(rest),
        quote @ ('"' | '\'') => quoted(letters.as_str(), quote).map(text),
        '“' => quoted(letters.as_str(), '”').map(text),
        ',' => Ok((Token::Sign(","), letters.as_str())),
        first if first == '`' || is_letter(first) => name(rest),
        other => SIGNS
            .iter()
            .find_map(|(spelling, sign)| Some((Token::Sign(sign), rest.strip_prefix(spelling)?)))
            .ok_or_else(|| format!("{other} means nothing here; a name that holds it needs `backticks`")),
    }
}

pub(super) fn split(text: &str) -> Result<Vec<(Token, Place)>, Mistake> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let word = || start..start + rest.find(char::is_whitespace).unwrap_or(rest.len());
        let (token, after) = next(rest).map_err(|cause| Mistake::new(&word(), cause))?;
        tokens.push((token, start..text.len() - after.len()));
        rest = after.trim_start();
    }
    Ok(tokens)
}
