//! Finding whole records in a line that is not JSON.

use serde::de::IgnoredAny;

use super::trim;

/// Each crash glues at most one more record to a line. The bound keeps the search linear.
const MAX_PIECES: usize = 16;

/// Splits a line in which records follow a torn one, or each other, with no newline between.
///
/// Returns nothing if the line is one record that is damaged or cut short.
pub(crate) fn glued_records(mut line: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while pieces.len() < MAX_PIECES
        && let Some(start) = start_of_last_object(line).filter(|&start| start > 0)
        // In a record that is merely cut short, the last object is a nested one.
        && serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| !error.is_eof())
    {
        pieces.push(&line[start..]);
        line = trim(&line[..start]);
    }
    if !pieces.is_empty() {
        pieces.push(line);
    }
    pieces.reverse();
    pieces
}

/// Matches the line's last brace, from the end, because the start of the line cannot be trusted.
fn start_of_last_object(line: &[u8]) -> Option<usize> {
    line.last().filter(|&&last| last == b'}')?;
    let (mut depth, mut in_string) = (0_usize, false);
    for (index, byte) in line.iter().enumerate().rev() {
        match byte {
            b'"' => {
                let backslashes = line[..index].iter().rev().take_while(|&&it| it == b'\\').count();
                in_string ^= backslashes % 2 == 0;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth <= 1 => return Some(index),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
