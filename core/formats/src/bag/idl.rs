//! Turns the OMG IDL of a message into a definition in ROS's own language.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;

/// Texts, comments, and the lines that part or include files.
static NOISE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/|^\s*(?:#|=====|IDL: ).*"#));
static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"@\w+(?:\s*\([^)]*\))?"));
/// A type, and a name with its dimensions.
static MEMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?s)(.*?[\s>])(\w+)\s*((?:\[\s*\d+\s*\]\s*)*)$"));

const PRIMITIVES: &[(&str, &str)] = &[
    ("boolean", "bool"),
    ("octet", "uint8"),
    ("wchar", "uint32"),
    ("short", "int16"),
    ("unsigned short", "uint16"),
    ("long", "int32"),
    ("unsigned long", "uint32"),
    ("long long", "int64"),
    ("unsigned long long", "uint64"),
    ("float", "float32"),
    ("double", "float64"),
];

/// `pkg::msg::Type` as `pkg/Type`.
fn ros_name(name: &str) -> String {
    name.trim_start_matches("::").replace("::", "/").replace("/msg/", "/")
}

/// `aliases` has the type in ROS's spelling for each typedef and enum, by its last name.
fn ros_type(idl: &str, aliases: &HashMap<String, String>) -> Option<String> {
    let idl = idl.split_whitespace().collect::<Vec<_>>().join(" ");
    let (outer, inner) = idl.split_once('<').unwrap_or((&idl, ""));
    if outer.trim() == "sequence" {
        let item = inner.split([',', '>', '<']).next()?;
        return ros_type(item, aliases).filter(|item| !item.contains('[')).map(|item| item + "[]");
    }
    let known = PRIMITIVES.iter().find(|(own, _)| *own == outer.trim()).map(|(_, ros)| (*ros).to_owned());
    Some(
        known
            .or_else(|| aliases.get(outer.trim().rsplit("::").next()?).cloned())
            .unwrap_or_else(|| ros_name(outer.trim())),
    )
}

/// A member's type, with its dimensions as one, and its name.
fn member(text: &str, aliases: &HashMap<String, String>) -> Option<(String, String)> {
    let found = MEMBER.captures(text)?;
    let kind = ros_type(&found[1], aliases)?;
    let mut sizes = found[3].split(['[', ']']).filter_map(|size| size.trim().parse::<usize>().ok()).peekable();
    let kind = match sizes.peek() {
        None => kind,
        Some(_) if kind.contains('[') => return None,
        Some(_) => format!("{kind}[{}]", sizes.try_fold(1, usize::checked_mul)?),
    };
    Some((kind, found[2].to_owned()))
}

/// The definition of `name`, and after it those of all structures. `None` if it uses more than messages do.
pub(super) fn to_msg(name: &str, idl: &str) -> Option<String> {
    let idl = NOISE.replace_all(idl, "");
    let idl = ANNOTATION.replace_all(&idl, "");
    let (mut scopes, mut aliases): (Vec<(&str, &str)>, _) = (Vec::new(), HashMap::new());
    let mut structures: HashMap<String, String> = HashMap::new();
    for statement in idl.split_inclusive(['{', '}', ';']) {
        let text = statement.trim_end_matches(['{', '}', ';']).trim();
        let (keyword, rest) =
            text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim()));
        match (statement.chars().last()?, keyword) {
            ('{', "module" | "struct") if !rest.contains(':') => scopes.push((keyword, rest)),
            ('{', "enum") => {
                aliases.insert(rest.to_owned(), "uint32".to_owned());
                scopes.push((keyword, rest));
            }
            ('{', _) => return None,
            ('}', _) => _ = scopes.pop(),
            (_, "typedef") => {
                let (kind, name) = member(rest, &aliases)?;
                aliases.insert(name, kind);
            }
            (_, "" | "const") => {}
            _ if scopes.last().is_some_and(|(keyword, _)| *keyword == "struct") => {
                let path: Vec<&str> = scopes.iter().map(|(_, name)| *name).collect();
                let (kind, name) = member(text, &aliases)?;
                writeln!(structures.entry(ros_name(&path.join("::"))).or_default(), "{kind} {name}").ok()?;
            }
            _ => {}
        }
    }
    let mut text = structures.get(&ros_name(name))?.clone();
    structures.iter().try_for_each(|(name, fields)| write!(text, "MSG: {name}\n{fields}")).ok()?;
    Some(text)
}
