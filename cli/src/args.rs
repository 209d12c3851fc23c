//! The options that commands share. Each command's own are in its module.

use std::fmt::Display;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ValueEnum};
use stepfeed_insight::{Allowance, Usd};

use crate::output::Format;

const SOURCES: &str = "Sources";
const FILTERS: &str = "Filters";

/// The formats of a command that does not name its own with [`formats`].
const USUAL_FORMATS: &[Format] = &[Format::Table, Format::Json, Format::Ndjson, Format::Csv];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// How to write the result
    #[arg(long, default_value = "table", ignore_case = true, value_parser = one_of(USUAL_FORMATS))]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// The zone of dates and days, such as UTC, Europe/Paris or +05:30 [default: the system's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<String>,
    /// Your own prices [default: stepfeed/prices.json in your configuration folder]
    #[arg(long, value_name = "FILE")]
    pub prices: Option<PathBuf>,

    /// From this day or moment on: 2027-01-02, 20270102, 7d, 12h, today, yesterday
    #[arg(long, value_name = "DATE", help_heading = FILTERS)]
    pub since: Option<String>,
    /// Up to this moment, or to the end of this day
    #[arg(long, value_name = "DATE", help_heading = FILTERS)]
    pub until: Option<String>,
    /// Only these agents, such as claude-code,codex
    #[arg(long, value_name = "NAME", help_heading = FILTERS)]
    pub harness: Vec<String>,
    /// Only projects with this folder or path
    #[arg(long, value_name = "NAME", help_heading = FILTERS)]
    pub project: Option<String>,
    /// Only the session whose id starts with this, and its subagents
    #[arg(long, value_name = "ID", help_heading = FILTERS)]
    pub session: Option<String>,
    /// Only these models, such as opus or gpt-5.5
    #[arg(long, value_name = "NAME", help_heading = FILTERS)]
    pub model: Vec<String>,
    /// Only the steps that broke the cache for these causes, such as expired
    #[arg(long, value_name = "CAUSE", help_heading = FILTERS)]
    pub cause: Vec<String>,
    /// Only this branch
    #[arg(long, value_name = "NAME", help_heading = FILTERS)]
    pub branch: Vec<String>,
    /// Only these reasoning efforts, such as high
    #[arg(long, value_name = "LEVEL", help_heading = FILTERS)]
    pub effort: Vec<String>,
    /// Only these versions of an agent, such as 2.1
    #[arg(long, value_name = "VERSION", help_heading = FILTERS)]
    pub agent_version: Vec<String>,
    /// Only the calls that have this tag, such as user=ana
    #[arg(long, value_name = "NAME=VALUE", help_heading = FILTERS)]
    pub tag: Vec<String>,

    /// Read these files or folders instead of discovering stores
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Discover stores below DIR, ignoring the environment's overrides
    #[arg(long, value_name = "DIR", help_heading = SOURCES)]
    pub home: Option<PathBuf>,
    /// Use a small built-in sample
    #[arg(long, conflicts_with = "home", help_heading = SOURCES)]
    pub demo: bool,
    /// The store [default: in your data folder; in memory with PATH, --home or --demo]
    #[arg(long, value_name = "FILE", help_heading = SOURCES)]
    pub db: Option<PathBuf>,
    /// The settings [default: stepfeed/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE", help_heading = SOURCES)]
    pub config: Option<PathBuf>,
    /// Skip Zoo Code messages of an undocumented kind instead of refusing their task
    #[arg(long, help_heading = SOURCES)]
    pub skip_unknown_kinds: bool,
}

impl Options {
    pub(crate) fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

/// Takes an option away from a command that could not honour it.
pub(crate) fn refuse(arg: Arg) -> Arg {
    arg.hide(true).value_parser(|_: &str| Err::<String, _>("this command has no such option"))
}

/// Takes all filters away.
pub(crate) fn refuse_filters(arg: Arg) -> Arg {
    if arg.get_help_heading() == Some(FILTERS) { refuse(arg) } else { arg }
}

/// Leaves shared options out of a command's help, by their ids or as `Filters`. They are still
/// accepted, so that a script can pass the same ones to every command.
pub(crate) fn hide(names: &'static [&'static str]) -> impl Fn(Arg) -> Arg {
    move |arg| {
        let is_named = |&name: &&str| arg.get_id() == name || arg.get_help_heading() == Some(name);
        if names.iter().any(is_named) { arg.hide(true) } else { arg }
    }
}

/// Makes `--format` take these. The first is the default.
pub(crate) fn formats(formats: &'static [Format]) -> impl Fn(Arg) -> Arg {
    move |arg| arg.default_value(formats[0].name()).value_parser(one_of(formats))
}

fn one_of(formats: &[Format]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(formats.iter().map(|format| format.name()))
        .try_map(|name| Format::from_str(&name, true))
}

pub(crate) fn dollars(text: &str) -> Result<Usd, &'static str> {
    match text.parse() {
        Ok(Allowance::Dollars(usd)) => Ok(usd),
        _ => Err("write dollars as 2.50"),
    }
}

/// Wrong usage that clap cannot see by itself. It ends the program with status 2.
pub(crate) fn usage_error(message: impl Display) -> anyhow::Error {
    let message = format!("{message}\n\nFor more information, try '--help'.\n");
    clap::Error::raw(ErrorKind::ValueValidation, message).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_shell_leaves_of_dollars_is_refused() {
        assert_eq!(["2.50", " $2.5"].map(dollars), [Ok(Usd::from_dollars(2.5)); 2]);
        // The first is an unquoted `$2.50`.
        assert!([".50", "inf", "-1", "5%"].map(dollars).iter().all(Result::is_err));
    }
}
