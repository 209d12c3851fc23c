//! Codex: one rollout of JSON lines for each thread.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stepfeed_contract::Tokens;

use super::{ABANDONED_AFTER_MS, Agent, Claim, ends_in, release};
use crate::json::{Count, Number, Object, Rare, Text, Time, finder, head, member_value};
use crate::lines::{self, LineReader};
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::{Home, Labels, ReadError, ReadOptions, Source, file};

const HARNESS: &str = "codex";
/// A replay is written in one burst. A pause this long ends it.
const REPLAY_GAP_MS: u64 = 1_000;
const TURNS_KEPT: usize = 8;
const FIRST_WITH_USAGE_RECORDS: [u32; 3] = [0, 153, 0];

#[derive(Debug)]
pub(super) struct Codex;

impl Agent for Codex {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let folder = home.overridden_or("CODEX_HOME", ".codex");
        ["sessions", "archived_sessions"].map(|name| (HARNESS, folder.join(name))).into()
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.zst"])
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        Claim::by_string(HARNESS, head, &["session_meta", "record_type", "token_count"])
    }

    fn read(&self, source: &Source, _: ReadOptions, out: &mut Output) -> Result<(), ReadError> {
        // The name ends in the thread's id, which stands in if the header is damaged.
        let stem = file::name(&source.path).split('.').next().unwrap_or_default();
        let id = stem.get(stem.len().saturating_sub(36)..).unwrap_or(stem).to_owned();
        let thread = Thread { id, ..Thread::default() };
        lines::read(&source.path, Rollout { thread, ..Rollout::default() }, out)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    timestamp: Time<'a>,
    r#type: Text<'a>,
    payload: Object<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    info: Object<Info>,
    id: Text<'a>,
    cwd: Text<'a>,
    cli_version: Text<'a>,
    model_provider: Text<'a>,
    forked_from_id: Text<'a>,
    parent_thread_id: Text<'a>,
    session_id: Text<'a>,
    source: Rare<Origin<'a>>,
    history_base: Option<serde::de::IgnoredAny>,
    model: Text<'a>,
    effort: Text<'a>,
    turn_id: Text<'a>,
    thread_id: Text<'a>,
    response_id: Text<'a>,
    usage: Object<Usage>,
    thread_settings: Object<Settings<'a>>,
}

/// A header's `source`, which is an object only for a subagent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin<'a> {
    #[serde(borrow)]
    subagent: Object<Subagent<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Subagent<'a> {
    #[serde(borrow)]
    thread_spawn: Object<Spawn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spawn<'a> {
    #[serde(borrow)]
    parent_thread_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings<'a> {
    #[serde(borrow)]
    service_tier: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    last_token_usage: Object<Usage>,
    total_token_usage: Object<RunningTotal>,
    model_context_window: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
    reasoning_output_tokens: Count,
}

/// Only ever compared, and in a long thread larger than any one count.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RunningTotal {
    input_tokens: Number,
    cached_input_tokens: Number,
    output_tokens: Number,
    total_tokens: Number,
}

/// One call's counts as Codex has them: `prompt` includes the cache.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Counts {
    prompt: Option<u64>,
    read: Option<u64>,
    written: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
}

impl From<&Usage> for Counts {
    fn from(usage: &Usage) -> Self {
        Self {
            prompt: usage.input_tokens.0,
            read: usage.cached_input_tokens.0,
            written: usage.cache_write_input_tokens.0,
            output: usage.output_tokens.0,
            reasoning: usage.reasoning_output_tokens.0,
        }
    }
}

impl Counts {
    fn in_and_out(self) -> [u64; 2] {
        [self.prompt.unwrap_or(0), self.output.unwrap_or(0)]
    }

    fn tokens(self) -> Tokens {
        let cached = self.read.unwrap_or(0) + self.written.unwrap_or(0);
        Tokens {
            input: self.prompt.map(|prompt| prompt.saturating_sub(cached)),
            cache_read: self.read,
            cache_write: self.written,
            output: self.output,
            reasoning: self.reasoning,
            ..Tokens::default()
        }
    }
}

/// What the file's first header says.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Thread {
    id: String,
    parent: Option<String>,
    version: Option<String>,
    provider: Option<String>,
    is_fork: bool,
}

