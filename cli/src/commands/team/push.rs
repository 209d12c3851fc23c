//! `stepfeed push`: sending what is new to ClickHouse.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_feed::Progress;
use stepfeed_insight::wording::counted;
use stepfeed_team::clickhouse::{Pushed, preview};

use super::server::{Remote, explain};
use super::{OutgoingFilter, as_mark, exporter, warn_of_damage};
use crate::args::{Options, hide};
use crate::output::{ImportBar, note};

#[derive(Debug, clap::Args)]
#[command(mut_arg("tag", as_mark), mut_args = hide(&["format", "json"]))]
#[command(after_help = "Example:\n  stepfeed push https://ana@host:8443/stepfeed --tag user=ana")]
pub(crate) struct Args {
    #[command(flatten)]
    remote: Remote,
    /// Print the records that would be sent, and use no network
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    outgoing: OutgoingFilter,
}

pub(crate) fn run(Args { remote, dry_run, options, outgoing }: Args) -> Result<ExitCode> {
    let address = &remote.address()?;
    let (context, tags, status) = outgoing.prepare(options)?;
    let exporter = exporter(&context, tags)?;
    if dry_run {
        let pushed = preview(&exporter, address, remote.extent(), io::stdout().lock());
        let what = describe(pushed.map_err(|error| explain(error, address))?);
        note(format_args!("This would send {what} to {address}."));
    } else {
        let bar = ImportBar::with_template("Pushing {bar:24} {human_pos} of {human_len} steps");
        let show = |it: Pushed| bar.show(Progress { done: it.steps_done, total: it.steps_total });
        let pushed = remote.server(&context)?.push(&exporter, remote.extent(), show);
        drop(bar);
        let what = describe(pushed.map_err(|error| explain(error, address))?);
        writeln!(io::stdout(), "Sent {what} to {address}.")?;
    }
    warn_of_damage(&context).map(|()| status)
}

fn describe(Pushed { calls, deletions, .. }: Pushed) -> String {
    match (calls, deletions) {
        (0, 0) => "nothing new".to_owned(),
        (_, 0) => counted(calls, "call"),
        _ => format!("{} and {}", counted(calls, "call"), counted(deletions, "deletion")),
    }
}
