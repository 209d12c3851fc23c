//! The members of a transcript's records that matter.

use serde::Deserialize;
use stepfeed_contract::Tokens;

use crate::json::{Count, Flag, List, Object, Rare, Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    pub r#type: Text<'a>,
    pub subtype: Text<'a>,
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
    pub version: Text<'a>,
    pub effort: Text<'a>,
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

impl Usage<'_> {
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
