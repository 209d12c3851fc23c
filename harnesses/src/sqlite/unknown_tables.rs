//! Noticing that an agent has begun to keep its calls in a table that no reader knows.

use rusqlite::types::ValueRef;

use super::live::Snapshot;
use crate::unknown_usage::holds_counts;

/// Only such tables are looked into. Others hold credentials, or repeat usage.
const NAMES_OF_CALLS: &str = "SELECT name FROM sqlite_schema WHERE type = 'table'
    AND (name LIKE '%message%' OR name LIKE '%usage%') AND sql NOT LIKE 'CREATE VIRTUAL%'";
/// Enough to get past the user's messages.
const SAMPLED_ROWS: usize = 50;

impl Snapshot<'_> {
    /// The tables of messages or usage that are not known, and hold token counts.
    pub(crate) fn unknown_tables_with_counts(
        &self,
        is_known: impl Fn(&str) -> bool,
    ) -> rusqlite::Result<Vec<String>> {
        let mut statement = self.connection.prepare(NAMES_OF_CALLS)?;
        let mut found = Vec::new();
        for name in statement.query_map([], |row| row.get::<_, String>(0))? {
            let name = name?;
            if !is_known(&name) && self.has_counts(&name)? {
                found.push(name);
            }
        }
        Ok(found)
    }

    fn has_counts(&self, table: &str) -> rusqlite::Result<bool> {
        let query =
            format!(r#"SELECT * FROM "{}" LIMIT {SAMPLED_ROWS}"#, table.replace('"', r#""""#));
        let mut statement = self.connection.prepare(&query)?;
        let columns: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let is_count = |(index, name): (usize, &String)| match row.get_ref(index) {
                Ok(ValueRef::Integer(count)) => count > 0 && name.contains("tokens"),
                Ok(ValueRef::Text(json) | ValueRef::Blob(json)) => holds_counts(json),
                _ => false,
            };
            if columns.iter().enumerate().any(is_count) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
