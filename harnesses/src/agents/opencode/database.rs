//! The two generations of tables in opencode's database.
//!
//! Only the tables of sessions, messages and parts are queried. Others hold credentials.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Params, Row};
use serde::{Deserialize, Serialize};

use super::events::{LastCall, Parts};
use super::message::{Layout, Stored};
use super::own_cost::Subagents;
use super::record::{Message, Part, Product, Session};
use crate::ReadError;
use crate::json::{self, finder};
use crate::output::Output;
use crate::sqlite::{self, Cursor, Lookup, Next, PageReader, Snapshot, Table, bytes, text, whole};
use crate::unknown_usage::NO_RULE;

struct Generation {
    layout: Layout,
    /// A message's session is in the first of these that has it.
    sessions: &'static [&'static str],
    messages: &'static str,
    /// A row's data, if it may be a call. Other rows can be huge.
    data: &'static str,
}

const GENERATIONS: [Generation; 2] = [
    Generation {
        layout: Layout::FirstTables,
        sessions: &["session"],
        messages: "message",
        data: "data",
    },
    Generation {
        layout: Layout::SecondTables,
        // 1.19 writes the newer messages beside the older sessions.
        sessions: &["session_v2", "session"],
        messages: "session_message",
        data: r#"iif(
            type IN ('assistant', 'compaction') OR type != 'user' AND instr(data, '"tokens"'), data, NULL
        )"#,
    },
];

pub(crate) fn has_messages(path: &Path, head: &[u8]) -> bool {
    let has = |sessions, messages| sqlite::has_tables(path, head, &[sessions, messages]);
    GENERATIONS.iter().any(|it| it.sessions.iter().any(|sessions| has(sessions, it.messages)))
}

pub(crate) fn read(path: &Path, product: Product, out: &mut Output) -> Result<(), ReadError> {
    sqlite::read(path, Database { product, ..Database::default() }, out)
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Database {
    product: Product,
    progress: [Progress; GENERATIONS.len()],
    reported_tables: Vec<String>,
}

/// How far one table of messages has been read.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    cursor: Cursor,
    /// Calls that had not ended. Their rows are updated in place.
    open: Vec<String>,
    /// Whether this read has looked at those again.
    #[serde(skip)]
    has_reread_open: bool,
}

impl PageReader for Database {
    fn read_page(&mut self, database: &Snapshot, out: &mut Output) -> rusqlite::Result<Next> {
        for (generation, progress) in GENERATIONS.iter().zip(&mut self.progress) {
            let next = generation.read_page(database, self.product, progress, out)?;
            if next != Next::End {
                return Ok(next);
            }
        }
        let is_known = |table: &str| {
            GENERATIONS.iter().any(|it| it.messages == table)
                || self.reported_tables.iter().any(|it| it == table)
        };
        for table in database.unknown_tables_with_counts(is_known)? {
            out.skip(format_args!("table {table}"), NO_RULE);
            self.reported_tables.push(table);
        }
        Ok(Next::End)
    }

    fn cursors(&self) -> Vec<(&'static str, &'static [&'static str], Cursor)> {
        let each = GENERATIONS.iter().zip(&self.progress);
        each.map(|(it, progress)| (it.messages, &["id", "session_id"][..], progress.cursor))
            .collect()
    }
}

impl Generation {
    fn read_page(
        &self,
        database: &Snapshot,
        product: Product,
        progress: &mut Progress,
        out: &mut Output,
    ) -> rusqlite::Result<Next> {
        let message_columns =
            ["id", "session_id", "time_updated", "type", self.data, "time_created"];
        let Some(messages) = database.table(self.messages, &message_columns)? else {
            return Ok(Next::End);
        };
        let session = move |row: &Row| session(row, product);
        let sessions =
            self.sessions.iter().map(|it| database.lookup(it, SessionRow::NAMES, session));
        let sessions = sessions.collect::<rusqlite::Result<_>>()?;
        let parts = database.table("part", &["id", "data"])?;
        let Progress { cursor, open, has_reread_open } = progress;
        let due = if *has_reread_open { Vec::new() } else { std::mem::take(open) };
        *has_reread_open = true;

        let mut page = Page {
            product,
            subagents: (product == Product::Kilo).then(|| Subagents::new(database)).transpose()?,
            layout: self.layout,
            table: self.messages,
            messages: &messages,
            sessions,
            parts,
            last_calls: HashMap::new(),
            open,
        };
        for id in due {
            messages.for_each("WHERE id = ?", [id], |row| page.message(row, out))?;
            page.last_calls.clear();
        }
        messages.next_page(cursor, |row, _| page.message(row, out))
    }
}

struct Page<'a> {
    product: Product,
    subagents: Option<Subagents<'a>>,
    layout: Layout,
    table: &'static str,
    messages: &'a Table<'a>,
    sessions: Vec<Lookup<'a, Session>>,
    last_calls: HashMap<String, LastCall>,
    parts: Option<Table<'a>>,
    open: &'a mut Vec<String>,
}

