//! Claude Code: a record per content block, each repeating the usage, among tool results and
//! progress records.

use std::io;
use std::path::Path;

use super::files::Lines;
use crate::corpus::cause::Cause;
use crate::corpus::json::{Json, NULL, list, object};
use crate::corpus::pen::{Pen, time, token, uuid};
use crate::corpus::session::{Call, Session};

/// Up to this patch version, a reply's early blocks have a provisional output count.
const LAST_PROVISIONAL: u64 = 76;

pub(super) fn session_name(session: &Session) -> String {
    let root = uuid(session.root().id);
    if session.parent.is_some() { format!("{root}/{}", agent_id(session)) } else { root }
}

fn agent_id(session: &Session) -> String {
    format!("a{:016x}", session.id >> 64)
}

pub(super) fn write(store: &Path, session: &Session, subagent: Option<&Session>) -> io::Result<()> {
    let root = uuid(session.root().id);
    let file = match session.parent {
        Some(_) => format!("{root}/subagents/agent-{}.jsonl", agent_id(session)),
        None => format!("{root}.jsonl"),
    };
    let pen = &Pen::new(session);
    let lines = Lines::open(&store.join(session.cwd().replace('/', "-")).join(file), pen)?;
    let mut writer = Writer { lines, pen, session, last_uuid: None };
    let mut reported = subagent.into_iter().flat_map(|one| &one.calls).peekable();
    for call in pen.calls() {
        while let Some(copied) = reported.next_if(|copied| copied.at_ms < call.at_ms) {
            writer.subagent_progress(call, copied, subagent.map(agent_id))?;
        }
        writer.prompt(call)?;
        writer.reply(call)?;
        if !call.ends_turn {
            writer.tool_run(call)?;
        }
    }
    writer.lines.close(session)
}

struct Writer<'a> {
    lines: Lines<'a>,
    pen: &'a Pen<'a>,
    session: &'a Session,
    last_uuid: Option<String>,
}

