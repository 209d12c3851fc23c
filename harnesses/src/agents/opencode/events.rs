//! What a session's messages show between one call and the next.

use serde::Deserialize;

use crate::changes::{Blocks, Latest};
use crate::json::{self, List, Object, Text, Time};
use crate::{Event, Events, Tokens};

const INSTRUCTION_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
/// A read that trails the last prompt by less than this, or 4%, has lost nothing worth a look at the parts.
const HARMLESS_LOSS: u64 = 2_048;

const PROMPTS_KEPT: usize = 4;

/// Parts hold all the text, so they are read only before a call that lost some of its cache.
pub(super) trait Parts {
    /// Visits the parts of a message, in their order.
    fn of_message(&self, id: &str, visit: &mut dyn FnMut(&[u8]));

    /// Visits the session's parts that may have been pruned after a time, if they can be found.
    fn pruned_after(&self, _session: &str, _after_ms: u64, _visit: &mut dyn FnMut(&[u8])) {}
}

/// What a message that is a call says of itself.
pub(super) struct Reply<'a> {
    pub session: &'a str,
    pub id: &'a str,
    /// The id of the user's message that it answers.
    pub turn: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub folder: Option<&'a str>,
    pub created_ms: u64,
    pub tokens: Tokens,
    pub is_summary: bool,
}

/// What led up to a call.
#[derive(Clone, Copy, Default)]
pub(super) struct BeforeCall {
    pub events: Events,
    pub after_compaction: bool,
}

/// The last call of a session.
#[derive(Default)]
pub(super) struct LastCall {
    /// The ids of the user's messages since then.
    prompts: Vec<String>,
    id: String,
    created_ms: u64,
    tokens: Tokens,
    is_summary: bool,
    turn: Latest,
    agent: Latest,
    folder: Latest,
}

impl LastCall {
    /// Takes a message of the user's.
    pub(super) fn prompt(&mut self, id: &str) {
        self.prompts.truncate(PROMPTS_KEPT - 1);
        self.prompts.push(id.to_owned());
    }

    /// Moves on to the next call, and gives what led up to it.
    pub(super) fn advance(&mut self, reply: &Reply<'_>, parts: Option<&dyn Parts>) -> BeforeCall {
        let mut before_call = BeforeCall::default();
        let is_new_turn = self.turn.changes_to(reply.turn) || !self.prompts.is_empty();
        before_call.events.insert_if(Event::TurnStarted, is_new_turn || self.id.is_empty());
        // A summary is written by an agent of its own.
        let agent = reply.agent.filter(|_| !reply.is_summary);
        before_call.events.insert_if(Event::ModeChanged, self.agent.changes_to(agent));
        before_call.events.insert_if(Event::Planning, agent == Some("plan"));
        before_call.events.insert_if(Event::FolderChanged, self.folder.changes_to(reply.folder));

        let loss = self.tokens.prompt().saturating_sub(reply.tokens.cache_read.unwrap_or(u64::MAX));
        let is_worth_a_look = loss > HARMLESS_LOSS.max(self.tokens.prompt() / 25)
            && !self.is_summary
            && !reply.is_summary;
        if let Some(parts) = parts.filter(|_| is_worth_a_look) {
            before_call.events |= self.shown_by_parts(reply, parts);
            if reply.tokens.prompt() < self.tokens.prompt() {
                before_call.after_compaction = self.asked_for_summary(parts);
                let is_pruned = !before_call.after_compaction && self.was_pruned(reply, parts);
                before_call.events.insert_if(Event::HistoryPruned, is_pruned);
            }
        }
        self.prompts.clear();
        reply.id.clone_into(&mut self.id);
        (self.created_ms, self.tokens, self.is_summary) =
            (reply.created_ms, reply.tokens, reply.is_summary);
        before_call
    }

    /// A compaction shows here even if its summary call left no counts.
    fn asked_for_summary(&self, parts: &dyn Parts) -> bool {
        let mut asked = false;
        for id in &self.prompts {
            parts.of_message(id, &mut |json| {
                with_part(json, |it| asked |= it.r#type.is("compaction"))
            });
        }
        asked
    }

    fn was_pruned(&self, reply: &Reply<'_>, parts: &dyn Parts) -> bool {
        let (between, mut was_pruned) = (self.created_ms..=reply.created_ms, false);
        parts.pruned_after(reply.session, self.created_ms, &mut |json| {
            with_part(json, |part| {
                was_pruned |=
                    part.state.time.compacted.ms().is_some_and(|it| between.contains(&it));
            });
        });
        was_pruned
    }

    fn shown_by_parts(&self, reply: &Reply<'_>, parts: &dyn Parts) -> Events {
        let (mut events, mut blocks) = (Events::NONE, Blocks::default());
        parts.of_message(&self.id, &mut |json| {
            with_part(json, |part| {
                if matches!(part.r#type.get(), Some("text" | "reasoning" | "tool")) {
                    blocks.add(part.r#type.is("tool"));
                }
                events.insert_if(Event::InstructionsChanged, part.edits_instructions(reply.folder));
            });
        });
        events.insert_if(Event::ManyBlocks, blocks.are_many());
        events
    }
}

fn with_part(json: &[u8], visit: impl FnOnce(&Part<'_>)) {
    if let Ok(part) = json::parse(json::trim(json), &mut json::Spare::default()) {
        visit(&part);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    tool: Text<'a>,
    state: Object<ToolState<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState<'a> {
    #[serde(borrow)]
    status: Text<'a>,
    input: Object<File<'a>>,
    metadata: Object<Patch<'a>>,
    time: Object<ToolTimes<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File<'a> {
    #[serde(borrow)]
    file_path: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Patch<'a> {
    #[serde(borrow)]
    files: List<File<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolTimes<'a> {
    #[serde(borrow)]
    compacted: Time<'a>,
}

impl Part<'_> {
    fn edits_instructions(&self, folder: Option<&str>) -> bool {
        let is_edit =
            matches!(self.tool.get(), Some("edit" | "multiedit" | "write" | "apply_patch"));
        let mut files = self.state.metadata.files.iter().chain(self.state.input.get());
        is_edit
            && !self.state.status.is("error")
            && files
                .any(|file| file.file_path.get().is_some_and(|path| is_instructions(path, folder)))
    }
}

/// The system prompt holds the user's own file, and those from the working folder upward.
fn is_instructions(path: &str, folder: Option<&str>) -> bool {
    let (place, name) = path.rsplit_once(['/', '\\']).unwrap_or(("", path));
    INSTRUCTION_FILES.contains(&name)
        && (place.ends_with("opencode")
            || place.ends_with(".claude")
            || folder.is_none_or(|folder| folder.starts_with(place)))
}
