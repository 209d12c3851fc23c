//! `stepfeed statusline`: Claude Code's status line, for the session that it names.

mod input;
mod other_sessions;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_harnesses::{Found, Stores};
use stepfeed_insight::OpenWindow;

use self::input::Input;
use crate::args::{Options, refuse_filters};
use crate::context::Context;
use crate::status::{Day, Facts, LineOptions};
use crate::store::Patience;

const HARNESS: &str = "claude-code";
const LINE: &str = "{cache} | {break} | {cost} session | {today} today | {limit}";
const HELP: &str = r#"Example, in ~/.claude/settings.json:
  "statusLine": {"type": "command", "command": "stepfeed statusline", "refreshInterval": 5}

To try it on the sample:
  stepfeed statusline --demo <<< '{"session_id": "7c41e9a2"}'"#;

#[derive(Debug, clap::Args)]
#[command(mut_args = refuse_filters)]
#[command(after_help = HELP)]
pub(super) struct Args {
    #[command(flatten)]
    line: LineOptions,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let layout = args.line.layout(LINE, args.options.format())?;
    let input = Input::read()?;
    let context = &Context::with_patience(args.options, Patience::Hurry)?;
    let analyst = context.analyst()?;
    context.scan(match &input.transcript {
        Some(transcript) => sources_of(&context.stores, transcript),
        None => context.stores.find(),
    })?;
    let today = other_sessions::today(context, &analyst, HARNESS)?;

    let now_ms = context.feed.now_ms();
    let facts = analyst.status(&*context.feed, HARNESS, &input.session, now_ms)?.map(|status| {
        let cost = today.as_ref().map(|today| today.cost_with(&status)).unwrap_or_default();
        let stored = || OpenWindow::fullest(today?.window, now_ms);
        let window = OpenWindow::fullest(input.windows, now_ms).or_else(stored);
        Facts { status, day: Some(Day { cost, window }), now_ms }
    });
    layout.write(facts.as_ref(), None)?;
    Ok(ExitCode::SUCCESS)
}

/// A transcript, and those of its subagents, which are in a folder of the same name.
fn sources_of(stores: &Stores, transcript: &Path) -> Found {
    // It is written only with the first prompt.
    let Some(transcript) = transcript.canonicalize().ok().filter(|path| path.is_file()) else {
        return Found::default();
    };
    let subagents = Some(transcript.with_extension("")).filter(|folder| folder.is_dir());
    let paths = Vec::from_iter(subagents.into_iter().chain([transcript]));
    let found = stores.find_changed(&paths);
    if found.sources.is_empty() { Stores::named(paths).find() } else { found }
}
