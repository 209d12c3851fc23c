//! `stepfeed rescan`: repairing the store, and correcting it from every file that still exists.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_insight::wording::counted;

use crate::args::{Options, hide};
use crate::context::Context;
use crate::output::{printable, stdout};
use crate::store::{describe_damage, describe_lost};

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["Filters", "format", "json", "prices", "timezone"]))]
#[command(after_help = "Example:\n  stepfeed rescan")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let (feed, zone, mut out) = (&context.feed, &context.zone, stdout());
    let damage = feed.find_damage()?;
    if !damage.is_empty() {
        feed.repair()?;
    }
    feed.reset_positions()?;
    let status = context.update()?;

    for part in &damage {
        writeln!(out, "Was damaged: {}.", printable(&describe_damage(part, zone)))?;
    }
    for calls in &feed.left_out()?.lost {
        writeln!(out, "No file brings back {}.", printable(&describe_lost(calls, zone)))?;
    }
    let steps = feed.list_sessions()?.iter().map(|session| session.steps).sum();
    writeln!(out, "Read every file again. The store has {}.", counted(steps, "step"))?;
    out.flush()?;
    Ok(status)
}
