//! Between the contract's types and the JSON members that vectors give and expect.

use std::fmt::Display;

use serde_json::{Value, json};
use stepfeed_contract::{Cursor, Judgement, Step, StepRow, Tokens};

use crate::{Breakdown, Observed};

/// The observation of a refusal, with the member that tells its kind.
pub(super) fn refused(error: &impl Display, name: &str, kind: impl Into<Value>) -> Value {
    json!({"error": true, "message": error.to_string(), name: kind.into()})
}

fn row_members(step: Step) -> Result<Observed, Breakdown> {
    let row = StepRow::new(Cursor::new(""), step, Judgement::default());
    Ok(serde_json::from_value(serde_json::to_value(row)?)?)
}

/// A step as a row has it, less the cursor and the judgement.
pub(super) fn step_members(step: Step) -> Result<Observed, Breakdown> {
    let mut members = row_members(step)?;
    members.retain(|name, _| !matches!(name.as_str(), "cursor" | "verdict" | "prompt_dropped"));
    Ok(members)
}

/// The known counts under their names in a row, and `prompt`.
pub(super) fn token_members(tokens: Tokens) -> Result<Observed, Breakdown> {
    let mut members = step_members(Step { tokens, ..Step::default() })?;
    members.retain(|name, value| value.is_number() && name != "occurred_at_ms");
    Ok(members)
}

/// A step from the members that a row would have. Those that it lacks are empty or unknown.
pub(super) fn step_of(members: &Value) -> Result<Step, Breakdown> {
    let mut row = row_members(Step::default())?;
    row.extend(members.as_object().ok_or("a step is no object")?.clone());
    Ok(serde_json::from_value::<StepRow>(row.into())?.to_step())
}

/// One member of each item.
pub(super) fn column<'a, T, V: Into<Value>>(items: &'a [T], member: impl Fn(&'a T) -> V) -> Value {
    items.iter().map(member).collect()
}
