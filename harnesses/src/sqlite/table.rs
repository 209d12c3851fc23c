//! Selecting from a table whose columns differ between versions, and reading only its new rows.

use std::collections::HashMap;

use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Connection, Params, Row};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::live::Snapshot;

/// What follows a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    MoreRows,
    End,
    /// The rows that were read before are no longer where they were.
    StartOver,
}

/// Some columns of a table. A row has them in the order asked for, and then its rowid.
pub(crate) struct Table<'a> {
    connection: &'a Connection,
    name: &'static str,
    select: String,
    rowid_column: usize,
    page_rows: usize,
}

/// The last row that was read from a table. Every version of a reader can read a saved one, so its
/// shape must never change.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    rowid: i64,
    /// A hash of the row's first two columns. SQLite reuses rowids after a delete, a vacuum may
    /// renumber them, and the user may start a new database.
    identity: Option<u64>,
    /// How many rows have been read.
    rows: u64,
}

impl Cursor {
    /// `None` before the first row.
    pub(crate) fn rowid(&self) -> Option<i64> {
        self.identity.map(|_| self.rowid)
    }
}

impl Snapshot<'_> {
    /// `None` if there is no such table. A column that it lacks reads as NULL, and one with
    /// parentheses is an expression.
    pub(crate) fn table(
        &self,
        name: &'static str,
        columns: &[&'static str],
    ) -> rusqlite::Result<Option<Table<'_>>> {
        let mut names = self.connection.prepare_cached("SELECT name FROM pragma_table_info(?)")?;
        let present: Vec<String> =
            names.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut select = "SELECT ".to_owned();
        for &column in columns {
            let can_be_selected = column.contains('(') || present.iter().any(|it| it == column);
            select.extend([if can_be_selected { column } else { "NULL" }, ", "]);
        }
        select.extend(["rowid FROM ", name]);
        let Self { connection, page_rows, .. } = *self;
        let table = Table { connection, name, select, rowid_column: columns.len(), page_rows };
        Ok((!present.is_empty()).then_some(table))
    }

    pub(crate) fn lookup<'a, T>(
        &'a self,
        name: &'static str,
        columns: &[&'static str],
        convert: impl Fn(&Row) -> T + 'a,
    ) -> rusqlite::Result<Lookup<'a, T>> {
        let convert = Box::new(convert);
        Ok(Lookup { table: self.table(name, columns)?, convert, known: HashMap::new() })
    }
}

impl Table<'_> {
    /// Visits the rows that `clauses` picks, such as `WHERE id = ?`.
    pub(crate) fn for_each(
        &self,
        clauses: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut statement = self.statement(clauses)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// The first value that `convert` makes of the rows that `clauses` picks.
    pub(crate) fn find_map<T>(
        &self,
        clauses: &str,
        parameters: impl Params,
        convert: impl Fn(&Row) -> Option<T>,
    ) -> rusqlite::Result<Option<T>> {
        let mut statement = self.statement(clauses)?;
        let mut values = statement.query_map(parameters, |row| Ok(convert(row)))?;
        values.find_map(Result::transpose).transpose()
    }

    /// Visits a page of the rows after `cursor`, each with its rowid, and moves the cursor on.
    pub(crate) fn next_page(
        &self,
        cursor: &mut Cursor,
        mut visit: impl FnMut(&Row, u64) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<Next> {
        if !self.has_row_at(cursor)? {
            return Ok(Next::StartOver);
        }
        let (mut count, mut rowid) = (0, cursor.rowid);
        let page = [rowid, self.page_rows as i64];
        self.for_each("WHERE rowid > ? ORDER BY rowid LIMIT ?", page, |row| {
            (count, rowid) = (count + 1, row.get(self.rowid_column)?);
            visit(row, rowid as u64)
        })?;
        if count > 0 {
            *cursor = Cursor {
                rowid,
                identity: self.identity_at(rowid)?,
                rows: cursor.rows + count as u64,
            };
        }
        Ok(if count == self.page_rows { Next::MoreRows } else { Next::End })
    }

    /// Whether no row has been deleted since it was read. This goes through the whole table.
    pub(super) fn has_all_rows_up_to(&self, cursor: &Cursor) -> rusqlite::Result<bool> {
        let query = format!("SELECT count(*) FROM {} WHERE rowid <= ?", self.name);
        let rows: i64 = self.connection.query_row(&query, [cursor.rowid], |row| row.get(0))?;
        Ok(rows as u64 == cursor.rows && self.has_row_at(cursor)?)
    }

    fn has_row_at(&self, cursor: &Cursor) -> rusqlite::Result<bool> {
        Ok(cursor.identity.is_none() || self.identity_at(cursor.rowid)? == cursor.identity)
    }

    fn identity_at(&self, rowid: i64) -> rusqlite::Result<Option<u64>> {
        self.find_map("WHERE rowid = ?", [rowid], |row| Some(identity(row)))
    }

    fn statement(&self, clauses: &str) -> rusqlite::Result<CachedStatement<'_>> {
        self.connection.prepare_cached(&[&self.select, clauses].join(" "))
    }
}

/// The rows of a table by their `id`, each fetched and converted once.
pub(crate) struct Lookup<'a, T> {
    table: Option<Table<'a>>,
    convert: Box<dyn Fn(&Row) -> T + 'a>,
    known: HashMap<String, T>,
}

impl<T: Default> Lookup<'_, T> {
    /// The default stands in for a row or a table that is missing.
    pub(crate) fn get(&mut self, id: &str) -> rusqlite::Result<&T> {
        if !self.known.contains_key(id) {
            let fetch = |table: &Table| {
                table.find_map("WHERE id = ?", [id], |row| Some((self.convert)(row)))
            };
            let found = self.table.as_ref().map_or(Ok(None), fetch)?;
            self.known.insert(id.to_owned(), found.unwrap_or_default());
        }
        self.known.get(id).ok_or(rusqlite::Error::QueryReturnedNoRows)
    }
}

fn identity(row: &Row) -> u64 {
    (0..2).fold(0, |seed, column| match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => xxh3_64_with_seed(bytes, seed),
        Ok(ValueRef::Integer(number)) => xxh3_64_with_seed(&number.to_le_bytes(), seed),
        _ => seed,
    })
}
