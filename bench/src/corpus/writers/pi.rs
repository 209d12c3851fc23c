//! pi, and its forks omp and OpenClaw: a chain of entries, with the usage after each reply's content.

use std::io;
use std::path::{Path, PathBuf};

use super::files::Lines;
use crate::corpus::agent::Agent;
use crate::corpus::cause::Cause;
use crate::corpus::json::{Json, list, object};
use crate::corpus::models::Provider;
use crate::corpus::pen::{Pen, time, token, uuid_at};
use crate::corpus::session::{Call, Session};

pub(super) fn write(agent: Agent, store: &Path, session: &Session) -> io::Result<()> {
    let pen = &Pen::new(session);
    let mut lines = Lines::open(&path(agent, store, session), pen)?;
    transcript(agent, pen, session, |entry| lines.write(entry))?;
    lines.close(session)
}

/// Passes on every entry of a session, also those that are on disk already.
pub(super) fn transcript<E>(
    agent: Agent,
    pen: &Pen<'_>,
    session: &Session,
    mut write: impl FnMut(&Json) -> Result<(), E>,
) -> Result<(), E> {
    let started = time(session.started_ms);
    if agent == Agent::Omp {
        write(&object! {
            "type": "title", "v": 1, "title": "", "updatedAt": started, "pad": " ".repeat(174),
        })?;
    }
    let header = object! {
        "type": "session", "version": 3, "id": uuid_at(session.started_ms, session.id),
        "timestamp": started, "cwd": session.cwd(),
    };
    let parent = session.parent.map(|parent| uuid_at(parent.started_ms, parent.id));
    write(&header.with_some("parentSession", parent))?;

    let mut last_id = None;
    for call in pen.calls() {
        for (kind, at_ms, members) in entries(agent, pen, call) {
            let id = format!("{:08x}", pen.bits() as u32);
            let entry =
                object! { "type": kind, "id": id, "parentId": last_id, "timestamp": time(at_ms) };
            write(&entry.and(&members))?;
            last_id = Some(id);
        }
    }
    Ok(())
}

fn path(agent: Agent, store: &Path, session: &Session) -> PathBuf {
    let project = match agent {
        Agent::Omp => format!("-{}", session.project),
        _ => format!("-{}--", session.cwd().replace('/', "-")),
    };
    let root = session.root();
    let started = time(root.started_ms).replace([':', '.'], "-");
    let subagent = if session.parent.is_some() { "/Reader" } else { "" };
    store.join(format!("{project}/{started}_{}{subagent}.jsonl", uuid_at(root.started_ms, root.id)))
}

fn entries(agent: Agent, pen: &Pen<'_>, call: &Call) -> Vec<(&'static str, u64, Json)> {
    let (before, after, model) = (call.at_ms - 900, call.at_ms + 500, call.settings.model);
    let message = |at_ms, message: Json| ("message", at_ms, object! { "message": message });
    let text = |text| object! { "type": "text", "text": text };
    let mut entries = Vec::new();
    if call.index == 0 || call.cause() == Some(Cause::ModelChanged) {
        let choice = match agent {
            Agent::Omp => object! { "model": format!("{}/{}", model.provider.name(), model.id) },
            _ => object! { "provider": model.provider.name(), "modelId": model.id },
        };
        entries.push(("model_change", before, choice));
    }
    if call.index == 0 || call.cause() == Some(Cause::SettingsChanged) {
        let level = object! { "thinkingLevel": call.settings.effort() };
        entries.push(("thinking_level_change", before, level));
    }
    if call.follows_compaction() {
        let summary = object! { "summary": pen.prose(6000), "tokensBefore": 150_000 };
        entries.push(("compaction", before, summary));
    }
    if call.opens_turn {
        entries.push(message(
            before,
            object! {
                "role": "user", "content": list![text(pen.prose(300))], "timestamp": before,
            },
        ));
    }

    let tool_call = token("toolu_", call.id);
    let mut content = list![];
    if pen.chance(25) {
        content = content.push(&object! {
            "type": "thinking", "thinking": pen.prose(400), "thinkingSignature": pen.opaque(500),
        });
    }
    content = content.push(&if call.ends_turn {
        text(pen.prose(700))
    } else {
        object! {
            "type": "toolCall", "id": tool_call, "name": "bash",
            "arguments": object! { "command": pen.code(350) },
        }
    });
    let is_anthropic = model.provider == Provider::Anthropic;
    let reply = object! {
        "role": "assistant", "content": content,
        "api": if is_anthropic { "anthropic-messages" } else { "openai-responses" },
        "provider": model.provider.name(), "model": model.id, "usage": usage(agent, call),
        "stopReason": if call.ends_turn { "stop" } else { "toolUse" }, "timestamp": before,
        "responseId": token(if is_anthropic { "msg_" } else { "resp_" }, call.id),
    };
    let level = (agent == Agent::Pi).then_some(call.settings.effort());
    entries.push(message(call.at_ms, reply.with_some("thinkingLevel", level)));

    if !call.ends_turn {
        let tool = object! { "toolCallId": tool_call, "toolName": "bash" };
        if agent == Agent::Omp {
            let data = tool.clone().with("startedAt", &time(call.at_ms));
            let start = object! { "customType": "tool_execution_start", "data": data };
            entries.push(("custom", call.at_ms, start));
        }
        entries.push(message(
            after,
            object! { "role": "toolResult" }.and(&tool).and(&object! {
                "content": list![text(pen.code(2350))], "isError": false, "timestamp": after,
            }),
        ));
    }
    entries
}

fn usage(agent: Agent, call: &Call) -> Json {
    let tokens = call.tokens;
    let [input, output, read, write] = tokens.costs();
    let usage = object! {
        "input": tokens.input, "output": tokens.output, "cacheRead": tokens.cache_read,
        "cacheWrite": tokens.cache_write, "totalTokens": tokens.prompt() + tokens.output,
        "cost": object! {
            "input": input, "output": output, "cacheRead": read, "cacheWrite": write,
            "total": tokens.cost(),
        },
    };
    let one_hour = call.settings.writes_for_one_hour();
    match (agent, call.settings.model.provider) {
        (Agent::Omp, Provider::Anthropic) => {
            let lifetime = if one_hour { "ephemeral1h" } else { "ephemeral5m" };
            usage.with("cttl", &object! {}.with(lifetime, &tokens.cache_write))
        }
        (_, Provider::Anthropic) => {
            usage.with("cacheWrite1h", &if one_hour { tokens.cache_write } else { 0 })
        }
        (Agent::Pi, _) => usage.with("reasoning", &tokens.reasoning),
        _ => usage.with("reasoningTokens", &tokens.reasoning),
    }
}
