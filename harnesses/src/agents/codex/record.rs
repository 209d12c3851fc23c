//! The members of a rollout's records that matter.

use serde::{Deserialize, Serialize};
use stepfeed_contract::Tokens;

use super::limits::Report;
use crate::json::{
    Count, Number, Object, Rare, Text, Time, finder, head, leading_value, member_value, quoted,
    tail,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    pub timestamp: Time<'a>,
    pub r#type: Text<'a>,
    pub payload: Object<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Payload<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub info: Object<Info>,
    pub rate_limits: Rare<Report<'a>>,
    pub id: Text<'a>,
    pub cwd: Text<'a>,
    pub git: Rare<Git<'a>>,
    pub cli_version: Text<'a>,
    pub model_provider: Text<'a>,
    pub forked_from_id: Text<'a>,
    pub parent_thread_id: Text<'a>,
    pub session_id: Text<'a>,
    pub source: Rare<Origin<'a>>,
    pub history_base: Option<serde::de::IgnoredAny>,
    pub model: Text<'a>,
    pub effort: Text<'a>,
    pub turn_id: Text<'a>,
    pub thread_id: Text<'a>,
    pub response_id: Text<'a>,
    pub usage: Object<Usage>,
    pub thread_settings: Object<Settings<'a>>,
    pub sandbox_policy: Object<Policy<'a>>,
    pub collaboration_mode: Object<Policy<'a>>,
    pub summary: Text<'a>,
    pub personality: Text<'a>,
    pub comp_hash: Text<'a>,
}

/// A sandbox or a mode. Old versions name a sandbox by `mode`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Policy<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub mode: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Git<'a> {
    #[serde(borrow)]
    pub branch: Text<'a>,
    /// It can hold a user name and a token.
    pub repository_url: Text<'a>,
}

/// A header's `source`, which is an object only for a subagent.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Origin<'a> {
    #[serde(borrow)]
    pub subagent: Object<Subagent<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Subagent<'a> {
    #[serde(borrow)]
    pub thread_spawn: Object<Spawn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Spawn<'a> {
    #[serde(borrow)]
    pub parent_thread_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings<'a> {
    #[serde(borrow)]
    pub service_tier: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Info {
    pub last_token_usage: Object<Usage>,
    pub total_token_usage: Object<RunningTotal>,
    pub model_context_window: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    pub input_tokens: Count,
    pub cached_input_tokens: Count,
    pub cache_write_input_tokens: Count,
    pub output_tokens: Count,
    pub reasoning_output_tokens: Count,
}

/// Only ever compared, and in a long thread larger than any one count.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RunningTotal {
    pub input_tokens: Number,
    pub cached_input_tokens: Number,
    pub output_tokens: Number,
    pub total_tokens: Number,
}

/// One call's counts as Codex has them: `prompt` includes the cache.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Counts {
    pub prompt: Option<u64>,
    pub read: Option<u64>,
    pub written: Option<u64>,
    pub output: Option<u64>,
    pub reasoning: Option<u64>,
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
    pub(super) fn in_and_out(self) -> [u64; 2] {
        [self.prompt.unwrap_or(0), self.output.unwrap_or(0)]
    }

    pub(super) fn tokens(self) -> Tokens {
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

/// A line's type and, for an event, its payload's, as its first bytes show them.
#[derive(Clone, Copy)]
pub(super) struct Kinds<'a> {
    pub outer: &'a [u8],
    pub event: Option<&'a [u8]>,
}

impl<'a> Kinds<'a> {
    pub(super) fn of(line: &'a [u8]) -> Self {
        let kind = |text| member_value(text, finder!(r#""type""#));
        let rest = kind(head(line, 192)).unwrap_or_default();
        let outer = quoted(rest).unwrap_or_default();
        Self { outer, event: (outer == b"event_msg").then(|| quoted(kind(rest)?)).flatten() }
    }

    /// Whether the line holds only conversation.
    pub(super) fn is_bulk(self, line: &[u8]) -> bool {
        const WANTED_EVENTS: [&[u8]; 4] = [b"token_", b"task_", b"turn_", b"thread_"];
        let is_unwanted =
            |event: &[u8]| !WANTED_EVENTS.iter().any(|start| event.starts_with(start));
        let is_bulk = matches!(self.outer, b"response_item" | b"world_state")
            || self.event.is_some_and(is_unwanted);
        // After a crash, a count can be glued to a torn line. Unlike a body, it ends in no string or array.
        is_bulk
            && (matches!(line, [.., b'"' | b']', b'}', b'}'])
                || finder!(r#""token_count""#).find(tail(line, 2_048)).is_none())
    }
}

/// The time and `info` of a `token_count`, if they come where Codex puts them, and the rest of the
/// line. These lines are most of what is parsed, and the rest mostly repeats the last one's.
pub(super) fn token_count(line: &[u8]) -> Option<(Option<u64>, Object<Info>, &[u8])> {
    let opening = finder!(r#"{"type":"token_count","info":"#);
    let at = opening.find(head(line, 192))?;
    let (time, between) = leading_value::<Time<'_>>(line[..at].strip_prefix(br#"{"timestamp":"#)?)?;
    let (info, rest) = leading_value(&line[at + opening.needle().len()..])?;
    let is_alone = between.ends_with(br#","type":"event_msg","payload":"#)
        && !between.contains(&b'{')
        && finder!(r#""payload""#).find(rest).is_none();
    (is_alone && line.ends_with(b"}}")).then(|| (time.ms(), info, rest))
}
