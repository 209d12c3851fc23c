//! A line with placeholders, as in `{project} {countdown} | {today} today`.

use unicode_width::UnicodeWidthStr;

use crate::output::printable;

const SEPARATOR: &str = " | ";

/// Parts between ` | `, each a run of texts and placeholders.
#[derive(Clone, Debug)]
pub(super) struct Template(Vec<Vec<Piece>>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Placeholder(&'static str),
}

impl Template {
    /// `{{` and `}}` stand for braces. A placeholder must be among `names`.
    pub(super) fn parse(text: &str, names: &[&'static str]) -> Result<Self, String> {
        let parts = text.split(SEPARATOR).map(|part| pieces(part, names));
        parts.collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn uses(&self, name: &str) -> bool {
        self.0.iter().flatten().any(|piece| matches!(piece, Piece::Placeholder(it) if *it == name))
    }

    /// The line, with as many of its parts as fit in `width` columns.
    pub(super) fn fill(&self, width: usize, value: impl Fn(&str) -> Option<String>) -> String {
        let mut line = String::new();
        for part in self.0.iter().filter_map(|part| fill_part(part, &value)) {
            if line.is_empty() {
                line = part;
            } else if line.width() + SEPARATOR.len() + part.width() <= width {
                line.extend([SEPARATOR, &part]);
            }
        }
        line
    }
}

fn pieces(mut rest: &str, names: &[&'static str]) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((text, from_brace)) = rest.find(['{', '}']).map(|at| rest.split_at(at)) {
        pieces.push(Piece::Text(text.to_owned()));
        if let Some(after) = from_brace.strip_prefix("{{").or(from_brace.strip_prefix("}}")) {
            pieces.push(Piece::Text(from_brace[..1].to_owned()));
            rest = after;
            continue;
        }
        let inside = from_brace.strip_prefix('{').and_then(|it| it.split_once('}'));
        let (typed, after) = inside.ok_or("a brace has no partner; write {{ or }} for a brace")?;
        let name = names.iter().find(|&&name| name == typed.trim());
        let name = name.ok_or_else(|| format!("{typed:?} is not one of {}", names.join(", ")))?;
        pieces.push(Piece::Placeholder(name));
        rest = after;
    }
    pieces.push(Piece::Text(rest.to_owned()));
    Ok(pieces)
}

/// An unknown value takes a space beside it along, and a part with only unknown values goes whole.
fn fill_part(part: &[Piece], value: impl Fn(&str) -> Option<String>) -> Option<String> {
    let (mut text, mut has_known, mut has_unknown) = (String::new(), false, false);
    for piece in part {
        match piece {
            Piece::Text(own) if has_unknown && text.is_empty() => text.push_str(own.trim_start()),
            Piece::Text(own) => text.push_str(own),
            Piece::Placeholder(name) => match value(name) {
                Some(known) => {
                    text.push_str(&inert(&known));
                    has_known = true;
                }
                None => {
                    text.truncate(text.strip_suffix(' ').unwrap_or(&text).len());
                    has_unknown = true;
                }
            },
        }
    }
    (has_known || !has_unknown).then_some(text)
}

/// Text that neither a terminal nor tmux acts on. tmux reads `#[`, `#(`, `#{` and `#S` in a status bar.
fn inert(text: &str) -> String {
    let text = printable(text);
    let following = text.chars().skip(1).chain([' ']);
    let replaced = text.chars().zip(following).map(|pair| match pair {
        ('#', '[' | '(' | '{' | 'A'..='Z' | 'h') => '♯',
        (other, _) => other,
    });
    replaced.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(template: &str, width: usize) -> Result<String, String> {
        let value = |name: &str| (name == "a").then(|| "{b}".to_owned());
        Ok(Template::parse(template, &["a", "b"])?.fill(width, value))
    }

    #[test]
    fn what_is_unknown_leaves_no_trace() {
        for (template, expected) in [
            ("{a} {b}: é {{x}}", "{b}: é {x}"),
            ("{b} {a}", "{b}"),
            ("{b} today | plain | {a} | {b}", "plain | {b}"),
        ] {
            assert_eq!(fill(template, 80).unwrap(), expected);
        }
        assert_eq!(fill("{a} | a long part | {a}", 9).unwrap(), "{b} | {b}");
    }

    #[test]
    fn a_slip_is_named() {
        assert!(fill("{c}", 80).unwrap_err().ends_with("is not one of a, b"));
        assert!(fill("{a", 80).is_err() && fill("a}", 80).is_err());
    }
}
