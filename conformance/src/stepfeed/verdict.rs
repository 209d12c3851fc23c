//! The `verdict` area.

use serde_json::{Value, json};
use stepfeed_contract::{MissCause, RequestSize, Step};

use super::members::{column, step_of};
use crate::Breakdown;

pub(super) fn judge_session(input: &Value) -> Result<Value, Breakdown> {
    let harness = input["harness"].as_str().ok_or("no `harness`")?;
    let steps = input["steps"].as_array().ok_or("no `steps`")?.iter();
    let steps = steps.map(|step| Ok(Step { harness: harness.into(), ..step_of(step)? }));
    let steps = steps.collect::<Result<Vec<_>, Breakdown>>()?;
    let judged = stepfeed_contract::judge_session(&steps);
    Ok(json!({
        "verdict": column(&judged, |step| step.verdict.as_str()),
        "retention": column(&judged, |step| step.retention),
        "prompt_dropped": column(&judged, |step| step.prompt_dropped),
        "request_size": column(&judged, |step| step.request_size.as_ref().map(RequestSize::as_str)),
        "cause": column(&judged, |step| step.cause.as_ref().map(MissCause::as_str)),
    }))
}
