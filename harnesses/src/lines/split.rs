//! Splitting a stream into lines, in bounded memory.

use std::cell::Cell;
use std::io::{self, Read};

use crate::json::{MAX_PLAIN_BYTES, Slimmer};

/// Small enough to stay in the processor's cache between the read and the search.
const BUFFER_BYTES: usize = 128 * 1024;

thread_local! {
    /// Passed from file to file, since allocating it costs more than reading a small file.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Line<'a> {
    /// The line without its newline, slimmed if it is long. `None` if even that is too large.
    pub text: Option<&'a [u8]>,
    /// The bytes that it takes in the stream, or `None` while it has no newline.
    pub length: Option<u64>,
}

/// Calls `visit` with each line, the unfinished last one included.
pub(crate) fn for_each_line(input: impl Read, visit: impl FnMut(Line<'_>)) -> io::Result<()> {
    let mut buffer = SPARE_BUFFER.take();
    let result = split(input, &mut buffer, visit);
    SPARE_BUFFER.set(buffer);
    result
}

fn split(
    mut input: impl Read,
    buffer: &mut Vec<u8>,
    mut visit: impl FnMut(Line<'_>),
) -> io::Result<()> {
    // The open line is what `long_line` has swallowed, followed by `buffer[..held]`.
    let mut held = 0;
    let mut long_line: Option<(Slimmer, u64)> = None;
    loop {
        if held >= MAX_PLAIN_BYTES {
            let (slimmer, length) = long_line.get_or_insert_default();
            slimmer.feed(&buffer[..held]);
            *length += held as u64;
            held = 0;
        }
        buffer.resize(buffer.len().max(held + BUFFER_BYTES), 0);
        let filled = match input.read(&mut buffer[held..held + BUFFER_BYTES]) {
            Ok(0) => break,
            Ok(read) => held + read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };

        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', &buffer[held..filled]) {
            let end = held + newline;
            close_line(long_line.take(), &buffer[start..end], true, &mut visit);
            start = end + 1;
        }
        if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
        held = filled - start;
    }
    if held > 0 || long_line.is_some() {
        close_line(long_line, &buffer[..held], false, &mut visit);
    }
    Ok(())
}

fn close_line(
    long_line: Option<(Slimmer, u64)>,
    rest: &[u8],
    has_newline: bool,
    visit: &mut impl FnMut(Line<'_>),
) {
    let length = |before: u64| has_newline.then_some(before + rest.len() as u64 + 1);
    match long_line {
        None => visit(Line { text: Some(rest), length: length(0) }),
        Some((mut slimmer, before)) => {
            slimmer.feed(rest);
            visit(Line { text: slimmer.finish().as_deref(), length: length(before) });
        }
    }
}
