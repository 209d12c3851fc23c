//! `usage.steps.announce`: a runner's events become calls.

use std::sync::Arc;

use stepfeed_call::Call;
use stepfeed_call::limits::{MAX_TEXT_BYTES, MAX_TIME_MS, MAX_TOKENS};
use stepfeed_contract::{Notice, Refusal, RefusalCode};
use stepfeed_runner_ids::{AnnounceRequest, Announcement, StepEvent, StepLabels};

use crate::error::Result;
use crate::feed::Feed;

/// In milliseconds this is in 1973, and in seconds after the year 5000.
const MIN_TIME_MS: u64 = 100_000_000_000;

impl Feed {
    /// `usage.steps.announce`, for one event without labels.
    ///
    /// # Errors
    /// As [`Feed::announce_all`].
    pub fn announce(&self, event: StepEvent) -> Result<Notice> {
        self.announce_all(AnnounceRequest { batch: vec![event.into()] })
    }

    /// `usage.steps.announce`. Each step is served at once, until the agent's own record replaces it.
    ///
    /// # Errors
    /// `invalid_request`, if an event gives no identity, its values are absurd, or its identity was
    /// announced with other values. Nothing of the batch is then stored.
    pub fn announce_all(&self, request: AnnounceRequest) -> Result<Notice> {
        let is_batch = request.batch.len() > 1;
        let refuse = |index: usize, why: String| {
            let message = if is_batch { format!("`batch[{index}]`: {why}") } else { why };
            Refusal::new(RefusalCode::InvalidRequest, message)
        };
        let mut calls = Vec::new();
        for (index, announcement) in request.batch.into_iter().enumerate() {
            let order = announcement.event.seq;
            calls.push((to_call(announcement).map_err(|why| refuse(index, why))?, order));
        }
        self.commit(|writer| {
            for (index, (call, order)) in calls.into_iter().enumerate() {
                let step_ref = call.step_ref.clone();
                if !writer.announce(call, order)? {
                    let why = format!("step {step_ref:?} was already announced with other values");
                    return Err(refuse(index, why).into());
                }
            }
            Ok(())
        })?;
        Ok(Notice { through: self.through()? })
    }
}

fn to_call(Announcement { event, labels }: Announcement) -> std::result::Result<Call, String> {
    let given = labels.unwrap_or_default();
    let past_a_limit =
        wrong_time(&event).or_else(|| wrong_count(&event)).or_else(|| wrong_text(&event, &given));
    if let Some(why) = past_a_limit {
        return Err(why);
    }
    let mut call = Call::from(event.into_step().map_err(|error| error.to_string())?);
    if call.tokens.prompt().max(call.tokens.output.unwrap_or(0)) > MAX_TOKENS {
        return Err(format!("the prompt and the output can each have {MAX_TOKENS} tokens at most"));
    }
    // The start is a required member, so 0 is the only way to say that it is not known.
    call.started_at_ms = call.started_at_ms.filter(|&started| started > 0);
    call.after_compaction = given.after_compaction == Some(true);

    let known = |text: Option<String>| text.filter(|text| !text.is_empty());
    let labels = Arc::make_mut(&mut call.labels);
    labels.project = known(given.project);
    labels.branch = known(given.branch);
    labels.parent_session = known(given.parent_session).filter(|it| *it != labels.session);
    labels.agent_version = known(given.harness_version);
    labels.effort = known(given.effort);
    Ok(call)
}

fn wrong_time(event: &StepEvent) -> Option<String> {
    let started = Some(("started_at_ms", event.started_at_ms)).filter(|(_, at_ms)| *at_ms > 0);
    let mut times = [("finished_at_ms", event.finished_at_ms)].into_iter().chain(started);
    let (member, at_ms) = times.find(|(_, at_ms)| !(MIN_TIME_MS..MAX_TIME_MS).contains(at_ms))?;
    let guess = if at_ms < MIN_TIME_MS { "seconds" } else { "a smaller unit" };
    Some(format!("`{member}` must be in Unix milliseconds, and {at_ms} looks like {guess}"))
}

fn wrong_count(event: &StepEvent) -> Option<String> {
    let counts = [
        ("input_tokens", event.input_tokens),
        ("cached_input_tokens", event.cached_input_tokens),
        ("cache_write_tokens", event.cache_write_tokens),
        ("cache_write_5m_tokens", event.cache_write_5m_tokens),
        ("cache_write_1h_tokens", event.cache_write_1h_tokens),
        ("output_tokens", event.output_tokens),
        ("reasoning_tokens", event.reasoning_tokens),
    ];
    let (member, _) = counts.into_iter().find(|(_, count)| *count > Some(MAX_TOKENS))?;
    Some(format!("`{member}` can be {MAX_TOKENS} at most"))
}

/// Only the texts that can be kept, and whose form does not limit them already.
fn wrong_text(event: &StepEvent, labels: &StepLabels) -> Option<String> {
    let texts = [
        ("runner", Some(&event.runner)),
        ("harness", Some(&event.harness)),
        ("session", Some(&event.session)),
        ("run_id", Some(&event.run_id)),
        ("step_id", Some(&event.step_id)),
        ("provider", Some(&event.provider)),
        ("model", Some(&event.model)),
        ("harness_step_ref", event.harness_step_ref.as_ref()),
        ("finish_reason", event.finish_reason.as_ref()),
        ("message_id", event.message_id.as_ref()),
        ("route_decision_id", event.route_decision_id.as_ref()),
        ("project", labels.project.as_ref()),
        ("branch", labels.branch.as_ref()),
        ("parent_session", labels.parent_session.as_ref()),
        ("harness_version", labels.harness_version.as_ref()),
        ("effort", labels.effort.as_ref()),
    ];
    let is_long = |text: &String| text.len() > MAX_TEXT_BYTES;
    let (member, _) = texts.into_iter().find(|(_, text)| text.is_some_and(is_long))?;
    Some(format!("`{member}` can have {MAX_TEXT_BYTES} bytes at most"))
}
