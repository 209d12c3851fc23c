//! `stepfeed completions`: a completion script for a shell.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepfeed completions fish | source")]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(Args { shell }: Args, mut program: clap::Command) -> Result<ExitCode> {
    // The generator panics on a write error, such as a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "stepfeed", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
