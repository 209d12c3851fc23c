//! The row that the feed sends for a step.

use crate::{Cursor, Judgement, MissCause, RequestSize, Step, StepSource, Tokens, Verdict};

/// The only values that a row's `service_tier_applied` may have.
pub(crate) const APPLIED_TIERS: [&str; 2] = ["fast", "ultrafast"];

/// Declares the two forms of a judged step from the members that they share.
macro_rules! judged_steps {
    ($($shared:tt)*) => {
        wire_object! {
            /// A judged step. Its identity is `harness` and `step_ref`, and the last row of an
            /// identity wins.
            pub struct StepRow: non_exhaustive {
                /// The row's position in the feed.
                cursor: Cursor,
                /// The agent that made the call, or a runner's module id.
                harness: String,
                /// Where the provider learned of the call.
                source: StepSource,
                /// The producer's id for the step, unique within the harness.
                step_ref: String,
                /// The model context that the call belongs to.
                session: String,
                $($shared)*
            }
        }

        wire_object! {
            /// A step of `usage.cache.steps`: a [`StepRow`] less what the reply says of its session.
            pub struct HistoryStep: non_exhaustive {
                /// A number that rises with each commit. It is no cursor of `usage.steps.read`.
                cursor: u64,
                /// The producer's id for the step, unique within the harness.
                step_ref: String,
                $($shared)*
                /// `true` if the row's `source` is `runner`. This member is stepfeed's addition.
                announced?: bool,
            }
        }

        conversions!($($shared)*);
    };
}

