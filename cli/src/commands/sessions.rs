//! `stepfeed sessions`: every session, with its subagents below it.

use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde::Serialize;
use stepfeed_insight::wording::{project_name, thousands, time};
use stepfeed_insight::{SessionRow, SessionTally, Totals};

use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Key, Name};
use crate::output::totals::TotalsRecord;
use crate::output::{Screen, Table, style, write_records};

/// The deepest level of subagents that is indented further.
const MAX_INDENT: usize = 3;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(super) struct SessionRecord<'a> {
    harness: &'a str,
    session: &'a str,
    parent_session: Option<&'a str>,
    project: Option<&'a str>,
    model: Option<&'a str>,
    first_activity_ms: u64,
    last_activity_ms: u64,
    #[serde(flatten)]
    totals: TotalsRecord,
}

impl SessionRecord<'_> {
    /// Those before the totals' own.
    #[rustfmt::skip]
    pub(super) const COLUMNS: &'static [&'static str] = &[
        "harness", "session", "parent_session", "project", "model", "first_activity_ms",
        "last_activity_ms",
    ];
}

impl<'a> From<&'a SessionRow> for SessionRecord<'a> {
    fn from(SessionRow { labels, first_ms, last_ms, totals, .. }: &'a SessionRow) -> Self {
        Self {
            harness: &labels.harness,
            session: &labels.session,
            parent_session: labels.parent_session.as_deref(),
            project: labels.project.as_deref(),
            model: labels.model.as_deref(),
            first_activity_ms: *first_ms,
            last_activity_ms: *last_ms,
            totals: totals.into(),
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed sessions --since 7d --harness codex")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let (tree, status) = context.fresh_view(&SessionTally::default())?;
    let columns = [SessionRecord::COLUMNS, TotalsRecord::COLUMNS];
    let is_written =
        write_records(context.format, &columns, tree.rows.iter().map(SessionRecord::from))?;
    if tree.rows.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        let (mut table, totals) = (table(&tree.rows, &context.zone, true), tree.totals());
        let names = ["Total", "", "", ""].map(str::to_owned);
        table.styled_row(style::HEADING, names.into_iter().chain(figures(&totals)));
        let mut out = Screen::new();
        table.write(&mut out)?;
        out.close(&totals.footnotes())?;
    }
    Ok(status)
}

/// A row for each session. In a tree, a subagent is indented, and shows only what is its own.
pub(super) fn table<'a>(
    rows: impl IntoIterator<Item = &'a SessionRow>,
    zone: &TimeZone,
    is_tree: bool,
) -> Table {
    let names = [Key("Session"), Name("Agent"), Name("Project"), Key("Last step")];
    let mut table =
        Table::new(names.into_iter().chain(["Steps", "Hits", "Cost", "Waste"].map(Figure)));
    for SessionRow { labels, short_id, depth, last_ms, totals, .. } in rows {
        let day = time(*last_ms, zone, "%F");
        let names = if is_tree && *depth > 0 {
            let own_part = short_id.find(['/', ':']).map_or(&**short_id, |at| &short_id[at..]);
            let indent = " ".repeat(MAX_INDENT.min(depth - 1));
            [format!("{indent}└ {own_part}"), String::new(), String::new(), day]
        } else {
            let project = labels.project.as_deref().map_or("-", project_name);
            [short_id.clone(), labels.harness.clone(), project.to_owned(), day]
        };
        table.row(names.into_iter().chain(figures(totals)));
    }
    table
}

fn figures(totals: &Totals) -> [String; 4] {
    [thousands(totals.steps), totals.hits_label(), totals.cost.to_string(), totals.waste_label()]
}
