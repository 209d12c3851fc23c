//! The `runner-ids` area.

use serde::Deserialize;
use serde_json::{Value, json};
use stepfeed_runner_ids::{AnnounceRequest, PiMessage, StepEvent, StepTriple};

use super::members::{column, refused, step_members, step_of, token_members};
use crate::Breakdown;

pub(super) fn decode_event(input: &Value) -> Result<Value, Breakdown> {
    Ok(json!({"valid": StepEvent::deserialize(input).is_ok()}))
}

pub(super) fn event_to_step(input: &Value) -> Result<Value, Breakdown> {
    Ok(match StepEvent::deserialize(input).map(StepEvent::into_step) {
        Err(error) => refused(&error, "code", "malformed"),
        Ok(Err(error)) => refused(&error, "code", "invalid_request"),
        Ok(Ok(step)) => json!({
            "harness": step.harness,
            "step_ref": step.step_ref,
            "tokens": token_members(step.tokens)?,
            "step": step_members(step)?,
        }),
    })
}

pub(super) fn decode_announcement(input: &Value) -> Result<Value, Breakdown> {
    Ok(match AnnounceRequest::deserialize(input) {
        Ok(AnnounceRequest { batch }) => json!({
            "seq": column(&batch, |it| it.event.seq),
            "labels": column(&batch, |it| json!(it.labels)),
        }),
        Err(error) => refused(&error, "code", "malformed"),
    })
}

pub(super) fn format_pi_message(input: &Value) -> Result<Value, Breakdown> {
    let text = |name| input[name].as_str().ok_or("a name is missing");
    let step = step_of(input)?;
    let message = PiMessage {
        entry_id: text("entry_id")?,
        at_ms: step.occurred_at_ms,
        provider: text("provider")?,
        model: text("model")?,
        tokens: step.tokens,
    };
    Ok(json!({"step_ref": message.to_string()}))
}

pub(super) fn format_triple(input: &Value) -> Result<Value, Breakdown> {
    let id = |name| input[name].as_str().ok_or("an id is missing");
    let attempt = input["attempt"].as_u64().ok_or("no `attempt`")?;
    Ok(match StepTriple::new(id("run_id")?, id("step_id")?, attempt) {
        Ok(triple) => json!({"step_ref": triple.to_string()}),
        Err(error) => refused(&error, "code", "invalid_request"),
    })
}

pub(super) fn parse_triple(input: &Value) -> Result<Value, Breakdown> {
    Ok(match input.as_str().ok_or("not a string")?.parse::<StepTriple>() {
        Ok(triple) => json!({
            "run_id": triple.run_id(),
            "step_id": triple.step_id(),
            "attempt": triple.attempt(),
        }),
        Err(_) => json!({"none": true}),
    })
}
