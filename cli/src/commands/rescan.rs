//! `stepfeed rescan`: reading every file again, as is needed after a reader is fixed.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_insight::wording::counted;

use crate::context::Context;

pub(super) fn run(context: &Context) -> Result<ExitCode> {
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
