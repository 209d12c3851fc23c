//! `stepfeed daily`, `weekly` and `monthly`: tokens, cost and waste per period.

use std::cmp::Reverse;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_insight::wording::{thousands, tokens};
use stepfeed_insight::{GroupBy, Period, PeriodRow, PeriodTally, Totals};

use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Name};
use crate::output::totals::TotalsRecord;
use crate::output::{Screen, Table, style, write_records};

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Record<'a> {
    period: String,
    model: Option<&'a str>,
    project: Option<&'a str>,
    harness: Option<&'a str>,
    #[serde(flatten)]
    totals: TotalsRecord,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed daily --since 7d --by model")]
pub(super) struct Args {
    /// Split each period
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum By {
    Model,
    Project,
    #[value(alias = "agent")]
    Harness,
}

pub(super) fn run(Args { by, options }: Args, period: Period) -> Result<ExitCode> {
    let context = &Context::new(options)?;
    let (by, column): (_, &[_]) = match by {
        None => (None, &[]),
        Some(By::Model) => (Some(GroupBy::Model), &["model"]),
        Some(By::Project) => (Some(GroupBy::Project), &["project"]),
        Some(By::Harness) => (Some(GroupBy::Harness), &["harness"]),
    };
    let (mut rows, status) = context.fresh_view(&PeriodTally::new(period, by))?;
    rows.sort_by_key(|row| (row.start, Reverse(row.totals.cost)));

    let records = rows.iter().map(|row| {
        let group_if = |wanted| row.group.as_deref().filter(|_| by == Some(wanted));
        Record {
            period: period.label(row.start),
            model: group_if(GroupBy::Model),
            project: group_if(GroupBy::Project),
            harness: group_if(GroupBy::Harness),
            totals: (&row.totals).into(),
        }
    });
    let is_written =
        write_records(context.format, &[&["period"], column, TotalsRecord::COLUMNS], records)?;
    if rows.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        draw(&rows, period, by.is_some())?;
    }
    Ok(status)
}

fn draw(rows: &[PeriodRow], period: Period, is_split: bool) -> io::Result<()> {
    let title = match period {
        Period::Day => "Day",
        Period::Week => "Week of",
        Period::Month => "Month",
    };
    // The names of the groups need the room of the first figure.
    let skipped = usize::from(is_split);
    let figures = ["Steps", "Input", "Read", "Written", "Output", "Hits", "Cost", "Waste"];
    let mut table =
        Table::new([Name(title)].into_iter().chain(figures.map(Figure).into_iter().skip(skipped)));
    let mut add = |style, name: String, totals: &Totals| {
        let figures = [
            thousands(totals.steps),
            tokens(totals.tokens.input),
            tokens(totals.tokens.cache_read),
            tokens(totals.tokens.cache_write),
            tokens(totals.tokens.output),
            totals.hits_label(),
            totals.cost.to_string(),
            totals.waste_label(),
        ];
        table.styled_row(style, [name].into_iter().chain(figures.into_iter().skip(skipped)));
    };
    let sum = |rows: &[PeriodRow]| rows.iter().map(|row| &row.totals).sum::<Totals>();

    for groups in rows.chunk_by(|left, right| left.start == right.start) {
        add(style::PLAIN, period.label(groups[0].start), &sum(groups));
        for row in groups.iter().filter(|_| is_split) {
            add(
                style::ASIDE,
                format!("  {}", row.group.as_deref().unwrap_or("(not named)")),
                &row.totals,
            );
        }
    }
    let totals = sum(rows);
    add(style::HEADING, "Total".to_owned(), &totals);

    let mut out = Screen::new();
    table.write(&mut out)?;
    out.close(&totals.footnotes())
}
