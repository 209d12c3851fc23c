//! JSON that is also safe to print to a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::{is_active, stdout};

/// JSON must escape only the ASCII controls, and terminals act on more than those.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|it| {
            if is_active(it) {
                write!(out, "\\u{:04x}", u32::from(it))
            } else {
                write!(out, "{it}")
            }
        })
    }
}

pub(super) fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, TerminalSafe))?)
}

pub(super) fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_json(out, value)?;
    out.write_all(b"\n")
}

/// Writes a whole result to stdout as one JSON value.
pub(crate) fn write_document(value: &impl Serialize) -> io::Result<()> {
    let mut out = stdout();
    write_json_line(&mut out, value)?;
    out.flush()
}
