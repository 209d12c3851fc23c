//! Qwen Code: a call is a record of telemetry, which an assistant record repeats. A subagent's
//! calls lie between its parent's.

use std::io;
use std::path::Path;

use super::files::Lines;
use crate::corpus::json::{Json, list, object};
use crate::corpus::pen::{Pen, time, token, uuid};
use crate::corpus::session::{Call, Session};

fn agent_id(subagent: &Session) -> String {
    token("general-purpose-call_", subagent.id)
}

pub(super) fn session_name(session: &Session) -> String {
    let main = uuid(session.root().id);
    if session.parent.is_some() { format!("{main}:{}", agent_id(session)) } else { main }
}

pub(super) fn write(store: &Path, session: &Session, subagent: Option<&Session>) -> io::Result<()> {
    if session.parent.is_some() {
        return Ok(());
    }
    let (pen, id) = (&Pen::new(session), uuid(session.id));
    let path = store.join(session.cwd().replace('/', "-")).join(format!("chats/{id}.jsonl"));
    let mut lines = Lines::open(&path, pen)?;
    let mut last_id = None;
    let mut record = |(kind, at_ms, members): (&str, u64, Json)| {
        let uuid = pen.uuid();
        let envelope = object! {
            "uuid": uuid, "parentUuid": last_id, "sessionId": id, "timestamp": time(at_ms),
            "type": kind, "cwd": session.cwd(), "version": "0.24.4", "gitBranch": "main",
        };
        last_id = Some(uuid);
        lines.write(&envelope.and(&members))
    };

    let agent = subagent.map(agent_id).unwrap_or_default();
    let of_subagent = |call: &Call| response(pen, call, &format!("{id}#{agent}#{}", call.index));
    let mut beside = subagent.iter().flat_map(|subagent| &subagent.calls).peekable();
    let mut turns = 0;
    for call in pen.calls() {
        turns += u64::from(call.opens_turn);
        while let Some(earlier) = beside.next_if(|it| it.at_ms < call.at_ms) {
            record(of_subagent(earlier))?;
        }
        records(pen, call, &format!("{id}########{turns}"))
            .into_iter()
            .try_for_each(&mut record)?;
    }
    beside.map(of_subagent).try_for_each(&mut record)?;
    lines.close(session)
}

type Record = (&'static str, u64, Json);

fn message(role: &str, part: Json) -> Json {
    object! { "message": object! { "role": role, "parts": list![part] } }
}

fn system(at_ms: u64, subtype: &str, payload: Json) -> Record {
    ("system", at_ms, object! { "subtype": subtype, "systemPayload": payload })
}

fn records(pen: &Pen<'_>, call: &Call, prompt_id: &str) -> Vec<Record> {
    let (before, after, tokens) = (call.at_ms - 900, call.at_ms + 500, call.tokens);
    let mut records = Vec::new();
    if call.follows_compaction() {
        let payload = object! {
            "info": object! { "originalTokenCount": 150_000, "compressionStatus": 1 },
            "compressedHistory": list![message("user", object! { "text": pen.prose(6000) })],
        };
        records.push(system(before, "chat_compression", payload));
    }
    if call.opens_turn {
        records.push(("user", before, message("user", object! { "text": pen.prose(300) })));
    }
    records.push(response(pen, call, prompt_id));

    let tool = object! { "id": token("call_", call.id), "name": "run_shell_command" };
    let arguments = object! { "command": pen.code(350) };
    let part = match call.ends_turn {
        true => object! { "text": pen.prose(700) },
        false => object! { "functionCall": tool.clone().with("args", &arguments) },
    };
    let reply = object! { "model": call.settings.model.id }.and(&message("model", part));
    let repeated = object! {
        "usageMetadata": object! {
            "promptTokenCount": tokens.prompt(), "candidatesTokenCount": tokens.output,
            "thoughtsTokenCount": tokens.reasoning, "totalTokenCount": tokens.prompt() + tokens.output,
            "cachedContentTokenCount": tokens.cache_read,
        },
        "contextWindowSize": 1_000_000,
    };
    records.push(("assistant", call.at_ms, reply.and(&repeated)));
    if !call.ends_turn {
        let event = object! {
            "event.name": "qwen-code.tool_call", "function_args": arguments, "prompt_id": prompt_id,
        };
        records.push(system(after, "ui_telemetry", object! { "uiEvent": event }));
        let result = tool.with("response", &object! { "output": pen.code(3500) });
        records.push((
            "tool_result",
            after,
            message("user", object! { "functionResponse": result }),
        ));
    }
    records
}

fn response(pen: &Pen<'_>, call: &Call, prompt_id: &str) -> Record {
    let tokens = call.tokens;
    let event = object! {
        "event.name": "qwen-code.api_response", "event.timestamp": time(call.at_ms),
        "response_id": token("chatcmpl-", call.id), "model": call.settings.model.id,
        "status_code": 200, "duration_ms": 800, "input_token_count": tokens.prompt(),
        "output_token_count": tokens.output, "cached_content_token_count": tokens.cache_read,
        "thoughts_token_count": tokens.reasoning, "total_token_count": tokens.prompt() + tokens.output,
        "response_text": pen.prose(200), "prompt_id": prompt_id, "auth_type": "openai",
    };
    system(call.at_ms, "ui_telemetry", object! { "uiEvent": event })
}
