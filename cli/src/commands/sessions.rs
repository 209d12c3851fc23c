//! `stepfeed sessions`: every session, with its subagents below it.

use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_insight::wording::{counted, thousands, time};
use stepfeed_insight::{ProjectNames, SessionRow, SessionTally, SessionTree, Totals};

use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Key, Name};
use crate::output::sessions::SessionRecord;
use crate::output::totals::TotalsRecord;
use crate::output::{Screen, Table, style, write_records};
use crate::selection::Listing;

/// The deepest level of subagents that is indented further.
const MAX_INDENT: usize = 3;
/// How many of a session's subagents a list that is cut shows.
const FEW_SUBAGENTS: usize = 3;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed sessions --since 7d --sort cost --limit 10")]
pub(super) struct Args {
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let order = args.listing.order_for(&args.options)?;
    let context = &Context::new(args.options)?;
    let (mut tree, status) = context.fresh_view(&SessionTally::default())?;
    let totals = tree.totals();
    let left_out = tree.arrange(order);
    let columns = [SessionRecord::COLUMNS, TotalsRecord::COLUMNS];
    let is_written =
        write_records(context.format, &columns, tree.rows.iter().map(SessionRecord::from))?;
    if tree.rows.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        let is_cut = order.limit.is_some_and(|limit| limit < usize::MAX);
        let mut table = tree_table(&tree, &context.zone, is_cut);
        table.more(left_out, "session");
        table.styled_row(style::HEADING, sum_cells("Total", &totals));
        let mut out = Screen::new();
        table.write(&mut out)?;
        out.close(&totals.footnotes())?;
    }
    Ok(status)
}

/// A row for each session.
pub(super) fn table<'a>(rows: impl IntoIterator<Item = &'a SessionRow>, zone: &TimeZone) -> Table {
    let mut table = empty_table();
    let rows = Vec::from_iter(rows);
    let projects = project_names(rows.iter().copied());
    rows.into_iter().for_each(|row| table.row(cells(row, 0, &projects, zone)));
    table
}

/// Each session, then its subagents, and then the sum of them all.
fn tree_table(tree: &SessionTree, zone: &TimeZone, is_cut: bool) -> Table {
    let mut table = empty_table();
    let projects = project_names(&tree.rows);
    for family in tree.families() {
        let shown = if is_cut { family.len().min(1 + FEW_SUBAGENTS) } else { family.len() };
        family[..shown].iter().for_each(|row| table.row(cells(row, row.depth, &projects, zone)));
        let hidden = counted((family.len() - shown) as u64, "more subagent");
        table.line((shown < family.len()).then(|| format!("└ and {hidden}")));
        if family[0].has_subagents() {
            table.styled_row(style::ASIDE, sum_cells("= in all", &family[0].with_subagents()));
        }
    }
    table
}

fn project_names<'a>(rows: impl IntoIterator<Item = &'a SessionRow>) -> ProjectNames<'a> {
    ProjectNames::among(rows.into_iter().filter_map(|row| row.labels.project.as_deref()))
}

fn empty_table() -> Table {
    let names = [Key("Session"), Name("Agent"), Name("Project"), Key("Last step")];
    Table::new(names.into_iter().chain(["Steps", "Hits", "Cost", "Waste"].map(Figure)))
}

/// Below its parent, a subagent is indented, and shows only what is its own.
fn cells(
    row: &SessionRow,
    depth: usize,
    projects: &ProjectNames,
    zone: &TimeZone,
) -> impl Iterator<Item = String> {
    let SessionRow { labels, short_id, last_ms, totals, .. } = row;
    let day = time(*last_ms, zone, "%F");
    let names = if depth > 0 {
        let own_part = short_id.find(['/', ':']).map_or(&**short_id, |at| &short_id[at..]);
        let indent = " ".repeat(MAX_INDENT.min(depth - 1));
        [format!("{indent}└ {own_part}"), String::new(), String::new(), day]
    } else {
        let project = labels.project.as_deref().map_or("-", |path| projects.get(path));
        [short_id.clone(), labels.harness.clone(), project.to_owned(), day]
    };
    names.into_iter().chain(figures(totals))
}

fn sum_cells(name: &str, totals: &Totals) -> impl Iterator<Item = String> {
    [name, "", "", ""].map(str::to_owned).into_iter().chain(figures(totals))
}

fn figures(totals: &Totals) -> [String; 4] {
    [thousands(totals.steps), totals.hits_label(), totals.cost.to_string(), totals.waste_label()]
}
