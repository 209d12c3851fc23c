//! `stepfeed steps`: every step, oldest first.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_contract::StepRow;
use stepfeed_insight::wording::{time, tokens};
use stepfeed_insight::{Order, Sort, StepList, StepTally};

use crate::args::Options;
use crate::context::Context;
use crate::output::{Records, harness_width, more, printable, stdout};
use crate::selection::Listing;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed steps --since today --format ndjson")]
pub(super) struct Args {
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let order = args.listing.order_for(&args.options)?;
    let context = &Context::new(args.options)?;
    let (analyst, status) = (context.analyst()?, context.update()?);
    // Without a list, rows are written as they are read, in no more memory for a longer history.
    let list = (order != Order::default() || analyst.filter.has_cause())
        .then(|| analyst.view_of(&*context.feed, &StepTally::new(order)))
        .transpose()?;
    let each_row = |visit: &mut dyn FnMut(&StepRow, usize) -> io::Result<()>| -> Result<()> {
        let filter = context.filter()?;
        let Some(list) = &list else {
            return context.feed.for_each_row(
                |session| filter.may_select(session),
                |call| filter.selects(&call.labels, call.occurred_at_ms),
                |row| Ok(visit(&row, 0)?),
            );
        };
        Ok(rows_of(context, list)?.iter().try_for_each(|(place, row)| visit(row, *place))?)
    };

    let mut out = stdout();
    if let Some(mut records) = Records::new(context.format, StepRow::MEMBERS, &mut out)? {
        each_row(&mut |row, _| records.write(row))?;
        records.finish()?;
        return Ok(status);
    }
    let mut is_empty = true;
    each_row(&mut |row, place| {
        let (title, last_cell) = match (order.sort, list.as_ref().map(|it| &it.steps[place])) {
            (Some(Sort::Cost), Some(step)) => ("Cost", step.cost.to_string()),
            (Some(Sort::Waste), Some(step)) => ("Waste", step.waste.to_string()),
            _ => ("Verdict", row.verdict.as_str().to_owned()),
        };
        if std::mem::take(&mut is_empty) {
            write_header(&mut out, title)?;
        }
        write_row(&mut out, row, &last_cell, &context.zone)
    })?;
    if let Some(more) = list.and_then(|list| more(list.left_out, "step")) {
        writeln!(out, "{more}")?;
    }
    out.flush()?;
    if is_empty {
        context.explain_no_steps()?;
    }
    Ok(status)
}

/// The row of each listed step, with its place in the list and in that order.
fn rows_of(context: &Context, list: &StepList) -> Result<Vec<(usize, StepRow)>> {
    let steps = list.steps.iter();
    let places: HashMap<_, _> =
        steps.clone().map(|it| (&*it.labels.harness, &*it.step_ref)).zip(0..).collect();
    let sessions: HashSet<_> = steps.map(|it| &it.labels.session).collect();
    let mut rows = Vec::new();
    context.feed.for_each_row(
        |info| sessions.contains(&info.session),
        |call| places.contains_key(&(&*call.labels.harness, &*call.step_ref)),
        |row| {
            rows.push((places[&(&*row.harness, &*row.step_ref)], row));
            anyhow::Ok(())
        },
    )?;
    rows.sort_by_key(|(place, _)| *place);
    Ok(rows)
}

pub(super) fn write_header(out: &mut impl Write, last: &str) -> io::Result<()> {
    write_line(out, ["Time", "Agent", "Session", "Read", "Written", "Input", "Output", last])
}

pub(super) fn write_row(
    out: &mut impl Write,
    row: &StepRow,
    last_cell: &str,
    zone: &TimeZone,
) -> io::Result<()> {
    let at = time(row.occurred_at_ms, zone, "%F %R");
    let [read, written, input, output] =
        [row.cache_read, row.cache_write, row.input, row.output].map(tokens);
    let (harness, session) = (printable(&row.harness), printable(&row.session));
    // The ids of one day, and those of subagents, differ at their end.
    let session_end =
        session.char_indices().nth_back(7).map_or(&*session, |(at, _)| &session[at..]);
    write_line(out, [&at, &harness, session_end, &read, &written, &input, &output, last_cell])
}

/// The widths are fixed, so that rows can be written as they come.
fn write_line(out: &mut impl Write, cells: [&str; 8]) -> io::Result<()> {
    let [at, harness, session, read, written, input, output, verdict] = cells;
    let width = harness_width();
    writeln!(
        out,
        "{at:16}  {harness:width$.width$}  {session:8} {read:>6} {written:>7} {input:>6} {output:>6}  {verdict}"
    )
}
