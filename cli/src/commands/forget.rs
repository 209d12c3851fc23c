//! `stepfeed forget`: deleting history.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::tz::TimeZone;
use stepfeed_feed::{Call, Error};
use stepfeed_insight::wording::{counted, thousands, time};
use stepfeed_insight::{Filter, has_bare_m};

use crate::args::{Options, hide, refuse, usage_error};
use crate::context::Context;
use crate::output::{printable, stdout};

/// Longer lists of projects and sessions end in a count of the rest.
const LISTED: usize = 10;

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["format", "json", "prices"]))]
#[command(mut_arg("cause", refuse))]
#[command(after_help = "Example:\n  stepfeed forget --project shop --until 2026-06 --yes")]
pub(super) struct Args {
    /// Delete them. Without this, only show what would go
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(Args { yes, options }: Args) -> Result<ExitCode> {
    let ages = [&options.since, &options.until];
    if let Some(age) = ages.into_iter().flatten().find(|age| has_bare_m(age)) {
        let message = format_args!("{age:?} could be minutes or months; write 6min or 6mo");
        return Err(usage_error(message));
    }
    let is_demo = options.demo;
    let context = &Context::new(options)?;
    if context.filter()? == Filter::default() {
        let message =
            "say what to forget, with --since, --until, --project, --session or --harness";
        return Err(usage_error(message));
    }
    if context.db.is_none() && !is_demo {
        let message =
            "with PATH or --home no history is kept; leave them out, or name one with --db";
        return Err(usage_error(message));
    }
    // What is not read yet would otherwise turn up in the next run.
    let status = context.update()?;
    let filter = context.filter()?;
    let matches = |call: &Call| filter.selects(&call.labels, call.occurred_at_ms);
    let add = |plan: &mut Plan, calls: &[Call]| plan.add(calls, matches);
    let plan = context.feed.fold_sessions(|_| true, Plan::default, add, Plan::merge)?;

    let mut out = stdout();
    plan.write(&mut out, &filter, &context.zone)?;
    // The plan is on the screen before anything is deleted.
    out.flush()?;
    let calls = counted(plan.sessions.values().sum(), "call");
    match (yes, is_demo) {
        (false, _) => writeln!(out, "This would delete {calls} for good. Add --yes to do it.")?,
        (true, true) => writeln!(out, "This is the sample, so nothing was deleted.")?,
        (true, false) => match context.feed.forget(matches) {
            Err(Error::Damaged) => {
                bail!("nothing was deleted, as the store is damaged; run `stepfeed rescan` first")
            }
            Err(error @ Error::NotErased { .. }) => {
                bail!("{error}; run this again when that has ended")
            }
            count => writeln!(out, "Deleted {}.", counted(count?, "call"))?,
        },
    }
    out.flush()?;
    Ok(status)
}

/// The calls that a filter selects, and how many it leaves.
#[derive(Default)]
struct Plan {
    projects: BTreeMap<String, u64>,
    sessions: BTreeMap<String, u64>,
    /// Of each session, the first and the last selected.
    times_ms: Vec<u64>,
    remaining: u64,
}

impl Plan {
    fn add(&mut self, session: &[Call], matches: impl Fn(&Call) -> bool) {
        let selected: Vec<_> = session.iter().filter(|call| matches(call)).collect();
        self.remaining += (session.len() - selected.len()) as u64;
        let Some((first, last)) = selected.first().zip(selected.last()) else { return };
        self.times_ms.extend([first.occurred_at_ms, last.occurred_at_ms]);
        let name = format!("{} {}", first.labels.harness, first.labels.session);
        self.sessions.insert(name, selected.len() as u64);
        for run in selected.chunk_by(|left, right| left.labels.project == right.labels.project) {
            let project = run[0].labels.project.as_deref().unwrap_or("(none)");
            *self.projects.entry(project.to_owned()).or_default() += run.len() as u64;
        }
    }

    fn merge(mut self, other: Self) -> Self {
        for (project, calls) in other.projects {
            *self.projects.entry(project).or_default() += calls;
        }
        self.sessions.extend(other.sessions);
        self.times_ms.extend(other.times_ms);
        self.remaining += other.remaining;
        self
    }

    fn write(&self, out: &mut impl Write, filter: &Filter, zone: &TimeZone) -> io::Result<()> {
        writeln!(out, "Selected   {}", printable(&filter.conditions(zone).join(", ")))?;
        if let Some((first, last)) = self.times_ms.iter().min().zip(self.times_ms.iter().max()) {
            let [first, last] = [first, last].map(|&at_ms| time(at_ms, zone, "%F %R"));
            writeln!(out, "Dates      {first} to {last}")?;
            write_list(out, "Projects", &self.projects)?;
            write_list(out, "Sessions", &self.sessions)?;
        }
        writeln!(out, "Remaining  {}\n", counted(self.remaining, "call"))
    }
}

fn write_list(out: &mut impl Write, title: &str, calls: &BTreeMap<String, u64>) -> io::Result<()> {
    let mut largest_first = Vec::from_iter(calls);
    largest_first.sort_by_key(|&(_, calls)| Reverse(calls));
    for (index, (name, &calls)) in largest_first.into_iter().take(LISTED).enumerate() {
        let title = if index == 0 { title } else { "" };
        writeln!(out, "{title:10} {} ({})", printable(name), counted(calls, "call"))?;
    }
    match calls.len().saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(out, "{:10} and {} more", "", thousands(more as u64)),
    }
}
