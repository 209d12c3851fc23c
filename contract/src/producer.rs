//! Checks that a producer runs on its own rows. Readers are more lenient.

use serde_json::{Map, Value};

use crate::StepRow;
use crate::row::APPLIED_TIERS;

/// Why a row must not be sent.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidRow {
    /// It is not a row at all.
    #[error("the row does not decode: {0}")]
    Undecodable(#[from] serde_json::Error),
    /// It has a member that the contract does not name, which could carry content.
    #[error("the row has the unknown member `{0}`")]
    UnknownMember(String),
    /// `reasoning` is not a part of `output`.
    #[error("reasoning is above output")]
    ReasoningAboveOutput,
    /// `prompt` is not the sum of its three parts.
    #[error("prompt is not the sum of input, cache_read and cache_write")]
    PromptIsNotTheSum,
    /// `service_tier_applied` has a value that the contract does not allow there, such as `flex`.
    #[error("service_tier_applied is neither fast nor ultrafast")]
    AppliedTier,
    /// A step that did not miss has a cause.
    #[error("only a warning, a bust or a full_bust has a cause")]
    CauseWithoutMiss,
}

/// Checks that a row's members agree with each other.
///
/// # Errors
/// If `reasoning` is above `output`, `prompt` is not the sum of its parts, or the row has a tier or
/// a cause that it may not have.
pub fn check_row(row: &StepRow) -> Result<(), InvalidRow> {
    if row.reasoning.zip(row.output).is_some_and(|(reasoning, output)| reasoning > output) {
        return Err(InvalidRow::ReasoningAboveOutput);
    }
    if row.tokens().checked_prompt() != Some(row.prompt) {
        return Err(InvalidRow::PromptIsNotTheSum);
    }
    if row.service_tier_applied.as_deref().is_some_and(|tier| !APPLIED_TIERS.contains(&tier)) {
        return Err(InvalidRow::AppliedTier);
    }
    if row.cause.is_some() && !row.verdict.is_miss() {
        return Err(InvalidRow::CauseWithoutMiss);
    }
    Ok(())
}

/// Decodes a row strictly: [`check_row`], and no member but the contract's.
///
/// ```
/// let row = br#"{"cursor":"c1","harness":"pi","source":"file","step_ref":"a","session":"s",
///     "occurred_at_ms":1,"prompt":0,"verdict":"unknown","prompt_dropped":false,"text":"hi"}"#;
/// let error = stepfeed_contract::check_row_json(row).unwrap_err();
/// assert_eq!(error.to_string(), "the row has the unknown member `text`");
/// ```
///
/// # Errors
/// Any [`InvalidRow`].
pub fn check_row_json(json: &[u8]) -> Result<StepRow, InvalidRow> {
    let row: StepRow = serde_json::from_slice(json)?;
    let written: Map<String, Value> = serde_json::from_slice(json)?;
    if let Some(name) = written.keys().find(|name| !StepRow::MEMBERS.contains(&name.as_str())) {
        return Err(InvalidRow::UnknownMember(name.clone()));
    }
    check_row(&row)?;
    Ok(row)
}
