//! What a transcript shows between one call and the next.
//!
//! Most of its bytes are tool results and progress, so these lines are told by their first bytes,
//! and are not parsed.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use stepfeed_call::{Release, release};
use xxhash_rust::xxh3::xxh3_64;

use super::record::Record;
use super::requests::Requests;
use crate::changes::{Blocks, Latest};
use crate::json::{finder, head, last_type, member_value, quoted, raw_member};
use crate::{Event, Events};

/// Old versions put the session's id, folder and version before a record's type.
const HEAD_BYTES: usize = 1_024;
/// A rewind to a turn before this many is not noticed.
const TURNS_KEPT: usize = 64;
/// Earlier versions write `last-prompt` only as they exit. Later ones write it as they go.
const FIRST_WITH_RUNNING_NOTES: Release = [2, 1, 100];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct EventTracker {
    pub requests: Requests,
    pending: Events,
    last_response: Latest,
    blocks: Blocks,
    /// Hashes of the records that recent turns followed. A second turn after one is a rewind.
    turn_parents: VecDeque<u32>,
    has_loaded_tools: bool,
    /// Whether the last reply searched for tools, so that its results are worth a look.
    awaits_tools: bool,
    has_last_prompt: bool,
    route: Latest,
    credential: Latest,
    system_prompt: Latest,
    requested_model: Latest,
}

