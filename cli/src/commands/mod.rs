//! One module for each command, with its options. To add one: a variant, a job and a match arm.

mod breaks;
mod check;
mod completions;
mod doctor;
mod forget;
mod limits;
mod periods;
mod report;
mod rescan;
mod serve;
mod session;
mod sessions;
mod status;
mod statusline;
mod steps;
mod sync;
mod team;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use stepfeed_insight::Period;

use crate::args::usage_error;
use crate::command_line::{command_first, list_by_job};

/// Shows why a coding agent's prompt cache broke, and what it cost.
#[derive(Debug, Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    override_usage = "stepfeed [COMMAND] [OPTIONS] [PATH]...",
    after_help = "Examples:\n  stepfeed --demo\n  stepfeed daily --since 7d --by model"
)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    report: report::Args,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Spend, waste by cause, the worst sessions, and what to do (the default)
    Report(report::Args),
    /// Every cache break, costliest first
    Breaks(breaks::Args),
    /// One session's timeline
    Session(session::Args),
    /// Sessions with their subagents, latest first
    Sessions(sessions::Args),
    /// Tokens, cost and waste per hour
    Hourly(periods::Args),
    /// Tokens, cost and waste per day
    Daily(periods::Args),
    /// Tokens, cost and waste per week, from Monday
    Weekly(periods::Args),
    /// Tokens, cost and waste per month
    Monthly(periods::Args),
    /// The 5-hour and weekly limit windows, and what used them
    #[command(alias = "blocks")]
    Limits(limits::Args),
    /// Every step, oldest first
    Steps(steps::Args),
    /// One line on the latest session's cache, for a prompt or status bar
    Status(status::Args),
    /// Claude Code's status line, for the session that it names on stdin
    Statusline(statusline::Args),
    /// Steps, cache breaks and warnings as they happen
    Watch(watch::Args),
    /// The live feed and the web page
    Serve(serve::Args),
    /// Update the store and print nothing, for a hook or cron
    Sync(sync::Args),
    /// One flat record for each call, with its cost and cause
    Export(team::export::Args),
    /// Merge exports into the history
    Import(team::import::Args),
    /// Send what is new to a ClickHouse database
    Push(team::push::Args),
    /// Merge a ClickHouse database's calls into a store
    Pull(team::pull::Args),
    /// Fail if the cost or the waste is above a limit, or not known
    Check(check::Args),
    /// Where stepfeed looked, what it found, and what it skipped or refused
    Doctor(doctor::Args),
    /// Delete the steps that the filters select from the history
    Forget(forget::Args),
    /// Read every file again from its start, keeping steps whose files are gone
    Rescan(rescan::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// The headings of `--help`, each with its commands.
const JOBS: &[(&str, &[&str])] = &[
    ("Find out why a cache broke", &["report", "breaks", "session"]),
    ("Count usage", &["sessions", "hourly", "daily", "weekly", "monthly", "limits", "steps"]),
    ("Follow your work", &["status", "statusline", "watch", "serve"]),
    ("Share with a team, and gate CI", &["export", "import", "push", "pull", "check"]),
    ("Look after the history", &["sync", "doctor", "rescan", "forget"]),
    ("Set up", &["completions"]),
];

pub(crate) fn run() -> Result<ExitCode> {
    match parse()? {
        Command::Report(args) => report::run(args),
        Command::Breaks(args) => breaks::run(args),
        Command::Session(args) => session::run(args),
        Command::Sessions(args) => sessions::run(args),
        Command::Hourly(args) => periods::run(args, Period::Hour),
        Command::Daily(args) => periods::run(args, Period::Day),
        Command::Weekly(args) => periods::run(args, Period::Week),
        Command::Monthly(args) => periods::run(args, Period::Month),
        Command::Limits(args) => limits::run(args),
        Command::Steps(args) => steps::run(args),
        Command::Status(args) => status::run(args),
        Command::Statusline(args) => statusline::run(args),
        Command::Sync(args) => sync::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Export(args) => team::export::run(args),
        Command::Import(args) => team::import::run(args),
        Command::Push(args) => team::push::run(args),
        Command::Pull(args) => team::pull::run(args),
        Command::Check(args) => check::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Forget(args) => forget::run(args),
        Command::Rescan(args) => rescan::run(args),
        Command::Completions(args) => completions::run(args, Program::command()),
    }
}

fn parse() -> Result<Command> {
    let program = list_by_job(Program::command(), JOBS);
    let words = command_first(&program, std::env::args_os().collect());
    let Program { command, report } =
        Program::from_arg_matches(&program.try_get_matches_from(words)?)?;
    if let Some(word) = report.options.paths.first()
        && word.to_str().is_some_and(|word| word.chars().all(char::is_alphabetic))
        && !word.exists()
    {
        return Err(usage_error(format_args!("{word:?} is neither a command nor a file")));
    }
    Ok(command.unwrap_or(Command::Report(report)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_has_one_job_and_an_example_that_parses() {
        let mut program = Program::command();
        program.build();
        for command in program.get_subcommands().filter(|it| it.get_name() != "help") {
            let name = command.get_name();
            assert_eq!(JOBS.iter().filter(|(_, names)| names.contains(&name)).count(), 1, "{name}");
            let help = command.get_after_help().expect(name).to_string();
            let examples = help.lines().map(str::trim).filter(|it| it.starts_with("stepfeed "));
            let parsed = examples.map(|line| {
                let words = line.split(['|', '>', '<', '#']).next().unwrap().split_whitespace();
                Program::try_parse_from(words).expect(line)
            });
            assert!(parsed.count() > 0, "{name}");
        }
    }
}
