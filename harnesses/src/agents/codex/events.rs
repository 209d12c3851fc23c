//! What a rollout shows between one call and the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::record::{Kinds, Payload};
use crate::changes::{Latest, is_mcp};
use crate::json::{Flag, Object, finder, member_value, parse_as_is, raw_member};
use crate::output::Draft;
use crate::{Event, Events};

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorldRecord<'a> {
    #[serde(borrow)]
    payload: Object<World<'a>>,
}

/// The whole state, or only what changed in it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct World<'a> {
    full: Flag,
    #[serde(borrow)]
    state: Object<State<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    tools: Object<BTreeMap<String, &'a RawValue>>,
    top_level_tools: Option<&'a RawValue>,
    agents_md: Option<&'a RawValue>,
    skills: Option<&'a RawValue>,
    host_skills: Option<&'a RawValue>,
}

/// What led up to a call.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct BeforeCall {
    pub events: Events,
    pub after_compaction: bool,
    pub started_ms: Option<u64>,
}

impl BeforeCall {
    pub(super) fn into_draft<'a>(self) -> Draft<'a> {
        let Self { events, after_compaction, started_ms } = self;
        Draft { events, after_compaction, started_at_ms: started_ms, ..Draft::default() }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct EventTracker {
    pub pending: BeforeCall,
    world: [Latest; 6],
    context: [Latest; 6],
    base_instructions: Latest,
}

impl EventTracker {
    pub(super) fn note(&mut self, event: Event) {
        self.pending.events |= event;
    }

    pub(super) fn look_at(&mut self, line: &[u8], kinds: Kinds<'_>) {
        match kinds.event.unwrap_or(kinds.outer) {
            b"user_message" => self.note(Event::TurnStarted),
            b"thread_rolled_back" => self.note(Event::Rewound),
            b"world_state" => _ = self.world_state(line),
            b"session_meta" => self.header(line),
            _ => {}
        }
    }

    /// Takes a `world_state`. Its digests need its text whole, so it is not slimmed.
    fn world_state(&mut self, line: &[u8]) -> Option<()> {
        let record = parse_as_is::<WorldRecord<'_>>(line).ok()?;
        let (state, is_full) = (&*record.payload.state, record.payload.full.0);
        let [mcp_tools, own_tools] = [true, false].map(|of_mcp| {
            let tools = state.tools.iter().filter(|(name, _)| is_mcp(name) == of_mcp);
            String::from_iter(tools.flat_map(|(name, tool)| [name, tool.get()]))
        });
        let parts = [
            (Event::McpChanged, &*mcp_tools),
            (Event::ToolsChanged, &*own_tools),
            (Event::ToolsChanged, state.top_level_tools.map_or("", RawValue::get)),
            (Event::InstructionsChanged, state.agents_md.map_or("", RawValue::get)),
            (Event::SkillsChanged, state.skills.map_or("", RawValue::get)),
            (Event::SkillsChanged, state.host_skills.map_or("", RawValue::get)),
        ];
        for (latest, (event, value)) in self.world.iter_mut().zip(parts) {
            if is_full {
                self.pending.events.insert_if(event, latest.changes_to(Some(value)));
            } else if !value.is_empty() {
                self.pending.events |= event;
                *latest = Latest::default();
            }
        }
        Some(())
    }

    /// A fork also copies its parent's header, but does so before its first call.
    fn header(&mut self, line: &[u8]) {
        let instructions = member_value(line, finder!(r#""base_instructions""#))
            .and_then(|it| raw_member(it, finder!(r#""text""#)));
        let has_changed = self.base_instructions.changes_to(instructions);
        self.pending.events.insert_if(Event::SystemChanged, has_changed);
    }

    pub(super) fn turn_context(&mut self, context: &Payload<'_>) {
        let parts = [
            (
                Event::SandboxChanged,
                context.sandbox_policy.r#type.get().or(context.sandbox_policy.mode.get()),
            ),
            (Event::ModeChanged, context.collaboration_mode.mode.get().or(Some("default"))),
            (Event::FolderChanged, context.cwd.get()),
            (Event::SettingsChanged, context.summary.get()),
            (Event::SettingsChanged, context.personality.get()),
            (Event::RequestChanged, context.comp_hash.get()),
        ];
        for (latest, (event, value)) in self.context.iter_mut().zip(parts) {
            self.pending.events.insert_if(event, latest.changes_to(value));
        }
    }
}
