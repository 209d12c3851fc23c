//! One module for each command.

mod doctor;
mod forget;
mod rescan;
mod steps;

use std::process::ExitCode;

use anyhow::Result;

use crate::args::{Args, Command, Paths};
use crate::context::Context;

pub(crate) fn run(Args { command, paths: leading, options }: Args) -> Result<ExitCode> {
    let context = |Paths { paths }| Context::new(options, [leading.paths, paths].concat());
    match command.unwrap_or(Command::Steps(Paths::default())) {
        Command::Steps(paths) => steps::run(&context(paths)?),
        Command::Doctor(paths) => doctor::run(&context(paths)?),
        Command::Forget { yes, paths } => forget::run(&context(paths)?, yes),
        Command::Rescan(paths) => rescan::run(&context(paths)?),
    }
}
