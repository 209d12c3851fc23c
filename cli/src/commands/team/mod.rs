//! The commands that carry calls between machines, and what they share.

pub(super) mod export;
pub(super) mod import;
pub(super) mod pull;
pub(super) mod push;
mod server;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::Arg;
use stepfeed_feed::{History, Imported, Tags};
use stepfeed_insight::wording::{counted, thousands};
use stepfeed_insight::{Selection, TimeZone};
use stepfeed_team::{BadRecord, Exporter};

use crate::args::{Options, refuse, usage_error};
use crate::context::Context;
use crate::output::note;

/// More would hide the first, which says the most.
const BAD_RECORDS_SHOWN: u64 = 20;

// Where calls leave, `--tag` marks them, and `--only-tag` is the filter. Clap would show a doc
// comment here as the command's description.
#[derive(Debug, clap::Args)]
struct OutgoingFilter {
    /// Only the calls that have this tag, such as use=work
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Filters")]
    only_tag: Vec<String>,
}

impl OutgoingFilter {
    /// The context with an up-to-date store, the tags to mark calls with, and the status to end with.
    fn prepare(self, mut options: Options) -> Result<(Context, Tags, ExitCode)> {
        let tags = marks(std::mem::replace(&mut options.tag, self.only_tag))?;
        let values = options.tag.iter().map(|typed| ("tag", typed));
        Selection::parse(values, 0, &TimeZone::UTC)
            .map_err(|invalid| usage_error(format_args!("--only-tag: {}", invalid.problem)))?;
        let context = Context::new(options)?;
        let status = context.update()?;
        Ok((context, tags, status))
    }
}

fn as_mark(tag: Arg) -> Arg {
    tag.help("Mark the calls with this tag, such as user=ana").help_heading(None::<&str>)
}

fn marks(typed: Vec<String>) -> Result<Tags> {
    let mut tags = Tags::default();
    for text in typed {
        tags.extend([text.parse().map_err(|error| usage_error(format_args!("--tag: {error}")))?]);
    }
    Ok(tags)
}

fn exporter(context: &Context, tags: Tags) -> Result<Exporter<'_>> {
    let exporter = Exporter::new(&context.feed, context.analyst()?).with_tags(tags);
    let homes = context.home.iter().flat_map(|home| context.settings.homes(home));
    let homes = homes.chain(std::env::home_dir());
    Ok(homes.fold(exporter, |exporter, home| exporter.with_home(&home)))
}

/// Damage is found only by reading, and so after the warning that every command gives.
fn warn_of_damage(context: &Context) -> Result<()> {
    let lost = context.feed.unread()?.damaged_calls;
    if lost > 0 {
        let lost = counted(lost, "call");
        note(format_args!("warning: damage in the store cost {lost}; `stepfeed doctor` says more"));
    }
    Ok(())
}

/// Keeps an error of the output as it is, by which a closed pipe is known.
fn plain(error: stepfeed_team::Error) -> anyhow::Error {
    match error {
        stepfeed_team::Error::Io(error) => error.into(),
        other => other.into(),
    }
}

fn refuse_all(ids: &'static [&'static str]) -> impl Fn(Arg) -> Arg {
    move |arg| if ids.contains(&arg.get_id().as_str()) { refuse(arg) } else { arg }
}

/// The context of a command that fills a store, which is of no use in memory.
fn context_with_store(options: Options) -> Result<Context> {
    let context = Context::new(options)?;
    if context.db.is_none() {
        return Err(usage_error("the calls would not be kept; name a store with --db"));
    }
    Ok(context)
}

/// Reports the records that were left out, and counts them.
#[derive(Default)]
struct BadRecords(u64);

impl BadRecords {
    fn report(&mut self, place: impl std::fmt::Display, reason: &BadRecord) {
        self.0 += 1;
        if self.0 <= BAD_RECORDS_SHOWN {
            note(format_args!("error: {place}: {reason}"));
        }
    }

    /// Says what was merged, and returns the status to end with.
    fn conclude(
        self,
        Imported { new, changed, known, deleted, forgotten, .. }: Imported,
    ) -> Result<ExitCode> {
        let others = [
            (changed, "updated"),
            (known, "already known"),
            (deleted, "deleted by corrections"),
            (forgotten, "forgotten here"),
            (self.0, "bad and left out"),
        ];
        let others = others.into_iter().filter(|&(count, _)| count > 0);
        let others: String =
            others.map(|(count, what)| format!(", {} {what}", thousands(count))).collect();
        writeln!(std::io::stdout(), "{}{others}.", counted(new, "new call"))?;
        Ok(if self.0 == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
