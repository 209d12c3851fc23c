//! Goose: a ledger with one row for each call, beside a table of messages that repeat the counts.

use std::path::Path;

use rusqlite::{Connection, params};

use super::database;
use crate::corpus::error::Error;
use crate::corpus::json::{list, object};
use crate::corpus::pen::{Pen, timestamp};
use crate::corpus::session::{Parent, Session};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sessions (
        id TEXT PRIMARY KEY, working_dir TEXT, provider_name TEXT, parent_session_id TEXT,
        model_config_json TEXT, created_at TIMESTAMP,
        accumulated_input_tokens INTEGER, accumulated_output_tokens INTEGER,
        accumulated_total_tokens INTEGER,
        input_tokens INTEGER, output_tokens INTEGER, total_tokens INTEGER);
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content_json TEXT,
        created_timestamp INTEGER, metadata_json TEXT);
    CREATE TABLE IF NOT EXISTS usage_ledger (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, created_timestamp INTEGER, model TEXT,
        input_tokens INTEGER, output_tokens INTEGER, total_tokens INTEGER, cache_read_tokens INTEGER,
        cache_write_tokens INTEGER, cost REAL, cost_source TEXT, is_compaction INTEGER);";

pub(super) fn session_id(session: Parent) -> String {
    format!("{}_{}", timestamp(session.started_ms).strftime("%Y%m%d"), session.id as u32)
}

pub(super) fn write(store: &Path, sessions: &[Session]) -> Result<(), Error> {
    database::fill(&store.join("sessions.db"), SCHEMA, sessions, write_session)
}

fn write_session(database: &Connection, session: &Session) -> rusqlite::Result<()> {
    let (pen, id) = (Pen::new(session), session_id(session.as_parent()));
    let (mut all_input, mut all_output) = (0, 0);
    for call in pen.calls() {
        let (tokens, model) = (call.tokens, call.settings.model);
        let [seconds, input, output, read, written] = [
            call.at_ms / 1000,
            tokens.prompt(),
            tokens.output,
            tokens.cache_read,
            tokens.cache_write,
        ]
        .map(u64::cast_signed);
        (all_input, all_output) = (all_input + input, all_output + output);
        let [asked, answered] = [pen.code(3000), pen.prose(700)]
            .map(|text| list![object! { "type": "text", "text": text }]);
        if !pen.is_writing() {
            continue;
        }
        let usage = object! { "inputTokens": tokens.prompt(), "outputTokens": tokens.output };
        let mut message =
            database.prepare_cached("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)")?;
        message.execute(params![id, "user", asked.as_str(), seconds, "{}"])?;
        let metadata = object! { "usage": usage };
        message.execute(params![id, "assistant", answered.as_str(), seconds, metadata.as_str()])?;

        let (cost, is_summary) = (tokens.cost(), session.is_compacted_after(call));
        database
            .prepare_cached(
                "INSERT INTO usage_ledger
                VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?4 + ?5, ?6, ?7, ?8, 'estimated', ?9)",
            )?
            .execute(params![
                id, seconds, model.id, input, output, read, written, cost, is_summary
            ])?;
        database
            .prepare_cached(
                "REPLACE INTO sessions VALUES (?1, ?2, ?3, ?4, json_object('model_name', ?5),
                    datetime(?6, 'unixepoch'), ?7, ?8, ?7 + ?8, ?9, ?10, ?9 + ?10)",
            )?
            .execute(params![
                id,
                session.cwd(),
                model.provider.name(),
                session.parent.map(session_id),
                model.id,
                (session.started_ms / 1000).cast_signed(),
                all_input,
                all_output,
                input,
                output,
            ])?;
    }
    Ok(())
}
