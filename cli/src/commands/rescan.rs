//! `stepfeed rescan`: reading every file again, as is needed after a reader is fixed.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_insight::wording::counted;

use crate::args::{Options, hide};
use crate::context::Context;

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["Filters", "format", "json", "prices", "timezone"]))]
#[command(after_help = "Example:\n  stepfeed rescan")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    context.feed.reset_positions()?;
    let status = context.update()?;
    let steps = context.feed.list_sessions()?.iter().map(|session| session.steps).sum();
    writeln!(
        std::io::stdout(),
        "Read every file again. The store has {}.",
        counted(steps, "step")
    )?;
    Ok(status)
}