impl Page<'_> {
    fn message(&mut self, row: &Row, out: &mut Output) -> rusqlite::Result<()> {
        let session = text(row, 1).unwrap_or_default();
        if !self.last_calls.contains_key(session) {
            self.last_calls.insert(session.to_owned(), LastCall::default());
            let place = (session, whole(row, 5).unwrap_or(0).cast_signed(), text(row, 0));
            let table = self.messages;
            // A table that cannot be searched so costs some events, and no call.
            _ = table
                .for_each(&messages_before(self.table), place, |earlier| self.take(earlier, None));
        }
        self.take(row, Some(out))
    }

    /// With no output, a message that was read before only shows where its session stood.
    fn take(&mut self, row: &Row, out: Option<&mut Output>) -> rusqlite::Result<()> {
        let (id, kind) = (text(row, 0).unwrap_or_default(), text(row, 3));
        let session_id = text(row, 1).unwrap_or_default();
        let Some(last) = self.last_calls.get_mut(session_id) else { return Ok(()) };
        let data = json::trim(bytes(row, 4));
        let looks_whole = data.ends_with(b"}");
        if data.is_empty()
            || (kind.is_none()
                && looks_whole
                && finder!(r#""assistant""#).find(data).is_none()
                && finder!(r#""tokens""#).find(data).is_none())
        {
            if kind.is_none_or(|kind| kind == "user") {
                last.prompt(id);
            }
            return Ok(());
        }

        let mut spare = json::Spare::default();
        let mut message: Message<'_> = match json::parse(data, &mut spare) {
            Ok(message) => message,
            Err(reason) => {
                out.into_iter().for_each(|out| out.skip(format_args!("message {id}"), &reason));
                return Ok(());
            }
        };
        let ends_of_calls = || parts(self.parts.as_ref(), id).unwrap_or_default();
        if let Some(subagents) = self.subagents.as_mut().filter(|_| out.is_some()) {
            subagents.keep_own_cost(session_id, &mut message, ends_of_calls);
        }
        let mut found = self.sessions.iter_mut().map(|table| table.get(session_id));
        let unlisted;
        let session = match found.find(|it| !it.as_ref().is_ok_and(|it| it.id.is_empty())) {
            Some(session) => session?,
            None => {
                unlisted = Session {
                    product: self.product,
                    id: session_id.to_owned(),
                    ..Session::default()
                };
                &unlisted
            }
        };
        let layout = self.layout;
        let updated_ms = whole(row, 2).unwrap_or(0);
        let stored = Stored { message: &message, id, session, layout, kind, updated_ms };
        let Some(out) = out else {
            stored.follow(last, None);
            return Ok(());
        };
        let lead = stored.follow(last, self.parts.as_ref().map(|parts| parts as &dyn Parts));
        if stored.is_open() {
            self.open.push(id.to_owned());
        }
        if let Err(reason) = stored.calls(lead, ends_of_calls, out) {
            out.skip(format_args!("message {id}"), reason);
        }
        Ok(())
    }
}

/// Picks the few messages of a session before a time and an id, oldest first. A call's events come
/// from the call before it, which an earlier page or read may have had.
fn messages_before(table: &str) -> String {
    format!(
        "WHERE rowid IN (
            SELECT rowid FROM {table} WHERE session_id = ?1 AND (time_created, id) < (?2, ?3)
            ORDER BY time_created DESC, id DESC LIMIT 6
        ) ORDER BY time_created, id"
    )
}

/// Parts only add to what is known, so a table that cannot be searched costs no call.
impl Parts for Table<'_> {
    fn of_message(&self, id: &str, visit: &mut dyn FnMut(&[u8])) {
        visit_data(self, "WHERE message_id = ? ORDER BY id", [id], visit);
    }

    fn pruned_after(&self, session: &str, after_ms: u64, visit: &mut dyn FnMut(&[u8])) {
        let clauses = r#"WHERE session_id = ?1 AND time_created <= ?2 AND time_updated >= ?2
            AND instr(data, '"compacted"')"#;
        visit_data(self, clauses, (session, after_ms.cast_signed()), visit);
    }
}

fn visit_data(parts: &Table, clauses: &str, parameters: impl Params, visit: &mut dyn FnMut(&[u8])) {
    _ = parts.for_each(clauses, parameters, |row| {
        visit(bytes(row, 1));
        Ok(())
    });
}

sqlite::columns!(SessionRow { id, version, time_created, directory, parent_id });

fn session(row: &Row, product: Product) -> Session {
    let owned = |column| text(row, column).map(str::to_owned);
    Session {
        product,
        id: owned(SessionRow::id).unwrap_or_default(),
        version: owned(SessionRow::version),
        created_ms: whole(row, SessionRow::time_created),
        directory: owned(SessionRow::directory),
        parent: owned(SessionRow::parent_id),
    }
}

fn parts(table: Option<&Table>, message_id: &str) -> rusqlite::Result<Vec<Part>> {
    let mut found = Vec::new();
    if let Some(parts) = table {
        parts.for_each("WHERE message_id = ? ORDER BY id", [message_id], |row| {
            found.extend(Part::parse(text(row, 0).unwrap_or_default(), bytes(row, 1)));
            Ok(())
        })?;
    }
    Ok(found)
}
