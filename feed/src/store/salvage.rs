//! Saving the rows of a file whose pages are damaged, since SQLite cannot even delete from those.

use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::transaction::{self, Waiting};
use crate::error::{Error, Result, unless_damaged};

/// Copies every row that can be read into a temporary database, and then that over the store.
pub(super) fn rebuild(db: &mut Connection, waiting: &Waiting) -> Result<()> {
    let pragma =
        |db: &Connection, name| db.pragma_query_value(None, name, |it| it.get::<_, i64>(0));
    let copy = Connection::open("")?;
    for name in ["page_size", "application_id", "user_version"] {
        copy.pragma_update(None, name, pragma(db, name)?)?;
    }
    let version = pragma(db, "data_version")?;
    copy.execute_batch("BEGIN")?;
    transaction::read(db, |db| {
        let query = "SELECT type = 'table', name, sql FROM sqlite_schema ORDER BY 1 DESC";
        for entry in db.prepare(query)?.query_map([], |row| row.try_into())? {
            let (is_table, name, sql): (bool, String, Option<String>) = entry?;
            copy.execute_batch(&sql.unwrap_or_default())?;
            if is_table {
                copy_table(db, &copy, &name)?;
            }
        }
        Ok(())
    })?;
    copy.execute_batch("COMMIT")?;

    // Without its counters the copy would be no store.
    copy.query_row("SELECT 1 FROM meta", [], |_| Ok(()))?;
    transaction::write(db, waiting, |_| Ok(()))?;
    if pragma(db, "data_version")? != version {
        return Err(Error::Busy);
    }
    Ok(Backup::new(&copy, db)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)?)
}

/// Reads forwards, and after each damaged page seeks the next row that can be reached.
fn copy_table(from: &Connection, to: &Connection, table: &str) -> Result<()> {
    let table = format!("\"{}\"", table.replace('"', "\"\""));
    let mut select = from.prepare(&format!("SELECT rowid, * FROM {table} WHERE rowid >= ?"))?;
    let columns = select.column_count();
    let places = vec!["?"; columns - 1].join(", ");
    let mut insert = to.prepare(&format!("INSERT OR IGNORE INTO {table} VALUES ({places})"))?;

    let mut next = Some(i64::MIN);
    while let Some(mut start) = next {
        let mut rows = select.query([start])?;
        loop {
            match unless_damaged(rows.next().map_err(Error::from))? {
                Some(Some(row)) => {
                    let values = (1..columns).map(|it| row.get(it).unwrap_or(Value::Null));
                    // A damaged row may break a rule of its table, and is then left out.
                    let _ = insert.execute(params_from_iter(values));
                    start = start.max(row.get(0)?);
                }
                Some(None) => return Ok(()),
                None => break,
            }
        }
        drop(rows);
        let mut can_reach = |id: i64| select.exists([id]).is_ok();
        next = first_reachable_after(start, &mut can_reach);
    }
    Ok(())
}

/// Ids may be hashes, far apart. So this doubles its stride to get past the damage, and then bisects.
fn first_reachable_after(start: i64, can_reach: &mut impl FnMut(i64) -> bool) -> Option<i64> {
    let strides =
        (0..=64).map(|bits| (i128::from(start) + (1 << bits)).min(i64::MAX.into()) as i64);
    let mut good = strides.filter(|&id| id > start).find(|&id| can_reach(id))?;
    let mut bad = start;
    while good.abs_diff(bad) > 1 {
        let middle = bad.midpoint(good);
        *(if can_reach(middle) { &mut good } else { &mut bad }) = middle;
    }
    Some(good)
}
