//! The report for programs: one JSON object, or its parts as rows of several kinds.

use std::io;

use serde::Serialize;
use stepfeed_insight::{
    Action, Cause, Comparison, Field, Finding, FindingKind, Lifetime, Overview, PeriodTotals,
    Prices, Upgrade, Usd,
};

use super::WORST_SESSIONS;
use super::groups::{self, Groups};
use crate::output::sessions::SessionRecord;
use crate::output::totals::{LossesRecord, TotalsRecord};
use crate::output::{Format, write_document, write_records};

#[derive(Serialize)]
struct Report<'a> {
    totals: TotalsRecord,
    causes: Vec<CauseRecord<'a>>,
    models: Vec<ModelRecord<'a>>,
    worst_sessions: Vec<SessionRecord<'a>>,
    actions: Vec<ActionRecord<'a>>,
    set_apart: Vec<SetApartRecord<'a>>,
    findings: Vec<FindingRecord<'a>>,
    prices: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<groups::Record<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comparison: Vec<PeriodRecord>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Row<'a> {
    Total(&'a TotalsRecord),
    Cause(&'a CauseRecord<'a>),
    Model(&'a ModelRecord<'a>),
    Session(&'a SessionRecord<'a>),
    Finding(&'a FindingRecord<'a>),
    Action(&'a ActionRecord<'a>),
    SetApart(&'a SetApartRecord<'a>),
    Group(&'a groups::Record<'a>),
    Comparison(&'a PeriodRecord),
}

#[derive(Serialize)]
struct PeriodRecord {
    period: &'static str,
    since_ms: u64,
    until_ms: u64,
    #[serde(flatten)]
    totals: TotalsRecord,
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

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct ActionRecord<'a> {
    harness: &'a str,
    /// The causes that it is for, with a space between them.
    cause: String,
    saving_usd: Option<f64>,
    text: &'a str,
    grounds: &'a str,
}

#[derive(Serialize)]
struct SetApartRecord<'a> {
    cause: &'a str,
    #[serde(flatten)]
    losses: LossesRecord,
    text: &'a str,
}

/// Each kind of finding has some of these members.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
struct FindingRecord<'a> {
    finding: &'a str,
    sessions: usize,
    harness: Option<&'a str>,
    model: Option<&'a str>,
    version: Option<&'a str>,
    previous_version: Option<&'a str>,
    lifetime: Option<&'a str>,
    steps: Option<u64>,
    previous_steps: Option<u64>,
    previous_breaks: Option<u64>,
    pauses: Option<u64>,
    prompt: Option<u64>,
    read_tokens: Option<u64>,
    cost_usd: Option<f64>,
    cost_5m_usd: Option<f64>,
    cost_1h_usd: Option<f64>,
    #[serde(flatten)]
    losses: Option<LossesRecord>,
    text: String,
}

#[rustfmt::skip]
const OWN_COLUMNS: &[&str] = &[
    "cause", "advice", "finding", "sessions", "lifetime", "pauses", "cost_5m_usd", "cost_1h_usd", "text",
    "saving_usd", "grounds", "read_tokens", "version", "previous_version", "previous_steps", "previous_breaks",
];

