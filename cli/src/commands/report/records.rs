//! The report for programs: one JSON object, or its parts as rows of several kinds.

use std::io;

use serde::Serialize;
use stepfeed_insight::{Finding, Lifetime, Overview, Prices, Usd};

use super::WORST_SESSIONS;
use crate::commands::sessions::SessionRecord;
use crate::output::totals::{LossesRecord, TotalsRecord};
use crate::output::{Format, write_document, write_records};

#[derive(Serialize)]
struct Report<'a> {
    totals: TotalsRecord,
    causes: Vec<CauseRecord<'a>>,
    models: Vec<ModelRecord<'a>>,
    worst_sessions: Vec<SessionRecord<'a>>,
    findings: Vec<FindingRecord>,
    prices: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Row<'a> {
    Total(&'a TotalsRecord),
    Cause(&'a CauseRecord<'a>),
    Model(&'a ModelRecord<'a>),
    Session(&'a SessionRecord<'a>),
    Finding(&'a FindingRecord),
}

#[derive(Serialize)]
struct CauseRecord<'a> {
    cause: &'a str,
    #[serde(flatten)]
    losses: LossesRecord,
    advice: &'a str,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct ModelRecord<'a> {
    model: Option<&'a str>,
    #[serde(flatten)]
    totals: TotalsRecord,
}

#[derive(Serialize)]
struct FindingRecord {
    #[serde(flatten)]
    figures: Figures,
    text: String,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
enum Figures {
    NeverCached { sessions: u64, prompt: u64, cost_usd: Option<f64> },
    Lifetime { lifetime: &'static str, steps: u64, pauses: u64, cost_5m_usd: f64, cost_1h_usd: f64 },
}

#[rustfmt::skip]
const OWN_COLUMNS: &[&str] = &[
    "cause", "advice", "finding", "sessions", "lifetime", "pauses", "cost_5m_usd", "cost_1h_usd", "text",
];

/// Writes the report, unless the format is a table. Returns whether it did.
pub(super) fn write(format: Format, overview: &Overview) -> io::Result<bool> {
    let report = Report::from(overview);
    if format == Format::Json {
        return write_document(&report).map(|()| true);
    }
    let rows = std::iter::once(Row::Total(&report.totals))
        .chain(report.causes.iter().map(Row::Cause))
        .chain(report.models.iter().map(Row::Model))
        .chain(report.worst_sessions.iter().map(Row::Session))
        .chain(report.findings.iter().map(Row::Finding));
    write_records(
        format,
        &[&["kind"], SessionRecord::COLUMNS, TotalsRecord::COLUMNS, OWN_COLUMNS],
        rows,
    )
}

impl<'a> From<&'a Overview> for Report<'a> {
    fn from(overview: &'a Overview) -> Self {
        let causes = overview.causes.iter().map(|row| CauseRecord {
            cause: row.cause.as_str(),
            losses: (&row.losses).into(),
            advice: row.cause.advice(),
        });
        let models = overview
            .models
            .iter()
            .map(|(model, totals)| ModelRecord { model: model.as_deref(), totals: totals.into() });
        Self {
            totals: (&overview.totals).into(),
            causes: causes.collect(),
            models: models.collect(),
            worst_sessions: overview
                .sessions
                .worst(WORST_SESSIONS)
                .into_iter()
                .map(Into::into)
                .collect(),
            findings: overview.findings.iter().map(Into::into).collect(),
            prices: Prices::source(),
        }
    }
}

impl From<&Finding> for FindingRecord {
    fn from(finding: &Finding) -> Self {
        let figures = match *finding {
            Finding::NeverCached { sessions, prompt_tokens, cost } => Figures::NeverCached {
                sessions,
                prompt: prompt_tokens,
                cost_usd: cost.usd().map(Usd::dollars),
            },
            Finding::Lifetime { used, steps, pauses, cost_5m, cost_1h } => Figures::Lifetime {
                lifetime: if used == Lifetime::OneHour { "1h" } else { "5m" },
                steps,
                pauses,
                cost_5m_usd: cost_5m.dollars(),
                cost_1h_usd: cost_1h.dollars(),
            },
        };
        Self { figures, text: finding.to_string() }
    }
}
