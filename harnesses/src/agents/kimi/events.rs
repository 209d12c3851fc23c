//! What Kimi Code's wire log shows between one call and the next.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::changes::Latest;
use crate::json::{
    Text, Time, finder, head, last_type, leading_value, member_value, quoted, raw_member,
};
use crate::{Event, Events};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct EventTracker {
    pub pending: Events,
    pub started_ms: Option<u64>,
    pub effort: Option<String>,
    tools: Latest,
    active_tools: Latest,
    system_prompt: Latest,
    profile: Latest,
    folder: Latest,
    instructions: Latest,
    skills: Latest,
}

impl EventTracker {
    /// The long lines hold tools and system prompts, whose digests need their text whole, so no line
    /// is parsed.
    pub(super) fn look_at(&mut self, line: &[u8]) {
        let kind = line
            .strip_prefix(br#"{"type":"#)
            .map(<[u8]>::trim_ascii_start)
            .or_else(|| last_type(line));
        let events = &mut self.pending;
        let mut compare = |event, latest: &mut Latest, text, name: &Finder<'_>| {
            events.insert_if(event, latest.changes_to(raw_member(text, name)));
        };
        match kind.and_then(quoted).unwrap_or_default() {
            b"context.append_loop_event"
                if finder!(r#""step.begin""#).find(head(line, 192)).is_some() =>
            {
                let time = member_value(line, finder!(r#""time""#));
                self.started_ms = time.and_then(|it| leading_value::<Time<'_>>(it)?.0.ms());
            }
            b"llm.tools_snapshot" => {
                compare(Event::ToolsChanged, &mut self.tools, line, finder!(r#""hash""#));
            }
            // Where there are snapshots, they say whether the tools that are sent changed.
            b"tools.set_active_tools" if self.tools.is_unknown() => {
                compare(Event::ToolsChanged, &mut self.active_tools, line, finder!(r#""names""#));
            }
            b"profile.bind" | b"config.update" => {
                let prompt = finder!(r#""systemPrompt""#);
                compare(Event::SystemChanged, &mut self.system_prompt, line, prompt);
                compare(Event::ModeChanged, &mut self.profile, line, finder!(r#""profileName""#));
                compare(
                    Event::FolderChanged,
                    &mut self.folder,
                    head(line, 1_024),
                    finder!(r#""cwd""#),
                );
                let effort = member_value(line, finder!(r#""thinkingEffort""#))
                    .or_else(|| member_value(line, finder!(r#""thinkingLevel""#)));
                if let Some((effort, _)) = effort.and_then(leading_value::<Text<'_>>) {
                    effort.update(&mut self.effort);
                }
            }
            b"changeNotifier.snapshot" => {
                let instructions = finder!(r#""agentsMdHash""#);
                compare(Event::InstructionsChanged, &mut self.instructions, line, instructions);
                compare(Event::SkillsChanged, &mut self.skills, line, finder!(r#""skillsHash""#));
            }
            b"turn.prompt" | b"turn.steer" => *events |= Event::TurnStarted,
            b"mcp.tools_discovered" => *events |= Event::McpChanged,
            b"context.undo" => *events |= Event::Rewound,
            b"context.clear" => *events |= Event::Cleared,
            b"micro_compaction.apply" => *events |= Event::HistoryPruned,
            b"plan_mode.enter" | b"plan_mode.exit" | b"plan_mode.cancel" => {
                *events |= Event::ModeChanged;
            }
            _ => {}
        }
    }
}
