//! Reading records line by line, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use crate::error::BadRecord;

/// Ten times a record whose texts are all as long as they can be.
const MAX_LINE_BYTES: u64 = 1_000_000;

pub(crate) struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(256 << 10, input), line: Vec::new() }
    }

    /// The next line, without the white space around it.
    pub(crate) fn next(&mut self) -> io::Result<Option<Result<&str, BadRecord>>> {
        self.line.clear();
        let length = (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)?;
        if length as u64 == MAX_LINE_BYTES && !self.line.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            return Ok(Some(Err(BadRecord::TooLong)));
        }
        let text = str::from_utf8(self.line.trim_ascii()).or(Err(BadRecord::NotText));
        Ok((length > 0).then_some(text))
    }
}
