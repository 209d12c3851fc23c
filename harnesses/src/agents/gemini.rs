//! Gemini CLI: a chat is one JSON document in old versions, and JSON lines in new ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stepfeed_call::limits::MAX_TEXT_BYTES;
use stepfeed_contract::Tokens;

use super::{Agent, Claim, Folder, ends_in, path_with_digest};
use crate::input::Input;
use crate::json::{
    Count, Document, List, Object, Text, Time, finder, head, member_value, quoted, trim,
};
use crate::lines::{self, LineReader};
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{Event, Events, Home, Labels, Rank, ReadError, file};

const HARNESS: &str = "gemini";

#[derive(Debug)]
pub(super) struct Gemini;

impl Agent for Gemini {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let folder = home.overridden_or("GEMINI_CLI_HOME", "");
        // The second is where the macOS sandbox keeps them.
        [".gemini/tmp", ".cache/.gemini/tmp"].map(|tmp| (HARNESS, folder.join(tmp))).into()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        Folder::enter_if(matches!(below_root, [_] | [_, "chats", ..]))
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        matches!(below_root, [_, "chats", _, ..]) && ends_in(below_root, &[".json", ".jsonl"])
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        Claim::by_string(HARNESS, head, &["projectHash"])
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        chats_folder(source)
            .map(|chats| project_files(file::ancestor(chats, 1)).into())
            .unwrap_or_default()
    }

    fn version(&self) -> u32 {
        3
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let path = input.path;
        let mut chat = Chat::at(path);
        if path.extension().is_none_or(|extension| extension != "json") {
            return lines::read(path, chat, out);
        }
        let mut document = Document::read(path)?;
        let record = document.parse().map_err(ReadError::Json)?;
        out.start_over();
        chat.whole(&record, 0, out);
        Ok(())
    }
}

