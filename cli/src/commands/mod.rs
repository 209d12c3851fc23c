//! One module for each command.

mod breaks;
mod completions;
mod doctor;
mod forget;
mod periods;
mod report;
mod rescan;
mod serve;
mod session;
mod sessions;
mod status;
mod steps;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use stepfeed_insight::Period;

use crate::args::{Args, Command, Paths, usage_error};
use crate::context::Context;
use crate::output::Format;

pub(crate) fn run(Args { command, paths: leading, options }: Args) -> Result<ExitCode> {
    if let (None, Some(word)) = (&command, leading.paths.first())
        && word.to_str().is_some_and(|word| word.chars().all(char::is_alphabetic))
        && !word.exists()
    {
        return Err(usage_error(format_args!("{word:?} is neither a command nor a file")));
    }
    let command = command.unwrap_or(Command::Report(Paths::default()));
    let has_page = matches!(command, Command::Report(_) | Command::Session { .. });
    if options.format == Format::Html && !has_page {
        return Err(usage_error("--format html is for `report` and `session ID`"));
    }
    let context = |Paths { paths }| Context::new(options, [leading.paths, paths].concat());
    match command {
        Command::Report(paths) => report::run(&context(paths)?),
        Command::Breaks(paths) => breaks::run(&context(paths)?),
        Command::Sessions(paths) => sessions::run(&context(paths)?),
        Command::Session { id, paths } => session::run(&context(paths)?, &id),
        Command::Daily(args) => periods::run(&context(args.paths)?, Period::Day, args.by),
        Command::Weekly(args) => periods::run(&context(args.paths)?, Period::Week, args.by),
        Command::Monthly(args) => periods::run(&context(args.paths)?, Period::Month, args.by),
        Command::Status(paths) => status::run(&context(paths)?),
        Command::Steps(paths) => steps::run(&context(paths)?),
        Command::Watch(paths) => watch::run(&context(paths)?),
        Command::Serve { listen, paths } => serve::run(context(paths)?, listen),
        Command::Doctor(paths) => doctor::run(&context(paths)?),
        Command::Forget { yes, paths } => forget::run(&context(paths)?, yes),
        Command::Rescan(paths) => rescan::run(&context(paths)?),
        Command::Completions { shell } => completions::run(shell),
    }
}
