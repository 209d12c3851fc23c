//! `stepfeed breaks`: every cache break, costliest first.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_insight::wording::{time, tokens};
use stepfeed_insight::{AdviceTally, Break, BreakRecord, BreakTally};

use super::report::write_advice;
use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Key, Name};
use crate::output::{Screen, Table, style, write_records};
use crate::selection::Listing;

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
    let ((mut list, advice), status) =
        context.fresh_view(&(BreakTally::default(), AdviceTally::default()))?;
    let left_out = list.arrange(order);
    let records = list.breaks.iter().map(BreakRecord::from);
    let is_written = write_records(context.format, &[BreakRecord::COLUMNS], records)?;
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
        write_advice(&mut out, &advice)?;
        out.close(&list.totals.footnotes())?;
    }
    Ok(status)
}

pub(super) fn table(context: &Context, breaks: &[Break]) -> Result<Table> {
    let short_ids = context.short_ids()?;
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
            short_ids.get(session).unwrap_or(session).clone(),
        ]);
        table.remark(format!("{}: {}", found.basis(), found.evidence()));
    }
    Ok(table)
}
