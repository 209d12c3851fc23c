//! `stepfeed limits`: the windows of a plan's usage limits, and what used them.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_insight::wording::{percent, project_name, thousands, time};
use stepfeed_insight::{LimitWindow, Scope, SessionRow, Usd};

use crate::args::Options;
use crate::context::Context;
use crate::output::Column::{Figure, Key, Name};
use crate::output::totals::TotalsRecord;
use crate::output::{Screen, Table, note, style, write_records};
use crate::selection::Listing;

/// How many sessions are named below a window that is open, or whose limit was hit.
const TOP_SESSIONS: usize = 3;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed limits --since 7d --harness claude-code")]
pub(super) struct Args {
    /// Only the windows that are open now
    #[arg(long, visible_alias = "active")]
    open: bool,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Record<'a> {
    harness: &'a str,
    limit: Option<&'a str>,
    window_minutes: u32,
    starts_at_ms: u64,
    resets_at_ms: u64,
    inferred: bool,
    used_percent: Option<f64>,
    limit_hits: usize,
    hit_at_ms: Option<u64>,
    open: bool,
    cost_per_hour_usd: Option<f64>,
    projected_cost_usd: Option<f64>,
    projected_percent: Option<f64>,
    full_at_ms: Option<u64>,
    waste_ratio: Option<f64>,
    #[serde(flatten)]
    totals: TotalsRecord,
    sessions: Vec<SessionShare<'a>>,
}

#[rustfmt::skip]
const COLUMNS: &[&str] = &[
    "harness", "limit", "window_minutes", "starts_at_ms", "resets_at_ms", "inferred", "used_percent",
    "limit_hits", "hit_at_ms", "open", "cost_per_hour_usd", "projected_cost_usd",
    "projected_percent", "full_at_ms", "waste_ratio",
];

/// What a session did in a window, with its subagents.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct SessionShare<'a> {
    session: &'a str,
    project: Option<&'a str>,
    steps: u64,
    cost_usd: Option<f64>,
    wasted_usd: Option<f64>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let order = args.listing.order_for(&args.options)?;
    let context = &Context::new(args.options)?;
    let (analyst, status) = (context.analyst()?, context.update()?);
    let now_ms = context.feed.now_ms();
    let mut windows = analyst.limit_windows(&*context.feed, Scope::All)?;
    let is_empty = windows.is_empty();
    windows.retain(|window| !args.open || window.is_open(now_ms));
    let left_out = order.arrange(&mut windows);

    let records = windows.iter().map(|window| record(window, now_ms));
    let columns = [COLUMNS, TotalsRecord::COLUMNS, &["sessions"]];
    let is_written = write_records(context.format, &columns, records)?;
    if is_empty && analyst.totals_of(&*context.feed)?.is_empty() {
        context.explain_no_steps()?;
    } else if is_empty {
        note("These agents record no limits. To infer one's windows, name it with --harness.");
    } else if !is_written {
        draw(context, &windows, left_out, now_ms)?;
    }
    Ok(status)
}

fn record(window: &LimitWindow, now_ms: u64) -> Record<'_> {
    let pace = window.pace(now_ms);
    let sessions = top_level(window).map(|row| {
        let totals = row.with_subagents();
        SessionShare {
            session: &row.labels.session,
            project: row.labels.project.as_deref(),
            steps: totals.steps,
            cost_usd: totals.cost.usd().map(Usd::dollars),
            wasted_usd: totals.waste().map(Usd::dollars),
        }
    });
    Record {
        harness: &window.harness,
        limit: window.name.as_deref(),
        window_minutes: window.minutes,
        starts_at_ms: window.starts_at_ms,
        resets_at_ms: window.resets_at_ms,
        inferred: window.is_inferred(),
        used_percent: window.used_percent,
        limit_hits: window.hits_ms.len(),
        hit_at_ms: window.hits_ms.first().copied(),
        open: pace.is_some(),
        cost_per_hour_usd: pace.and_then(|it| it.cost_per_hour).map(Usd::dollars),
        projected_cost_usd: pace.and_then(|it| it.projected_cost).map(Usd::dollars),
        projected_percent: pace.and_then(|it| it.projected_percent),
        full_at_ms: pace.and_then(|it| it.full_at_ms),
        waste_ratio: window.totals.waste_share(),
        totals: (&window.totals).into(),
        sessions: sessions.collect(),
    }
}

fn top_level(window: &LimitWindow) -> impl Iterator<Item = &SessionRow> {
    window.sessions.families().map(|family| &family[0])
}

fn draw(context: &Context, windows: &[LimitWindow], left_out: usize, now_ms: u64) -> Result<()> {
    let mut out = Screen::new();
    if windows.is_empty() {
        writeln!(out, "No window is open.")?;
        return Ok(out.flush()?);
    }
    let zone = &context.zone;
    let figures = ["Used", "Sessions", "Steps", "Cost", "Waste", "Share"].map(Figure);
    let mut table =
        Table::new([Name("Agent"), Name("Window"), Key("Resets")].into_iter().chain(figures));
    for window in windows {
        let (totals, pace) = (&window.totals, window.pace(now_ms));
        let style = if window.hits_ms.is_empty() { style::PLAIN } else { style::WASTE };
        let cells = [
            window.harness.clone(),
            window.label() + if totals.omissions.is_period_cut { "*" } else { "" },
            time(window.resets_at_ms, zone, if window.is_inferred() { "%F %R~" } else { "%F %R" }),
            window.used_label(),
            thousands(top_level(window).count() as u64),
            thousands(totals.steps),
            totals.cost.to_string(),
            totals.waste_label(),
            percent(totals.waste_share()),
        ];
        table.styled_row(style, cells);
        let remarks =
            [window.describe_hits(zone), pace.map(|pace| format!("Open. {}", pace.describe(zone)))];
        if remarks.iter().any(Option::is_some) {
            remarks.into_iter().flatten().for_each(|remark| table.remark(remark));
            for row in top_level(window).take(TOP_SESSIONS) {
                table.remark(session_line(row));
            }
        }
    }
    table.more(left_out, "window");
    table.write(&mut out)?;
    Ok(write_notes(out, windows)?)
}

fn session_line(row: &SessionRow) -> String {
    let (id, totals) = (&row.short_id, row.with_subagents());
    let project = row.labels.project.as_deref().map(|path| format!(" ({})", project_name(path)));
    format!("{id}{}: {}, {} wasted", project.unwrap_or_default(), totals.cost, totals.waste_label())
}

fn write_notes(out: Screen, windows: &[LimitWindow]) -> io::Result<()> {
    let mut notes = Vec::new();
    if windows.iter().any(LimitWindow::is_inferred) {
        notes.push(
            "~ Inferred from the times of calls, as the agent recorded no window.".to_owned(),
        );
    }
    if !windows.iter().all(LimitWindow::is_inferred) {
        notes.push("Used is the whole account's share of its limit, on all machines.".to_owned());
    }
    notes.extend(LimitWindow::sum(windows).footnotes());
    out.close(&notes)
}
