//! From a call to its record.

use stepfeed_call::contract::Verdict;
use stepfeed_call::{Call, Event, Labels, RateLimits, Tokens};
use stepfeed_feed::{Deletion, Identity};
use stepfeed_insight::{Assessment, Usd};

use super::identity::{DELETED, basis_name, hash_text, likeness_text, rank_text};
use super::{Record, Scalar, Text, limit_windows};
use crate::version::VERSION;

/// What is worked out from a call and its history. An import works it out again.
pub(crate) struct Derived<'a> {
    pub assessment: Option<&'a Assessment>,
    pub verdict: Option<&'a Verdict>,
    pub repository: Option<&'a str>,
}

impl<'a> Record<'a> {
    /// `labels` take the place of the call's own.
    pub(crate) fn of_call(
        call: &'a Call,
        labels: &'a Labels,
        identity: &Identity,
        Derived { assessment, verdict, repository }: Derived<'a>,
    ) -> Self {
        // Every member is named, so that a new one does not compile until it is exported.
        let Call {
            step_ref,
            occurred_at_ms,
            kind,
            labels: _,
            tokens,
            request_body_len,
            cost_usd,
            after_compaction,
            events,
            message_id,
            started_at_ms,
            finished_at_ms,
            sent_to_last_content_ms,
            first_to_last_content_ms,
            rate_limits,
        } = call;
        let Labels {
            harness,
            session,
            parent_session,
            project,
            provider,
            model,
            service_tier_applied,
            service_tier_served,
            effort,
            agent_version,
            finish,
            miss_reason,
            run_id,
            branch,
            origin,
            region,
            account_ref,
            tools_digest,
            system_digest,
            signed_floor,
            route_decision_id,
            tags,
            context_limit,
            is_repository,
            cost_is_billed,
            cache_ttl_ms,
            cache_implicit,
            view_version,
        } = labels.map(String::as_str);
        let Tokens {
            input,
            cache_read,
            cache_write,
            cache_write_5m,
            cache_write_1h,
            output,
            reasoning,
        } = *tokens;
        let Identity { key, likeness, rank, order, basis, revision } = *identity;
        let (limit_name, windows) = match rate_limits.as_deref() {
            Some(RateLimits { name, windows }) => (name.as_deref(), &windows[..]),
            None => Default::default(),
        };
        let found = assessment.and_then(|it| it.cache_break.as_deref());
        let is_underpriced = assessment.is_some_and(|it| it.is_underpriced)
            || found.is_some_and(|it| it.is_underpriced);

        Self {
            version: Scalar(Some(VERSION)),
            kind: Text(kind.as_str().into()),
            occurred_at_ms: Scalar(Some(*occurred_at_ms)),
            harness: Text(harness.into()),
            session: Text(session.into()),
            parent_session: Text::of(parent_session),
            step_ref: Text(step_ref.into()),
            tags: Text::of(tags),
            repository: Text::of(repository),
            project: Text::of(project),
            is_repository: Scalar(is_repository),
            origin: Text::of(origin),
            branch: Text::of(branch),
            provider: Text::of(provider),
            model: Text::of(model),

            prompt: Scalar(call.is_step().then(|| tokens.prompt())),
            input: Scalar(input),
            cache_read: Scalar(cache_read),
            cache_write: Scalar(cache_write),
            cache_write_5m: Scalar(cache_write_5m),
            cache_write_1h: Scalar(cache_write_1h),
            output: Scalar(output),
            reasoning: Scalar(reasoning),

            cost_usd: Scalar(assessment.and_then(|it| it.cost).map(Usd::dollars)),
            is_underpriced: Scalar(is_underpriced.then_some(true)),
            verdict: Text::of(verdict.map(Verdict::as_str)),
            cause: Text::of(found.map(|it| it.cause.as_str())),
            lost_tokens: Scalar(found.map(|it| it.lost_tokens)),
            wasted_usd: Scalar(found.and_then(|it| it.waste).map(Usd::dollars)),

            recorded_cost_usd: Scalar(*cost_usd),
            cost_is_billed: Scalar(cost_is_billed),
            agent_version: Text::of(agent_version),
            effort: Text::of(effort),
            service_tier_applied: Text::of(service_tier_applied),
            service_tier_served: Text::of(service_tier_served),
            region: Text::of(region),
            finish: Text::of(finish),
            miss_reason: Text::of(miss_reason),
            events: Text(Vec::from_iter(events.iter().map(Event::as_str)).join(" ").into()),
            after_compaction: Scalar(after_compaction.then_some(true)),
            context_limit: Scalar(context_limit),
            cache_ttl_ms: Scalar(cache_ttl_ms),
            cache_implicit: Scalar(cache_implicit),
            message_id: Text::of(message_id.as_deref()),
            started_at_ms: Scalar(*started_at_ms),
            finished_at_ms: Scalar(*finished_at_ms),
            sent_to_last_content_ms: Scalar(*sent_to_last_content_ms),
            first_to_last_content_ms: Scalar(*first_to_last_content_ms),
            request_body_len: Scalar(*request_body_len),
            account_ref: Text::of(account_ref),
            tools_digest: Text::of(tools_digest),
            system_digest: Text::of(system_digest),
            run_id: Text::of(run_id),
            signed_floor: Text::of(signed_floor),
            route_decision_id: Text::of(route_decision_id),
            view_version: Scalar(view_version),
            limit_name: Text::of(limit_name),
            limit_windows: Text(limit_windows::text(windows).into()),

            source: Text(basis_name(basis).into()),
            key: Text(hash_text(key).into()),
            likeness: Text(likeness_text(likeness)),
            rank: Text(rank_text(rank).into()),
            place: Scalar(Some(order)),
            corrections: Scalar(Some(revision.corrections.into())),
            revised_at_ms: Scalar(Some(revision.at_ms)),
        }
    }

    pub(crate) fn of_deletion(&Deletion { key, likeness, revision }: &Deletion) -> Self {
        Self {
            version: Scalar(Some(VERSION)),
            kind: Text(DELETED.into()),
            key: Text(hash_text(key).into()),
            likeness: Text(likeness_text(likeness)),
            corrections: Scalar(Some(revision.corrections.into())),
            revised_at_ms: Scalar(Some(revision.at_ms)),
            ..Self::default()
        }
    }
}
