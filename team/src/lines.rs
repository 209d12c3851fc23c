//! Reading records line by line, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use crate::error::BadRecord;

/// Ten times a record whose texts are all as long as they can be.
const MAX_LINE_BYTES: usize = 1_000_000;

pub(crate) struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// Whether the last line ended in a CR, to which an LF may belong.
    follows_cr: bool,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(256 << 10, input),
            line: Vec::new(),
            follows_cr: false,
        }
    }

    /// The next line, without the white space around it. It ends in LF, CRLF or CR.
    pub(crate) fn next(&mut self) -> io::Result<Option<Result<&str, BadRecord>>> {
        self.line.clear();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            if std::mem::take(&mut self.follows_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            if self.line.len() <= MAX_LINE_BYTES {
                self.line.extend_from_slice(&buffer[..length]);
            }
            self.follows_cr = buffer[length - 1] == b'\r';
            self.input.consume(length);
            if end.is_some() {
                break;
            }
        }
        Ok(match self.line.len() {
            0 => None,
            1..=MAX_LINE_BYTES => {
                Some(str::from_utf8(self.line.trim_ascii()).or(Err(BadRecord::NotText)))
            }
            _ => Some(Err(BadRecord::TooLong)),
        })
    }
}
