//! JSON strings that stay encoded until something in them is needed.
//!
//! Nearly all the bytes of a task are prompt text. Leaving it encoded saves the time to decode it,
//! and makes invalid UTF-8 or a lone surrogate in it harmless.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};
use serde::de::{Deserializer, Visitor};

/// The content of a JSON string, between its quotes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Text<'a> {
    pub(crate) encoded: &'a [u8],
    /// How often it is encoded: twice for a string in JSON that is itself held in a string.
    depth: u32,
}

impl<'a> Text<'a> {
    /// Splits the bytes that follow an opening quote into the content and what follows the closing
    /// quote. Returns `None` if the string does not end.
    pub(crate) fn split(bytes: &'a [u8], depth: u32) -> Option<(Self, &'a [u8])> {
        // Each encoding doubles the backslashes and puts one more before a quote. So a closing
        // quote has none of its own at depth 1 and one at depth 2, after whole encoded backslashes.
        let backslash = 1 << depth;
        let own = backslash / 2 - 1;
        let end = memchr_iter(b'"', bytes).find(|&quote| {
            let run = bytes[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count();
            run & (backslash - 1) == own
        })?;
        Some((Self { encoded: &bytes[..end - own], depth }, &bytes[end + 1..]))
    }

    /// A part of this text.
    pub(crate) fn with(self, encoded: &[u8]) -> Text<'_> {
        Text { encoded, depth: self.depth }
    }

    /// The decoded bytes, or `None` if an escape is invalid.
    pub(crate) fn bytes(self) -> Option<Cow<'a, [u8]>> {
        (0..self.depth).try_fold(Cow::Borrowed(self.encoded), |bytes, _| {
            if memchr(b'\\', &bytes).is_none() {
                return Some(bytes);
            }
            let quoted = [b"\"", &*bytes, b"\""].concat();
            let mut json = serde_json::Deserializer::from_slice(&quoted);
            json.deserialize_bytes(Bytes).ok().map(Cow::Owned)
        })
    }

    /// The decoded text, unless it is empty or too long to be an id or a path.
    pub(crate) fn name(self) -> Option<String> {
        let bytes = (1..=4096).contains(&self.encoded.len()).then(|| self.bytes())??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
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
