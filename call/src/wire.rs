//! Between a call and the feed's wire members.

use stepfeed_contract::{CauseFacts, Step, StepRow, StepSource};

use crate::{Call, CallKind, Labels};

impl Call {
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
            message_id: self.message_id.clone(),
            warm_up: (self.kind == CallKind::CacheWarm).then_some(true),
            started_at_ms: self.started_at_ms,
            finished_at_ms: self.finished_at_ms,
            sent_to_last_content_ms: self.sent_to_last_content_ms,
            first_to_last_content_ms: self.first_to_last_content_ms,
            account_ref: labels.account_ref.clone(),
            tools_digest: labels.tools_digest.clone(),
            system_digest: labels.system_digest.clone(),
            signed_floor: labels.signed_floor.clone(),
            route_decision_id: labels.route_decision_id.clone(),
            cache_ttl_ms: labels.cache_ttl_ms,
            cache_implicit: labels.cache_implicit.filter(|&implicit| implicit),
            view_version: labels.view_version,
        }
    }

    /// What the contract's cause rules compare, without copying it.
    pub fn cause_facts(&self) -> CauseFacts<'_> {
        let labels = &*self.labels;
        CauseFacts {
            provider: labels.provider.as_deref(),
            model: labels.model.as_deref(),
            account_ref: labels.account_ref.as_deref(),
            tools_digest: labels.tools_digest.as_deref(),
            system_digest: labels.system_digest.as_deref(),
            signed_floor: labels.signed_floor.as_deref(),
            view_version: labels.view_version,
            cache_ttl_ms: labels.cache_ttl_ms,
            started_at_ms: self.started_at_ms,
            finished_at_ms: self.finished_at_ms,
        }
    }
}

impl From<Step> for Call {
    fn from(step: Step) -> Self {
        let labels = Labels {
            provider: step.provider,
            model: step.model,
            service_tier_applied: step.service_tier_applied,
            service_tier_served: step.service_tier_served,
            finish: step.finish,
            run_id: step.run_id,
            context_limit: step.context_limit,
            account_ref: step.account_ref,
            tools_digest: step.tools_digest,
            system_digest: step.system_digest,
            signed_floor: step.signed_floor,
            route_decision_id: step.route_decision_id,
            cache_ttl_ms: step.cache_ttl_ms,
            cache_implicit: step.cache_implicit,
            view_version: step.view_version,
            ..Labels::new(step.harness, step.session)
        };
        Self {
            tokens: step.tokens,
            request_body_len: step.request_body_len,
            kind: if step.warm_up == Some(true) { CallKind::CacheWarm } else { CallKind::Turn },
            message_id: step.message_id,
            started_at_ms: step.started_at_ms,
            finished_at_ms: step.finished_at_ms,
            sent_to_last_content_ms: step.sent_to_last_content_ms,
            first_to_last_content_ms: step.first_to_last_content_ms,
            ..Self::new(step.step_ref, step.occurred_at_ms, labels)
        }
    }
}

/// Lets a follower of the feed analyse its rows. What no row has, such as the project, is unknown.
///
/// ```
/// use stepfeed_call::contract::{Cursor, Judgement, StepRow};
/// use stepfeed_call::{Call, CallKind, Labels};
///
/// let call = Call::new("a", 1_000, Labels::new("pi", "s1")).with_kind(CallKind::CacheWarm);
/// let row = StepRow::new(Cursor::new("1"), call.to_step(), Judgement::default());
/// assert_eq!(Call::from(&row), call);
/// ```
impl From<&StepRow> for Call {
    fn from(row: &StepRow) -> Self {
        row.to_step().into()
    }
}
