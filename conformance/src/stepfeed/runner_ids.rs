//! The `runner-ids` area.

use serde::Deserialize;
use serde_json::{Value, json};
use stepfeed_runner_ids::{StepEvent, StepTriple};

use super::{refused, step_members, token_members};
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
