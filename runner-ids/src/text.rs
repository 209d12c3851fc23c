//! Checks on the texts of an event.

use std::ops::RangeInclusive;

use crate::InvalidEvent;

/// Whether a text has one of these lengths in bytes, and only bytes that are allowed.
pub(crate) fn is_made_of(
    text: &str,
    lengths: RangeInclusive<usize>,
    is_allowed: impl Fn(&u8) -> bool,
) -> bool {
    lengths.contains(&text.len()) && text.as_bytes().iter().all(is_allowed)
}

/// The text, unless it is empty.
pub(crate) fn filled(member: &'static str, text: String) -> Result<String, InvalidEvent> {
    if text.is_empty() { Err(InvalidEvent::Empty(member)) } else { Ok(text) }
}
