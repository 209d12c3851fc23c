//! Kimi Code: a wire file per agent, with each call's usage repeated when its step ends.

use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::files::{Lines, replace};
use crate::corpus::json::{Json, list, object};
use crate::corpus::pen::{Pen, token, uuid};
use crate::corpus::session::{Call, Session};

pub(super) fn session_name(session: &Session) -> String {
    let root = session_id(session);
    if session.parent.is_some() { format!("{root}/{}", agent_id(session)) } else { root }
}

fn session_id(session: &Session) -> String {
    format!("session_{}", uuid(session.root().id))
}

fn agent_id(session: &Session) -> &'static str {
    if session.parent.is_some() { "agent-0" } else { "main" }
}

pub(super) fn write(store: &Path, session: &Session, subagent: Option<&Session>) -> io::Result<()> {
    let hash: String =
        Sha256::digest(session.cwd()).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    let folder = store.join(format!("wd_{}_{hash}/{}", session.project, session_id(session)));
    if session.parent.is_none() {
        let child = subagent.map(|_| object! { "type": "sub", "parentAgentId": "main" });
        let state = object! {
            "id": session_id(session), "version": 2, "cwd": session.cwd(), "archived": false,
            "agents": object! { "main": object! { "type": "main" } }.with_some("agent-0", child),
            "custom": object! {}, "createdAt": session.started_ms, "updatedAt": session.ended_ms(),
        };
        replace(&folder.join("state.json"), state.as_str(), session)?;
    }

    let (pen, agent) = (&Pen::new(session), agent_id(session));
    let mut lines = Lines::open(&folder.join(format!("agents/{agent}/wire.jsonl")), pen)?;
    lines.write(&object! {
        "type": "metadata", "protocol_version": "1.5", "created_at": session.started_ms,
    })?;
    let mut write = |at_ms: u64, (kind, members): (&str, Json)| {
        lines.write(&object! { "type": kind, "agentId": agent }.and(&members).with("time", &at_ms))
    };
    let profile = object! { "profileName": "agent", "systemPrompt": pen.instructions(20_000) };
    write(session.started_ms, ("profile.bind", profile))?;
    for kind in ["tools.settled", "llm.tools_snapshot"] {
        write(session.started_ms, (kind, object! { "tools": pen.tools(22) }))?;
    }
    for call in pen.calls() {
        prompt(pen, call).into_iter().try_for_each(|record| write(call.at_ms - 900, record))?;
        reply(pen, call).into_iter().try_for_each(|record| write(call.at_ms, record))?;
    }
    lines.close(session)
}

fn prompt(pen: &Pen<'_>, call: &Call) -> Vec<(&'static str, Json)> {
    let mut records = Vec::new();
    if call.follows_compaction() {
        let summary = object! { "summary": pen.prose(6000), "tokensAfter": call.tokens.prompt() };
        records.extend([
            ("full_compaction.begin", object! { "source": "auto" }),
            ("context.apply_compaction", summary),
            ("full_compaction.complete", object! { "source": "auto" }),
        ]);
    }
    if call.opens_turn {
        let content = list![object! { "type": "text", "text": pen.prose(400) }];
        let message = object! { "role": "user", "content": content, "toolCalls": list![] };
        records.extend([
            ("turn.prompt", object! { "input": content, "trigger": "normal" }),
            ("context.append_message", object! { "message": message }),
        ]);
    }
    records.push(event("step.begin", call, &object! { "uuid": uuid(call.id) }));
    records
}

fn reply(pen: &Pen<'_>, call: &Call) -> Vec<(&'static str, Json)> {
    let (tokens, model) = (call.tokens, call.settings.model);
    let usage = object! {
        "inputOther": tokens.input, "output": tokens.output, "inputCacheRead": tokens.cache_read,
        "inputCacheCreation": tokens.cache_write,
    };
    let alias = format!("{}/{}", model.provider.name(), model.id);
    let step = || object! { "uuid": pen.uuid(), "stepUuid": uuid(call.id) };
    let thought = object! { "type": "think", "think": pen.prose(800) };
    let mut records = vec![
        ("usage.record", object! { "model": alias, "usage": usage, "usageScope": "turn" }),
        event("content.part", call, &step().with("part", &thought)),
    ];
    if call.ends_turn {
        let text = object! { "type": "text", "text": pen.prose(900) };
        records.push(event("content.part", call, &step().with("part", &text)));
    } else {
        let tool = step().with("toolCallId", &token("tool_", call.id));
        let request = object! { "name": "Bash", "args": object! { "command": pen.code(500) } };
        let result = object! { "output": pen.code(4700), "durationMs": pen.below(900) };
        records.push(event("tool.call", call, &tool.clone().and(&request)));
        records.push(event("tool.result", call, &tool.with("result", &result)));
    }
    records.push(event("step.end", call, &object! {
        "uuid": uuid(call.id), "finishReason": if call.ends_turn { "end_turn" } else { "tool_use" },
        "usage": usage, "llmFirstTokenLatencyMs": pen.below(900),
        "llmStreamDurationMs": pen.below(900), "messageId": token("chatcmpl-", call.id),
        "provider": "openai", "model": model.id,
    }));
    records
}

fn event(kind: &str, call: &Call, members: &Json) -> (&'static str, Json) {
    let event = object! { "type": kind, "step": call.index + 1 }.and(members);
    ("context.append_loop_event", object! { "event": event })
}
