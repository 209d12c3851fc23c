//! The command line.

use std::fmt::Display;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use stepfeed_server::DEFAULT_ADDRESS;

use crate::output::Format;

/// Shows why a coding agent's prompt cache broke, and what it cost.
#[derive(Debug, Parser)]
#[command(version)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub paths: Paths,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Spend, waste by cause, the worst sessions, and what to do (the default)
    Report(Paths),
    /// Every cache break, costliest first
    Breaks(Paths),
    /// Sessions with their subagents, latest first
    Sessions(Paths),
    /// One session's timeline
    Session {
        /// The session's id, or a unique start of it
        id: String,
        #[command(flatten)]
        paths: Paths,
    },
    /// Tokens, cost and waste per day
    Daily(Periods),
    /// Tokens, cost and waste per week, from Monday
    Weekly(Periods),
    /// Tokens, cost and waste per month
    Monthly(Periods),
    /// One line on the latest session's cache, for a prompt or status bar
    Status(Paths),
    /// Every step, oldest first
    Steps(Paths),
    /// Steps and cache breaks as they happen
    Watch(Paths),
    /// The live feed and the web page
    Serve {
        /// A loopback address, or only a port; 0 picks a free one
        #[arg(long, value_name = "ADDRESS", value_parser = listen_address, default_value_t = DEFAULT_ADDRESS)]
        listen: SocketAddr,
        #[command(flatten)]
        paths: Paths,
    },
    /// Where stepfeed looked, what it found, and what it skipped or refused
    Doctor(Paths),
    /// Delete the steps that the filters select from the history
    Forget {
        /// Delete them. Without this, only count them
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        paths: Paths,
    },
    /// Read every file again from its start, keeping steps whose files are gone
    Rescan(Paths),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Paths {
    /// Read these files or folders instead of discovering stores
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Periods {
    /// Split each period
    #[arg(long, value_enum, ignore_case = true)]
    pub by: Option<By>,
    #[command(flatten)]
    pub paths: Paths,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum By {
    Model,
    Project,
    #[value(alias = "agent")]
    Harness,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Discover stores below DIR, ignoring the environment's overrides
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Use a small built-in sample
    #[arg(long, global = true, conflicts_with = "home")]
    pub demo: bool,
    /// The store [default: in your data folder; in memory with PATH, --home or --demo]
    #[arg(long, global = true, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// Your own prices [default: stepfeed/prices.json in your configuration folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub prices: Option<PathBuf>,
    /// Skip Zoo Code messages of an undocumented kind instead of refusing their task
    #[arg(long, global = true)]
    pub skip_unknown_kinds: bool,
    /// How to write the result; html is for report and session
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,

    /// From this day or moment on: 2027-01-02, 20270102, 7d, 12h, today, yesterday
    #[arg(long, global = true, value_name = "DATE", help_heading = "Filters")]
    pub since: Option<String>,
    /// Up to this moment, or to the end of this day
    #[arg(long, global = true, value_name = "DATE", help_heading = "Filters")]
    pub until: Option<String>,
    /// Only these agents, such as claude-code,codex
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Filters"
    )]
    pub harness: Vec<String>,
    /// Only projects with this folder or path
    #[arg(long, global = true, value_name = "NAME", help_heading = "Filters")]
    pub project: Option<String>,
    /// Only the session whose id starts with this, and its subagents
    #[arg(long, global = true, value_name = "ID", help_heading = "Filters")]
    pub session: Option<String>,
    /// The zone of dates and days, such as UTC, Europe/Paris or +05:30 [default: the system's]
    #[arg(
        long,
        global = true,
        value_name = "ZONE",
        allow_hyphen_values = true,
        help_heading = "Filters"
    )]
    pub timezone: Option<String>,
}

fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim();
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    match port.map(|port| SocketAddr::new(DEFAULT_ADDRESS.ip(), port)).or_else(|_| text.parse()) {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(_) => Err("only a loopback address, such as 127.0.0.1, can be listened on"),
        Err(_) => Err("write a port, or an address and a port, as in 127.0.0.1:8080"),
    }
}

/// Wrong usage that clap cannot see by itself. It ends the program with status 2.
pub(crate) fn usage_error(message: impl Display) -> anyhow::Error {
    Args::command().error(ErrorKind::ValueValidation, message).into()
}
