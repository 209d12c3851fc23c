//! The members of a chat's records that matter.

use serde::Deserialize;

use crate::Tokens;
use crate::agents::split_prompt;
use crate::json::{Count, Number, Object, Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    pub(super) uuid: Text<'a>,
    pub(super) parent_uuid: Text<'a>,
    pub(super) session_id: Text<'a>,
    pub(super) timestamp: Time<'a>,
    pub(super) r#type: Text<'a>,
    pub(super) subtype: Text<'a>,
    pub(super) cwd: Text<'a>,
    pub(super) version: Text<'a>,
    pub(super) git_branch: Text<'a>,
    pub(super) system_payload: Object<Payload<'a>>,
    pub(super) forked_from: Object<ForkedFrom<'a>>,
    pub(super) context_window_size: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ForkedFrom<'a> {
    #[serde(borrow)]
    pub session_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Payload<'a> {
    #[serde(borrow)]
    pub ui_event: Object<Telemetry<'a>>,
    pub info: Object<Compression>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Compression {
    /// 1 is success.
    pub compression_status: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Telemetry<'a> {
    #[serde(borrow, rename = "event.name")]
    pub name: Text<'a>,
    pub model: Text<'a>,
    pub auth_type: Text<'a>,
    pub prompt_id: Text<'a>,
    pub duration_ms: Number,
    pub ttft_ms: Number,
    subagent_id: Text<'a>,
    input_token_count: Count,
    cached_content_token_count: Count,
    output_token_count: Count,
    thoughts_token_count: Count,
    total_token_count: Number,
}

impl Telemetry<'_> {
    pub(super) fn tokens(&self) -> Tokens {
        let [input, output, thoughts] =
            [self.input_token_count, self.output_token_count, self.thoughts_token_count];
        // Google's API counts thoughts beside the output, and only the total shows that.
        let sum = input.or_zero() + output.or_zero() + thoughts.or_zero();
        let beside = thoughts.0.filter(|_| self.total_token_count.0 == Some(sum as f64));
        Tokens {
            output: output.0.map(|output| output + beside.unwrap_or(0)).or(beside),
            reasoning: thoughts.0,
            ..split_prompt([input, self.cached_content_token_count, Count(None)])
        }
    }

    /// A subagent's `prompt_id` is `<session>#<agent>#<round>`. The main context's has no agent.
    pub(super) fn subagent(&self) -> Option<&str> {
        let middle = || Some(self.prompt_id.get()?.split_once('#')?.1.rsplit_once('#')?.0);
        middle().filter(|it| !it.is_empty() && !it.starts_with('#')).or(self.subagent_id.get())
    }
}
