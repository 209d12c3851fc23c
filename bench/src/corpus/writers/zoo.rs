//! Zoo Code and Roo Code: a task is one array, rewritten on every save, with JSON inside strings.
//!
//! Roo's records are those of 3.28, with the request's text and a `tokensIn` that leaves out the
//! cache. Zoo's have no request, so only the conversation beside them names the model.
//! Kilo Code's are like Zoo's, and Cline's like Roo's, with the model on each message.

use std::io;
use std::path::Path;

use super::files::replace;
use crate::corpus::agent::Agent;
use crate::corpus::json::{Escaped, Json, ToJson, list, object};
use crate::corpus::pen::{Pen, token, uuid_at};
use crate::corpus::session::{Call, Parent, Session};
use crate::corpus::totals::Totals;

pub(super) fn write(
    agent: Agent,
    store: &Path,
    session: &Session,
    subtask: Option<&Session>,
) -> io::Result<()> {
    let pen = &Pen::rewriting(session);
    let task = pen.prose(600);
    let mut messages = list![say(session.started_ms, "text", task)];
    let mut conversation = list![];
    let mut totals = Totals::default();
    for call in pen.calls() {
        let turn = Turn::new(pen, session, call);
        messages = turn.shown(agent, pen).iter().fold(messages, |list, one| list.push(one));
        conversation = turn.sent().iter().fold(conversation, |list, one| list.push(one));
        totals.extend([Totals::from(call.tokens)]);
    }

    let id = |task: Parent| uuid_at(task.started_ms, task.id);
    let history = object! { "id": id(session.as_parent()) }
        .with_some("parentTaskId", session.parent.map(id))
        .with_some("childIds", subtask.map(|child| list![id(child.as_parent())]))
        .and(&object! {
            "number": 1, "ts": session.ended_ms(), "task": task,
            "tokensIn": tokens_in(agent, totals), "tokensOut": totals.output,
            "cacheWrites": totals.cache_write, "cacheReads": totals.cache_read,
            "totalCost": session.calls.iter().map(|call| call.tokens.cost()).sum::<f64>(),
            "workspace": session.cwd(), "mode": "code", "apiConfigName": "default",
        });
    let file_read = |call: &Call| {
        object! {
            "path": pen.path(), "record_state": "active", "record_source": "read_tool",
            "roo_read_date": call.at_ms,
        }
    };
    let metadata = object! {
        "files_in_context": session.calls.iter().step_by(4).map(file_read).collect::<Json>(),
    };
    let folder = store.join(id(session.as_parent()));
    let has_history_item = matches!(agent, Agent::RooCode | Agent::ZooCode);
    [
        ("api_conversation_history.json", conversation),
        ("task_metadata.json", metadata),
        ("history_item.json", history),
        ("ui_messages.json", messages),
    ]
    .iter()
    .filter(|(name, _)| has_history_item || *name != "history_item.json")
    .try_for_each(|(name, content)| replace(&folder.join(name), content.as_str(), session))
}

/// The bodies of one call, which the two large files share.
struct Turn<'a> {
    call: &'a Call,
    result: Escaped,
    environment: Escaped<String>,
    answer: Escaped,
    edit: Escaped,
}

impl<'a> Turn<'a> {
    fn new(pen: &Pen<'_>, session: &Session, call: &'a Call) -> Self {
        let files = match call.index {
            0 => format!(
                r"\n# Current Workspace Directory ({}) Files\n{}",
                session.cwd(),
                pen.code(5000).0
            ),
            _ => String::new(),
        };
        let environment = Escaped(format!(
            concat!(
                r"<environment_details>\n{}\n# Current Mode\n<slug>code</slug>\n<name>Code</name>",
                r"\n<model>{}</model>\n{}\n</environment_details>",
            ),
            pen.prose(1200).0,
            call.settings.model.id,
            files,
        ));
        Self {
            call,
            result: pen.code(8200),
            environment,
            answer: pen.prose(500),
            edit: pen.code(2400),
        }
    }