impl Writer<'_> {
    fn patch_version(&self, call: &Call) -> u64 {
        let first = if self.session.root().id.is_multiple_of(3) { 70 } else { 350 };
        first + call.settings.upgrades
    }

    fn record(&mut self, call: &Call, at_ms: u64, members: &Json) -> io::Result<()> {
        let id = self.pen.uuid();
        let is_subagent = self.session.parent.is_some();
        let record = object! { "parentUuid": self.last_uuid, "isSidechain": is_subagent }
            .with_some("agentId", is_subagent.then(|| agent_id(self.session)))
            .and(members)
            .and(&object! {
                "uuid": id, "timestamp": time(at_ms), "userType": "external", "entrypoint": "cli",
                "cwd": self.session.cwd(), "sessionId": uuid(self.session.root().id),
                "version": format!("2.1.{}", self.patch_version(call)), "gitBranch": "main",
            });
        self.last_uuid = Some(id);
        self.lines.write(&record)
    }

    fn prompt(&mut self, call: &Call) -> io::Result<()> {
        let (pen, at_ms) = (self.pen, call.at_ms - 900);
        let user = |text| {
            object! {
                "type": "user", "message": object! { "role": "user", "content": text },
            }
        };
        if call.follows_compaction() {
            self.record(
                call,
                at_ms,
                &object! {
                    "type": "system", "subtype": "compact_boundary", "content": "Compacted",
                    "level": "info",
                    "compactMetadata": object! { "trigger": "auto", "preTokens": 150_000 },
                },
            )?;
            self.record(call, at_ms, &user(pen.prose(9000)).with("isCompactSummary", &true))?;
        }
        if call.opens_turn {
            self.record(call, at_ms, &user(pen.prose(400)).with("permissionMode", &"default"))?;
            let id = &self.last_uuid;
            self.lines.write(&object! {
                "type": "file-history-snapshot", "messageId": id,
                "snapshot": object! {
                    "messageId": id, "trackedFileBackups": object! {}, "timestamp": time(at_ms),
                },
                "isSnapshotUpdate": false,
            })?;
        }
        Ok(())
    }

    fn reply(&mut self, call: &Call) -> io::Result<()> {
        let pen = self.pen;
        let mut blocks = Vec::new();
        if pen.chance(40) {
            blocks.push(object! {
                "type": "thinking", "thinking": pen.prose(500), "signature": pen.opaque(700),
            });
        }
        if call.ends_turn || pen.chance(50) {
            blocks.push(object! { "type": "text", "text": pen.prose(250) });
        }
        if !call.ends_turn {
            blocks.push(object! {
                "type": "tool_use", "id": token("toolu_", call.id), "name": "Bash",
                "input": object! { "command": pen.code(450), "description": pen.prose(20) },
            });
        }
        for (index, block) in blocks.iter().enumerate() {
            let is_final = index + 1 == blocks.len() || self.patch_version(call) > LAST_PROVISIONAL;
            let members = assistant(call, block, is_final).with("effort", &call.settings.effort());
            self.record(call, call.at_ms + 100 * index as u64, &members)?;
        }
        Ok(())
    }

    fn tool_run(&mut self, call: &Call) -> io::Result<()> {
        let pen = self.pen;
        let tool_use = token("toolu_", call.id);
        for tick in 0..pen.repeats(7.5) {
            let data = if pen.chance(60) {
                object! { "type": "hook_progress", "hookEvent": "PostToolUse", "command": "lint" }
            } else {
                object! {
                    "type": "bash_progress", "output": pen.code(60), "fullOutput": pen.code(250),
                    "elapsedTimeSeconds": tick, "totalLines": pen.below(90),
                }
            };
            self.record(
                call,
                call.at_ms + 400,
                &object! {
                    "type": "progress", "data": data, "toolUseID": tool_use,
                    "parentToolUseID": tool_use,
                },
            )?;
        }
        // The agent keeps a tool's output twice: as the model saw it, and for display.
        let output = pen.code(4550);
        let result = match pen.below(10) {
            0 => object! {
                "filenames": (0..pen.repeats(30.0)).map(|_| pen.path()).collect::<Json>(),
                "durationMs": pen.below(200), "truncated": false,
            },
            1 => object! {
                "filePath": pen.path(), "originalFile": output,
                "structuredPatch": list![object! {
                    "oldStart": pen.below(400), "oldLines": pen.below(30),
                    "lines": (0..pen.repeats(25.0)).map(|_| pen.code(25)).collect::<Json>(),
                }],
            },
            _ => object! { "stdout": output, "stderr": "", "interrupted": false, "isImage": false },
        };
        let content = object! { "tool_use_id": tool_use, "type": "tool_result", "content": output };
        self.record(
            call,
            call.at_ms + 800,
            &object! {
                "type": "user", "message": object! { "role": "user", "content": list![content] },
                "toolUseResult": result,
            },
        )
    }

    /// A copy of a subagent's call, usage included, which must not be counted again.
    fn subagent_progress(
        &mut self,
        next: &Call,
        call: &Call,
        id: Option<String>,
    ) -> io::Result<()> {
        let block = object! { "type": "text", "text": self.pen.prose(300) };
        let copy = assistant(call, &block, true).with("timestamp", &time(call.at_ms));
        self.record(
            next,
            call.at_ms,
            &object! {
                "type": "progress",
                "data": object! {
                    "message": copy, "type": "agent_progress", "prompt": self.pen.prose(900),
                    "agentId": id,
                },
            },
        )
    }
}

fn assistant(call: &Call, block: &Json, is_final: bool) -> Json {
    let Call { tokens, settings, .. } = call;
    let one_hour = if settings.writes_for_one_hour() { tokens.cache_write } else { 0 };
    let usage = object! {
        "input_tokens": tokens.input, "cache_creation_input_tokens": tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read,
        "output_tokens": if is_final { tokens.output } else { 9 },
        "server_tool_use": object! { "web_search_requests": 0, "web_fetch_requests": 0 },
        "service_tier": "standard",
        "cache_creation": object! {
            "ephemeral_1h_input_tokens": one_hour,
            "ephemeral_5m_input_tokens": tokens.cache_write - one_hour,
        },
        "inference_geo": "", "iterations": list![],
        "speed": if settings.fast { "fast" } else { "standard" },
    };
    let diagnostics = call.broke.and_then(|(cause, lost)| {
        let reason = match cause {
            Cause::ToolsChanged => "tools_changed",
            Cause::SystemChanged => "system_changed",
            Cause::MessagesChanged => "messages_changed",
            _ => return None,
        };
        let reason = object! { "type": reason, "cache_missed_input_tokens": lost };
        Some(object! { "cache_miss_reason": reason })
    });
    let message = object! {
        "model": settings.model.id, "id": token("msg_", call.id), "type": "message",
        "role": "assistant", "content": list![block],
        "stop_reason": is_final.then_some(if call.ends_turn { "end_turn" } else { "tool_use" }),
        "stop_sequence": NULL, "usage": usage,
    };
    object! {
        "message": message.with_some("diagnostics", diagnostics),
        "requestId": token("req_", !call.id), "type": "assistant",
    }
}