macro_rules! conversions {
    ($($(#[$doc:meta])* $member:ident $(?)?: $type:ty,)*) => {
        impl HistoryStep {
            /// A row as the history has it, with the number of its commit.
            pub fn new(cursor: u64, row: StepRow) -> Self {
                let announced = (row.source == StepSource::Runner).then_some(true);
                Self { cursor, step_ref: row.step_ref, announced, $($member: row.$member),* }
            }

            /// The step as a row. Its cursor is the number in decimal, from which no feed reads on.
            pub fn into_row(self, harness: &str, session: &str) -> StepRow {
                let is_announced = self.announced == Some(true);
                StepRow {
                    cursor: Cursor::new(self.cursor.to_string()),
                    harness: harness.to_owned(),
                    source: if is_announced { StepSource::Runner } else { StepSource::File },
                    step_ref: self.step_ref,
                    session: session.to_owned(),
                    $($member: self.$member),*
                }
            }
        }
    };
}

judged_steps! {
    /// The run, for a runner's step.
    run_id?: String,
    /// Unix milliseconds.
    occurred_at_ms: u64,
    /// Who served the call.
    provider?: String,
    /// The model's id.
    model?: String,
    /// The tier asked for, if it is `fast` or `ultrafast`.
    service_tier_applied?: String,
    /// The tier that the provider says it served.
    service_tier_served?: String,
    /// See [`Tokens::input`].
    input?: u64,
    /// See [`Tokens::cache_read`].
    cache_read?: u64,
    /// See [`Tokens::cache_write`].
    cache_write?: u64,
    /// See [`Tokens::cache_write_5m`].
    cache_write_5m?: u64,
    /// See [`Tokens::cache_write_1h`].
    cache_write_1h?: u64,
    /// See [`Tokens::output`].
    output?: u64,
    /// See [`Tokens::reasoning`].
    reasoning?: u64,
    /// The producer's stop reason.
    finish?: String,
    /// The model's context window, in tokens.
    context_limit?: u64,
    /// The size of the request, in bytes.
    request_body_len?: u64,
    /// The sum of `input`, `cache_read` and `cache_write`.
    prompt: u64,
    /// See [`Judgement::retention`].
    retention?: f64,
    /// How well the cache held.
    verdict: Verdict,
    /// See [`Judgement::prompt_dropped`].
    prompt_dropped: bool,
    /// See [`Judgement::request_size`].
    request_size?: RequestSize,
    /// See [`Step::message_id`].
    message_id?: String,
    /// See [`Step::started_at_ms`].
    started_at_ms?: u64,
    /// See [`Step::finished_at_ms`].
    finished_at_ms?: u64,
    /// See [`Step::cache_ttl_ms`].
    cache_ttl_ms?: u64,
    /// See [`Step::cache_implicit`].
    cache_implicit?: bool,
    /// See [`Step::warm_up`].
    warm_up?: bool,
    /// See [`Step::account_ref`].
    account_ref?: String,
    /// See [`Step::tools_digest`].
    tools_digest?: String,
    /// See [`Step::system_digest`].
    system_digest?: String,
    /// See [`Step::view_version`].
    view_version?: u64,
    /// See [`Step::signed_floor`].
    signed_floor?: String,
    /// See [`Step::sent_to_last_content_ms`].
    sent_to_last_content_ms?: u64,
    /// See [`Step::first_to_last_content_ms`].
    first_to_last_content_ms?: u64,
    /// See [`Step::route_decision_id`].
    route_decision_id?: String,
    /// See [`Judgement::cause`].
    cause?: MissCause,
}

impl StepRow {
    /// Puts a step and its judgement at a position in the feed.
    pub fn new(cursor: Cursor, step: Step, judgement: Judgement) -> Self {
        Self {
            cursor,
            harness: step.harness,
            source: step.source,
            step_ref: step.step_ref,
            session: step.session,
            run_id: step.run_id,
            occurred_at_ms: step.occurred_at_ms,
            provider: step.provider,
            model: step.model,
            service_tier_applied: step
                .service_tier_applied
                .filter(|tier| APPLIED_TIERS.contains(&tier.as_str())),
            service_tier_served: step.service_tier_served,
            input: step.tokens.input,
            cache_read: step.tokens.cache_read,
            cache_write: step.tokens.cache_write,
            cache_write_5m: step.tokens.cache_write_5m,
            cache_write_1h: step.tokens.cache_write_1h,
            output: step.tokens.output,
            reasoning: step.tokens.reasoning,
            finish: step.finish,
            context_limit: step.context_limit,
            request_body_len: step.request_body_len,
            prompt: step.tokens.prompt(),
            retention: judgement.retention,
            verdict: judgement.verdict,
            prompt_dropped: judgement.prompt_dropped,
            request_size: judgement.request_size,
            message_id: step.message_id,
            started_at_ms: step.started_at_ms,
            finished_at_ms: step.finished_at_ms,
            cache_ttl_ms: step.cache_ttl_ms,
            cache_implicit: step.cache_implicit,
            warm_up: step.warm_up,
            account_ref: step.account_ref,
            tools_digest: step.tools_digest,
            system_digest: step.system_digest,
            view_version: step.view_version,
            signed_floor: step.signed_floor,
            sent_to_last_content_ms: step.sent_to_last_content_ms,
            first_to_last_content_ms: step.first_to_last_content_ms,
            route_decision_id: step.route_decision_id,
            cause: judgement.cause,
        }
    }

    /// The row less its cursor and its judgement.
    pub fn to_step(&self) -> Step {
        let row = self.clone();
        Step {
            harness: row.harness,
            source: row.source,
            step_ref: row.step_ref,
            session: row.session,
            run_id: row.run_id,
            occurred_at_ms: row.occurred_at_ms,
            provider: row.provider,
            model: row.model,
            service_tier_applied: row.service_tier_applied,
            service_tier_served: row.service_tier_served,
            tokens: self.tokens(),
            finish: row.finish,
            context_limit: row.context_limit,
            request_body_len: row.request_body_len,
            message_id: row.message_id,
            started_at_ms: row.started_at_ms,
            finished_at_ms: row.finished_at_ms,
            cache_ttl_ms: row.cache_ttl_ms,
            cache_implicit: row.cache_implicit,
            warm_up: row.warm_up,
            account_ref: row.account_ref,
            tools_digest: row.tools_digest,
            system_digest: row.system_digest,
            view_version: row.view_version,
            signed_floor: row.signed_floor,
            sent_to_last_content_ms: row.sent_to_last_content_ms,
            first_to_last_content_ms: row.first_to_last_content_ms,
            route_decision_id: row.route_decision_id,
        }
    }

    /// The row's token counts.
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input,
            cache_read: self.cache_read,
            cache_write: self.cache_write,
            cache_write_5m: self.cache_write_5m,
            cache_write_1h: self.cache_write_1h,
            output: self.output,
            reasoning: self.reasoning,
        }
    }
}
