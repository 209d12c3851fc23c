//! What `watch` has to say besides steps: breaks, and caches that are about to go cold.

use std::sync::Arc;

use serde::Serialize;
use stepfeed_insight::wording::{project_name, tokens};
use stepfeed_insight::{Break, DiagnosisRecord, Labels, Outlook, Usd};

/// What counts as costly for a model with no price.
const COSTLY_TOKENS: u64 = 50_000;

pub(super) enum Event {
    Break(Box<Break>),
    /// A later step gave a break that was reported another cause.
    Corrected(Box<Break>),
    GoingCold(Arc<Labels>, Outlook),
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(super) struct Record<'a> {
    event: &'a str,
    harness: &'a str,
    session: &'a str,
    project: Option<&'a str>,
    model: Option<&'a str>,
    occurred_at_ms: u64,
    message: String,
    step_ref: Option<&'a str>,
    #[serde(flatten)]
    diagnosis: Option<DiagnosisRecord<'a>>,
    cached_tokens: Option<u64>,
    cold_at_ms: Option<u64>,
    at_stake_usd: Option<f64>,
}

pub(super) fn is_costly(price: Option<Usd>, tokens: u64, least: Usd) -> bool {
    price.map_or(tokens >= COSTLY_TOKENS, |price| price >= least)
}

impl Event {
    fn labels(&self) -> &Labels {
        match self {
            Self::Break(found) | Self::Corrected(found) => &found.labels,
            Self::GoingCold(labels, _) => labels,
        }
    }

    /// The event in words. Right below its step, a break need not name its session.
    pub(super) fn message(&self, is_below_its_step: bool, now_ms: u64) -> String {
        let labels = self.labels();
        let project = labels.project.as_deref().map(|path| format!(" ({})", project_name(path)));
        let name = format!("{} {}{}", labels.harness, labels.session, project.unwrap_or_default());
        let (lead, found) = match self {
            Self::Break(found) if is_below_its_step => ("break".to_owned(), found),
            Self::Break(found) => (format!("break in {name}"), found),
            Self::Corrected(found) => (format!("corrected break in {name}"), found),
            Self::GoingCold(_, outlook) => {
                return format!("going cold: {name}: {}", outlook.describe(now_ms));
            }
        };
        let (cause, lost) = (found.cause.label(), tokens(found.lost_tokens));
        format!("{lead}: {cause} ({}); {lost} lost, {}", found.evidence(), found.waste_label())
    }

    pub(super) fn record(&self, now_ms: u64) -> Record<'_> {
        let labels = self.labels();
        let (event, found, outlook) = match self {
            Self::Break(found) => ("break", Some(&**found), None),
            Self::Corrected(found) => ("break_corrected", Some(&**found), None),
            Self::GoingCold(_, outlook) => ("going_cold", None, Some(outlook)),
        };
        Record {
            event,
            harness: &labels.harness,
            session: &labels.session,
            project: labels.project.as_deref(),
            model: labels.model.as_deref(),
            occurred_at_ms: found.map_or(now_ms, |found| found.occurred_at_ms),
            message: self.message(false, now_ms),
            step_ref: found.map(|found| found.step_ref.as_str()),
            diagnosis: found.map(DiagnosisRecord::from),
            cached_tokens: outlook.map(|it| it.cached_tokens),
            cold_at_ms: outlook.and_then(|it| it.cold_at_ms()),
            at_stake_usd: outlook.and_then(|it| it.at_stake).map(Usd::dollars),
        }
    }
}