/// A line's kind, and the part of it where its other members are sought. In an attachment or a
/// response, the first `type` is that of the attachment or the message.
fn kind_of<'a>(line: &'a [u8], start: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    if !matches!(start, [b'{', b'"', b'p' | b't', ..])
        && let Some(own) = last_type(line).and_then(quoted)
        && own != b"attachment"
    {
        return Some((own, line));
    }
    let rest = member_value(start, finder!(r#""type""#))?;
    Some((quoted(rest)?, rest))
}

impl EventTracker {
    pub(super) fn look_at(&mut self, line: &[u8]) {
        let start = head(line, HEAD_BYTES);
        let Some((kind, rest)) = kind_of(line, start) else { return };
        match kind {
            b"user" => self.user(line, rest),
            b"progress" | b"hook_success" | b"hook_system_message" | b"hook_additional_context" => {
                let hook =
                    member_value(head(rest, 256), finder!(r#""hookName""#)).unwrap_or_default();
                self.pending.insert_if(Event::Resumed, hook.starts_with(b"\"SessionStart:resume"));
                self.pending.insert_if(Event::Cleared, hook.starts_with(b"\"SessionStart:clear"));
            }
            b"system" => {
                let is_pruning = finder!(r#""microcompact_boundary""#).find(start).is_some();
                self.pending.insert_if(Event::HistoryPruned, is_pruning);
                self.command(member_value(rest, finder!(r#""content""#)).unwrap_or_default());
            }
            b"api-request" => _ = self.requests.request(line),
            b"api-request-shape" => _ = self.requests.shape(line),
            b"api-request-route" => {
                let known = |name| raw_member(line, name).filter(|&it| it != b"\"unrecorded\"");
                let has_moved = self.route.changes_to(known(finder!(r#""provider""#)));
                self.pending.insert_if(Event::RouteChanged, has_moved);
                let has_changed = self.credential.changes_to(known(finder!(r#""credential""#)));
                self.pending.insert_if(Event::AccountChanged, has_changed);
            }
            // Where there are shapes, they say the same, and more exactly.
            b"prompt_snapshot" if !self.requests.has_shapes() => {
                let prompt = raw_member(line, finder!(r#""systemPrompt""#));
                self.pending.insert_if(Event::SystemChanged, self.system_prompt.changes_to(prompt));
            }
            b"deferred_tools_delta" if !self.requests.has_shapes() => {
                self.pending
                    .insert_if(Event::McpChanged, finder!(r#""mcp__"#).find(line).is_some());
            }
            b"mcp_instructions_delta" => self.pending |= Event::McpChanged,
            b"instructions" => self.pending |= Event::InstructionsChanged,
            b"cost-state" => self.pending |= Event::Resumed,
            // The agent makes this reply up, to close a turn that an exit cut short.
            b"message" | b"assistant"
                if finder!(r#""<synthetic>""#).find(head(start, 640)).is_some() =>
            {
                let is_closing = finder!(r#""No response requested.""#).find(line).is_some();
                self.pending.insert_if(Event::Resumed, is_closing);
            }
            b"last-prompt" => self.has_last_prompt = true,
            _ => {}
        }
    }

    fn user(&mut self, line: &[u8], from_type: &[u8]) {
        let Some(mut content) = member_value(from_type, finder!(r#""content""#)) else { return };
        if content.starts_with(b"[") {
            let block = head(content, 128);
            if finder!(r#""tool_use_id""#)
                .find(block)
                .or(finder!(r#""tool_result""#).find(block))
                .is_some()
            {
                let loads =
                    self.awaits_tools && finder!(r#""tool_reference""#).find(line).is_some();
                self.pending.insert_if(Event::ToolsLoaded, loads && !self.has_loaded_tools);
                self.has_loaded_tools |= loads;
                return;
            }
            content = member_value(content, finder!(r#""text""#)).unwrap_or_default();
        }
        // The agent's own texts, such as a skill's body or a summary, open no turn.
        let is_set = |flag| member_value(line, flag).is_some_and(|it| it.starts_with(b"true"));
        if is_set(finder!(r#""isMeta""#)) || is_set(finder!(r#""isCompactSummary""#)) {
            return;
        }
        self.command(content);
        self.pending.insert_if(Event::SkillUsed, content.starts_with(b"\"<command-message>"));
        let is_plan = content.starts_with(b"\"Implement the following plan:");
        self.pending.insert_if(Event::PlanHandedOver, is_plan);

        if !self.pending.contains(Event::TurnStarted) {
            let parent = member_value(line, finder!(r#""parentUuid""#));
            if let Some(parent) = parent.and_then(quoted) {
                let parent = xxh3_64(parent) as u32;
                self.pending.insert_if(Event::Rewound, self.turn_parents.contains(&parent));
                self.turn_parents.truncate(TURNS_KEPT - 1);
                self.turn_parents.push_front(parent);
            }
        }
        self.pending |= Event::TurnStarted;
    }

    /// Takes a text, from its opening quote, that may be one of the agent's own commands.
    fn command(&mut self, text: &[u8]) {
        let Some(name) = text.strip_prefix(b"\"<command-name>/") else { return };
        match name.split(|&byte| byte == b'<').next().unwrap_or_default() {
            b"exit" | b"quit" => self.pending |= Event::Resumed,
            b"effort" | b"fast" if !self.requests.has_shapes() => {
                self.pending |= Event::SettingsChanged
            }
            b"clear" => self.pending |= Event::Cleared,
            _ => {}
        }
    }

    /// Takes a record of a response. Gives what led up to it, if it is that response's first.
    pub(super) fn response(&mut self, record: &Record<'_>) -> Events {
        let mut events = Events::NONE;
        let id = record.message.id.get();
        let is_first = self.last_response.is_unknown();
        if self.last_response.changes_to(id) || is_first || id.is_none() {
            events =
                std::mem::take(&mut self.pending) | self.requests.answer(record.request_ref.get());
            events.insert_if(Event::ManyBlocks, std::mem::take(&mut self.blocks).are_many());
            let notes_exits = || {
                record
                    .version
                    .get()
                    .and_then(release)
                    .is_some_and(|it| it < FIRST_WITH_RUNNING_NOTES)
            };
            let is_reopened =
                std::mem::take(&mut self.has_last_prompt) && events.contains(Event::TurnStarted);
            events.insert_if(Event::Resumed, is_reopened && notes_exits());
            // The same model can be asked for with other options, such as a longer context.
            let asks_otherwise = self.requested_model.changes_to(record.requested_model.get());
            events.insert_if(Event::RequestChanged, asks_otherwise);
            self.awaits_tools = false;
        }
        for block in record.message.content.iter() {
            self.blocks.add(block.r#type.is("tool_use"));
            match block.name.get() {
                Some("Skill") => self.pending |= Event::SkillUsed,
                Some("EnterWorktree" | "ExitWorktree") => self.pending |= Event::FolderChanged,
                Some("ToolSearch" | "MCPSearch") => self.awaits_tools = true,
                _ => {}
            }
        }
        events
    }
}