/// A `token_usage_record` that waits for the `token_count` of the same call.
#[derive(Clone, Serialize, Deserialize)]
struct HeldRecord {
    response_id: String,
    model: Option<String>,
    counts: Counts,
    at_ms: Option<u64>,
    number: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Rollout {
    thread: Thread,
    has_header: bool,
    project: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    tier: Option<String>,
    context_limit: Option<u64>,
    /// The current turn last, each with its number of accepted counts.
    turns: Vec<(Option<String>, u64)>,
    accepted_counts: u64,
    previous_total: Option<[Option<f64>; 4]>,
    /// Whether a first count with no usage record before it would be the parent's last one.
    may_repeat_parent: bool,
    /// In a fork, until its first pause: the time of the latest line.
    burst_at_ms: Option<u64>,
    held: Option<HeldRecord>,
    after_compaction: bool,
}

impl LineReader for Rollout {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        self.burst_at_ms.is_some() || !is_bulk(line)
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let (payload, at_ms) = (&*record.payload, record.timestamp.ms());
        if let Some((before, now)) = self.burst_at_ms.zip(at_ms) {
            self.burst_at_ms = Some(now).filter(|now| now.saturating_sub(before) < REPLAY_GAP_MS);
        }
        match (record.r#type.get(), payload.r#type.get()) {
            (Some("session_meta"), _) if !self.has_header => self.header(payload, at_ms),
            (Some("turn_context"), _) => {
                payload.model.update(&mut self.model);
                payload.cwd.update(&mut self.project);
                self.effort = payload.effort.owned();
                self.enter_turn(&payload.turn_id);
            }
            (Some("token_usage_record"), _) => return self.hold(payload, at_ms, number, out),
            (Some("compacted"), _) => {
                self.release(out)?;
                self.after_compaction = true;
            }
            (Some("event_msg"), Some("token_count")) => {
                return payload.info.get().map_or(Ok(()), |it| self.count(it, at_ms, number, out));
            }
            (Some("event_msg"), Some("task_started")) => self.enter_turn(&payload.turn_id),
            (Some("event_msg"), Some("task_complete" | "turn_aborted")) => self.release(out)?,
            (Some("event_msg"), Some("thread_settings_applied")) => {
                self.tier = match payload.thread_settings.service_tier.get() {
                    None | Some("default" | "standard" | "auto") => None,
                    Some("priority") => Some("fast".to_owned()),
                    Some(tier) => Some(tier.to_owned()),
                };
            }
            _ => {}
        }
        Ok(())
    }

    fn pause(&self, modified_ms: u64, out: &mut Output) {
        let Some(held) = &self.held else { return };
        let abandoned_at_ms = modified_ms.saturating_add(ABANDONED_AFTER_MS);
        if file::now_ms() < abandoned_at_ms {
            out.revisit_at(abandoned_at_ms);
        } else if let Err(reason) = self.clone().release(out) {
            out.skip(format_args!("line {}", held.number), reason);
        }
    }
}