/// A header, a message or a change. The old form is a header with all the messages.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    start_time: Time<'a>,
    kind: Text<'a>,
    messages: List<Record<'a>>,
    #[serde(rename = "$set")]
    set: Object<Snapshot<'a>>,
    id: Text<'a>,
    r#type: Text<'a>,
    timestamp: Time<'a>,
    model: Text<'a>,
    tokens: Object<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Snapshot<'a> {
    #[serde(borrow)]
    messages: List<Record<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: Count,
    cached: Count,
    tool: Count,
    output: Count,
    thoughts: Count,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let uncached = |input: u64| input.saturating_sub(self.cached.or_zero());
        Tokens {
            input: self.input.0.map(|input| uncached(input) + self.tool.or_zero()),
            cache_read: self.cached.0,
            output: self.output.0.into_iter().chain(self.thoughts.0).reduce(|sum, part| sum + part),
            reasoning: self.thoughts.0,
            ..Tokens::default()
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Chat {
    /// The file's stem, until the header says otherwise.
    session: String,
    parent: Option<String>,
    project: Option<String>,
    has_header: bool,
    started_ms: Option<u64>,
    /// The quoted id of the latest step, which is written again as each of its tools ends.
    latest_step: Option<String>,
    /// A hash of the start of the latest summary, which every later snapshot repeats.
    latest_summary: u64,
    after_compaction: bool,
    pending: Events,
    /// How many tool outputs the latest snapshot had masked.
    masked_outputs: usize,
}

impl LineReader for Chat {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let start = head(line, 256);
        let is_snapshot = finder!(r#""$set""#).find(head(line, 16)).is_some();
        self.look_for_summary(if is_snapshot { line } else { start }, is_snapshot);
        self.look_for_events(line, start);

        let id = member_value(head(start, 64), finder!(r#""id""#)).filter(|_| !is_snapshot);
        let latest = self.latest_step.as_ref();
        let is_repeat =
            id.zip(latest).is_some_and(|(id, latest)| id.starts_with(latest.as_bytes()));
        // A repeat matters only if another message is glued to it.
        let mut usages = finder!(r#""tokens""#).find_iter(line);
        !self.has_header || usages.nth(usize::from(is_repeat)).is_some()
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        self.whole(&record, number, out);
        if record.r#type.get().is_some_and(|kind| kind != "gemini") {
            return Err(NO_RULE);
        }
        self.message(&record, number, out)
    }
}

impl Chat {
    fn at(path: &Path) -> Self {
        let chats = chats_folder(path);
        let folder = file::ancestor(path, 1);
        Self {
            session: file::stem(path).to_owned(),
            parent: chats.filter(|&chats| chats != folder).map(|_| file::name(folder).to_owned()),
            project: chats.and_then(|chats| project(file::ancestor(chats, 1))),
            ..Self::default()
        }
    }

    fn look_for_summary(&mut self, text: &[u8], is_snapshot: bool) {
        if let Some(at) = finder!(r#""<state_snapshot>"#).find(text) {
            let summary = xxhash_rust::xxh3::xxh3_64(head(&text[at..], 96));
            let is_new = std::mem::replace(&mut self.latest_summary, summary) != summary;
            self.after_compaction |= is_new || !is_snapshot && text.starts_with(br#"{"id""#);
        }
    }

    fn look_for_events(&mut self, line: &[u8], start: &[u8]) {
        let masks = || finder!("<tool_output_masked").find_iter(line).count();
        let first_name = start.get(1..).and_then(|it| quoted(it.trim_ascii_start()));
        match first_name.unwrap_or_default() {
            b"$patch" => self.pending.insert_if(Event::HistoryPruned, masks() > 0),
            b"$rewindTo" => self.pending |= Event::Rewound,
            b"$set" if finder!(r#""messages""#).find(start).is_some() => {
                let masked_before = std::mem::replace(&mut self.masked_outputs, masks());
                self.pending.insert_if(Event::HistoryPruned, self.masked_outputs > masked_before);
                self.pending |= Event::RequestChanged;
            }
            b"$set" => {
                self.pending
                    .insert_if(Event::Resumed, finder!(r#""sessionId""#).find(start).is_some());
            }
            // Tools answer in the user's name too.
            _ => {
                let kind = member_value(start, finder!(r#""type""#)).and_then(quoted);
                let is_typed = || finder!(r#""functionResponse""#).find(start).is_none();
                self.pending.insert_if(Event::TurnStarted, kind == Some(b"user") && is_typed());
            }
        }
    }

    /// Takes a record's header, and the messages that it lists.
    fn whole(&mut self, record: &Record<'_>, number: u64, out: &mut Output) {
        if let Some(id) = record.session_id.owned().filter(|_| !self.has_header) {
            (self.has_header, self.started_ms) = (true, record.start_time.ms());
            if !record.kind.is("subagent") {
                self.session = id;
            } else if id != self.session {
                // Before subagents had folders, they carried their parent's id.
                self.parent.get_or_insert(id);
            }
        }
        // A summary in a snapshot precedes the next new step, not the old ones that it lists.
        let waiting =
            (std::mem::take(&mut self.after_compaction), std::mem::take(&mut self.pending));
        for (index, message) in record.messages.indexed().chain(record.set.messages.indexed()) {
            // Only the oldest form lists a turn's messages with no tool's answers among them.
            self.pending.insert_if(Event::TurnStarted, number == 0 && message.r#type.is("user"));
            let order = if number == 0 { index as u64 } else { number };
            if let Err(reason) = self.message(message, order, out) {
                out.skip(format_args!("message {index}"), reason);
            }
        }
        (self.after_compaction, self.pending) = waiting;
    }

    fn message(&mut self, message: &Record<'_>, order: u64, out: &mut Output) -> Result<(), Skip> {
        let Some(usage) = message.tokens.get().filter(|_| message.r#type.is("gemini")) else {
            return Ok(());
        };
        let id = message.id.get().ok_or("it has usage but no id")?;
        let tokens = usage.tokens();
        if !crate::output::is_used(&tokens) {
            return Ok(());
        }
        self.latest_step = Some(format!("\"{id}\""));
        out.call(Draft {
            key: key(&[HARNESS, id], &[]),
            rank: Rank {
                session_started_ms: self.started_ms.unwrap_or(u64::MAX),
                missing_facts: self.project.is_none().into(),
                line: order,
                ..Rank::default()
            },
            order,
            step_ref: id.to_owned(),
            at_ms: message.timestamp.ms(),
            labels: Labels {
                harness: HARNESS,
                session: &self.session,
                parent_session: self.parent.as_deref(),
                project: self.project.as_deref(),
                model: message.model.get(),
                ..Labels::default()
            },
            tokens,
            after_compaction: std::mem::take(&mut self.after_compaction),
            events: std::mem::take(&mut self.pending),
            message_id: Some(id),
            finished_at_ms: message.timestamp.ms(),
            ..Draft::default()
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Projects {
    projects: Object<BTreeMap<String, IgnoredAny>>,
}

fn chats_folder(chat: &Path) -> Option<&Path> {
    chat.ancestors().skip(1).find(|folder| file::name(folder) == "chats")
}

/// The note that names the project of a folder below `tmp`, and the list of all projects.
fn project_files(folder: &Path) -> [PathBuf; 2] {
    [folder.join(".project_root"), file::ancestor(folder, 2).join("projects.json")]
}

/// The project that a folder below `tmp` stands for.
fn project(folder: &Path) -> Option<String> {
    let [note, list] = project_files(folder);
    let is_path = |text: &&str| (1..=MAX_TEXT_BYTES).contains(&text.len());
    let noted = Document::read_or_empty(&note);
    if let Ok(path) = str::from_utf8(trim(noted.bytes()))
        && is_path(&path)
    {
        return Some(path.to_owned());
    }
    let mut list = Document::read_or_empty(&list);
    let Projects { projects } = list.parse().ok()?;
    let paths = projects.keys().map(String::as_str).filter(is_path);
    path_with_digest(file::name(folder), paths, |path| Sha256::digest(path))
}
