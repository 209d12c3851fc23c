//! The status for programs.

use std::io;

use serde::Serialize;
use stepfeed_insight::Usd;

use super::Facts;
use crate::output::sessions::SessionRecord;
use crate::output::totals::TotalsRecord;
use crate::output::{Format, write_document, write_records};

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    session: SessionRecord<'a>,
    cached_tokens: Option<u64>,
    warm: Option<bool>,
    cold_at_ms: Option<u64>,
    at_stake_usd: Option<f64>,
    break_at_ms: Option<u64>,
    break_cause: Option<&'a str>,
    break_wasted_usd: Option<f64>,
    today_cost_usd: Option<f64>,
    window_minutes: Option<u32>,
    resets_at_ms: Option<u64>,
    used_percent: Option<f64>,
}

#[rustfmt::skip]
const OWN_COLUMNS: &[&str] = &[
    "cached_tokens", "warm", "cold_at_ms", "at_stake_usd", "break_at_ms", "break_cause",
    "break_wasted_usd", "today_cost_usd", "window_minutes", "resets_at_ms", "used_percent",
];

/// Writes the record, unless the format is a table. Returns whether it did.
pub(super) fn write(format: Format, facts: Option<&Facts>) -> io::Result<bool> {
    let record = facts.map(Record::from);
    if format == Format::Json {
        return write_document(&record).map(|()| true);
    }
    write_records(format, &[SessionRecord::COLUMNS, TotalsRecord::COLUMNS, OWN_COLUMNS], record)
}

impl<'a> From<&'a Facts> for Record<'a> {
    fn from(Facts { status, day, now_ms }: &'a Facts) -> Self {
        let (outlook, found) = (status.outlook, status.fresh_break.as_ref());
        let window = day.and_then(|day| day.window);
        Self {
            session: (&status.session).into(),
            cached_tokens: outlook.map(|it| it.cached_tokens),
            warm: outlook.and_then(|it| it.is_warm(*now_ms)),
            cold_at_ms: outlook.and_then(|it| it.cold_at_ms()),
            at_stake_usd: outlook.and_then(|it| it.at_stake).map(Usd::dollars),
            break_at_ms: found.map(|it| it.occurred_at_ms),
            break_cause: found.map(|it| it.cause.as_str()),
            break_wasted_usd: found.and_then(|it| it.waste).map(Usd::dollars),
            today_cost_usd: day.and_then(|day| day.cost.usd()).map(Usd::dollars),
            window_minutes: window.map(|it| it.minutes),
            resets_at_ms: window.map(|it| it.resets_at_ms),
            used_percent: window.and_then(|it| it.used_percent),
        }
    }
}
