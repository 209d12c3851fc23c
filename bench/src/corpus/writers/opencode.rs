//! opencode 1.x: small message rows in SQLite, with their bodies in a table of parts.

use std::path::Path;

use rusqlite::{Connection, params};

use super::database;
use crate::corpus::error::Error;
use crate::corpus::json::{Json, list, object};
use crate::corpus::pen::{Pen, token};
use crate::corpus::session::{Call, Session};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS session (
        id text PRIMARY KEY, project_id text NOT NULL, parent_id text, slug text NOT NULL,
        directory text NOT NULL, title text NOT NULL, version text NOT NULL,
        time_created integer NOT NULL, time_updated integer NOT NULL);
    CREATE TABLE IF NOT EXISTS message (
        id text PRIMARY KEY, session_id text NOT NULL,
        time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
    CREATE TABLE IF NOT EXISTS part (
        id text PRIMARY KEY, message_id text NOT NULL, session_id text NOT NULL,
        time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
    CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx
        ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS session_parent_idx ON session (parent_id);
    CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);";

pub(super) fn session_id(id: u128) -> String {
    token("ses_", id)
}

/// `name` and `version` are opencode's, or those of its fork Kilo Code.
pub(super) fn write(
    store: &Path,
    [name, version]: [&str; 2],
    sessions: &[Session],
) -> Result<(), Error> {
    database::fill(&store.join(format!("{name}.db")), SCHEMA, sessions, |database, session| {
        Writer { database, pen: &Pen::new(session), session }.write(version)
    })
}

struct Writer<'a> {
    database: &'a Connection,
    pen: &'a Pen<'a>,
    session: &'a Session,
}

impl Writer<'_> {
    fn write(&self, version: &str) -> rusqlite::Result<()> {
        let Self { pen, session, .. } = self;
        self.database.execute(
            "INSERT OR REPLACE INTO session VALUES (?, ?, ?, 'otter', ?, 'Work', ?, ?, ?)",
            params![
                session_id(session.id),
                session.project,
                session.parent.map(|parent| session_id(parent.id)),
                session.cwd(),
                version,
                session.started_ms.cast_signed(),
                session.ended_ms().cast_signed(),
            ],
        )?;
        let mut prompt_id = String::new();
        for call in pen.calls() {
            if call.follows_compaction() {
                self.prompt(
                    call,
                    call.at_ms - 950,
                    object! { "type": "compaction", "auto": true },
                )?;
            }
            if call.opens_turn {
                let text = object! { "type": "text", "text": pen.prose(400) };
                prompt_id = self.prompt(call, call.at_ms - 900, text)?;
            }
            self.reply(call, &prompt_id)?;
        }
        Ok(())
    }

    fn prompt(&self, call: &Call, at_ms: u64, part: Json) -> rusqlite::Result<String> {
        let data = object! {
            "role": "user", "time": object! { "created": at_ms }, "agent": "build",
            "model": model(call), "summary": object! { "diffs": list![] },
        };
        self.message(at_ms, &data, &[part])
    }

    fn reply(&self, call: &Call, prompt_id: &str) -> rusqlite::Result<String> {
        let (pen, tokens, cwd) = (self.pen, call.tokens, self.session.cwd());
        let finish = if call.ends_turn { "stop" } else { "tool-calls" };
        let usage = object! {
            "cost": tokens.cost(),
            "tokens": object! {
                "total": tokens.prompt() + tokens.output, "input": tokens.input,
                "output": tokens.output - tokens.reasoning, "reasoning": tokens.reasoning,
                "cache": object! { "write": tokens.cache_write, "read": tokens.cache_read },
            },
        };
        let data = object! {
            "parentID": prompt_id, "role": "assistant", "mode": "build", "agent": "build",
            "path": object! { "cwd": cwd, "root": cwd },
        };
        let data = data.and(&usage).and(&model(call)).and(&object! {
            "time": object! { "created": call.at_ms, "completed": call.at_ms + 900 },
            "variant": call.settings.effort(), "finish": finish,
        });

        let snapshot = token("", pen.bits());
        let span = object! { "start": call.at_ms, "end": call.at_ms + 800 };
        let mut parts = vec![
            object! { "snapshot": snapshot, "type": "step-start" },
            object! { "type": "text", "text": pen.prose(500), "time": span },
        ];
        if !call.ends_turn {
            parts.push(object! {
                "type": "tool", "tool": "bash", "callID": token("toolu_", call.id),
                "state": object! {
                    "status": "completed", "input": object! { "command": pen.code(450) },
                    "output": pen.code(3800), "metadata": object! { "preview": pen.code(600) },
                    "time": span,
                },
            });
        }
        let end = object! { "reason": finish, "snapshot": snapshot, "type": "step-finish" };
        parts.push(end.and(&usage));
        self.message(call.at_ms, &data, &parts)
    }

    /// Inserts a message with its parts, and returns its id. Ids sort by time, as opencode's do.
    fn message(&self, at_ms: u64, data: &Json, parts: &[Json]) -> rusqlite::Result<String> {
        let unique = self.pen.below(1 << 48);
        let id =
            |prefix: &str, number: usize| format!("{prefix}_{at_ms:011x}{number:03}{unique:012x}");
        let (message, session, at) =
            (id("msg", 1), session_id(self.session.id), at_ms.cast_signed());
        if self.pen.is_writing() {
            self.database
                .prepare_cached("INSERT INTO message VALUES (?1, ?2, ?3, ?3 + 900, ?4)")?
                .execute(params![message, session, at, data.as_str()])?;
            let mut insert =
                self.database.prepare_cached("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)")?;
            for (number, part) in parts.iter().enumerate() {
                insert.execute(params![id("prt", number), message, session, at, part.as_str()])?;
            }
        }
        Ok(message)
    }
}

fn model(call: &Call) -> Json {
    let model = call.settings.model;
    object! { "modelID": model.id, "providerID": model.provider.name() }
}
