//! `stepfeed hourly`, `daily`, `weekly` and `monthly`: tokens, cost and waste per period.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_insight::{Field, Period, PeriodRow, PeriodTally, Totals};

use crate::args::Options;
use crate::context::Context;
use crate::output::totals::TotalsRecord;
use crate::output::{GroupRecord, Names, Screen, TotalsTable, project_names, style, write_records};
use crate::selection::{Grouping, Listing};

#[derive(Serialize)]
struct Record<'a> {
    period: String,
    #[serde(flatten)]
    group: GroupRecord<'a>,
    #[serde(flatten)]
    totals: TotalsRecord,
}

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  stepfeed daily --since 7d --by model\n  stepfeed weekly --by project,branch --sort waste --limit 10"
)]
pub(super) struct Args {
    #[command(flatten)]
    grouping: Grouping,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, period: Period) -> Result<ExitCode> {
    let (by, order) = (args.grouping.fields()?, args.listing.order_for(&args.options)?);
    let context = &Context::new(args.options)?;
    let (mut rows, status) = context.fresh_view(&PeriodTally::new(period, &by))?;
    let mut periods = BTreeMap::<_, Totals>::new();
    rows.iter().for_each(|row| *periods.entry(row.label(period)).or_default() += &row.totals);
    let left_out = order.arrange(&mut rows);

    let records = rows.iter().map(|row| Record {
        period: row.label(period),
        group: GroupRecord { by: &by, values: &row.group },
        totals: (&row.totals).into(),
    });
    let fields: Vec<_> = by.iter().map(Field::to_string).collect();
    let fields: Vec<_> = fields.iter().map(String::as_str).collect();
    let is_written =
        write_records(context.format, &[&["period"], &fields, TotalsRecord::COLUMNS], records)?;
    if rows.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        let mut table = match order.sort {
            None if !by.is_empty() => nested_table(&rows, period, &by, &periods),
            _ => flat_table(&rows, period, &by),
        };
        let totals = periods.values().sum();
        table.table.more(left_out, "row");
        table.row(style::HEADING, "Total".to_owned(), &totals);
        let mut out = Screen::new();
        table.table.write(&mut out)?;
        out.close(&totals.footnotes())?;
    }
    Ok(status)
}

fn flat_table(rows: &[PeriodRow], period: Period, by: &[Field]) -> TotalsTable {
    let names = match period {
        _ if !by.is_empty() => Names::Long,
        Period::Hour => Names::Medium,
        _ => Names::Short,
    };
    let (mut table, projects) = (
        TotalsTable::new(period.heading(), names),
        project_names(by, rows.iter().map(|row| &row.group)),
    );
    for row in rows {
        let label = marked(row.label(period), &row.totals);
        let name = format!("{label} {}", GroupRecord { by, values: &row.group }.name(&projects));
        table.row(style::PLAIN, name.trim_end().to_owned(), &row.totals);
    }
    table
}

/// Each period with its whole totals, and its groups below it.
fn nested_table(
    rows: &[PeriodRow],
    period: Period,
    by: &[Field],
    periods: &BTreeMap<String, Totals>,
) -> TotalsTable {
    let names = if by.len() > 1 { Names::Long } else { Names::Medium };
    let (mut table, projects) = (
        TotalsTable::new(period.heading(), names),
        project_names(by, rows.iter().map(|row| &row.group)),
    );
    for groups in rows.chunk_by(|a, b| (a.start, a.hour) == (b.start, b.hour)) {
        let label = groups[0].label(period);
        table.row(style::PLAIN, marked(label.clone(), &periods[&label]), &periods[&label]);
        for row in groups {
            let name = GroupRecord { by, values: &row.group }.name(&projects);
            table.row(style::ASIDE, format!("  {name}"), &row.totals);
        }
    }
    table
}

/// The footnotes explain the mark.
fn marked(period: String, totals: &Totals) -> String {
    if totals.omissions.is_period_cut { period + "*" } else { period }
}
