//! The two generations of tables in opencode's database, which may be in use while it is read.
//!
//! Only the tables of sessions, messages and parts are queried. Others hold credentials.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::message::{Layout, Message, Part, Session, Stored};
use crate::json::{self, finder};
use crate::output::Output;
use crate::{ReadError, file};

/// Each page is a transaction of its own: a long one would keep opencode from checkpointing.
const PAGE_ROWS: usize = 2_048;
/// A commit becomes visible a moment after its last write to the log, with no further sign.
const COMMIT_TAKES_MS: u64 = 2_000;

struct Generation {
    layout: Layout,
    sessions: &'static str,
    messages: &'static str,
    /// The kind of a row, and its data if it may be a call. Other rows can be huge.
    kind_and_data: &'static str,
}

const GENERATIONS: [Generation; 2] = [
    Generation {
        layout: Layout::FirstTables,
        sessions: "session",
        messages: "message",
        kind_and_data: "NULL, data",
    },
    Generation {
        layout: Layout::SecondTables,
        sessions: "session_v2",
        messages: "session_message",
        kind_and_data: "type, iif(type IN ('assistant', 'compaction'), data, NULL)",
    },
];

/// How far one table of messages has been read.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    last_rowid: i64,
    last_id: String,
    /// Calls that had not ended. Their rows are updated in place.
    open: Vec<String>,
}

pub(super) fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Opens the database so that neither it nor its side files are changed or created.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let has = |suffix| side_file(path, suffix).is_file();
    let unlocked = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };
    let (access, keeps_own_index) = match (has("-wal"), has("-shm")) {
        (true, true) => ("readonly_shm=1", false),
        // Without both files nobody has it open, so there is no one to share locks with.
        (true, false) => (unlocked, true),
        (false, _) => ("immutable=1", false),
    };
    let encoded = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection =
        Connection::open_with_flags(format!("file:{encoded}?mode=ro&{access}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    if keeps_own_index {
        connection.pragma_update(None, "locking_mode", "exclusive")?;
    }
    Ok(connection)
}

impl Generation {
    fn is_in(&self, database: &Connection) -> rusqlite::Result<bool> {
        let tables =
            "SELECT count(*) = 2 FROM sqlite_schema WHERE type = 'table' AND name IN (?, ?)";
        database.query_row(tables, [self.sessions, self.messages], |row| row.get(0))
    }
}

pub(super) fn has_messages(path: &Path) -> bool {
    let has_any = |database| GENERATIONS.iter().any(|it| it.is_in(&database).unwrap_or(false));
    open(path).is_ok_and(has_any)
}

pub(super) fn read(path: &Path, out: &mut Output) -> Result<(), ReadError> {
    let now_ms = file::now_ms();
    let database = open(path)?;
    let saved = out.saved();
    if saved.is_none() {
        out.start_over();
    }
    let mut progress: [Progress; 2] = saved.unwrap_or_default();
    let mut tables = Vec::new();
    for (index, generation) in GENERATIONS.iter().enumerate() {
        if generation.is_in(&database)? {
            tables
                .push((index, Table { database: &database, generation, sessions: HashMap::new() }));
        }
    }
    for (index, table) in &tables {
        if !table.continues(&progress[*index])? {
            progress = Default::default();
            out.start_over();
        }
    }
    for (index, mut table) in tables {
        table.reread_open(&mut progress[index], out)?;
        while table.read_page(&mut progress[index], out)? {
            out.save(&progress);
            out.flush();
        }
    }
    out.save(&progress);

    if let Ok(log) = side_file(path, "-wal").metadata() {
        let age_ms = now_ms.abs_diff(file::modified_ms(&log));
        if age_ms < COMMIT_TAKES_MS {
            out.revisit_at(now_ms + age_ms.max(10));
        }
    }
    Ok(())
}

struct Table<'a> {
    database: &'a Connection,
    generation: &'a Generation,
    sessions: HashMap<String, Session>,
}

