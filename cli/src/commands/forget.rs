//! `stepfeed forget`: deleting history.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_harnesses::Call;
use stepfeed_insight::{Filter, has_bare_m, wording::counted};

use crate::args::{Options, hide, refuse, usage_error};
use crate::context::Context;

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["format", "json", "prices"]))]
#[command(mut_arg("cause", refuse))]
#[command(after_help = "Example:\n  stepfeed forget --project shop --until 2026-06 --yes")]
pub(super) struct Args {
    /// Delete them. Without this, only count them
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let ages = [&args.options.since, &args.options.until];
    if let Some(age) = ages.into_iter().flatten().find(|age| has_bare_m(age)) {
        let message = format_args!("{age:?} could be minutes or months; write 6min or 6mo");
        return Err(usage_error(message));
    }
    let context = &Context::new(args.options)?;
    if context.filter()? == Filter::default() {
        let message =
            "say what to forget, with --since, --until, --project, --session or --harness";
        return Err(usage_error(message));
    }
    // What is not read yet would otherwise turn up in the next run.
    let status = context.update()?;
    let filter = context.filter()?;
    let matches = |call: &Call| filter.selects(&call.labels, call.occurred_at_ms);
    let outcome = if args.yes {
        format!("Deleted {}.", counted(context.feed.forget(matches)?, "call"))
    } else {
        let count = context.feed.fold_sessions(
            |session| filter.may_select(session),
            || 0,
            |count, calls| *count += calls.iter().filter(|call| matches(call)).count() as u64,
            |left, right| left + right,
        )?;
        format!("This would delete {} for good. Add --yes to do it.", counted(count, "call"))
    };
    writeln!(std::io::stdout(), "{outcome}")?;
    Ok(status)
}
