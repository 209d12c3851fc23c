//! The values of a row. SQLite lets a column hold any type, and a wrong one reads as absent.

use rusqlite::Row;
use stepfeed_call::limits::MAX_TEXT_BYTES;

use crate::json::{Count, Time};

/// Declares the columns to select: `NAMES` lists them, and a constant of each name is its index.
macro_rules! columns {
    ($row:ident { $($column:ident),* $(,)? }) => {
        struct $row;

        #[allow(non_camel_case_types, non_upper_case_globals)]
        const _: () = {
            enum Index { $($column),* }
            impl $row {
                const NAMES: &[&str] = &[$(stringify!($column)),*];
                $(const $column: usize = Index::$column as usize;)*
            }
        };
    };
}
pub(crate) use columns;

/// A column's text, unless it is empty, of another type, or too long for a name.
pub(crate) fn text<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a str> {
    let text = row.get_ref(column).ok()?.as_str().ok()?;
    (1..=MAX_TEXT_BYTES).contains(&text.len()).then_some(text)
}

/// A column's text or blob, undecoded. Empty if it has neither.
pub(crate) fn bytes<'a>(row: &'a Row<'_>, column: usize) -> &'a [u8] {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

/// A column's number without its fraction, unless it is negative.
pub(crate) fn whole(row: &Row<'_>, column: usize) -> Option<u64> {
    row.get::<_, f64>(column).ok().filter(|&number| number >= 0.0).map(|number| number as u64)
}

/// A number of tokens. Only NULL is unknown.
pub(crate) fn count(row: &Row<'_>, column: usize) -> Count {
    row.get::<_, Option<f64>>(column).map_or(Count::WRONG, |it| it.map_or(Count(None), Count::of))
}

/// A time in RFC 3339, or as SQLite's own functions write one in UTC, in Unix milliseconds.
pub(crate) fn time_ms(row: &Row<'_>, column: usize) -> Option<u64> {
    let written = text(row, column)?;
    Time::Written(written.into())
        .ms()
        .or_else(|| Time::Written([written, "Z"].concat().into()).ms())
}