/// Writes the report, unless the format is a table. Returns whether it did.
pub(super) fn write(
    format: Format,
    overview: &Overview,
    groups: &Groups,
    comparison: Option<&Comparison>,
) -> io::Result<bool> {
    let periods =
        comparison.iter().flat_map(|it| [("current", &it.current), ("previous", &it.previous)]);
    let periods = periods.map(|(period, PeriodTotals { since_ms, until_ms, totals, .. })| {
        PeriodRecord { period, since_ms: *since_ms, until_ms: *until_ms, totals: totals.into() }
    });
    let report =
        Report { groups: groups.records(), comparison: periods.collect(), ..overview.into() };
    if format == Format::Json {
        return write_document(&report).map(|()| true);
    }
    let rows = std::iter::once(Row::Total(&report.totals))
        .chain(report.causes.iter().map(Row::Cause))
        .chain(report.models.iter().map(Row::Model))
        .chain(report.worst_sessions.iter().map(Row::Session))
        .chain(report.findings.iter().map(Row::Finding))
        .chain(report.actions.iter().map(Row::Action))
        .chain(report.set_apart.iter().map(Row::SetApart))
        .chain(report.groups.iter().map(Row::Group))
        .chain(report.comparison.iter().map(Row::Comparison));
    let mut columns =
        [&["kind"], SessionRecord::COLUMNS, TotalsRecord::COLUMNS, OWN_COLUMNS].concat();
    let fields = Vec::from_iter(groups.by.iter().map(Field::to_string));
    for name in
        ["period", "since_ms", "until_ms"].into_iter().chain(fields.iter().map(String::as_str))
    {
        columns.extend((!columns.contains(&name)).then_some(name));
    }
    write_records(format, &[&columns], rows)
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
        let set_apart = overview.advice.set_apart.iter().map(|apart| SetApartRecord {
            cause: apart.cause.as_str(),
            losses: (&apart.losses).into(),
            text: apart.text,
        });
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
            actions: overview.advice.actions.iter().map(Into::into).collect(),
            set_apart: set_apart.collect(),
            findings: overview.findings.iter().map(Into::into).collect(),
            prices: Prices::source(),
            groups: Vec::new(),
            comparison: Vec::new(),
        }
    }
}

impl<'a> From<&'a Action> for ActionRecord<'a> {
    fn from(action: &'a Action) -> Self {
        Self {
            harness: &action.harness,
            cause: Vec::from_iter(action.causes.iter().map(Cause::as_str)).join(" "),
            saving_usd: action.saving.usd().map(Usd::dollars),
            text: action.text,
            grounds: &action.grounds,
        }
    }
}

impl<'a> From<&'a Finding> for FindingRecord<'a> {
    fn from(finding: &'a Finding) -> Self {
        let common = || Self {
            finding: finding.kind.as_str(),
            sessions: finding.sessions.len(),
            text: finding.to_string(),
            ..Self::default()
        };
        let of_upgrade = |upgrade: &'a Upgrade, steps| Self {
            harness: Some(&upgrade.harness),
            model: Some(&upgrade.model),
            version: Some(&upgrade.to),
            previous_version: Some(&upgrade.from),
            steps: Some(steps),
            ..common()
        };
        match &finding.kind {
            FindingKind::PlanReminder { losses } => {
                Self { losses: Some(losses.into()), ..common() }
            }
            FindingKind::SameStop { harness, read_tokens, losses } => Self {
                harness: Some(harness),
                read_tokens: Some(*read_tokens),
                losses: Some(losses.into()),
                ..common()
            },
            FindingKind::CountsVanished { upgrade, steps, cost } => {
                Self { cost_usd: cost.usd().map(Usd::dollars), ..of_upgrade(upgrade, *steps) }
            }
            FindingKind::VersionBreaksMore {
                upgrade,
                steps,
                losses,
                steps_before,
                breaks_before,
            } => Self {
                losses: Some(losses.into()),
                previous_steps: Some(*steps_before),
                previous_breaks: Some(*breaks_before),
                ..of_upgrade(upgrade, *steps)
            },
            &FindingKind::Lifetime { used, steps, pauses, cost_5m, cost_1h } => Self {
                lifetime: Some(if used == Lifetime::OneHour { "1h" } else { "5m" }),
                steps: Some(steps),
                pauses: Some(pauses),
                cost_5m_usd: Some(cost_5m.dollars()),
                cost_1h_usd: Some(cost_1h.dollars()),
                ..common()
            },
            &FindingKind::NeverCached { prompt_tokens, cost } => Self {
                prompt: Some(prompt_tokens),
                cost_usd: cost.usd().map(Usd::dollars),
                ..common()
            },
        }
    }
}
