//! From the command line's filters, sorting and grouping to `stepfeed-insight`'s selection.

use std::io::IsTerminal;
use std::path::{Component, Path};

use anyhow::Result;
use jiff::tz::TimeZone;
use stepfeed_harnesses::Repository;
use stepfeed_insight::{Field, InvalidSelection, Order, Selection};

use crate::args::{Options, usage_error};
use crate::output::Format;
use crate::settings::is_foreign;

/// A longer list shows only this many rows in a terminal.
const TERMINAL_ROWS: usize = 40;

#[derive(Debug, clap::Args)]
pub(crate) struct Listing {
    /// Put the most or the latest first: cost, waste, steps or time
    #[arg(long, value_name = "KEY")]
    sort: Option<String>,
    /// Show at most this many rows, or `all` [default: 40 in a terminal]
    #[arg(long, value_name = "COUNT")]
    limit: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Grouping {
    /// Split by any of model, project, harness, version, effort, branch and tag:NAME, as in model,project
    #[arg(long, value_name = "FIELDS")]
    by: Vec<String>,
}

impl Listing {
    /// The order that was asked for.
    pub(crate) fn order(&self) -> Result<Order> {
        let values = [("sort", &self.sort), ("limit", &self.limit)];
        let given = values.into_iter().filter_map(|(name, it)| Some((name, it.as_deref()?)));
        Ok(parse(given, 0, &TimeZone::UTC)?.order)
    }

    /// The same, and no longer than a screen or two if the list is a table in a terminal.
    pub(crate) fn order_for(&self, options: &Options) -> Result<Order> {
        let Order { sort, limit } = self.order()?;
        let is_on_screen = options.format() == Format::Table && std::io::stdout().is_terminal();
        Ok(Order { sort, limit: limit.or(is_on_screen.then_some(TERMINAL_ROWS)) })
    }
}

impl Grouping {
    pub(crate) fn fields(&self) -> Result<Vec<Field>> {
        Ok(parse(self.by.iter().map(|fields| ("by", fields)), 0, &TimeZone::UTC)?.by)
    }
}

/// The filters as the named values of a selection.
pub(crate) fn filter_values(options: &Options) -> Vec<(&'static str, String)> {
    let projects = options.project.iter().flat_map(|typed| project_paths(typed)).collect();
    let filters: [(_, Vec<String>); _] = [
        ("since", Vec::from_iter(options.since.clone())),
        ("until", Vec::from_iter(options.until.clone())),
        ("harness", options.harness.clone()),
        ("project", projects),
        ("session", Vec::from_iter(options.session.clone())),
        ("model", options.model.clone()),
        ("cause", options.cause.clone()),
        ("version", options.agent_version.clone()),
        ("effort", options.effort.clone()),
        ("branch", options.branch.clone()),
        ("tag", options.tag.clone()),
    ];
    filters.into_iter().flat_map(|(name, all)| all.into_iter().map(move |it| (name, it))).collect()
}

pub(crate) fn parse(
    values: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    now_ms: u64,
    zone: &TimeZone,
) -> Result<Selection> {
    Selection::parse(values, now_ms, zone).map_err(wrong_usage)
}

pub(crate) fn wrong_usage(
    InvalidSelection { name, problem, .. }: InvalidSelection,
) -> anyhow::Error {
    let option = if name == "version" { "agent-version" } else { &name };
    usage_error(format_args!("--{option}: {problem}"))
}

/// A name is looked for in projects' paths as it is. A path such as `.` or `~/src/shop` means that
/// folder's repository, or else the folder, which an agent may have recorded with or without its symbolic links.
fn project_paths(typed: &str) -> Vec<String> {
    let path = Path::new(typed.trim());
    let is_name = matches!(path.components().next(), None | Some(Component::Normal(_)));
    let path = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below), Some(home)) => home.join(below),
        _ if is_name || is_foreign(path) => return vec![typed.to_owned()],
        _ => path.to_owned(),
    };
    let found = [std::path::absolute(&path), dunce::canonicalize(&path)].into_iter().flatten();
    let found = found
        .filter(|it| !it.components().any(|part| part == Component::ParentDir) || !it.exists());
    let found =
        found.map(|it| Repository::containing(&it).map_or(it, |repository| repository.folder));
    let mut paths: Vec<_> =
        found.map(|it| it.components().as_path().display().to_string()).collect();
    paths.dedup();
    if paths.is_empty() { vec![typed.to_owned()] } else { paths }
}
