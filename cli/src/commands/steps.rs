//! `stepfeed steps`: every step, oldest first.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_contract::StepRow;
use stepfeed_insight::wording::{time, tokens};

use crate::args::{Options, hide};
use crate::context::Context;
use crate::output::{Records, printable, stdout};

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["prices"]))]
#[command(after_help = "Example:\n  stepfeed steps --since today --format ndjson")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let status = context.update()?;
    let each_row = |visit: &mut dyn FnMut(&StepRow) -> io::Result<()>| -> Result<()> {
        context.feed.for_each_row(
            |session| context.may_select(session),
            |call| context.filter.selects(&call.labels, call.occurred_at_ms),
            |row| Ok(visit(&row)?),
        )
    };

    let mut out = stdout();
    if let Some(mut records) = Records::new(context.format, StepRow::MEMBERS, &mut out)? {
        each_row(&mut |row| records.write(row))?;
        records.finish()?;
        return Ok(status);
    }
    let mut is_empty = true;
    each_row(&mut |row| {
        if std::mem::take(&mut is_empty) {
            write_header(&mut out)?;
        }
        write_row(&mut out, row, &context.zone)
    })?;
    out.flush()?;
    if is_empty {
        context.explain_no_steps()?;
    }
    Ok(status)
}

pub(super) fn write_header(out: &mut impl Write) -> io::Result<()> {
    write_line(out, ["Time", "Agent", "Session", "Read", "Written", "Input", "Output", "Verdict"])
}

pub(super) fn write_row(out: &mut impl Write, row: &StepRow, zone: &TimeZone) -> io::Result<()> {
    let at = time(row.occurred_at_ms, zone, "%F %R");
    let [read, written, input, output] =
        [row.cache_read, row.cache_write, row.input, row.output].map(tokens);
    let (harness, session) = (printable(&row.harness), printable(&row.session));
    // The ids of one day, and those of subagents, differ at their end.
    let session_end =
        session.char_indices().nth_back(7).map_or(&*session, |(at, _)| &session[at..]);
    write_line(
        out,
        [&at, &harness, session_end, &read, &written, &input, &output, row.verdict.as_str()],
    )
}

/// The widths are fixed, so that rows can be written as they come.
fn write_line(out: &mut impl Write, cells: [&str; 8]) -> io::Result<()> {
    let [at, harness, session, read, written, input, output, verdict] = cells;
    writeln!(
        out,
        "{at:16}  {harness:11.11}  {session:8} {read:>6} {written:>7} {input:>6} {output:>6}  {verdict}"
    )
}
