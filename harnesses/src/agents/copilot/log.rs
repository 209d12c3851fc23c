//! What a session's event log says happened between its calls. Its counts only repeat the table's.

use std::collections::VecDeque;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::json::{self, Object, Text, Time};
use crate::lines::{Line, for_each_line};
use crate::{Event, Events, ReadError, file};

/// How every line begins that the agent writes, before the event's type.
const BEFORE_TYPE: &[u8] = br#"{"type":""#;
/// How the types begin that matter, and the commonest of those that do not.
const WANTED: [&[u8]; 4] = [b"session.", b"system.message", b"user.message", b"tool_search."];
const UNWANTED: [&[u8]; 2] = [b"session.usage_record", b"session.shutdown"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    timestamp: Time<'a>,
    agent_id: Text<'a>,
    data: Object<Data<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    #[serde(borrow)]
    copilot_version: Text<'a>,
    context: Object<Context<'a>>,
    reasoning_effort: Text<'a>,
    new_mode: Text<'a>,
    role: Text<'a>,
    content: Option<&'a RawValue>,
    success: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context<'a> {
    #[serde(borrow)]
    cwd: Text<'a>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Change {
    Happened(Events),
    Compacted,
    /// A new process, whose version is not recorded.
    Resumed,
    Effort(Option<String>),
    Mode {
        is_plan: bool,
    },
    /// A hash of the system prompt.
    System(u64),
}

/// A log as far as it has been read, and the session as it was at its latest call.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Log {
    /// `None` while there is no file.
    offset: Option<u64>,
    /// The changes that no call has followed yet, each with its time.
    changes: VecDeque<(u64, Change)>,
    previous_call_ms: Option<u64>,
    system: Option<u64>,
    is_planning: bool,
    pub folder: Option<String>,
    pub version: Option<String>,
    pub effort: Option<String>,
}

impl Log {
    /// An unread log. What it has up to the previous call's start has been told already.
    pub(super) fn after(previous_call_ms: Option<u64>) -> Self {
        Self { previous_call_ms, ..Self::default() }
    }

    pub(super) fn is_missing(&self) -> bool {
        self.offset.is_none()
    }

    /// Reads the new lines. A log that cannot be read only leaves some facts unknown.
    pub(super) fn catch_up(&mut self, path: Option<PathBuf>) {
        if let Some(path) = path.filter(|path| path.is_file()) {
            self.offset.get_or_insert(0);
            let _ = self.read(&path);
        }
    }

    fn read(&mut self, path: &Path) -> Result<(), ReadError> {
        let (mut file, metadata) = file::open(path)?;
        if self.offset > Some(metadata.len()) {
            *self = Self { offset: Some(0), ..Self::after(self.previous_call_ms) };
        }
        file.seek(SeekFrom::Start(self.offset.unwrap_or(0)))?;
        Ok(for_each_line(file, |Line { text, length }| {
            let Some(length) = length else { return };
            self.offset = self.offset.map(|offset| offset + length);
            if let Some(line) = text.map(json::trim).filter(|line| may_matter(line))
                // Parsed with its long strings, since the system prompt is one.
                && let Ok(record) = json::parse_as_is::<Record>(line)
                && record.agent_id.get().is_none()
                && let (Some(change), Some(at_ms)) = (self.change(&record), record.timestamp.ms())
            {
                self.changes.push_back((at_ms, change));
            }
        })?)
    }

    fn change(&mut self, Record { r#type, data, .. }: &Record<'_>) -> Option<Change> {
        let happened = |event: Event| Change::Happened(event.into());
        Some(match r#type.get()? {
            "session.start" => {
                (self.version, self.folder) =
                    (data.copilot_version.owned(), data.context.cwd.owned());
                return None;
            }
            "session.resume" => Change::Resumed,
            "session.model_change" => Change::Effort(data.reasoning_effort.owned()),
            "session.mode_changed" => Change::Mode { is_plan: data.new_mode.is("plan") },
            "session.compaction_complete" if data.success.is_none_or(|it| it.get() != "false") => {
                Change::Compacted
            }
            "system.message" if !data.role.is("developer") => {
                Change::System(xxh3_64(data.content?.get().as_bytes()))
            }
            "session.truncation" => happened(Event::HistoryPruned),
            "session.context_cleared" => happened(Event::Cleared),
            "tool_search.activated" => happened(Event::ToolsLoaded),
            "user.message" => happened(Event::TurnStarted),
            _ => return None,
        })
    }

    /// What happened between the main context's previous call and this one, and whether a
    /// compaction did.
    pub(super) fn before_call(&mut self, start_ms: u64) -> (Events, bool) {
        // A fork's log opens with its origin's events, so nothing comes before a first call.
        let previous_ms = self.previous_call_ms.replace(start_ms);
        self.apply_up_to(previous_ms.unwrap_or(start_ms));
        let (mut events, is_compacted) = self.apply_up_to(start_ms);
        events.insert_if(Event::TurnStarted, previous_ms.is_none());
        events.insert_if(Event::Planning, self.is_planning);
        (events, is_compacted)
    }

    fn apply_up_to(&mut self, end_ms: u64) -> (Events, bool) {
        let (mut events, mut is_compacted, system) = (Events::NONE, false, self.system);
        while let Some((_, change)) = self.changes.pop_front_if(|(at_ms, _)| *at_ms <= end_ms) {
            match change {
                Change::Happened(more) => events |= more,
                Change::Compacted => is_compacted = true,
                Change::Resumed => (self.version, events) = (None, events | Event::Resumed),
                Change::Effort(effort) => self.effort = effort,
                Change::Mode { is_plan } => {
                    (self.is_planning, events) = (is_plan, events | Event::ModeChanged);
                }
                Change::System(hash) => self.system = Some(hash),
            }
        }
        events.insert_if(Event::SystemChanged, system.is_some() && system != self.system);
        (events, is_compacted)
    }
}

fn may_matter(line: &[u8]) -> bool {
    let is_among = |kinds: &[&[u8]], kind: &[u8]| kinds.iter().any(|it| kind.starts_with(it));
    line.strip_prefix(BEFORE_TYPE)
        .is_none_or(|it| is_among(&WANTED, it) && !is_among(&UNWANTED, it))
}
