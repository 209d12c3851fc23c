//! Copying JSON with its strings cut short and mended, in bounded memory.
//!
//! Usage lives in numbers and short strings. What makes a record huge or unparsable is nearly
//! always a body, so the copy of a 500 MiB line, or of one with a stray byte, still has its usage.

use std::io;

/// The largest copy that is kept.
const MAX_SLIM_BYTES: usize = 32 * 1024 * 1024;
/// Strings up to this long survive whole: ids, names and paths.
const KEPT_STRING_BYTES: usize = 512;

/// Takes JSON in pieces of any size.
#[derive(Default)]
pub(crate) struct Slimmer {
    slim: Vec<u8>,
    /// The start of the string that is open, as it was written.
    string: Vec<u8>,
    in_string: bool,
    after_backslash: bool,
}

impl Slimmer {
    pub(crate) fn feed(&mut self, mut json: &[u8]) {
        while !json.is_empty() && self.slim.len() <= MAX_SLIM_BYTES {
            let taken = if self.in_string { self.string_part(json) } else { self.structure(json) };
            json = &json[taken..];
        }
    }

    /// The copy, unless even that is too large.
    pub(crate) fn finish(mut self) -> Option<Vec<u8>> {
        if self.in_string {
            self.slim.push(b'"');
        }
        (self.slim.len() <= MAX_SLIM_BYTES).then_some(self.slim)
    }

    fn structure(&mut self, json: &[u8]) -> usize {
        let quote = memchr::memchr(b'"', json);
        for &byte in &json[..quote.unwrap_or(json.len())] {
            // Runs of white space and NULs shrink to one byte, which still parts what they parted.
            let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
            if !(is_padding(&byte) && self.slim.last().is_some_and(is_padding)) {
                self.slim.push(byte);
            }
        }
        self.in_string = quote.is_some();
        quote.map_or(json.len(), |quote| quote + 1)
    }

    fn string_part(&mut self, json: &[u8]) -> usize {
        let escaped = usize::from(std::mem::take(&mut self.after_backslash));
        let special = memchr::memchr2(b'"', b'\\', &json[escaped..]).map(|at| at + escaped);
        let closes = special.is_some_and(|at| json[at] == b'"');
        let taken = special.map_or(json.len(), |at| at + 1);

        let room = KEPT_STRING_BYTES - self.string.len();
        self.string.extend_from_slice(&json[..room.min(taken - usize::from(closes))]);
        if closes {
            self.close_string();
        } else {
            self.after_backslash = special.is_some();
        }
        taken
    }

    fn close_string(&mut self) {
        let start = self.slim.len();
        let text = String::from_utf8_lossy(&self.string);
        self.slim.extend([b"\"", text.as_bytes(), b"\""].into_iter().flatten());
        let needs_care = text.bytes().any(|byte| byte == b'\\' || byte < b' ');
        if needs_care && serde_json::from_slice::<String>(&self.slim[start..]).is_err() {
            let inside = start + 1..self.slim.len() - 1;
            let is_special = |byte: &&mut u8| matches!(**byte, b'\\' | b'"' | ..b' ');
            self.slim[inside].iter_mut().filter(is_special).for_each(|byte| *byte = b' ');
        }
        self.string.clear();
        self.in_string = false;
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
