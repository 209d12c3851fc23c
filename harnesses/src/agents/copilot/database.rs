//! The table with one row for each call. Other tables hold prompts and replies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::log::Log;
use super::{HARNESS, LOGS};
use crate::agents::{numbered, split_prompt};
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::sqlite::{self, Cursor, Next, PageReader, Recent, Snapshot, Table, count, text, whole};
use crate::{CallKind, Event, Labels, Tokens};

pub(super) const USAGE_TABLE: &str = "assistant_usage_events";

sqlite::columns!(Usage {
    session_id,
    created_at,
    agent_id,
    parent_tool_call_id,
    initiator,
    model,
    reasoning_effort,
    finish_reason,
    duration_ms,
    time_to_first_token_ms,
    input_tokens,
    cache_read_tokens,
    cache_write_tokens,
    output_tokens,
    reasoning_tokens,
});

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct UsageTable {
    cursor: Cursor,
    logs: Recent<Log>,
}

/// A session's folder and branch.
type Place = [Option<String>; 2];

impl PageReader for UsageTable {
    fn read_page(&mut self, database: &Snapshot, out: &mut Output) -> rusqlite::Result<Next> {
        let Some(usage) = database.table(USAGE_TABLE, Usage::NAMES)? else { return Ok(Next::End) };
        let has_come = |(session, log): (&str, &Log)| {
            log.is_missing() && log_path(database.path, session).is_some_and(|it| it.is_file())
        };
        if self.logs.iter().any(has_come) {
            return Ok(Next::StartOver);
        }

        let mut logs = self.logs_of_next_page(database, &usage)?;
        let place = |row: &Row| [0, 1].map(|column| text(row, column).map(str::to_owned));
        let mut places = database.lookup("sessions", &["cwd", "branch"], place)?;
        let next = usage.next_page(&mut self.cursor, |row, id| {
            let session = text(row, Usage::session_id).unwrap_or_default();
            if let Some(log) = logs.get_mut(session)
                && let Err(reason) = call(row, id, places.get(session)?, log, out)
            {
                out.skip(format_args!("row {id}"), reason);
            }
            Ok(())
        })?;
        self.logs.put_back(logs);
        Ok(next)
    }

    fn cursors(&self) -> Vec<(&'static str, &'static [&'static str], Cursor)> {
        vec![(USAGE_TABLE, Usage::NAMES, self.cursor)]
    }
}

impl UsageTable {
    /// The logs are many times the size of the table, so they are read on all cores.
    fn logs_of_next_page(
        &mut self,
        database: &Snapshot,
        usage: &Table,
    ) -> rusqlite::Result<BTreeMap<String, Log>> {
        let mut logs = BTreeMap::new();
        let Some(sessions) = database.table(USAGE_TABLE, &Usage::NAMES[..2])? else {
            return Ok(logs);
        };
        sessions.next_page(&mut { self.cursor }, |row, id| {
            let session = text(row, Usage::session_id).unwrap_or_default();
            if !logs.contains_key(session) {
                let log = match self.logs.take(session) {
                    Some(log) => log,
                    None => Log::after(previous_start_ms(usage, session, id)?),
                };
                logs.insert(session.to_owned(), log);
            }
            Ok(())
        })?;
        let path = database.path;
        logs.par_iter_mut().for_each(|(session, log)| log.catch_up(log_path(path, session)));
        Ok(logs)
    }
}

/// `None` for an id that is not the name of a folder.
fn log_path(database: &Path, session: &str) -> Option<PathBuf> {
    let is_name = Path::new(session).file_name() == Some(session.as_ref());
    is_name.then(|| database.with_file_name(LOGS).join(session).join("events.jsonl"))
}

/// When the main context's last call before row `id` began.
fn previous_start_ms(usage: &Table, session: &str, id: u64) -> rusqlite::Result<Option<u64>> {
    let earlier = "WHERE session_id = ? AND rowid < ? ORDER BY rowid DESC";
    usage.find_map(earlier, (session, id as i64), |row| {
        let [started_ms, ended_ms] = times(row);
        started_ms.or(ended_ms).filter(|_| subagent(row).is_none() && is_used(&tokens(row)))
    })
}

fn subagent<'a>(row: &'a Row) -> Option<&'a str> {
    text(row, Usage::agent_id).or(text(row, Usage::parent_tool_call_id))
}

/// When the request was sent, and when the reply ended.
fn times(row: &Row) -> [Option<u64>; 2] {
    let ended_ms = sqlite::time_ms(row, Usage::created_at);
    [whole(row, Usage::duration_ms).and_then(|it| ended_ms?.checked_sub(it)), ended_ms]
}

fn tokens(row: &Row) -> Tokens {
    let prompt = [Usage::input_tokens, Usage::cache_read_tokens, Usage::cache_write_tokens];
    Tokens {
        output: count(row, Usage::output_tokens).0,
        reasoning: count(row, Usage::reasoning_tokens).0,
        ..split_prompt(prompt.map(|column| count(row, column)))
    }
}

fn call(row: &Row, id: u64, place: &Place, log: &mut Log, out: &mut Output) -> Result<(), Skip> {
    let (main, tokens) = (text(row, Usage::session_id).unwrap_or_default(), tokens(row));
    let own = subagent(row).map(|subagent| format!("{main}:{subagent}"));
    let ([started_at_ms, at_ms], initiator) = (times(row), text(row, Usage::initiator));
    let (mut events, after_compaction) = match started_at_ms.or(at_ms) {
        Some(start_ms) if own.is_none() && is_used(&tokens) => log.before_call(start_ms),
        _ => Default::default(),
    };
    events.insert_if(Event::TurnStarted, initiator == Some("user"));

    let [project, branch] = place.each_ref().map(Option::as_deref);
    let logged_effort = log.effort.as_deref().filter(|_| own.is_none());
    out.call(Draft {
        // Rows are numbered anew in each database, so the time is part of the key.
        key: key(&[HARNESS, main], &[id, at_ms.unwrap_or(0)]),
        order: id,
        step_ref: numbered(main, &[id]),
        at_ms,
        started_at_ms,
        finished_at_ms: at_ms,
        duration_ms: row.get(Usage::duration_ms).ok(),
        first_token_ms: row.get(Usage::time_to_first_token_ms).ok(),
        kind: if initiator == Some("compaction") { CallKind::Summary } else { CallKind::Turn },
        labels: Labels {
            harness: HARNESS,
            session: own.as_deref().unwrap_or(main),
            parent_session: own.as_ref().and(Some(main)),
            project: project.or(log.folder.as_deref()),
            branch,
            model: text(row, Usage::model),
            effort: text(row, Usage::reasoning_effort).or(logged_effort),
            agent_version: log.version.as_deref(),
            finish: text(row, Usage::finish_reason),
            ..Labels::default()
        },
        tokens,
        events,
        after_compaction,
        ..Draft::default()
    })
}
