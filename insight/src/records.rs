//! A break as programs get it, the same from a command and from a server.

use serde::Serialize;

use crate::{Break, Part, Usd};

/// A break, with its step and its advice. An unknown member is left out.
///
/// ```
/// use stepfeed_insight::{Analyst, BreakRecord, BreakTally, demo};
///
/// let list = Analyst::default().view(BreakTally::default(), demo::sessions(1_800_000_000_000));
/// let record = serde_json::to_value(BreakRecord::from(&list.breaks[0]))?;
/// assert_eq!(record["cause"], list.breaks[0].cause.as_str());
/// # Ok::<(), serde_json::Error>(())
/// ```
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct BreakRecord<'a> {
    harness: &'a str,
    session: &'a str,
    step_ref: &'a str,
    occurred_at_ms: u64,
    project: Option<&'a str>,
    model: Option<&'a str>,
    #[serde(flatten)]
    diagnosis: DiagnosisRecord<'a>,
    advice: &'a str,
}

/// What is said of a break, beside the step that it belongs to.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct DiagnosisRecord<'a> {
    cause: &'a str,
    basis: &'a str,
    evidence: String,
    idle_ms: u64,
    lost_tokens: u64,
    wasted_usd: Option<f64>,
    changed: Option<&'a str>,
}

impl BreakRecord<'_> {
    /// The names of the members, in the order of a table's columns.
    #[rustfmt::skip]
    pub const COLUMNS: &'static [&'static str] = &[
        "harness", "session", "step_ref", "occurred_at_ms", "project", "model",
        "cause", "basis", "evidence", "idle_ms", "lost_tokens", "wasted_usd", "advice", "changed",
    ];
}

impl DiagnosisRecord<'_> {
    /// The names of the members, in the order of a table's columns.
    pub const COLUMNS: &'static [&'static str] =
        &["cause", "basis", "evidence", "idle_ms", "lost_tokens", "wasted_usd", "changed"];
}

impl<'a> From<&'a Break> for BreakRecord<'a> {
    fn from(found: &'a Break) -> Self {
        Self {
            harness: &found.labels.harness,
            session: &found.labels.session,
            step_ref: &found.step_ref,
            occurred_at_ms: found.occurred_at_ms,
            project: found.labels.project.as_deref(),
            model: found.labels.model.as_deref(),
            diagnosis: found.into(),
            advice: found.advice(),
        }
    }
}

impl<'a> From<&'a Break> for DiagnosisRecord<'a> {
    fn from(found: &'a Break) -> Self {
        Self {
            cause: found.cause.as_str(),
            basis: found.basis(),
            evidence: found.evidence(),
            idle_ms: found.idle_ms,
            lost_tokens: found.lost_tokens,
            wasted_usd: found.waste.map(Usd::dollars),
            changed: found.changed.map(Part::as_str),
        }
    }
}
