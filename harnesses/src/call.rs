//! What a reader says about one model call.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stepfeed_contract::{Step, StepSource, Tokens};

/// One model call: the step's wire members, and the facts that a diagnosis needs besides.
///
/// ```
/// use std::sync::Arc;
/// use stepfeed_harnesses::{Call, Labels};
///
/// let labels = Labels { harness: "pi".to_owned(), session: "s1".to_owned(), ..Labels::default() };
/// let call = Call { step_ref: "a".into(), labels: Arc::new(labels), ..Call::default() };
/// assert!(call.is_step());
/// assert_eq!(call.to_step().session, "s1");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The step's id, unique within its harness.
    pub step_ref: String,
    /// Unix milliseconds.
    pub occurred_at_ms: u64,
    /// What the call was for.
    pub kind: CallKind,
    /// The facts that neighbouring calls mostly have in common, and so share.
    pub labels: Arc<Labels>,
    /// The token counts.
    pub tokens: Tokens,
    /// The size of the request in bytes, which only runners report.
    pub request_body_len: Option<u64>,
    /// What the agent itself says that the call cost, in US dollars. Positive when present.
    pub cost_usd: Option<f64>,
    /// Whether the agent marked a compaction between the session's previous step and this one.
    pub after_compaction: bool,
}

/// What a call was for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    /// A turn of the conversation.
    #[default]
    Turn,
    /// The call that writes a compaction's summary.
    Summary,
    /// A replay of the last request, sent to keep the cache alive.
    CacheWarm,
    /// A call that left a cost and no counts. It is part of the spend, but never a step.
    CostOnly,
}

/// The names and settings of a call. None of them is prompt text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Labels<Text = String> {
    /// The agent, or a runner's module id.
    pub harness: Text,
    /// The model context. A subagent has its own.
    pub session: Text,
    /// For a subagent or another side context, the session that started it.
    pub parent_session: Option<Text>,
    /// The folder that the agent worked in.
    pub project: Option<Text>,
    /// Who served the call.
    pub provider: Option<Text>,
    /// The model's id.
    pub model: Option<Text>,
    /// The tier or speed asked for, such as `fast`. Absent for the standard one.
    pub service_tier_applied: Option<Text>,
    /// The tier that the provider says it served.
    pub service_tier_served: Option<Text>,
    /// The reasoning effort asked for.
    pub effort: Option<Text>,
    /// The agent's version.
    pub agent_version: Option<Text>,
    /// The stop reason.
    pub finish: Option<Text>,
    /// The provider's own word for why the cache missed, such as `tools_changed`.
    pub miss_reason: Option<Text>,
    /// The run, for a runner's step.
    pub run_id: Option<Text>,
    /// The model's context window, in tokens.
    pub context_limit: Option<u64>,
}

impl Call {
    /// Whether the call has token counts, and so a row in the feed.
    pub fn is_step(&self) -> bool {
        self.kind != CallKind::CostOnly
    }

    /// The call's wire members, as read from a file.
    pub fn to_step(&self) -> Step {
        let labels = &*self.labels;
        Step {
            harness: labels.harness.clone(),
            source: StepSource::File,
            step_ref: self.step_ref.clone(),
            session: labels.session.clone(),
            run_id: labels.run_id.clone(),
            occurred_at_ms: self.occurred_at_ms,
            provider: labels.provider.clone(),
            model: labels.model.clone(),
            service_tier_applied: labels.service_tier_applied.clone(),
            service_tier_served: labels.service_tier_served.clone(),
            tokens: self.tokens,
            finish: labels.finish.clone(),
            context_limit: labels.context_limit,
            request_body_len: self.request_body_len,
        }
    }
}

impl<Text> Labels<Text> {
    /// The same labels with each text converted.
    pub fn map<'a, To>(&'a self, convert: impl Fn(&'a Text) -> To) -> Labels<To> {
        let optional = |text: &'a Option<Text>| text.as_ref().map(&convert);
        Labels {
            harness: convert(&self.harness),
            session: convert(&self.session),
            parent_session: optional(&self.parent_session),
            project: optional(&self.project),
            provider: optional(&self.provider),
            model: optional(&self.model),
            service_tier_applied: optional(&self.service_tier_applied),
            service_tier_served: optional(&self.service_tier_served),
            effort: optional(&self.effort),
            agent_version: optional(&self.agent_version),
            finish: optional(&self.finish),
            miss_reason: optional(&self.miss_reason),
            run_id: optional(&self.run_id),
            context_limit: self.context_limit,
        }
    }
}
