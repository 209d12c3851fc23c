//! A session as a record, for every command that writes one.

use serde::Serialize;
use stepfeed_insight::{SessionRow, Usd};

use super::totals::TotalsRecord;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct SessionRecord<'a> {
    harness: &'a str,
    session: &'a str,
    parent_session: Option<&'a str>,
    project: Option<&'a str>,
    model: Option<&'a str>,
    first_activity_ms: u64,
    last_activity_ms: u64,
    other_models: usize,
    cost_with_subagents_usd: Option<f64>,
    #[serde(flatten)]
    totals: TotalsRecord,
}

impl SessionRecord<'_> {
    /// Those before the totals' own.
    #[rustfmt::skip]
    pub(crate) const COLUMNS: &'static [&'static str] = &[
        "harness", "session", "parent_session", "project", "model", "first_activity_ms",
        "last_activity_ms", "other_models", "cost_with_subagents_usd",
    ];
}

impl<'a> From<&'a SessionRow> for SessionRecord<'a> {
    fn from(row: &'a SessionRow) -> Self {
        let SessionRow { labels, first_ms, last_ms, totals, .. } = row;
        Self {
            harness: &labels.harness,
            session: &labels.session,
            parent_session: labels.parent_session.as_deref(),
            project: labels.project.as_deref(),
            model: labels.model.as_deref(),
            first_activity_ms: *first_ms,
            last_activity_ms: *last_ms,
            other_models: row.other_models,
            cost_with_subagents_usd: row.with_subagents().cost.usd().map(Usd::dollars),
            totals: totals.into(),
        }
    }
}
