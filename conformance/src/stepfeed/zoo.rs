//! The `zoo` area.

use std::fs;

use serde_json::{Value, json};
use stepfeed_zoo_adapter::{Error, MESSAGES_FILE, SkipReason, TASK_FILES, Task, UnknownKinds};

use super::members::{column, refused, token_members};
use crate::Breakdown;

pub(super) fn read_task(input: &Value) -> Result<Value, Breakdown> {
    let folder = tempfile::tempdir()?;
    for name in TASK_FILES {
        match &input[name] {
            Value::Null => {}
            Value::String(content) => fs::write(folder.path().join(name), content)?,
            json => fs::write(folder.path().join(name), json.to_string())?,
        }
    }
    let unknown_kinds =
        if input["skip_unknown_kinds"] == true { UnknownKinds::Skip } else { UnknownKinds::Refuse };

    let error =
        match stepfeed_zoo_adapter::read_task(&folder.path().join(MESSAGES_FILE), unknown_kinds) {
            Ok(task) => return observe(&task),
            Err(error) => error,
        };
    let (reason, position) = match error {
        Error::UnknownFormat => ("unknown_format", None),
        Error::Torn { .. } => ("torn", None),
        Error::UnknownKind { position, .. } => ("unknown_kind", Some(position)),
        _ => return Err(error.into()),
    };
    let mut observed = refused(&error, "reason", reason);
    (observed["position"], observed["retryable"]) = (json!(position), json!(error.is_retryable()));
    Ok(observed)
}

fn observe(task: &Task) -> Result<Value, Breakdown> {
    let Task { steps, condenses, skipped, .. } = task;
    let tokens: Result<Vec<_>, _> = steps.iter().map(|step| token_members(step.tokens)).collect();
    let totals = task.totals();
    Ok(json!({
        "none": steps.is_empty(),
        "position": column(steps, |step| step.position),
        "ts": column(steps, |step| step.ts),
        "tokens": tokens?,
        "cost": column(steps, |step| step.cost_usd),
        "cancel_reason": column(steps, |step| step.cancel_reason.as_deref()),
        "model": column(steps, |step| step.model.as_deref()),
        "provider": column(steps, |step| step.provider.as_deref()),
        "after_compaction": column(steps, |step| step.after_compaction),
        "condenses": column(condenses, |call| json!({"ts": call.ts, "cost": call.cost_usd})),
        "skipped": column(skipped, |it| json!({"position": it.position, "reason": name(&it.reason)})),
        "total_tokens": token_members(totals.tokens)?,
        "total_cost": totals.cost_usd,
        "context_tokens": totals.context_tokens,
        "workspace": task.workspace,
        "parent": task.parent,
    }))
}

fn name(reason: &SkipReason) -> &'static str {
    match reason {
        SkipReason::UnparsableText => "unparsable_text",
        SkipReason::BadCount(_) => "bad_count",
        SkipReason::BadTime => "bad_time",
        SkipReason::UnmatchedFinish => "unmatched_finish",
        SkipReason::UnknownKind(_) => "unknown_kind",
        _ => "other",
    }
}
