//! Goose: a ledger in SQLite, with one row for each call.

use std::path::{Path, PathBuf};

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{Agent, Claim, Folder, numbered, split_prompt};
use crate::input::Input;
use crate::json::{self, Text};
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::sqlite::{self, Cursor, Next, PageReader, Snapshot, bytes, count, text, whole};
use crate::{CallKind, Home, Labels, ReadError, Tokens};

const HARNESS: &str = "goose";
const DATABASE: &str = "sessions.db";
const LEDGER: &str = "usage_ledger";
/// With these providers Goose drives another agent, whose own store has the calls.
const OTHER_AGENTS: [&str; 4] = ["claude-code", "codex", "gemini-cli", "cursor-agent"];

#[derive(Debug)]
pub(super) struct Goose;

impl Agent for Goose {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let moved = home.variable("GOOSE_PATH_ROOT").map(Path::new).filter(|it| it.is_absolute());
        let folders = match moved {
            Some(root) => vec![root.join("data")],
            None => vec![
                home.overridden_or("XDG_DATA_HOME", ".local/share").join("goose"),
                home.folder().join("Library/Application Support/Block/goose"),
                home.overridden_or("APPDATA", "AppData/Roaming").join("Block/goose/data"),
            ],
        };
        folders.into_iter().map(|data| (HARNESS, data.join("sessions"))).collect()
    }

    fn folder(&self, _: &[&str]) -> Folder {
        Folder::Ignore
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        below_root == [DATABASE]
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name == DATABASE
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        Claim::outright(HARNESS, sqlite::has_tables(path, head, &[LEDGER]))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![sqlite::wal(source)]
    }

    fn version(&self) -> u32 {
        1
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        sqlite::read(input.path, Ledger::default(), out)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Ledger(Cursor);

sqlite::columns!(Entry {
    session_id,
    created_timestamp,
    model,
    input_tokens,
    cache_read_tokens,
    cache_write_tokens,
    output_tokens,
    cost,
    cost_source,
    is_compaction,
});

#[derive(Default)]
struct Session {
    project: Option<String>,
    parent: Option<String>,
    /// The session's latest provider, and the model that was chosen with it.
    provider: Option<String>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelConfig<'a> {
    #[serde(borrow)]
    model_name: Text<'a>,
}

impl PageReader for Ledger {
    fn read_page(&mut self, database: &Snapshot, out: &mut Output) -> rusqlite::Result<Next> {
        let Some(ledger) = database.table(LEDGER, Entry::NAMES)? else { return Ok(Next::End) };
        let columns = ["working_dir", "parent_session_id", "provider_name", "model_config_json"];
        let mut sessions = database.lookup("sessions", &columns, Session::of)?;
        ledger.next_page(&mut self.0, |row, id| {
            let session = sessions.get(text(row, Entry::session_id).unwrap_or_default())?;
            if let Err(reason) = session.call(row, id, out) {
                out.skip(format_args!("row {id}"), reason);
            }
            Ok(())
        })
    }

    fn cursors(&self) -> Vec<(&'static str, &'static [&'static str], Cursor)> {
        vec![(LEDGER, Entry::NAMES, self.0)]
    }
}

impl Session {
    fn of(row: &Row) -> Self {
        let [project, parent, provider] = [0, 1, 2].map(|it| text(row, it).map(str::to_owned));
        let config = json::parse_as_is::<ModelConfig>(bytes(row, 3));
        Self { project, parent, provider, model: config.ok().and_then(|it| it.model_name.owned()) }
    }

    fn call(&self, row: &Row, id: u64, out: &mut Output) -> Result<(), Skip> {
        let provider = self.provider.as_deref();
        let is_relayed =
            provider.is_some_and(|it| OTHER_AGENTS.contains(&it) || it.ends_with("-acp"));
        // Such a row is the sum of calls from before the ledger.
        let is_sum = text(row, Entry::cost_source) == Some("carried_forward");
        if is_relayed || is_sum {
            return Ok(());
        }

        let session = text(row, Entry::session_id).unwrap_or_default();
        let at_ms = whole(row, Entry::created_timestamp).map(|it| it.saturating_mul(1_000));
        let model = text(row, Entry::model);
        // Who served a model that the session has since left is not recorded.
        let is_latest_model =
            model.zip(self.model.as_ref()).is_none_or(|(it, chosen)| it.contains(chosen));
        let is_summary = whole(row, Entry::is_compaction) == Some(1);
        let prompt = [Entry::input_tokens, Entry::cache_read_tokens, Entry::cache_write_tokens];
        out.call(Draft {
            // Sessions and rows are numbered anew in each database, so the time is part of the key.
            key: key(&[HARNESS, session], &[id, at_ms.unwrap_or(0)]),
            order: id,
            step_ref: numbered(session, &[id]),
            at_ms,
            kind: if is_summary { CallKind::Summary } else { CallKind::Turn },
            labels: Labels {
                harness: HARNESS,
                session,
                parent_session: self.parent.as_deref(),
                project: self.project.as_deref(),
                provider: provider.filter(|_| is_latest_model),
                model,
                cost_is_billed: (text(row, Entry::cost_source) == Some("provider_reported"))
                    .then_some(true),
                ..Labels::default()
            },
            tokens: Tokens {
                output: count(row, Entry::output_tokens).0,
                ..split_prompt(prompt.map(|column| count(row, column)))
            },
            cost_usd: row.get(Entry::cost).ok(),
            ..Draft::default()
        })
    }
}
