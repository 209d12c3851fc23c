//! `stepfeed status`: one line on the latest session's cache, for a prompt or a status bar.

use std::process::ExitCode;

use anyhow::Result;

use crate::args::{Options, refuse};
use crate::context::Context;
use crate::status::{Day, Facts, LineOptions};
use crate::store::Patience;

const LINE: &str = "{harness} {session} {project} {hits}: {cache} | {break}";
const NO_SESSION: &str = "no session; try `stepfeed doctor` or `stepfeed --demo`";

#[derive(Debug, clap::Args)]
#[command(mut_arg("cause", refuse))]
#[command(after_help = "Example:\n  stepfeed status --project . --short")]
pub(super) struct Args {
    #[command(flatten)]
    line: LineOptions,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let layout = args.line.layout(LINE, args.options.format())?;
    let context = &Context::with_patience(args.options, Patience::Hurry)?;
    let (analyst, exit_status) = (context.analyst()?, context.update()?);
    let (history, now_ms) = (&*context.feed, context.feed.now_ms());

    let facts = analyst.latest_status(history, now_ms)?.map(|status| {
        let harness = &status.session.labels.harness;
        let today =
            layout.needs_day().then(|| analyst.today(history, harness, now_ms)).transpose()?;
        let day = today.map(|today| Day { cost: today.cost_with(&status), window: today.window });
        anyhow::Ok(Facts { status, day, now_ms })
    });
    layout.write(facts.transpose()?.as_ref(), Some(NO_SESSION))?;
    Ok(exit_status)
}
