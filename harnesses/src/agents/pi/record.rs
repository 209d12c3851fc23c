//! The members of a session's entries that matter.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use stepfeed_call::limits::is_believable_cost;
use stepfeed_contract::Tokens;

use crate::json::{Count, Flag, List, Number, Object, Rare, Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Entry<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub id: Text<'a>,
    pub parent_id: Text<'a>,
    pub target_id: Text<'a>,
    pub mode: Text<'a>,
    pub service_tier: Option<&'a RawValue>,
    pub hash: Text<'a>,
    pub timestamp: Time<'a>,
    pub message: Object<Message<'a>>,
    pub cwd: Text<'a>,
    pub thinking_level: Text<'a>,
    pub kind: Text<'a>,
    pub purpose: Text<'a>,
    pub provider: Text<'a>,
    pub model: Text<'a>,
    pub usage: Rare<Usage>,
    /// The kind and content of an extension's own note.
    pub custom_type: Text<'a>,
    pub data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message<'a> {
    #[serde(borrow)]
    pub role: Text<'a>,
    pub provider: Text<'a>,
    pub model: Text<'a>,
    pub usage: Object<Usage>,
    pub stop_reason: Text<'a>,
    pub response_id: Text<'a>,
    /// pi's name for the response's time, then omp's, and omp's time to the first token.
    pub duration_ms: Number,
    pub duration: Number,
    pub ttft: Number,
    pub timestamp: Time<'a>,
    pub thinking_level: Text<'a>,
    pub tool_name: Text<'a>,
    pub tool_call_id: Text<'a>,
    pub details: Object<Details<'a>>,
    pub content: List<Block<'a>>,
    pub response_model: Text<'a>,
    pub upstream_provider: Text<'a>,
    pub upstream_model: Text<'a>,
    /// The parts of the system prompt that a system message sets.
    pub sections: Object<BTreeMap<String, IgnoredAny>>,
    pub tools_added: List<Block<'a>>,
    pub tools_removed: List<Block<'a>>,
    pub api: Text<'a>,
    #[serde(rename = "__openclaw")]
    pub openclaw: Rare<OpenClawNotes>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OpenClawNotes {
    pub mirror_identity: Option<IgnoredAny>,
}

/// A block of a message's content, or a tool's definition.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub name: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Details<'a> {
    #[serde(borrow)]
    pub results: List<Child<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Child<'a> {
    #[serde(borrow)]
    pub messages: List<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Usage {
    pub input: Count,
    pub cache_read: Count,
    pub cache_write: Count,
    pub cache_write1h: Count,
    pub cttl: Object<Lifetimes>,
    pub output: Count,
    pub reasoning: Count,
    pub reasoning_tokens: Count,
    pub cost: Object<Cost>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Lifetimes {
    pub ephemeral5m: Count,
    pub ephemeral1h: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Cost {
    pub total: Number,
    pub total_from_provider: Flag,
}

impl Cost {
    /// Whether the total is the provider's own figure, and not one from the agent's price list.
    pub(super) fn is_billed(&self) -> bool {
        self.total_from_provider.0
            && self.total.0.is_some_and(|it| it == 0.0 || is_believable_cost(it))
    }
}

impl Usage {
    pub(super) fn tokens(&self) -> Tokens {
        // omp leaves a zero out of its split, and pi gives only the longer lifetime.
        let (cache_write_5m, cache_write_1h) = match (self.cttl.get(), self.cache_write1h.0) {
            (Some(split), _) => {
                (Some(split.ephemeral5m.or_zero()), Some(split.ephemeral1h.or_zero()))
            }
            (None, long) => (long.and_then(|long| self.cache_write.0?.checked_sub(long)), long),
        };
        Tokens {
            input: self.input.0,
            cache_read: self.cache_read.0,
            cache_write: self.cache_write.0,
            cache_write_5m,
            cache_write_1h,
            output: self.output.0,
            reasoning: self.reasoning.0.or(self.reasoning_tokens.0),
        }
    }
}
