//! Codex: a rollout per thread, with each call written as a usage record and again as a count.
//! Old versions have no usage records, repeat each count, and repeat reasoning and output as events.

use std::io;
use std::path::Path;

use super::files::Lines;
use crate::corpus::agent::Agent;
use crate::corpus::cause::Cause;
use crate::corpus::json::{Json, NULL, list, object};
use crate::corpus::pen::{Pen, time, timestamp, token, uuid_at};
use crate::corpus::session::{Call, Session};
use crate::corpus::totals::Totals;

const CONTEXT_WINDOW: u64 = 258_400;

pub(super) fn write(agent: Agent, store: &Path, session: &Session) -> io::Result<()> {
    let thread = uuid_at(session.started_ms, session.id);
    let name = timestamp(session.started_ms).strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    let pen = &Pen::new(session);
    let mut writer = Writer {
        lines: Lines::open(&store.join(format!("{name}-{thread}.jsonl")), pen)?,
        is_old: agent == Agent::CodexOld,
        pen,
        session,
        root: uuid_at(session.root().started_ms, session.root().id),
        thread,
        turn: String::new(),
        ordinal: 0,
        turn_totals: Totals::default(),
        thread_totals: Totals::default(),
    };
    writer.header()?;
    for call in pen.calls() {
        writer.prompt(call)?;
        writer.reply(call)?;
    }
    writer.lines.close(session)
}

struct Writer<'a> {
    lines: Lines<'a>,
    is_old: bool,
    pen: &'a Pen<'a>,
    session: &'a Session,
    root: String,
    thread: String,
    turn: String,
    ordinal: u64,
    turn_totals: Totals,
    thread_totals: Totals,
}