/// Whether a line is of a kind that holds only conversation. Its first bytes say so.
fn is_bulk(line: &[u8]) -> bool {
    const WANTED_EVENTS: [&[u8]; 4] = [b"\"token_", b"\"task_", b"\"turn_", b"\"thread_"];
    let kind = |text| member_value(text, finder!(r#""type""#));
    let Some(outer) = kind(head(line, 192)) else { return false };
    let is_bulk = outer.starts_with(b"\"response_item\"")
        || outer.starts_with(b"\"world_state\"")
        || outer.starts_with(b"\"event_msg\"")
            && kind(outer).is_some_and(|event| {
                event.len() > 8 && !WANTED_EVENTS.iter().any(|start| event.starts_with(start))
            });
    // After a crash, a count can be glued to a torn line. Unlike a body, it ends in no string.
    let tail = line.get(line.len().saturating_sub(2_048)..).unwrap_or(line);
    is_bulk && (line.ends_with(b"\"}}") || finder!(r#""token_count""#).find(tail).is_none())
}

impl Rollout {
    fn header(&mut self, header: &Payload<'_>, at_ms: Option<u64>) {
        let Some(id) = header.id.owned() else { return };
        let spawner =
            header.source.get().and_then(|it| it.subagent.thread_spawn.parent_thread_id.get());
        let root = header.source.get().and(header.session_id.get()).filter(|&root| root != id);
        self.thread = Thread {
            parent: spawner.or(header.parent_thread_id.get()).or(root).map(str::to_owned),
            version: header.cli_version.owned(),
            provider: header.model_provider.owned(),
            is_fork: header.forked_from_id.get().is_some(),
            id,
        };
        self.has_header = true;
        self.project = header.cwd.owned();
        self.burst_at_ms = at_ms.filter(|_| self.thread.is_fork);
        self.may_repeat_parent = header.history_base.is_some()
            && header.cli_version.get().and_then(release) >= Some(FIRST_WITH_USAGE_RECORDS);
    }

    fn enter_turn(&mut self, id: &Text<'_>) {
        let Some(id) = id.get() else { return };
        // A migration invents these, and they repeat from file to file.
        let id = Some(id).filter(|id| !id.starts_with("rollout-"));
        let turn = match self.turns.iter().rposition(|(known, _)| known.as_deref() == id) {
            Some(index) => self.turns.remove(index),
            None => (id.map(str::to_owned), 0),
        };
        if self.turns.len() == TURNS_KEPT {
            self.turns.remove(0);
        }
        self.turns.push(turn);
    }

    /// Whether the current line is a fork's copy of its parent's history.
    fn is_replay(&self) -> bool {
        let began_before_thread = || {
            let turn = self.turns.last()?.0.as_deref()?;
            Some(uuid_v7_ms(turn)? < uuid_v7_ms(&self.thread.id)?)
        };
        self.thread.is_fork && began_before_thread().unwrap_or(self.burst_at_ms.is_some())
    }

    fn hold(
        &mut self,
        record: &Payload<'_>,
        at_ms: Option<u64>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        self.may_repeat_parent = false;
        if record.thread_id.get().is_some_and(|thread| thread != self.thread.id) {
            return Ok(());
        }
        let released = self.release(out);
        self.enter_turn(&record.turn_id);
        self.held = Some(HeldRecord {
            response_id: record.response_id.owned().unwrap_or_default(),
            model: record.model.owned(),
            counts: Counts::from(&*record.usage),
            at_ms,
            number,
        });
        released
    }

    /// Makes the held record a step by itself, since no count will follow it.
    fn release(&mut self, out: &mut Output) -> Result<(), Skip> {
        let Some(held) = self.held.take() else { return Ok(()) };
        let draft = Draft {
            key: self.record_key(&held),
            rank: [1, 0, 0, 0],
            order: held.number,
            step_ref: format!("{}:request:response:{}", self.thread.id, held.response_id),
            at_ms: held.at_ms,
            ..Draft::default()
        };
        self.call(draft, held.counts, held.model.as_deref(), out)
    }

    fn record_key(&self, held: &HeldRecord) -> u64 {
        key(&[HARNESS, &self.thread.id, &held.response_id], &held.counts.in_and_out())
    }

    fn count(
        &mut self,
        info: &Info,
        at_ms: Option<u64>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let total = info.total_token_usage.get().map(|total| {
            [total.input_tokens, total.cached_input_tokens, total.output_tokens, total.total_tokens]
                .map(|number| number.0)
        });
        let counts = Counts::from(&*info.last_token_usage);
        let is_repeat =
            std::mem::replace(&mut self.previous_total, total) == total && total.is_some();
        let is_parents = std::mem::take(&mut self.may_repeat_parent);
        // With neither input nor output, it is an estimate of the size after a compaction.
        if is_repeat || is_parents || counts.in_and_out() == [0, 0] {
            return Ok(());
        }

        self.accepted_counts += 1;
        let step_ref = match self.turns.last_mut() {
            Some((Some(turn), accepted)) => {
                *accepted += 1;
                format!("{turn}:{accepted}")
            }
            _ => format!("{}:call:{}", self.thread.id, self.accepted_counts),
        };
        let twin = self.held.take_if(|held| held.counts.in_and_out() == counts.in_and_out());
        self.release(out)?;
        self.context_limit = info.model_context_window.positive().or(self.context_limit);
        if self.is_replay() {
            self.after_compaction = false;
            return Ok(());
        }

        // The record's key, so that a count that comes after the record was given up replaces it.
        let key = match &twin {
            Some(twin) => self.record_key(twin),
            None => key(&[HARNESS, &self.thread.id, &step_ref], &[]),
        };
        let draft = Draft { key, order: number, step_ref, at_ms, ..Draft::default() };
        self.call(draft, counts, twin.as_ref().and_then(|twin| twin.model.as_deref()), out)
    }

    fn call(
        &mut self,
        draft: Draft<'_>,
        counts: Counts,
        model: Option<&str>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let after_compaction = std::mem::take(&mut self.after_compaction);
        let labels = Labels {
            harness: HARNESS,
            session: &self.thread.id,
            parent_session: self.thread.parent.as_deref(),
            project: self.project.as_deref(),
            provider: self.thread.provider.as_deref(),
            model: model.or(self.model.as_deref()),
            service_tier_applied: self.tier.as_deref(),
            effort: self.effort.as_deref(),
            agent_version: self.thread.version.as_deref(),
            context_limit: self.context_limit,
            ..Labels::default()
        };
        out.call(Draft { labels, tokens: counts.tokens(), after_compaction, ..draft })
    }
}

/// The time in the first 48 bits of a version 7 UUID.
fn uuid_v7_ms(id: &str) -> Option<u64> {
    let is_v7 = id.len() == 36 && id.get(13..15) == Some("-7");
    let part = |range| u64::from_str_radix(id.get(range).filter(|_| is_v7)?, 16).ok();
    Some(part(0..8)? << 16 | part(9..13)?)
}
