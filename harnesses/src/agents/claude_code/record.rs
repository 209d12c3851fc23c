//! The members of a transcript's records that matter.

use serde::Deserialize;
use stepfeed_contract::Tokens;

use super::HARNESS;
use crate::json::{Count, Flag, List, Object, Rare, Text, Time};
use crate::sighting::key;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub subtype: Text<'a>,
    pub error: Text<'a>,
    pub uuid: Text<'a>,
    pub parent_uuid: Text<'a>,
    pub timestamp: Time<'a>,
    pub session_id: Text<'a>,
    pub agent_id: Text<'a>,
    pub is_sidechain: Flag,
    pub request_id: Text<'a>,
    pub request_session_id: Text<'a>,
    pub forked_from: Object<ForkedFrom<'a>>,
    pub cwd: Text<'a>,
    pub git_branch: Text<'a>,
    pub requested_model: Text<'a>,
    pub version: Text<'a>,
    pub effort: Text<'a>,
    pub per_turn_effort: Text<'a>,
    pub request_ref: Text<'a>,
    pub prompt_cache_requested: Text<'a>,
    pub message: Object<Response<'a>>,
    pub attachment: Rare<Attachment<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ForkedFrom<'a> {
    #[serde(borrow)]
    pub session_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response<'a> {
    #[serde(borrow)]
    pub id: Text<'a>,
    #[serde(rename = "requestId")]
    pub request_id: Text<'a>,
    pub model: Text<'a>,
    pub stop_reason: Text<'a>,
    pub usage: Object<Usage<'a>>,
    pub diagnostics: Object<Diagnostics<'a>>,
    pub content: List<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub name: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attachment<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub source: Text<'a>,
    pub sent: Object<Response<'a>>,
    pub came: Object<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Diagnostics<'a> {
    #[serde(borrow)]
    pub cache_miss_reason: Object<MissReason<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MissReason<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
}

/// The usage of a response, or of one of its iterations.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage<'a> {
    pub input_tokens: Count,
    pub cache_read_input_tokens: Count,
    pub cache_creation_input_tokens: Count,
    pub cache_creation: Object<Lifetimes>,
    pub output_tokens: Count,
    pub output_tokens_details: Object<OutputDetails>,
    #[serde(borrow)]
    pub service_tier: Text<'a>,
    pub inference_geo: Text<'a>,
    pub speed: Text<'a>,
    pub iterations: List<Usage<'a>>,
    pub r#type: Text<'a>,
    pub model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lifetimes {
    pub ephemeral_5m_input_tokens: Count,
    pub ephemeral_1h_input_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OutputDetails {
    pub thinking_tokens: Count,
}

impl Record<'_> {
    pub(super) fn cache_ttl_ms(&self) -> Option<u64> {
        match self.prompt_cache_requested.get()? {
            "5m" => Some(300_000),
            "1h" => Some(3_600_000),
            _ => None,
        }
    }

    /// The region that the request was kept in, unless it could go anywhere.
    pub(super) fn region<'a>(&'a self, usage: &'a Usage<'_>) -> Option<&'a str> {
        // Bedrock's profiles are named `us.anthropic.claude-…`. A plain model id stays in its region.
        let profile = || {
            let (prefix, _) = self.requested_model.get()?.split_once("anthropic.")?;
            let region = prefix.rsplit('/').next()?.trim_end_matches('.');
            Some(if region.is_empty() { "own" } else { region }).filter(|&it| it != "global")
        };
        usage.inference_geo.get().filter(|&geo| geo == "us").or_else(profile)
    }
}

impl Usage<'_> {
    /// Some relays give every response the same id, so the counts are part of a call's key.
    pub(super) fn key(&self, id: &str, iteration: usize) -> u64 {
        let [input, read, written] =
            [self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens]
                .map(Count::or_zero);
        key(&[HARNESS, id], &[input, read, written, iteration as u64])
    }

    pub(super) fn tokens(&self) -> Tokens {
        let short = self.cache_creation.ephemeral_5m_input_tokens;
        let long = self.cache_creation.ephemeral_1h_input_tokens;
        // Behind a gateway the split is zero beside a positive total.
        let split_holds =
            self.cache_creation_input_tokens.0 == Some(short.or_zero() + long.or_zero());
        Tokens {
            input: self.input_tokens.0,
            cache_read: self.cache_read_input_tokens.0,
            cache_write: self.cache_creation_input_tokens.0,
            cache_write_5m: short.0.filter(|_| split_holds),
            cache_write_1h: long.0.filter(|_| split_holds),
            output: self.output_tokens.0,
            // The agent writes 0 when the server sent no count.
            reasoning: self.output_tokens_details.thinking_tokens.0.filter(|&count| count > 0),
        }
    }
}
