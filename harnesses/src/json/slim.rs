//! Copying JSON without its long strings, in bounded memory.
//!
//! Usage lives in numbers and short strings. What makes a record huge, slow or unparsable is nearly
//! always a body, so the copy of a 500 MiB line, or of one with a stray byte, still has its usage.

use std::io;

use super::{MAX_TEXT_BYTES, head};

/// The largest copy that is kept.
const MAX_SLIM_BYTES: usize = 32 * 1024 * 1024;
/// Between two strings, more bytes than this are mostly padding.
const SHORT_GAP_BYTES: usize = 64;
/// A tag that is kept ends within this many bytes.
const MAX_TAG_BYTES: usize = 64;

/// Takes JSON in pieces of any size.
#[derive(Default)]
pub(crate) struct Slimmer {
    slim: Vec<u8>,
    /// Where the content of the open string starts in `slim`.
    string_start: Option<usize>,
    string_is_long: bool,
    /// Whether the last piece ended in the middle of an escape.
    in_escape: bool,
    mends: bool,
    /// A long string that begins with this keeps what it has up to the first `>`.
    kept_tag: &'static str,
}

impl Slimmer {
    pub(crate) fn keeping_tag(kept_tag: &'static str) -> Self {
        Self { kept_tag, ..Self::default() }
    }

    /// The copy of a whole record, with the damage in its short strings blanked out if `mends`.
    pub(crate) fn copy(json: &[u8], mends: bool) -> Vec<u8> {
        let mut slimmer =
            Self { slim: Vec::with_capacity(MAX_TEXT_BYTES), mends, ..Self::default() };
        slimmer.feed(json);
        slimmer.finish().unwrap_or_default()
    }

    pub(crate) fn feed(&mut self, json: &[u8]) {
        let mut start = 0;
        for quote in memchr::memchr_iter(b'"', json) {
            if self.slim.len() > MAX_SLIM_BYTES {
                return;
            }
            let before = &json[start..quote];
            match self.string_start {
                Some(_) if self.ends_in_escape(before) => continue,
                Some(string_start) => {
                    self.content(before, string_start);
                    self.close_string(string_start);
                }
                None => {
                    self.structure(before);
                    self.slim.push(b'"');
                    self.string_start = Some(self.slim.len());
                }
            }
            start = quote + 1;
        }
        match self.string_start {
            Some(string_start) => {
                self.in_escape = self.ends_in_escape(&json[start..]);
                self.content(&json[start..], string_start);
            }
            None if self.slim.len() <= MAX_SLIM_BYTES => self.structure(&json[start..]),
            None => {}
        }
    }

    /// The copy, unless even that is too large.
    pub(crate) fn finish(self) -> Option<Vec<u8>> {
        (self.slim.len() <= MAX_SLIM_BYTES).then_some(self.slim)
    }

    /// `content` is all of the open string that the current piece has shown so far.
    fn ends_in_escape(&self, content: &[u8]) -> bool {
        let backslashes = content.iter().rev().take_while(|&&byte| byte == b'\\').count();
        (backslashes % 2 == 1) ^ (self.in_escape && backslashes == content.len())
    }

    fn structure(&mut self, bytes: &[u8]) {
        if bytes.len() <= SHORT_GAP_BYTES {
            return self.slim.extend_from_slice(bytes);
        }
        // A run of padding shrinks to one byte, which still parts what it parted.
        for byte in bytes {
            if !(super::is_padding(byte) && self.slim.last().is_some_and(super::is_padding)) {
                self.slim.push(*byte);
            }
        }
    }

    fn content(&mut self, bytes: &[u8], string_start: usize) {
        if self.string_is_long {
            return;
        }
        self.string_is_long = self.slim.len() - string_start + bytes.len() > MAX_TEXT_BYTES;
        if !self.string_is_long {
            return self.slim.extend_from_slice(bytes);
        }
        let mut kept = None;
        if !self.kept_tag.is_empty() {
            self.slim.extend_from_slice(head(bytes, MAX_TAG_BYTES));
            let start = head(&self.slim[string_start..], MAX_TAG_BYTES);
            kept =
                memchr::memchr(b'>', start).filter(|_| start.starts_with(self.kept_tag.as_bytes()));
        }
        self.slim.truncate(string_start + kept.map_or(0, |end| end + 1));
    }

    fn close_string(&mut self, string_start: usize) {
        (self.string_start, self.string_is_long, self.in_escape) = (None, false, false);
        self.slim.push(b'"');
        if self.mends && serde_json::from_slice::<String>(&self.slim[string_start - 1..]).is_err() {
            let content = &self.slim[string_start..self.slim.len() - 1];
            let text =
                String::from_utf8_lossy(content).replace(|it| it < ' ' || "\\\"".contains(it), " ");
            self.slim.splice(string_start..self.slim.len() - 1, text.into_bytes());
        }
    }
}

impl io::Write for Slimmer {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        self.feed(json);
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_does_not_depend_on_the_pieces() {
        let long = r#"a\\\"\\"#.repeat(200);
        let json = format!(r#"{{"short":"\\\"\\","long":"{long}","":[1,"\"",""]}}"#);
        for size in 1..=9 {
            let mut slimmer = Slimmer::default();
            json.as_bytes().chunks(size).for_each(|piece| slimmer.feed(piece));
            assert_eq!(slimmer.finish().unwrap(), json.replace(&long, "").as_bytes(), "{size}");
        }
    }
}
