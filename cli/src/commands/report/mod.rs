//! `stepfeed report`: spend, waste by cause, the worst sessions, and what to do.

mod advice;
mod records;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_insight::wording::{LIST_PRICES, thousands, tokens};
use stepfeed_insight::{History, Overview, OverviewTally};

pub(super) use self::advice::write_advice;
use super::sessions;
use crate::args::{Options, formats};
use crate::context::Context;
use crate::output::Column::{Figure, Name};
use crate::output::totals::headline;
use crate::output::{Format, Screen, Table, style, write_html};

const WORST_SESSIONS: usize = 5;
const BAR_WIDTH: f64 = 28.0;

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(Format::ALL)))]
#[command(after_help = "Example:\n  stepfeed report --since 30d --format html > report.html")]
pub(super) struct Args {
    #[command(flatten)]
    pub options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let analyst = context.analyst()?;
    let status = context.update()?;
    let mut overview = analyst.view_of(&*context.feed, &OverviewTally::default())?;
    // A total of no calls at all can be partial too.
    overview.totals.omissions |= context.feed.unread()?.into();
    let is_written = match context.format {
        Format::Html => {
            write_html(&context.site(&analyst).overview_html(&overview)).map(|()| true)?
        }
        format => records::write(format, &overview)?,
    };
    if overview.totals.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        draw(&overview, &context.zone)?;
    }
    Ok(status)
}

fn draw(overview: &Overview, zone: &TimeZone) -> io::Result<()> {
    let mut out = Screen::new();
    let [money, counts] = headline(&overview.totals);
    out.say(style::HEADING, &money)?;
    out.say(style::PLAIN, &overview.scope())?;
    out.say(style::PLAIN, &counts)?;

    if !overview.causes.is_empty() {
        writeln!(out)?;
        causes(overview).write(&mut out)?;
    }
    write_advice(&mut out, &overview.advice)?;
    if !overview.findings.is_empty() {
        out.heading("Also")?;
    }
    for finding in &overview.findings {
        out.say_after(style::PLAIN, "- ", &finding.to_string())?;
    }

    let mut notes = overview.caveats();
    let worst = overview.sessions.worst(WORST_SESSIONS);
    if let Some(first) = worst.first() {
        notes.push(format!("Next: `stepfeed breaks`, or `stepfeed session {}`.", first.short_id));
        out.heading("Worst sessions")?;
        sessions::table(worst, zone).write(&mut out)?;
    }
    notes.push(LIST_PRICES.to_owned());
    out.close(&notes)
}

fn causes(overview: &Overview) -> Table {
    let most = overview.causes.iter().filter_map(|row| row.losses.waste.usd()).max();
    let mut table =
        Table::new([Name("Cause"), Figure("Breaks"), Figure("Lost"), Figure("Waste"), Name("")]);
    for row in &overview.causes {
        let share =
            row.losses.waste.usd().zip(most).map(|(usd, most)| usd.dollars() / most.dollars());
        table.row([
            row.cause.label(),
            thousands(row.losses.breaks),
            tokens(row.losses.lost_tokens),
            row.waste_label(),
            "█".repeat((share.unwrap_or(0.0) * BAR_WIDTH).ceil() as usize),
        ]);
    }
    table
}
