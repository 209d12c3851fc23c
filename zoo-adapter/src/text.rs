//! JSON strings that stay encoded until something in them is needed.
//!
//! Nearly all the bytes of a task are prompt text. Leaving it encoded saves the time to decode it,
//! and makes invalid UTF-8 or a lone surrogate in it harmless.

use std::borrow::Cow;

use memchr::memchr_iter;
use serde::de::{Deserializer, Visitor};

/// The content of a JSON string, between its quotes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Text<'a> {
    pub(crate) encoded: &'a [u8],
    /// How often it is encoded: twice for a string in JSON that is itself held in a string.
    depth: u32,
}

impl<'a> Text<'a> {
    pub(crate) fn new(encoded: &'a [u8]) -> Self {
        Self { encoded, depth: 1 }
    }

    /// Splits what follows the opening quote of a string within a string, at its closing quote.
    pub(crate) fn split_nested(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (encoded, rest) = bytes.split_at(content_length(bytes, 2)?);
        Some((Self { encoded, depth: 2 }, rest))
    }

    /// A part of this text.
    pub(crate) fn with(self, encoded: &[u8]) -> Text<'_> {
        Text { encoded, depth: self.depth }
    }

    /// The decoded bytes, or `None` if an escape is invalid.
    pub(crate) fn bytes(self) -> Option<Cow<'a, [u8]>> {
        (0..self.depth).try_fold(Cow::Borrowed(self.encoded), |bytes, _| {
            if !bytes.contains(&b'\\') {
                return Some(bytes);
            }
            decode(&[b"\"", &*bytes, b"\""].concat()).map(Cow::Owned)
        })
    }

    /// The decoded text, unless it is empty or too long to be an id or a path.
    pub(crate) fn name(self) -> Option<String> {
        let bytes = (1..=4096).contains(&self.encoded.len()).then(|| self.bytes())??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// How many of the bytes after an opening quote are the string's content, if it ends at all.
#[inline]
pub(crate) fn content_length(bytes: &[u8], depth: u32) -> Option<usize> {
    // Each encoding doubles the backslashes and puts one more before a quote. So a closing quote
    // has none of its own at depth 1 and one at depth 2, after any whole encoded backslashes.
    let backslash = 1 << depth;
    let own = backslash / 2 - 1;
    let end = memchr_iter(b'"', bytes).find(|&quote| {
        let run = bytes[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count();
        run & (backslash - 1) == own
    })?;
    Some(end - own)
}

/// Decodes a JSON string, given with its quotes. The result need not be UTF-8.
pub(crate) fn decode(quoted: &[u8]) -> Option<Vec<u8>> {
    serde_json::Deserializer::from_slice(quoted).deserialize_bytes(Bytes).ok()
}

struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}