    /// The elements of `ui_messages.json`.
    fn shown(&self, agent: Agent, pen: &Pen<'_>) -> Vec<Json> {
        let Self { call, .. } = self;
        let (at_ms, tokens) = (call.at_ms, call.tokens);
        let mut shown = Vec::new();
        if call.opens_turn && call.index > 0 {
            shown.push(say(at_ms - 900, "user_feedback", pen.prose(300)).with("images", &list![]));
        }
        let request = matches!(agent, Agent::RooCode | Agent::ClineClassic)
            .then(|| Escaped(format!(r"{}\n\n{}", self.result.0, self.environment.0)));
        let usage = object! {}.with_some("request", request).and(&object! {
            "apiProtocol": "anthropic", "tokensIn": tokens_in(agent, tokens.into()),
            "tokensOut": tokens.output, "cacheWrites": tokens.cache_write,
            "cacheReads": tokens.cache_read, "cost": tokens.cost(),
        });
        let started = say(at_ms, "api_req_started", usage.as_str());
        if agent == Agent::ClineClassic {
            let model = call.settings.model;
            let info =
                object! { "providerId": model.provider.name(), "modelId": model.id, "mode": "act" };
            let deleted = call.follows_compaction().then(|| list![2, 2 * call.index]);
            shown.push(
                started
                    .with("modelInfo", &info)
                    .with_some("conversationHistoryDeletedRange", deleted),
            );
        } else {
            shown.push(started);
        }
        // An automatic condense lands after the record whose prompt it shrank.
        if call.follows_compaction() && agent != Agent::ClineClassic {
            shown.push(object! {
                "ts": at_ms + 5, "type": "say", "say": "condense_context",
                "contextCondense": object! {
                    "summary": pen.prose(6000), "cost": 0.45, "newContextTokens": tokens.prompt(),
                    "prevContextTokens": 150_000, "condenseId": pen.uuid(),
                },
            });
        }
        if pen.chance(40) {
            shown.push(say(at_ms + 200, "reasoning", pen.prose(1000)).with("partial", &false));
        }
        let kind = if call.ends_turn { "completion_result" } else { "text" };
        shown.push(say(at_ms + 300, kind, self.answer).with("partial", &false));
        if !call.ends_turn {
            let tool = object! { "tool": "appliedDiff", "path": pen.path(), "diff": self.edit };
            shown.push(object! {
                "ts": at_ms + 400, "type": "ask", "ask": "tool", "text": tool.as_str(),
                "partial": false, "isProtected": false,
            });
            if matches!(agent, Agent::ZooCode | Agent::KiloClassic) {
                shown.push(say(at_ms + 500, "command_output", self.result));
                shown.push(say(at_ms + 550, "mcp_server_response", pen.code(3100)));
            }
            if pen.chance(30) {
                let (from, to) = (token("", pen.bits()), token("", pen.bits()));
                let saved = say(at_ms + 600, "checkpoint_saved", &to);
                shown.push(saved.with("checkpoint", &object! { "from": from, "to": to }));
            }
        }
        shown
    }

    /// The elements of `api_conversation_history.json`.
    fn sent(&self) -> [Json; 2] {
        let text = |text: &dyn ToJson| object! { "type": "text", "text": text };
        let mut reply = list![text(&self.answer)];
        if !self.call.ends_turn {
            reply = reply.push(&object! {
                "type": "tool_use", "id": token("toolu_", self.call.id), "name": "apply_diff",
                "input": object! { "diff": self.edit },
            });
        }
        let prompt = list![text(&self.result), text(&self.environment)];
        [
            object! { "role": "user", "content": prompt, "ts": self.call.at_ms + 10 },
            object! { "role": "assistant", "content": reply, "ts": self.call.at_ms + 450 },
        ]
    }
}

fn say(at_ms: u64, kind: &str, text: impl ToJson) -> Json {
    object! { "ts": at_ms, "type": "say", "say": kind, "text": text }
}

fn tokens_in(agent: Agent, totals: Totals) -> u64 {
    match agent {
        Agent::RooCode | Agent::ClineClassic => totals.input,
        _ => totals.input + totals.cache_read + totals.cache_write,
    }
}