impl Table<'_> {
    fn select(&self, rows: &str) -> String {
        let Generation { messages, kind_and_data, .. } = self.generation;
        format!(
            "SELECT rowid, id, session_id, time_updated, {kind_and_data} FROM {messages} {rows}"
        )
    }

    /// SQLite reuses rowids after a delete, and may renumber them in a vacuum.
    fn continues(&self, progress: &Progress) -> rusqlite::Result<bool> {
        let query = format!("SELECT id FROM {} WHERE rowid = ?", self.generation.messages);
        let id = |row: &Row<'_>| Ok(text(row, 0).unwrap_or_default().to_owned());
        let found = self.database.query_row(&query, [progress.last_rowid], id).optional()?;
        Ok(found.unwrap_or_default() == progress.last_id)
    }

    fn reread_open(&mut self, progress: &mut Progress, out: &mut Output) -> rusqlite::Result<()> {
        let mut by_id = self.database.prepare(&self.select("WHERE id = ?"))?;
        for id in std::mem::take(&mut progress.open) {
            if let Some(row) = by_id.query([id])?.next()? {
                self.row(row, progress, out)?;
            }
        }
        Ok(())
    }

    /// Returns whether more rows may follow.
    fn read_page(&mut self, progress: &mut Progress, out: &mut Output) -> rusqlite::Result<bool> {
        let query = self.select(&format!("WHERE rowid > ? ORDER BY rowid LIMIT {PAGE_ROWS}"));
        let mut page = self.database.prepare(&query)?;
        let mut rows = page.query([progress.last_rowid])?;
        let mut count = 0;
        self.sessions.clear();
        while let Some(row) = rows.next()? {
            self.row(row, progress, out)?;
            progress.last_rowid = row.get(0)?;
            text(row, 1).unwrap_or_default().clone_into(&mut progress.last_id);
            count += 1;
        }
        Ok(count == PAGE_ROWS)
    }

    fn row(
        &mut self,
        row: &Row,
        progress: &mut Progress,
        out: &mut Output,
    ) -> rusqlite::Result<()> {
        let (id, kind) = (text(row, 1).unwrap_or_default(), text(row, 4));
        let data = json::trim(row.get_ref(5)?.as_bytes().unwrap_or_default());
        let looks_whole = data.ends_with(b"}");
        if data.is_empty()
            || (kind.is_none() && looks_whole && finder!(r#""assistant""#).find(data).is_none())
        {
            return Ok(());
        }

        let mut spare = json::Spare::default();
        let message: Message<'_> = match json::parse(data, &mut spare) {
            Ok(message) => message,
            Err(reason) => {
                out.skip(format_args!("message {id}"), reason);
                return Ok(());
            }
        };
        let (database, layout) = (self.database, self.generation.layout);
        let session = self.session(text(row, 2).unwrap_or_default())?;
        let updated_ms = milliseconds(row, 3).unwrap_or(0);
        let stored = Stored { message: &message, id, session, layout, kind, updated_ms };
        if stored.is_open() {
            progress.open.push(id.to_owned());
        }
        if let Err(reason) = stored.calls(|| parts(database, id).unwrap_or_default(), out) {
            out.skip(format_args!("message {id}"), reason);
        }
        Ok(())
    }

    fn session(&mut self, id: &str) -> rusqlite::Result<&Session> {
        if !self.sessions.contains_key(id) {
            let table = self.generation.sessions;
            let query = format!(
                "SELECT version, time_created, directory, parent_id FROM {table} WHERE id = ?"
            );
            let found = self.database.prepare_cached(&query)?.query_row([id], |row| {
                let [version, directory, parent] =
                    [0, 2, 3].map(|it| text(row, it).map(str::to_owned));
                let created_ms = milliseconds(row, 1);
                Ok(Session { id: String::new(), version, created_ms, directory, parent })
            });
            let session = Session { id: id.to_owned(), ..found.optional()?.unwrap_or_default() };
            self.sessions.insert(id.to_owned(), session);
        }
        self.sessions.get(id).ok_or(rusqlite::Error::QueryReturnedNoRows)
    }
}

fn parts(database: &Connection, message_id: &str) -> rusqlite::Result<Vec<Part>> {
    let query = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id";
    let mut statement = database.prepare_cached(query)?;
    let parts = statement.query_map([message_id], |row| {
        let data = row.get_ref(1)?.as_bytes().unwrap_or_default();
        Ok(Part::parse(text(row, 0).unwrap_or_default(), data))
    })?;
    parts.filter_map(Result::transpose).collect()
}

fn text<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a str> {
    row.get_ref(column).ok()?.as_str().ok().filter(|text| !text.is_empty())
}

fn milliseconds(row: &Row<'_>, column: usize) -> Option<u64> {
    row.get::<_, i64>(column).ok()?.try_into().ok()
}
