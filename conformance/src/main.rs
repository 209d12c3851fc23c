//! The `stepfeed-conformance` command.
#![allow(clippy::print_stderr)]

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};
use stepfeed_conformance::{Breakdown, Process, Stepfeed, Suite, verify_sums};

/// Runs test vectors on stepfeed's crates, or on an implementation in any language.
#[derive(Debug, Parser)]
#[command(name = "stepfeed-conformance", version)]
enum Action {
    /// Verify SHA256SUMS, and run every cases.json and area file below DIR.
    Run(Run),
    /// Check the shape of every cases.json and area file below DIR, and run nothing.
    Validate {
        /// The folder of vectors.
        dir: PathBuf,
    },
}

#[derive(Debug, Args)]
struct Run {
    /// The folder of vectors.
    dir: PathBuf,
    /// Run only the vectors whose id contains TEXT.
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The longest wait for each line of an adapter.
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// An adapter and its arguments. Without one, stepfeed's own crates are tested.
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

fn main() -> ExitCode {
    let outcome = match Action::parse() {
        Action::Run(options) => run(options),
        Action::Validate { dir } => Suite::load(&dir).map_err(Breakdown::from).and_then(|suite| {
            print(&format!("{} vectors are valid", suite.cases.len()))?;
            Ok(ExitCode::SUCCESS)
        }),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&error.to_string()));
        ExitCode::FAILURE
    })
}

fn run(options: Run) -> Result<ExitCode, Breakdown> {
    if verify_sums(&options.dir)? == 0 {
        eprintln!("warning: there is no SHA256SUMS to verify");
    }
    let mut suite = Suite::load(&options.dir)?;
    if let Some(filter) = &options.filter {
        suite.cases.retain(|case| case.id.contains(filter));
        if suite.cases.is_empty() {
            return Err(format!("no vector's id contains {filter:?}").into());
        }
    }
    let report = match options.command.split_first() {
        None => suite.run(&mut Stepfeed),
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            command.args(arguments);
            suite.run(&mut Process::start(command, options.timeout)?)
        }
    };
    print(&match options.format {
        Format::Text => report.to_string(),
        Format::Json => serde_json::to_string_pretty(&report)?,
    })?;
    Ok(if report.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A closed pipe is no error.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", printable(text)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Keeps the text of vectors and adapters from steering the terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}
