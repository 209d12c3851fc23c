//! Between a call and the feed's wire members.

use stepfeed_contract::{Step, StepSource};

use crate::{Call, Labels};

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
            ..Labels::new(step.harness, step.session)
        };
        Self {
            tokens: step.tokens,
            request_body_len: step.request_body_len,
            ..Self::new(step.step_ref, step.occurred_at_ms, labels)
        }
    }
}
