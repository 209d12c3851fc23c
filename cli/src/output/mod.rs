//! Writing results to stdout and notes to stderr, so that text from users' files stays text.

mod groups;
mod json;
mod progress;
mod records;
mod screen;
pub(crate) mod sessions;
mod table;
pub(crate) mod totals;
mod totals_table;

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

pub(crate) use stepfeed_insight::wording::printable;
use stepfeed_insight::wording::{counted, is_active};

pub(crate) use self::groups::{GroupRecord, project_names};
pub(crate) use self::json::write_document;
pub(crate) use self::progress::ImportBar;
pub(crate) use self::records::{Records, write_records};
pub(crate) use self::screen::{Screen, style};
pub(crate) use self::table::{Column, Table, shortened};
pub(crate) use self::totals_table::{Names, TotalsTable};

/// The width of a column that fits the `harness` of every known agent.
pub(crate) fn harness_width() -> usize {
    stepfeed_harnesses::HARNESSES.iter().map(|harness| harness.len()).max().unwrap_or(0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Table,
    Json,
    Ndjson,
    Csv,
    Html,
}

impl Format {
    pub(crate) const ALL: &[Self] = &[Self::Table, Self::Json, Self::Ndjson, Self::Csv, Self::Html];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Json => "json",
            Self::Ndjson => "ndjson",
            Self::Csv => "csv",
            Self::Html => "html",
        }
    }
}

pub(crate) fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 * 1024, io::stdout().lock())
}

pub(crate) fn write_html(document: &str) -> io::Result<()> {
    io::stdout().write_all(document.as_bytes())
}

/// What to say below a list that was cut, if it was.
pub(crate) fn more(left_out: usize, noun: &str) -> Option<String> {
    let rows = counted(left_out as u64, &format!("more {noun}"));
    (left_out > 0).then(|| format!("… and {rows}. `--limit all` shows them."))
}

/// Writes one line to stderr. If that fails there is nobody left to tell.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}
