//! A stream of flat records as JSON, NDJSON or CSV.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use stepfeed_insight::wording::is_formula;

use super::json::{write_json, write_json_line};
use super::{Format, printable, stdout};

pub(crate) enum Records<W: Write> {
    Json { out: W, is_empty: bool },
    Ndjson(W),
    Csv { out: Box<csv::Writer<W>>, columns: Vec<String> },
}

impl<W: Write> Records<W> {
    /// `None` for a table or a page, which a command draws itself. `columns` names the members for CSV.
    pub(crate) fn new(format: Format, columns: &[&str], out: W) -> io::Result<Option<Self>> {
        Ok(match format {
            Format::Table | Format::Html => None,
            Format::Json => Some(Self::Json { out, is_empty: true }),
            Format::Ndjson => Some(Self::Ndjson(out)),
            Format::Csv => {
                let mut out = Box::new(csv::Writer::from_writer(out));
                out.write_record(columns).map_err(io_error)?;
                Some(Self::Csv {
                    out,
                    columns: columns.iter().map(|&name| name.to_owned()).collect(),
                })
            }
        })
    }

    pub(crate) fn write(&mut self, record: &impl Serialize) -> io::Result<()> {
        match self {
            Self::Json { out, is_empty } => {
                out.write_all(if std::mem::take(is_empty) { b"[\n" } else { b",\n" })?;
                write_json(out, record)
            }
            Self::Ndjson(out) => write_json_line(out, record),
            Self::Csv { out, columns } => {
                let record = serde_json::to_value(record)?;
                out.write_record(columns.iter().map(|name| cell(&record[name]))).map_err(io_error)
            }
        }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        match self {
            Self::Json { mut out, is_empty } => {
                out.write_all(if is_empty { b"[]\n" } else { b"\n]\n" })?;
                out.flush()
            }
            Self::Ndjson(mut out) => out.flush(),
            Self::Csv { mut out, .. } => out.flush(),
        }
    }
}

/// Writes records to stdout, unless the format is a table. Returns whether it did.
pub(crate) fn write_records(
    format: Format,
    columns: &[&[&str]],
    records: impl IntoIterator<Item = impl Serialize>,
) -> io::Result<bool> {
    let Some(mut out) = Records::new(format, &columns.concat(), stdout())? else {
        return Ok(false);
    };
    records.into_iter().try_for_each(|record| out.write(&record))?;
    out.finish().map(|()| true)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if is_formula(text) => {
            format!("'{}", printable(text))
        }
        Value::String(text) => printable(text).into_owned(),
        other => other.to_string(),
    }
}

/// Keeps the kind of the error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
