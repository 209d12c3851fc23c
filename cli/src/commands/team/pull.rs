//! `stepfeed pull`: merging a ClickHouse database's calls into the store.

use std::process::ExitCode;

use anyhow::Result;
use stepfeed_feed::Progress;
use stepfeed_team::clickhouse::Pull;

use super::server::{Remote, explain};
use super::{BadRecords, context_with_store, refuse_all};
use crate::args::{Options, hide, usage_error};
use crate::output::ImportBar;

#[derive(Debug, clap::Args)]
// These filters need whole sessions, or all of them.
#[command(mut_args = refuse_all(&["project", "session", "cause"]))]
#[command(mut_args = hide(&["format", "json", "prices", "paths", "home", "demo", "skip_unknown_kinds"]))]
#[command(
    after_help = "Example:\n  stepfeed pull https://ana@host:8443/stepfeed --db team.db --since 90d"
)]
pub(crate) struct Args {
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(Args { remote, options }: Args) -> Result<ExitCode> {
    let address = &remote.address()?;
    if !options.paths.is_empty() {
        return Err(usage_error("pull takes one address; name the store with --db"));
    }
    let context = context_with_store(options)?;
    let (bar, mut bad) =
        (ImportBar::with_template("Pulling {human_pos} records"), BadRecords::default());
    let report = |news| match news {
        Pull::Received(done) => bar.show(Progress { done, total: 0 }),
        Pull::BadRow(number, reason) => {
            bad.report(format_args!("{address}: row {number}"), &reason)
        }
    };
    let filter = context.filter_for_views();
    let imported = remote.server(&context)?.pull(&context.feed, &filter, remote.extent(), report);
    drop(bar);
    bad.conclude(imported.map_err(|error| explain(error, address))?)
}
