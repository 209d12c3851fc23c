//! Cheap looks at a line, to decide whether it is worth parsing.
//!
//! A marker in quotes never matches inside a string, where its closing quote would be escaped. It
//! can match in a nested object, so a match decides nothing but that the line is parsed.

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

/// A searcher for a fixed text, built once.
macro_rules! finder {
    ($text:literal) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'static>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($text));
        &*FINDER
    }};
}
pub(crate) use finder;

/// The first `length` bytes of a line, or all of a shorter one.
pub(crate) fn head(line: &[u8], length: usize) -> &[u8] {
    line.get(..length).unwrap_or(line)
}

/// The last `length` bytes of a line, or all of a shorter one.
pub(crate) fn tail(line: &[u8], length: usize) -> &[u8] {
    &line[line.len().saturating_sub(length)..]
}

/// The rest of the line, from the value of the first member that has this quoted name.
pub(crate) fn member_value<'a>(line: &'a [u8], quoted_name: &Finder<'_>) -> Option<&'a [u8]> {
    let mut rest = line;
    loop {
        rest = rest.get(quoted_name.find(rest)? + quoted_name.needle().len()..)?;
        // Without a colon it was a value, as in `"type":"text"`.
        if let Some(value) = rest.trim_ascii_start().strip_prefix(b":") {
            return Some(value.trim_ascii_start());
        }
    }
}

/// Parses the value that `text` starts with, and returns it with what follows.
pub(crate) fn leading_value<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Option<(T, &'a [u8])> {
    let text = simdutf8::basic::from_utf8(text).ok()?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, text.as_bytes().get(values.byte_offset()..)?))
}

/// The text of the value of the first member that has this quoted name, however long it is.
pub(crate) fn raw_member<'a>(line: &'a [u8], quoted_name: &Finder<'_>) -> Option<&'a [u8]> {
    let value = member_value(line, quoted_name)?;
    match quoted(value) {
        // Several times faster than a parser, which stops at every escape.
        Some(content) => value.get(..content.len() + 2),
        None => Some(leading_value::<&RawValue>(value)?.0.get().as_bytes()),
    }
}

/// The content of the string that `text` starts with, with its escapes as they are.
pub(crate) fn quoted(text: &[u8]) -> Option<&[u8]> {
    let inside = text.strip_prefix(b"\"")?;
    let backslashes =
        |before: usize| inside[..before].iter().rev().take_while(|&&it| it == b'\\').count();
    inside.get(..memchr::memchr_iter(b'"', inside).find(|&quote| backslashes(quote) % 2 == 0)?)
}

/// The rest of the line from the value of its last `type`. A tool that sorts members leaves a
/// record's own there.
pub(crate) fn last_type(line: &[u8]) -> Option<&[u8]> {
    let end = tail(line, 160);
    member_value(&end[memchr::memmem::rfind(end, br#""type""#)?..], finder!(r#""type""#))
}
