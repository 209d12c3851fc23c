//! `stepfeed import`: merging exports into the store.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Arg;
use stepfeed_team::Importer;

use super::{BadRecords, as_mark, context_with_store, marks};
use crate::args::{Options, hide, refuse_filters, usage_error};
use crate::output::note;

#[derive(Debug, clap::Args)]
#[command(mut_arg("tag", as_mark), mut_arg("paths", as_exports), mut_args = refuse_filters)]
#[command(mut_args = hide(&["format", "json", "prices", "timezone", "home", "demo", "skip_unknown_kinds"]))]
#[command(after_help = "Example:\n  stepfeed import ana.ndjson ci.csv --db team.db")]
pub(crate) struct Args {
    #[command(flatten)]
    options: Options,
}

fn as_exports(paths: Arg) -> Arg {
    paths.value_name("FILE").help("Exports as NDJSON or CSV; - or none for stdin")
}

pub(crate) fn run(Args { mut options }: Args) -> Result<ExitCode> {
    let tags = marks(std::mem::take(&mut options.tag))?;
    let mut files = std::mem::take(&mut options.paths);
    if files.is_empty() {
        if io::stdin().is_terminal() {
            return Err(usage_error("name a file that `stepfeed export` wrote, or pipe one in"));
        }
        files.push("-".into());
    }
    let context = context_with_store(options)?;

    let (mut bad, mut has_failed) = (BadRecords::default(), false);
    let (imported, ()) = Importer::run(&context.feed, &tags, |importer| {
        for path in &files {
            let is_stdin = path == Path::new("-");
            let name = if is_stdin { "stdin".into() } else { path.to_string_lossy() };
            let report = |line, reason| bad.report(format_args!("{name}:{line}"), &reason);
            let outcome = match is_stdin {
                true => importer.read(io::stdin().lock(), report),
                false => {
                    File::open(path).map_err(Into::into).and_then(|it| importer.read(it, report))
                }
            };
            if let Err(error) = outcome {
                note(format_args!("error: {name}: {error}"));
                has_failed = true;
            }
        }
    })?;
    let status = bad.conclude(imported)?;
    Ok(if has_failed { ExitCode::FAILURE } else { status })
}
