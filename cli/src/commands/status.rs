//! `stepfeed status`: one line on the latest session's cache, for a prompt or a status bar.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_insight::{Analyst, Latest, LatestTally, Usd};

use super::sessions::SessionRecord;
use crate::args::{Options, refuse};
use crate::context::Context;
use crate::output::totals::TotalsRecord;
use crate::output::{Format, printable, write_document, write_records};
use crate::store::Patience;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    session: SessionRecord<'a>,
    cached_tokens: Option<u64>,
    warm: Option<bool>,
    cold_at_ms: Option<u64>,
    at_stake_usd: Option<f64>,
}

const OWN_COLUMNS: &[&str] = &["cached_tokens", "warm", "cold_at_ms", "at_stake_usd"];

#[derive(Debug, clap::Args)]
#[command(mut_arg("cause", refuse))]
#[command(after_help = "Example:\n  stepfeed status --project .")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::with_patience(args.options, Patience::Hurry)?;
    let analyst = context.analyst()?;
    let status = context.update()?;
    let (latest, now_ms) = (latest(context, &analyst)?, context.feed.now_ms());

    let record = latest.as_ref().map(|Latest { session, outlook }| Record {
        session: session.into(),
        cached_tokens: outlook.map(|it| it.cached_tokens),
        warm: outlook.and_then(|it| it.is_warm(now_ms)),
        cold_at_ms: outlook.and_then(|it| it.cold_at_ms()),
        at_stake_usd: outlook.and_then(|it| it.at_stake).map(Usd::dollars),
    });
    let columns = [SessionRecord::COLUMNS, TotalsRecord::COLUMNS, OWN_COLUMNS];
    if context.format == Format::Json {
        write_document(&record)?;
    } else if !write_records(context.format, &columns, record)? {
        let line = latest
            .map_or("no session; try `stepfeed doctor` or `stepfeed --demo`".to_owned(), |it| {
                line(&it, now_ms)
            });
        writeln!(std::io::stdout(), "{}", printable(&line))?;
    }
    Ok(status)
}

/// Loads only the likeliest session, unless a filter may leave its last call out.
fn latest(context: &Context, analyst: &Analyst) -> Result<Option<Latest>> {
    let tally = LatestTally::new(context.feed.now_ms());
    Ok(analyst.view_of(&*context.feed, &tally)?)
}

fn line(Latest { session, outlook }: &Latest, now_ms: u64) -> String {
    let hits = session.totals.hit_ratio().map(|_| format!(" {} hits", session.totals.hits_label()));
    let cache = match outlook {
        Some(outlook) => outlook.describe(now_ms),
        None if hits.is_none() => "not cached, or not reported".to_owned(),
        None => "nothing cached".to_owned(),
    };
    format!("{}{}: {cache}", session.labels.harness, hits.unwrap_or_default())
}
