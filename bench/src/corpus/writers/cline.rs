//! Cline's sessions: an indented document of messages, rewritten on every save, and a manifest.

use std::io;
use std::path::Path;

use super::files::replace;
use crate::corpus::json::{Escaped, Json, list, object};
use crate::corpus::pen::{Pen, time, token, uuid};
use crate::corpus::session::{Call, Parent, Session};

fn main_id(session: Parent) -> String {
    format!("{}_{:05x}", session.started_ms, session.id >> 108)
}

fn agent_id(subagent: &Session) -> String {
    format!("agent_{}", uuid(subagent.id))
}

pub(super) fn session_name(session: &Session) -> String {
    let main = main_id(session.root());
    if session.parent.is_some() { format!("{main}__{}", agent_id(session)) } else { main }
}

pub(super) fn write(store: &Path, session: &Session) -> io::Result<()> {
    let (pen, main, id) =
        (&Pen::rewriting(session), main_id(session.root()), session_name(session));
    let save = |name: String, content: Json| {
        replace(&store.join(&main).join(name), &content.indented(), session)
    };
    let origin = object! {
        "source": "cli", "mode": if session.parent.is_some() { "subagent" } else { "user" },
        "sessionId": id, "version": "3.0.65",
    };
    let document = object! {
        "version": 1, "updated_at": time(session.ended_ms()),
        "agent": if session.parent.is_some() { "subagent" } else { "lead" }, "sessionId": id,
        "origin": origin.with_some("parentThreadId", session.parent.map(main_id)),
        "messages": pen.calls().flat_map(|call| messages(pen, call)).collect::<Json>(),
        "system_prompt": pen.instructions(9000),
    };
    if session.parent.is_some() {
        return save(format!("{}.messages.json", agent_id(session)), document);
    }

    if let Some(call) = session.calls.iter().rfind(|call| call.follows_compaction()) {
        let compaction = object! {
            "version": 1, "updated_at": time(call.at_ms - 900), "source_message_count": 2 * call.index,
            "messages": list![object! { "role": "user", "content": pen.prose(6000) }],
        };
        save(format!("{id}.compaction.json"), compaction)?;
    }
    let manifest = object! {
        "version": 1, "session_id": id, "source": "cli", "started_at": time(session.started_ms),
        "status": "completed", "cwd": session.cwd(), "workspace_root": session.cwd(),
        "prompt": pen.prose(300), "metadata": object! { "git": object! { "branch": "main" } },
    };
    save(format!("{id}.json"), manifest)?;
    save(format!("{id}.messages.json"), document)
}

fn messages(pen: &Pen<'_>, call: &Call) -> [Json; 2] {
    let (tokens, model) = (call.tokens, call.settings.model);
    let text = |text| object! { "type": "text", "text": text };
    let asked = match call.opens_turn {
        true => {
            text(Escaped(format!(r#"<user_input mode=\"act\">{}</user_input>"#, pen.prose(300).0)))
        }
        false => object! {
            "type": "tool_result", "tool_use_id": token("toolu_", pen.bits()), "name": "run_commands",
            "content": list![object! { "result": pen.code(3500), "success": true }],
        },
    };
    let mut answer = list![text(Escaped(pen.prose(400).0.to_owned()))];
    if !call.ends_turn {
        answer = answer.push(&object! {
            "type": "tool_use", "id": token("toolu_", call.id), "name": "run_commands",
            "input": object! { "commands": list![pen.code(350)] },
        });
    }
    let id = || format!("msg_{:08x}", pen.bits() as u32);
    [
        object! { "id": id(), "role": "user", "content": list![asked], "ts": call.at_ms - 900 },
        object! {
            "id": id(), "role": "assistant", "content": answer, "ts": call.at_ms,
            "modelInfo": object! { "id": model.id, "provider": model.provider.name() },
            "metrics": object! {
                "inputTokens": tokens.prompt(), "outputTokens": tokens.output,
                "cacheReadTokens": tokens.cache_read, "cacheWriteTokens": tokens.cache_write,
                "cost": tokens.cost(),
            },
        },
    ]
}
