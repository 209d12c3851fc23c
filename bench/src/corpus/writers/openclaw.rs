//! OpenClaw: pi's entries, as rows in SQLite of which the long ones are compressed, or as files.

use std::io;
use std::path::Path;

use rusqlite::{Connection, params};

use super::files::Lines;
use super::{database, pi};
use crate::corpus::agent::Agent;
use crate::corpus::error::Error;
use crate::corpus::pen::{Pen, uuid_at};
use crate::corpus::session::{Parent, Session};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS session_windows (
        session_id TEXT NOT NULL PRIMARY KEY, session_key TEXT NOT NULL, created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL, model_provider TEXT, model TEXT, spawned_by TEXT) STRICT;
    CREATE INDEX IF NOT EXISTS idx_agent_session_windows_session_key
        ON session_windows (session_key, updated_at DESC, session_id);
    CREATE TABLE IF NOT EXISTS transcript_events (
        session_id TEXT NOT NULL, seq INTEGER NOT NULL, event_json TEXT, created_at INTEGER NOT NULL,
        event_zstd BLOB, PRIMARY KEY (session_id, seq)) STRICT;
    CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks (
        session_id TEXT NOT NULL PRIMARY KEY, generation TEXT NOT NULL) STRICT;";
const COMPRESSED_FROM_BYTES: usize = 1024;

fn id(session: Parent) -> String {
    uuid_at(session.started_ms, session.id)
}

pub(super) fn write_file(store: &Path, session: &Session) -> io::Result<()> {
    let pen = &Pen::new(session);
    let path = store.join(format!("main/sessions/{}.jsonl", id(session.as_parent())));
    let mut lines = Lines::open(&path, pen)?;
    pi::transcript(Agent::OpenclawFiles, pen, session, |entry| lines.write(entry))?;
    lines.close(session)
}

pub(super) fn write_database(store: &Path, sessions: &[Session]) -> Result<(), Error> {
    let path = store.join("main/agent/openclaw-agent.sqlite");
    database::fill(&path, SCHEMA, sessions, write_rows)
}

fn write_rows(database: &Connection, session: &Session) -> rusqlite::Result<()> {
    let key = |session: Parent| format!("agent:main:dashboard:{}", id(session));
    let (pen, own) = (&Pen::new(session), session.as_parent());
    let (id, [started, ended]) =
        (id(own), [own.started_ms, session.ended_ms()].map(u64::cast_signed));
    database.execute(
        "REPLACE INTO session_windows VALUES (?, ?, ?, ?, NULL, NULL, ?)",
        params![id, key(own), started, ended, session.parent.map(key)],
    )?;
    database
        .execute("INSERT OR IGNORE INTO transcript_rewrite_watermarks VALUES (?1, ?1)", [&id])?;

    let mut insert =
        database.prepare_cached("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)")?;
    let mut seq = -1;
    pi::transcript(Agent::Openclaw, pen, session, |entry| {
        seq += 1;
        if pen.is_writing() {
            let json = entry.as_str();
            let packed = (json.len() >= COMPRESSED_FROM_BYTES)
                .then(|| zstd::bulk::compress(json.as_bytes(), 1).ok())
                .flatten();
            insert.execute(params![id, seq, packed.is_none().then_some(json), ended, packed])?;
        }
        Ok(())
    })
}
