//! stepfeed's own crates as an implementation. Each module is the adapter of one area.

mod codec;
mod feed;
mod runner_ids;
mod verdict;
mod zoo;

use std::fmt::Display;

use serde_json::{Value, json};
use stepfeed_contract::{Cursor, Judgement, Step, StepRow, Tokens};

use crate::{Breakdown, Implementation, Observed, Question};

/// stepfeed's crates. A `feed` scenario is played on the library and on the server, which must agree.
#[derive(Clone, Copy, Debug)]
pub struct Stepfeed;

impl Implementation for Stepfeed {
    fn covers(&self, area: &str) -> bool {
        matches!(area, "codec" | "feed" | "runner-ids" | "verdict" | "zoo")
    }

    fn observe(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown> {
        let observed = match question {
            Question::Pure { operation, input } => match (area, operation.as_str()) {
                ("codec", "recode") => codec::recode(input),
                ("runner-ids", "decodeEvent") => runner_ids::decode_event(input),
                ("runner-ids", "eventToStep") => runner_ids::event_to_step(input),
                ("runner-ids", "formatTriple") => runner_ids::format_triple(input),
                ("runner-ids", "parseTriple") => runner_ids::parse_triple(input),
                ("verdict", "judgeSession") => verdict::judge_session(input),
                ("zoo", "readTask") => zoo::read_task(input),
                _ => Err(format!("{area} has no operation {operation}").into()),
            },
            Question::Scenario { given, when } => match (area, when.as_str()) {
                ("feed", "playActions") => feed::play_actions(given),
                _ => Err(format!("{area} has no flow {when}").into()),
            },
        };
        Ok(serde_json::from_value(observed?)?)
    }
}

/// The observation of a refusal, with the member that tells its kind.
fn refused(error: &impl Display, name: &str, kind: impl Into<Value>) -> Value {
    json!({"error": true, "message": error.to_string(), name: kind.into()})
}

/// A step as a row has it, less the cursor and the judgement.
fn step_members(step: Step) -> Result<Observed, Breakdown> {
    let row = StepRow::new(Cursor::new(""), step, Judgement::default());
    let mut members: Observed = serde_json::from_value(serde_json::to_value(row)?)?;
    members.retain(|name, _| !matches!(name.as_str(), "cursor" | "verdict" | "prompt_dropped"));
    Ok(members)
}

/// The known counts under their names in a row, and `prompt`.
fn token_members(tokens: Tokens) -> Result<Observed, Breakdown> {
    let mut members = step_members(Step { tokens, ..Step::default() })?;
    members.retain(|name, value| value.is_number() && name != "occurred_at_ms");
    Ok(members)
}

/// A step from the members that a row would have. Those that it lacks are empty or unknown.
fn step_of(members: &Value) -> Step {
    let text = |name| members[name].as_str().map(str::to_owned);
    let count = |name| members[name].as_u64();
    Step {
        harness: text("harness").unwrap_or_default(),
        session: text("session").unwrap_or_default(),
        step_ref: text("step_ref").unwrap_or_default(),
        occurred_at_ms: count("occurred_at_ms").unwrap_or_default(),
        tokens: Tokens {
            input: count("input"),
            cache_read: count("cache_read"),
            cache_write: count("cache_write"),
            output: count("output"),
            ..Tokens::default()
        },
        finish: text("finish"),
        context_limit: count("context_limit"),
        request_body_len: count("request_body_len"),
        ..Step::default()
    }
}

/// One member of each item.
fn column<'a, T, V: Into<Value>>(items: &'a [T], member: impl Fn(&'a T) -> V) -> Value {
    items.iter().map(member).collect()
}
