//! `stepfeed report`: spend, waste by cause, the worst sessions, and what to do.

mod advice;
mod groups;
mod records;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_insight::wording::{LIST_PRICES, thousands, tokens};
use stepfeed_insight::{Comparison, GroupTally, History, Overview, OverviewTally};

pub(super) use self::advice::write_advice;
use self::groups::Groups;
use super::sessions;
use crate::args::{Options, formats, usage_error};
use crate::context::Context;
use crate::output::Column::{Figure, Name};
use crate::output::totals::headline;
use crate::output::{Format, Screen, Table, style, write_html};
use crate::selection::{Grouping, Listing};

const WORST_SESSIONS: usize = 5;
const BAR_WIDTH: f64 = 28.0;
/// In the store once [`RECIPES`] has been said.
const RECIPES_NOTE: &str = "stepfeed/recipes";
const RECIPES: &str = "Agents delete old records, Claude Code after 30 days. To keep them, and for a \
    status line, see docs/recipes.md, or `stepfeed sync --help` and `stepfeed statusline --help`.";

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(Format::ALL)))]
#[command(mut_arg("sort", |arg| arg.requires("by")), mut_arg("limit", |arg| arg.requires("by")))]
#[command(
    after_help = "Examples:\n  stepfeed report --since 7d --by project,model\n  stepfeed report --since 30d --format html > report.html"
)]
pub(super) struct Args {
    #[command(flatten)]
    grouping: Grouping,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    pub options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (by, order) = (args.grouping.fields()?, args.listing.order_for(&args.options)?);
    if !by.is_empty() && args.options.format() == Format::Html {
        return Err(usage_error("--by is not for --format html"));
    }
    let is_named_store_old = args.options.db.as_ref().is_some_and(|path| path.exists());
    let context = &Context::new(args.options)?;
    let analyst = context.analyst()?;
    let status = context.update()?;
    let history = &*context.feed;
    let (mut overview, groups) = match by.is_empty() {
        true => (analyst.view_of(history, &OverviewTally::default())?, Vec::new()),
        false => analyst.view_of(history, &(OverviewTally::default(), GroupTally::new(&by)))?,
    };
    let groups = Groups::new(by, groups, order);
    let comparison = analyst.compare(history, &overview, history.now_ms())?;
    // A total of no calls at all can be partial too.
    overview.totals.omissions |= context.feed.unread()?.into();
    let is_written = match context.format {
        Format::Html => {
            write_html(&context.site(&analyst).overview_html(&overview)).map(|()| true)?
        }
        format => records::write(format, &overview, &groups, comparison.as_ref())?,
    };
    if overview.totals.is_empty() {
        context.explain_no_steps()?;
    } else if !is_written {
        let recipes = (!is_named_store_old && is_first_report(context)).then_some(RECIPES);
        draw(&overview, &groups, comparison.as_ref(), recipes, &context.zone)?;
    }
    Ok(status)
}

/// A store that cannot be written is not new, and a hint is not worth an error.
fn is_first_report(Context { db, feed, .. }: &Context) -> bool {
    db.is_some()
        && matches!(feed.note(RECIPES_NOTE), Ok(None))
        && feed.set_note(RECIPES_NOTE, &[]).is_ok()
}

fn draw(
    overview: &Overview,
    groups: &Groups,
    comparison: Option<&Comparison>,
    last_note: Option<&str>,
    zone: &TimeZone,
) -> io::Result<()> {
    let mut out = Screen::new();
    let [money, counts] = headline(&overview.totals);
    out.say(style::HEADING, &money)?;
    out.say(style::PLAIN, &overview.scope())?;
    out.say(style::PLAIN, &counts)?;
    comparison.map_or(Ok(()), |it| out.say(style::PLAIN, &it.describe(zone)))?;
    if !groups.by.is_empty() {
        writeln!(out)?;
        groups.table().write(&mut out)?;
    }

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
    notes.extend(last_note.map(str::to_owned));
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
