//! `stepfeed sync`: updating the store, for a hook or cron.

use std::process::ExitCode;

use anyhow::Result;

use crate::args::{Options, hide};
use crate::context::Context;

const HELP: &str = r#"Example, as a SessionEnd hook in ~/.claude/settings.json:
  "hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "stepfeed sync"}]}]}

Or from cron, with the whole path that `command -v stepfeed` prints:
  stepfeed sync"#;

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["Filters", "format", "json", "prices", "timezone"]))]
#[command(after_help = HELP)]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let is_named = !args.options.paths.is_empty();
    let context = Context::new(args.options)?;
    if is_named {
        return context.update();
    }
    // cron would mail a warning every hour. The next report says what could not be read.
    context.scan(context.stores.find())?;
    Ok(ExitCode::SUCCESS)
}
