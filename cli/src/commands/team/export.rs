//! `stepfeed export`: one flat record for each call.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use stepfeed_team::sql;

use super::{OutgoingFilter, as_mark, exporter, plain, warn_of_damage};
use crate::args::{Options, formats, hide, usage_error};
use crate::output::Format;

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(&[Format::Ndjson, Format::Csv])))]
#[command(mut_arg("tag", as_mark), mut_args = hide(&["json"]))]
#[command(after_help = "Example:\n  stepfeed export --since 30d --tag user=ana > ana.ndjson")]
pub(crate) struct Args {
    /// Print SQL for the records instead
    #[arg(long, value_name = "NAME", ignore_case = true)]
    sql: Option<Sql>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    outgoing: OutgoingFilter,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Sql {
    Clickhouse,
    Cluster,
    Queries,
    Postgresql,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if let Some(name) = args.sql {
        let text = match name {
            Sql::Clickhouse => sql::clickhouse(),
            Sql::Cluster => sql::cluster(),
            Sql::Queries => sql::QUERIES.to_owned(),
            Sql::Postgresql => sql::postgresql(),
        };
        io::stdout().write_all(text.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let format = match args.options.format() {
        Format::Csv => stepfeed_team::Format::Csv,
        Format::Ndjson => stepfeed_team::Format::Ndjson,
        _ => return Err(usage_error("an export is NDJSON or CSV; leave out --json")),
    };
    let (context, tags, status) = args.outgoing.prepare(args.options)?;
    if exporter(&context, tags)?.write(format, io::stdout().lock()).map_err(plain)? == 0 {
        context.explain_no_steps()?;
    }
    warn_of_damage(&context).map(|()| status)
}
