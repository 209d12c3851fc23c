//! Gemini CLI: a message with tool calls is appended again whenever their state changes.

use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::files::{Lines, replace};
use crate::corpus::json::{Escaped, Json, list, object};
use crate::corpus::pen::{Pen, time, timestamp, token, uuid};
use crate::corpus::session::{Call, Session};

pub(super) fn write(store: &Path, session: &Session) -> io::Result<()> {
    let (id, cwd, project) = (uuid(session.id), session.cwd(), store.join(session.project));
    let root_note = project.join(".project_root");
    if !root_note.exists() {
        replace(&root_note, &cwd, session)?;
    }
    let minute = timestamp(session.started_ms).strftime("%Y-%m-%dT%H-%M");
    let (file, kind) = match session.parent {
        Some(parent) => (format!("{}/{id}.jsonl", uuid(parent.id)), "subagent"),
        None => (format!("session-{minute}-{}.jsonl", &id[..8]), "main"),
    };
    let pen = &Pen::new(session);
    let mut lines = Lines::open(&project.join("chats").join(file), pen)?;
    let hash: String = Sha256::digest(&cwd).iter().map(|byte| format!("{byte:02x}")).collect();
    let started = time(session.started_ms);
    lines.write(&object! {
        "sessionId": id, "projectHash": hash, "startTime": started, "lastUpdated": started,
        "kind": kind,
    })?;
    for call in pen.calls() {
        for message in messages(pen, call) {
            lines.write(&message)?;
            lines.write(&object! { "$set": object! { "lastUpdated": time(call.at_ms) } })?;
        }
    }
    lines.close(session)
}

fn messages(pen: &Pen<'_>, call: &Call) -> Vec<Json> {
    let user = |at_ms, part: Json| {
        object! {
            "id": pen.uuid(), "timestamp": time(at_ms), "type": "user", "content": list![part],
        }
    };
    let mut messages = Vec::new();
    if call.follows_compaction() {
        let summary = Escaped(format!("<state_snapshot>{}</state_snapshot>", pen.prose(6000).0));
        messages.push(user(call.at_ms - 950, object! { "text": summary }));
    }
    if call.opens_turn {
        messages.push(user(call.at_ms - 900, object! { "text": pen.prose(400) }));
    }

    let (tokens, at) = (call.tokens, time(call.at_ms));
    let reply = object! {
        "id": uuid(call.id), "timestamp": at, "type": "gemini", "content": pen.prose(200),
        "thoughts": list![object! {
            "subject": "Planning", "description": pen.prose(600), "timestamp": at,
        }],
        "tokens": object! {
            "input": tokens.prompt(), "output": tokens.output - tokens.reasoning,
            "cached": tokens.cache_read, "thoughts": tokens.reasoning, "tool": 0,
            "total": tokens.prompt() + tokens.output,
        },
        "model": call.settings.model.id,
    };
    messages.push(reply.clone());
    if !call.ends_turn {
        let tool = object! { "id": token("call_", call.id), "name": "read_file" };
        let output = pen.code(4500);
        let response = object! {
            "functionResponse": tool.clone().with("response", &object! { "output": output }),
        };
        let request = tool.and(&object! {
            "args": object! { "file_path": pen.path() }, "timestamp": at, "displayName": "ReadFile",
            "description": pen.instructions(440), "renderOutputAsMarkdown": true,
        });
        let done =
            object! { "status": "success", "result": list![response], "resultDisplay": output };
        for state in [object! { "status": "scheduled" }, done] {
            messages.push(reply.clone().with("toolCalls", &list![request.clone().and(&state)]));
        }
        messages.push(user(call.at_ms + 500, response));
    }
    messages
}
