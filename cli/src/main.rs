//! The `stepfeed` command: arguments in, terminal output out.

mod analysis;
mod args;
mod command_line;
mod commands;
mod context;
mod live;
mod output;
mod selection;
mod settings;
mod status;
mod store;
mod time_zone;

use std::io;
use std::process::ExitCode;

/// An import frees on one thread what others allocated, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match commands::run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            if let Some(usage) = error.downcast_ref::<clap::Error>() {
                usage.exit();
            }
            output::note(format_args!("error: {error:#}"));
            if matches!(error.downcast_ref(), Some(stepfeed_feed::Error::Damaged)) {
                output::note(
                    "`stepfeed doctor` says what is hit, and `stepfeed rescan` repairs it.",
                );
            }
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
