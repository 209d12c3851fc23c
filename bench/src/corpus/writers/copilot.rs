//! Copilot CLI: one row for each call in SQLite, and a log of each session's events and text.

use std::io;
use std::path::Path;

use rayon::prelude::*;
use rusqlite::{Connection, params};

use super::database;
use super::files::Lines;
use crate::corpus::error::Error;
use crate::corpus::json::{Json, list, object};
use crate::corpus::models::Provider;
use crate::corpus::pen::{Pen, time, token, uuid};
use crate::corpus::session::{Call, Session};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sessions (
        id TEXT PRIMARY KEY, cwd TEXT, repository TEXT, branch TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS assistant_usage_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, turn_index INTEGER,
        agent_id TEXT, parent_tool_call_id TEXT, model TEXT NOT NULL, input_tokens INTEGER,
        output_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER,
        reasoning_tokens INTEGER, total_nano_aiu INTEGER, duration_ms INTEGER, initiator TEXT,
        api_endpoint TEXT, reasoning_effort TEXT, finish_reason TEXT, created_at TEXT);
    CREATE INDEX IF NOT EXISTS idx_assistant_usage_events_session
        ON assistant_usage_events (session_id, id);";

pub(super) fn session_name(session: &Session) -> String {
    let main = uuid(session.root().id);
    if session.parent.is_some() { format!("{main}:{}", uuid(session.id)) } else { main }
}

pub(super) fn write(store: &Path, sessions: &[Session]) -> Result<(), Error> {
    let mains = sessions.par_iter().filter(|session| session.parent.is_none());
    mains.try_for_each(|session| write_log(store, session))?;
    database::fill(&store.join("session-store.db"), SCHEMA, sessions, write_rows)
}

fn write_rows(database: &Connection, session: &Session) -> rusqlite::Result<()> {
    let id = uuid(session.root().id);
    database.execute(
        "INSERT OR IGNORE INTO sessions VALUES (?, ?, NULL, 'main', ?)",
        params![id, session.cwd(), time(session.started_ms)],
    )?;
    let mut insert = database.prepare_cached(
        "INSERT INTO assistant_usage_events
        VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, NULL, 800, ?, ?, ?, ?, ?)",
    )?;
    for call in &session.calls[session.written..] {
        let (tokens, model) = (call.tokens, call.settings.model);
        let initiator = match session.parent {
            _ if session.is_compacted_after(call) => "compaction",
            Some(_) => "sub-agent",
            None if call.opens_turn => "user",
            None => "agent",
        };
        let is_anthropic = model.provider == Provider::Anthropic;
        insert.execute(params![
            id,
            session.parent.map(|_| uuid(session.id)),
            session.parent.map(|_| token("toolu_", session.id)),
            model.id,
            tokens.prompt().cast_signed(),
            tokens.output.cast_signed(),
            tokens.cache_read.cast_signed(),
            tokens.cache_write.cast_signed(),
            (!is_anthropic).then_some(tokens.reasoning.cast_signed()),
            initiator,
            if is_anthropic { "/v1/messages" } else { "/chat/completions" },
            call.settings.effort(),
            if call.ends_turn { "stop" } else { "tool_calls" },
            time(call.at_ms),
        ])?;
    }
    Ok(())
}

fn write_log(store: &Path, session: &Session) -> io::Result<()> {
    let (pen, id) = (&Pen::new(session), uuid(session.id));
    let mut lines = Lines::open(&store.join("session-state").join(&id).join("events.jsonl"), pen)?;
    let mut last_id = None;
    let mut event = |kind: &str, at_ms: u64, data: Json| {
        let id = pen.uuid();
        lines.write(&object! {
            "type": kind, "data": data, "id": id, "timestamp": time(at_ms), "parentId": last_id,
        })?;
        last_id = Some(id);
        io::Result::Ok(())
    };
    let start = object! {
        "sessionId": id, "version": 1, "producer": "copilot-agent", "copilotVersion": "1.0.102",
        "startTime": time(session.started_ms), "context": object! { "cwd": session.cwd() },
    };
    event("session.start", session.started_ms, start)?;
    let system = object! { "role": "system", "content": pen.instructions(22_000) };
    event("system.message", session.started_ms, system)?;
    for call in pen.calls() {
        let (before, after) = (call.at_ms - 900, call.at_ms + 500);
        if call.opens_turn {
            event("user.message", before, object! { "content": pen.prose(300) })?;
        }
        event("assistant.turn_start", before, object! { "turnId": call.index })?;
        event("session.usage_record", call.at_ms, object! { "usage": usage(call) })?;
        let tool = object! { "toolCallId": token("toolu_", call.id), "toolName": "bash" };
        let reply = object! {
            "messageId": pen.uuid(), "content": pen.prose(500), "toolRequests": list![tool],
        };
        event("assistant.message", call.at_ms, reply)?;
        if !call.ends_turn {
            let arguments = object! { "command": pen.code(350) };
            event("tool.execution_start", call.at_ms, tool.clone().with("arguments", &arguments))?;
            let result = object! { "content": pen.code(2350) };
            event("tool.execution_complete", after, tool.with("result", &result))?;
        }
        event("assistant.turn_end", after, object! { "turnId": call.index })?;
    }
    // Other tools count from these totals, so they come at the end of every run.
    let totals = |model: &str| {
        let calls = || session.calls.iter().filter(|call| call.settings.model.id == model);
        let sum = |count: fn(&Call) -> u64| calls().map(count).sum::<u64>();
        object! {
            "requests": object! { "count": calls().count(), "cost": 0 },
            "usage": object! {
                "inputTokens": sum(|call| call.tokens.prompt()),
                "outputTokens": sum(|call| call.tokens.output),
                "cacheReadTokens": sum(|call| call.tokens.cache_read),
                "cacheWriteTokens": sum(|call| call.tokens.cache_write),
            },
        }
    };
    let models =
        std::collections::BTreeSet::from_iter(session.calls.iter().map(|it| it.settings.model.id));
    let metrics = models.into_iter().fold(object! {}, |all, model| all.with(model, &totals(model)));
    event("session.shutdown", session.ended_ms() + 900, object! { "modelMetrics": metrics })?;
    lines.close(session)
}

fn usage(call: &Call) -> Json {
    let tokens = call.tokens;
    object! {
        "model": call.settings.model.id, "inputTokens": tokens.prompt(),
        "outputTokens": tokens.output, "cacheReadTokens": tokens.cache_read,
        "cacheWriteTokens": tokens.cache_write, "duration": 800,
        "apiCallId": token("msg_", call.id), "reasoningEffort": call.settings.effort(),
    }
}
