//! What a session's entries show between one call and the next.

use serde::{Deserialize, Serialize};

use super::record::{Entry, Message};
use crate::changes::{Blocks, Latest, is_mcp};
use crate::json::{Time, finder, leading_value, member_value, quoted, tail};
use crate::sighting::key;
use crate::{Event, Events};

/// Results that are pruned within this time are pruned for the same request.
const PRUNING_TAKES_MS: u64 = 1_000;
const PRUNINGS_KEPT: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EventTracker {
    pub pending: Events,
    /// A hash of the latest entry's id. Entries form a tree, and another parent is a jump.
    leaf: Option<u64>,
    /// When results were pruned that no call has gone without yet. omp marks them in place.
    prunings_ms: Vec<u64>,
    searched_tools: bool,
    mode: Latest,
    tier: Latest,
    credential: Latest,
    route: Latest,
}

impl Default for EventTracker {
    fn default() -> Self {
        Self {
            pending: Events::NONE,
            leaf: None,
            prunings_ms: Vec::new(),
            searched_tools: false,
            mode: Latest::of("none"),
            tier: Latest::of(""),
            credential: Latest::default(),
            route: Latest::default(),
        }
    }
}

impl EventTracker {
    /// Looks at a message that is not worth parsing: the user's, or a tool's result.
    pub(super) fn look_at(&mut self, line: &[u8], start: &[u8]) {
        let [id, parent, role] =
            [finder!(r#""id""#), finder!(r#""parentId""#), finder!(r#""role""#)]
                .map(|name| str::from_utf8(quoted(member_value(start, name)?)?).ok());
        self.link(id, parent);
        self.pending.insert_if(Event::TurnStarted, role == Some("user"));

        let pruned_at = member_value(tail(line, 256), finder!(r#""prunedAt""#));
        if let Some(at_ms) = pruned_at.and_then(|it| leading_value::<Time<'_>>(it)?.0.ms())
            && self.prunings_ms.len() < PRUNINGS_KEPT
            && self.prunings_ms.iter().all(|known| known.abs_diff(at_ms) > PRUNING_TAKES_MS)
        {
            self.prunings_ms.push(at_ms);
        }
    }

    fn link(&mut self, id: Option<&str>, parent: Option<&str>) {
        let [id, parent] = [id, parent].map(|id| id.map(|id| key(&[id], &[])));
        let has_jumped = self.leaf.zip(parent).is_some_and(|(leaf, parent)| leaf != parent);
        self.pending.insert_if(Event::Rewound, has_jumped);
        self.leaf = id;
    }

    /// Takes any entry that was parsed.
    pub(super) fn entry(&mut self, entry: &Entry<'_>) {
        match entry.r#type.get().unwrap_or_default() {
            "session" | "title" => return,
            "message" if entry.message.role.is("system") => self.system(&entry.message),
            "message" => self.pending.insert_if(Event::TurnStarted, entry.message.role.is("user")),
            "branch_summary" => self.pending |= Event::Rewound,
            "reset_boundary" => self.pending |= Event::Cleared,
            // Hiding the latest entry, such as a reply that failed, cuts nothing that was cached.
            "context_edit" => {
                let target = entry.target_id.get().map(|id| key(&[id], &[]));
                self.pending
                    .insert_if(Event::HistoryPruned, target.is_none() || target != self.leaf);
            }
            "mode_change" => {
                self.pending.insert_if(Event::ModeChanged, self.mode.changes_to(entry.mode.get()));
            }
            "service_tier_change" => {
                let has_changed =
                    self.tier.changes_to(Some(entry.service_tier.map_or("", |it| it.get())));
                self.pending.insert_if(Event::SettingsChanged, has_changed);
            }
            _ => {}
        }
        self.link(entry.id.get(), entry.parent_id.get());
    }

    /// Takes a `credential_pin`. Says whether it names another account than the one before.
    pub(super) fn pins_other_account(&mut self, entry: &Entry<'_>) -> bool {
        let is_other = self.credential.changes_to(entry.hash.get());
        self.pending.insert_if(Event::AccountChanged, is_other);
        is_other
    }

    fn system(&mut self, message: &Message<'_>) {
        for section in message.sections.keys() {
            self.pending |= Event::SystemChanged;
            match section.as_str() {
                "project_context" => self.pending |= Event::InstructionsChanged,
                "skills" => self.pending |= Event::SkillsChanged,
                "mcp_servers" => self.pending |= Event::McpChanged,
                "cwd" => self.pending |= Event::FolderChanged,
                _ => {}
            }
        }
        for tool in message.tools_added.iter().chain(message.tools_removed.iter()) {
            self.pending |= Event::ToolsChanged;
            self.pending.insert_if(Event::ToolsLoaded, self.searched_tools);
            self.pending.insert_if(Event::McpChanged, tool.name.get().is_some_and(is_mcp));
        }
    }

    /// Takes a reply that is a call, and gives what led up to it.
    pub(super) fn reply(&mut self, message: &Message<'_>, at_ms: Option<u64>) -> Events {
        let mut events = std::mem::take(&mut self.pending);
        let sent_ms = message.timestamp.ms().or(at_ms).unwrap_or(0);
        let waiting = self.prunings_ms.len();
        self.prunings_ms.retain(|&pruned_ms| pruned_ms > sent_ms);
        events.insert_if(Event::HistoryPruned, self.prunings_ms.len() < waiting);

        let route = [&message.response_model, &message.upstream_provider, &message.upstream_model];
        if route.iter().any(|part| part.get().is_some()) {
            let route = key(&route.map(|part| part.get().unwrap_or_default()), &[]);
            events.insert_if(Event::RouteChanged, self.route.changes_to(Some(route.to_le_bytes())));
        }

        let blocks: Blocks = message.content.iter().map(|it| it.r#type.is("toolCall")).collect();
        self.pending.insert_if(Event::ManyBlocks, blocks.are_many());
        self.searched_tools = message.content.iter().any(|block| block.name.is("tool_search"));
        events
    }
}
