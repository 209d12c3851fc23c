//! Which records of a chat are calls, and whose they are.

use serde::{Deserialize, Serialize};

use super::HARNESS;
use super::record::Record;
use crate::json::{finder, head, leading_value, member_value};
use crate::lines::LineReader;
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::{CallKind, Event, Events, Labels, Rank, Tokens};

/// A record's `subtype` follows its envelope, whose longest member is a path.
const ENVELOPE_BYTES: usize = 1_024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Chat {
    /// The main context's latest call. The records after it say more about it.
    latest: Option<Response>,
    /// What has happened in the main context since.
    events: Events,
    is_compacted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Response {
    uuid: String,
    line: u64,
    at_ms: Option<u64>,
    duration_ms: Option<f64>,
    first_token_ms: Option<f64>,
    is_copy: bool,
    is_summary: bool,
    session: String,
    parent: Option<String>,
    project: Option<String>,
    branch: Option<String>,
    version: Option<String>,
    model: Option<String>,
    context_limit: Option<u64>,
    /// Hashes of `prompt_id` and `auth_type`.
    prompt: u64,
    protocol: u64,
    /// Input, cache reads, output and reasoning.
    counts: [Option<u64>; 4],
    events: Events,
    after_compaction: bool,
}

impl LineReader for Chat {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let is_marker = |subtype: &[u8]| {
            subtype.starts_with(br#""chat_compression""#) || subtype.starts_with(br#""rewind""#)
        };
        let is_new_limit = |value| {
            let limit = leading_value(head(value, 16)).map(|(limit, _)| limit);
            self.latest.as_ref().is_some_and(|it| limit.is_none() || limit != it.context_limit)
        };
        finder!(r#""qwen-code.api_response""#).find(line).is_some()
            || member_value(head(line, ENVELOPE_BYTES), finder!(r#""subtype""#))
                .is_some_and(is_marker)
            || member_value(line, finder!(r#""contextWindowSize""#)).is_some_and(is_new_limit)
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let payload = &record.system_payload;
        match (record.subtype.get(), &mut self.latest) {
            (Some("ui_telemetry"), _) if payload.ui_event.name.is("qwen-code.api_response") => {
                return self.response(&record, number, out);
            }
            (Some("rewind"), _) => self.events |= Event::Rewound,
            (Some("chat_compression"), latest) => {
                self.is_compacted |= payload.info.compression_status.0.is_none_or(|it| it == 1.0);
                // The summary call of an automatic compaction is known only by what follows it.
                if let Some(call) = latest.as_mut().filter(|it| record.parent_uuid.is(&it.uuid)) {
                    call.is_summary = true;
                    call.put_again(out);
                }
            }
            (_, Some(call)) if record.r#type.is("assistant") => {
                call.context_limit = record.context_window_size.positive().or(call.context_limit);
                call.put_again(out);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Chat {
    fn response(&mut self, record: &Record<'_>, line: u64, out: &mut Output) -> Result<(), Skip> {
        let telemetry = &*record.system_payload.ui_event;
        let tokens = telemetry.tokens();
        if !is_used(&tokens) {
            return Ok(());
        }
        let origin = record.forked_from.session_id.get();
        let main = origin.or(record.session_id.get()).ok_or("it names no session")?;
        let (subagent, prompt_id) =
            (telemetry.subagent(), telemetry.prompt_id.get().unwrap_or_default());
        let mut call = Response {
            uuid: record.uuid.owned().ok_or("it has usage but no id")?,
            line,
            at_ms: record.timestamp.ms(),
            duration_ms: telemetry.duration_ms.0,
            first_token_ms: telemetry.ttft_ms.0,
            is_copy: origin.is_some(),
            is_summary: prompt_id.starts_with("compress-"),
            session: subagent.map_or_else(|| main.to_owned(), |it| format!("{main}:{it}")),
            parent: subagent.map(|_| main.to_owned()),
            project: record.cwd.owned(),
            branch: record.git_branch.owned(),
            version: record.version.owned(),
            model: telemetry.model.owned(),
            context_limit: None,
            prompt: key(&[prompt_id], &[]),
            protocol: key(&[telemetry.auth_type.get().unwrap_or_default()], &[]),
            counts: [tokens.input, tokens.cache_read, tokens.output, tokens.reasoning],
            events: Events::NONE,
            after_compaction: false,
        };
        if subagent.is_some() {
            return call.put(out);
        }

        let previous = self.latest.take();
        let same_model = previous.as_ref().filter(|it| it.model == call.model);
        // Until the next record says otherwise, so that a call is not published twice.
        call.context_limit = same_model.and_then(|it| it.context_limit);
        call.after_compaction = std::mem::take(&mut self.is_compacted);
        call.events = std::mem::take(&mut self.events);
        call.events.insert_if(
            Event::RouteChanged,
            same_model.is_some_and(|it| it.protocol != call.protocol),
        );
        let is_new_prompt = previous.is_none_or(|it| it.prompt != call.prompt);
        call.events.insert_if(Event::TurnStarted, is_new_prompt && !call.is_summary);
        self.latest.insert(call).put(out)
    }
}

impl Response {
    fn put(&self, out: &mut Output) -> Result<(), Skip> {
        let [input, cache_read, output, reasoning] = self.counts;
        out.call(Draft {
            key: key(&[HARNESS, &self.uuid], &[]),
            rank: Rank { copy: self.is_copy.into(), ..Rank::default() },
            order: self.line,
            step_ref: self.uuid.clone(),
            message_id: Some(&self.uuid),
            at_ms: self.at_ms,
            started_at_ms: self.duration_ms.and_then(|it| self.at_ms?.checked_sub(it as u64)),
            finished_at_ms: self.at_ms,
            duration_ms: self.duration_ms,
            first_token_ms: self.first_token_ms,
            kind: if self.is_summary { CallKind::Summary } else { CallKind::Turn },
            labels: Labels {
                harness: HARNESS,
                session: &self.session,
                parent_session: self.parent.as_deref(),
                project: self.project.as_deref(),
                branch: self.branch.as_deref(),
                model: self.model.as_deref(),
                agent_version: self.version.as_deref(),
                context_limit: self.context_limit,
                ..Labels::default()
            },
            tokens: Tokens { input, cache_read, output, reasoning, ..Tokens::default() },
            events: self.events,
            after_compaction: self.after_compaction,
            ..Draft::default()
        })
    }

    /// Any fault was reported the first time.
    fn put_again(&self, out: &mut Output) {
        let _ = self.put(out);
    }
}
