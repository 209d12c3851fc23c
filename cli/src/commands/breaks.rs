//! `stepfeed breaks`: every cache break, costliest first.

use std::collections::HashMap;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_insight::wording::{time, tokens};
use stepfeed_insight::{Break, BreakTally, Usd, short_ids};

use super::report::write_advice;
use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Key, Name};
use crate::output::{Screen, Table, style, write_records};
use crate::selection::Listing;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Record<'a> {
    harness: &'a str,
    session: &'a str,
    step_ref: &'a str,
    occurred_at_ms: u64,
    project: Option<&'a str>,
    model: Option<&'a str>,
    #[serde(flatten)]
    diagnosis: Diagnosis<'a>,
    advice: &'a str,
}

/// What is said of a break, beside the step that it belongs to.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(super) struct Diagnosis<'a> {
    cause: &'a str,
    basis: &'a str,
    evidence: String,
    idle_ms: u64,
    lost_tokens: u64,
    wasted_usd: Option<f64>,
}

impl Diagnosis<'_> {
    pub(super) const COLUMNS: &'static [&'static str] =
        &["cause", "basis", "evidence", "idle_ms", "lost_tokens", "wasted_usd"];
}

impl<'a> From<&'a Break> for Diagnosis<'a> {
    fn from(found: &'a Break) -> Self {
        Self {
            cause: found.cause.as_str(),
            basis: found.basis(),
            evidence: found.evidence(),
            idle_ms: found.idle_ms,
            lost_tokens: found.lost_tokens,
            wasted_usd: found.waste.map(Usd::dollars),
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed breaks --since 7d --cause expired --limit 10")]
pub(super) struct Args {
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let order = args.listing.order_for(&args.options)?;
    let context = &Context::new(args.options)?;
    let (mut list, status) = context.fresh_view(&BreakTally::default())?;
    let left_out = list.arrange(order);
    let records = list.breaks.iter().map(|found| Record {
        harness: &found.labels.harness,
        session: &found.labels.session,
        step_ref: &found.step_ref,
        occurred_at_ms: found.occurred_at_ms,
        project: found.labels.project.as_deref(),
        model: found.labels.model.as_deref(),
        diagnosis: found.into(),
        advice: found.cause.advice(),
    });
    let step = ["harness", "session", "step_ref", "occurred_at_ms", "project", "model"];
    let is_written =
        write_records(context.format, &[&step, Diagnosis::COLUMNS, &["advice"]], records)?;
    if list.totals.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        let mut out = Screen::new();
        if !list.breaks.is_empty() {
            let mut table = table(context, &list.breaks)?;
            table.more(left_out, "break");
            table.write(&mut out)?;
            writeln!(out)?;
        }
        out.say(style::HEADING, &list.totals.summary())?;
        write_advice(&mut out, list.breaks.iter().map(|found| &found.cause))?;
        out.close(&list.totals.footnotes())?;
    }
    Ok(status)
}

fn table(context: &Context, breaks: &[Break]) -> Result<Table> {
    let sessions = context.feed.list_sessions()?;
    let ids: Vec<_> = sessions.iter().map(|it| it.session.as_str()).collect();
    let short_ids: HashMap<_, _> = ids.iter().copied().zip(short_ids(&ids)).collect();

    let mut table = Table::new([
        Figure("Waste"),
        Key("Cause"),
        Figure("Lost"),
        Key("When"),
        Name("Agent"),
        Key("Session"),
    ]);
    for found in breaks {
        let session = &found.labels.session;
        table.row([
            found.waste_label(),
            found.cause.label(),
            tokens(found.lost_tokens),
            time(found.occurred_at_ms, &context.zone, "%F %R"),
            found.labels.harness.clone(),
            short_ids.get(session.as_str()).unwrap_or(session).clone(),
        ]);
        table.remark(format!("{}: {}", found.basis(), found.evidence()));
    }
    Ok(table)
}
