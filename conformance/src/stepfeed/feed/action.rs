//! What a scenario's `given` holds. The feed's spec page says what each action does.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Script {
    pub(super) now_ms: u64,
    pub(super) actions: Vec<NamedAction>,
}

#[derive(Deserialize)]
pub(super) struct NamedAction {
    /// The name under which the result is reported.
    #[serde(rename = "as")]
    pub(super) name: Option<String>,
    #[serde(flatten)]
    pub(super) action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Action {
    Record { step: Value, times: Option<u64> },
    Request { method: String, params: Value, show: Option<Vec<String>> },
    Compare { cursors: [Value; 2] },
    Advance { ms: u64 },
    Restart,
    ReplaceStore,
    Drain,
    Subscribe { params: Value, times: Option<u64>, retry: Option<bool> },
    Listen { to: String, for_ms: Option<u64> },
    Stall { to: String },
    Cancel { to: String },
}