impl Writer<'_> {
    fn record(&mut self, at_ms: u64, kind: &str, payload: &Json) -> io::Result<()> {
        let ordinal = self.ordinal;
        self.ordinal += 1;
        let start = object! { "timestamp": time(at_ms) }
            .with_some("ordinal", (!self.is_old).then_some(ordinal));
        self.lines.write(&start.and(&object! { "type": kind, "payload": payload }))
    }

    fn item(&mut self, at_ms: u64, item: Json) -> io::Result<()> {
        let turn = object! { "turn_id": self.turn };
        let item = item.with("internal_chat_message_metadata_passthrough", &turn);
        self.record(at_ms, "response_item", &item)
    }

    fn old_event(&mut self, at_ms: u64, event: impl FnOnce() -> Json) -> io::Result<()> {
        if self.is_old { self.record(at_ms, "event_msg", &event()) } else { Ok(()) }
    }

    fn header(&mut self) -> io::Result<()> {
        let at_ms = self.session.started_ms;
        let meta = object! {
            "session_id": self.root, "id": self.thread, "timestamp": time(at_ms),
            "cwd": self.session.cwd(), "originator": "codex_cli_rs",
            "cli_version": if self.is_old { "0.118.0" } else { "0.177.4" },
        };
        let meta = if self.session.parent.is_some() {
            let spawn = object! { "parent_thread_id": self.root, "depth": 1 };
            meta.with("source", &object! { "subagent": object! { "thread_spawn": spawn } })
        } else {
            meta.with("source", &"cli")
        };
        self.record(
            at_ms,
            "session_meta",
            &meta.and(&object! {
                "model_provider": "openai",
                "base_instructions": object! { "text": self.pen.instructions(27_000) },
            }),
        )?;
        self.record(
            at_ms,
            "response_item",
            &object! {
                "type": "additional_tools", "role": "developer", "tools": self.pen.tools(25),
            },
        )
    }

    fn prompt(&mut self, call: &Call) -> io::Result<()> {
        let (pen, at_ms) = (self.pen, call.at_ms - 900);
        if call.opens_turn {
            self.turn = uuid_at(at_ms, call.id);
            self.turn_totals = Totals::default();
            self.record(
                at_ms,
                "event_msg",
                &object! {
                    "type": "task_started", "turn_id": self.turn, "started_at": at_ms / 1000,
                    "model_context_window": CONTEXT_WINDOW, "collaboration_mode_kind": "default",
                },
            )?;
        }
        if call.follows_compaction() {
            self.record(
                at_ms,
                "compacted",
                &object! {
                    "message": pen.prose(9000), "replacement_history": list![],
                },
            )?;
        }
        let context = object! {
            "cwd": self.session.cwd(), "approval_policy": "on-request",
            "model": call.settings.model.id,
        };
        if call.opens_turn || call.follows_compaction() {
            let turn = object! { "turn_id": self.turn }.and(&context).and(&object! {
                "sandbox_policy": object! { "type": "workspace-write" }, "summary": "auto",
                "user_instructions": pen.prose(2000),
            });
            self.record(at_ms, "turn_context", &turn)?;
        }
        if !self.is_old && (call.index == 0 || call.cause() == Some(Cause::SettingsChanged)) {
            let tier = call.settings.fast.then_some("priority");
            self.record(
                at_ms,
                "event_msg",
                &object! {
                    "type": "thread_settings_applied", "thread_id": self.thread,
                    "thread_settings": context.with_some("service_tier", tier),
                },
            )?;
        }
        if call.opens_turn {
            let text = object! { "type": "input_text", "text": pen.prose(400) };
            self.item(
                at_ms,
                object! { "type": "message", "role": "user", "content": list![text] },
            )?;
        }
        Ok(())
    }

    fn reply(&mut self, call: &Call) -> io::Result<()> {
        let (pen, at_ms) = (self.pen, call.at_ms);
        let call_id = token("call_", call.id);
        let summary = object! { "type": "summary_text", "text": pen.prose(150) };
        self.old_event(
            at_ms - 500,
            || object! { "type": "agent_reasoning", "text": pen.prose(150) },
        )?;
        self.item(
            at_ms - 500,
            object! {
                "type": "reasoning", "id": token("rs_", call.id), "summary": list![summary],
                "content": NULL, "encrypted_content": pen.opaque(2900),
            },
        )?;
        self.item(
            at_ms - 400,
            if call.ends_turn {
                let text = object! { "type": "output_text", "text": pen.prose(900) };
                object! { "type": "message", "role": "assistant", "content": list![text] }
            } else {
                object! {
                    "type": "custom_tool_call", "status": "completed", "call_id": call_id,
                    "name": "exec", "input": pen.code(500),
                }
            },
        )?;

        let last = Totals::from(call.tokens);
        self.turn_totals.extend([last]);
        self.thread_totals.extend([last]);
        if !self.is_old {
            self.record(
                at_ms - 300,
                "token_usage_record",
                &object! {
                    "thread_id": self.thread, "turn_id": self.turn, "session_id": self.root,
                    "response_id": token("resp_", call.id), "model": call.settings.model.id,
                    "usage": usage(last), "turn_token_usage": usage(self.turn_totals),
                    "thread_token_usage": usage(self.thread_totals),
                },
            )?;
        }
        if !call.ends_turn {
            self.old_event(at_ms - 100, || object! {
                "type": "exec_command_end", "call_id": call_id, "aggregated_output": pen.code(2900),
                "exit_code": 0, "duration": object! { "secs": 0, "nanos": 5000 },
            })?;
            self.item(
                at_ms - 100,
                object! {
                    "type": "custom_tool_call_output", "call_id": call_id, "output": pen.code(3750),
                },
            )?;
        }
        let limit = |minutes: u64| {
            object! {
                "used_percent": pen.below(100), "window_minutes": minutes,
                "resets_at": at_ms / 1000 + minutes * 60,
            }
        };
        let count = object! {
            "type": "token_count",
            "info": object! {
                "total_token_usage": usage(self.thread_totals), "last_token_usage": usage(last),
                "model_context_window": CONTEXT_WINDOW,
            },
            "rate_limits": object! {
                "limit_id": "codex", "primary": limit(300), "secondary": limit(10_080),
                "credits": NULL, "plan_type": "pro",
            },
        };
        self.record(at_ms, "event_msg", &count)?;
        self.old_event(at_ms + 20, || count)?;
        if call.ends_turn {
            self.record(at_ms + 50, "event_msg", &object! {
                "type": "task_complete", "turn_id": self.turn, "last_agent_message": pen.prose(900),
            })?;
        }
        Ok(())
    }
}

fn usage(totals: Totals) -> Json {
    let prompt = totals.input + totals.cache_read + totals.cache_write;
    object! {
        "input_tokens": prompt, "cached_input_tokens": totals.cache_read,
        "cache_write_input_tokens": totals.cache_write, "output_tokens": totals.output,
        "reasoning_output_tokens": totals.reasoning, "total_tokens": prompt + totals.output,
    }
}
