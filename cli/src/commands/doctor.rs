//! `stepfeed doctor`: what it found and what is wrong, and on request where else it looked.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_feed::Health;
use stepfeed_harnesses::{Found, Refused, Root};
use stepfeed_insight::wording::counted;

use crate::args::{Options, hide};
use crate::context::Context;
use crate::output::{Records, harness_width, printable, stdout};
use crate::store::{describe_damage, describe_lost};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Found,
    Stored,
    Refused,
    Settings,
    Skipped,
    Conflict,
    Damaged,
    Lost,
    Absent,
}

const SECTIONS: [(Kind, &str); 9] = [
    (Kind::Found, "Found"),
    (Kind::Stored, "In the store"),
    (Kind::Refused, "Refused"),
    (Kind::Settings, "Settings that cannot be read, and seem to name no store"),
    (Kind::Skipped, "Skipped records"),
    (Kind::Conflict, "Counted differently in two files"),
    (Kind::Damaged, "Damaged; `stepfeed rescan` repairs what it can"),
    (Kind::Lost, "Lost to damage, and in no file"),
    (Kind::Absent, "Looked in, and found nothing"),
];

#[derive(Serialize)]
struct Entry {
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    harness: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<String>,
    /// Of sources, steps or records.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Entry {
    const COLUMNS: &[&str] = &["kind", "harness", "path", "position", "count", "reason"];

    fn new(kind: Kind, path: Option<&Path>) -> Self {
        let path = path.map(|path| path.display().to_string());
        Self { kind, harness: None, path, position: None, count: None, reason: None }
    }
}

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["Filters", "prices", "timezone"]))]
#[command(after_help = "Example:\n  stepfeed doctor --home /mnt/laptop")]
pub(super) struct Args {
    /// Also list the places in which nothing was found
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let damage = context.feed.find_damage()?;
    let found = context.stores.find();
    let mut entries: Vec<_> =
        context.stores.roots().iter().map(|root| place(root, &found)).collect();
    let harmless = context.stores.unusable().iter().filter(|place| !place.may_hide_calls);
    entries.extend(harmless.map(|place| Entry {
        reason: Some(place.reason.clone()),
        ..Entry::new(Kind::Settings, Some(&place.path))
    }));
    let about_store = |kind, reason| Entry { reason: Some(reason), ..Entry::new(kind, None) };
    // Nothing is written to a damaged store, and its other tables may not be readable.
    if damage.is_empty() {
        let refused = context.scan(found)?.refused;
        entries.extend(stored(context)?);
        entries.extend(refused.iter().map(refusal));
        entries.extend(unused(context.feed.health()?));
    }
    entries.extend(
        damage.iter().map(|it| about_store(Kind::Damaged, describe_damage(it, &context.zone))),
    );
    let lost = context.feed.left_out()?.lost;
    entries.extend(lost.iter().map(|it| about_store(Kind::Lost, describe_lost(it, &context.zone))));
    entries.sort_by_key(|entry| entry.kind as u8);

    let mut out = stdout();
    if let Some(mut records) = Records::new(context.format, Entry::COLUMNS, &mut out)? {
        entries.iter().try_for_each(|entry| records.write(entry))?;
        records.finish()?;
    } else {
        write_sections(&mut out, &entries, args.all)?;
    }
    let has_fault = entries.iter().any(|it| matches!(it.kind, Kind::Refused | Kind::Damaged));
    Ok(if has_fault { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn place(root: &Root, found: &Found) -> Entry {
    let count = found.sources.iter().filter(|source| source.path.starts_with(&root.path)).count();
    Entry {
        harness: root.harness().map(str::to_owned),
        count: Some(count as u64),
        ..Entry::new(if count > 0 { Kind::Found } else { Kind::Absent }, Some(&root.path))
    }
}

fn stored(context: &Context) -> Result<impl Iterator<Item = Entry>> {
    let mut steps = BTreeMap::<String, u64>::new();
    for session in context.feed.list_sessions()? {
        *steps.entry(session.harness).or_default() += session.steps;
    }
    Ok(steps.into_iter().map(|(harness, steps)| Entry {
        harness: Some(harness),
        count: Some(steps),
        ..Entry::new(Kind::Stored, context.db.as_deref())
    }))
}

fn refusal(Refused { path, reason }: &Refused) -> Entry {
    let hint = if reason.is_unknown_kind() { "; --skip-unknown-kinds reads the rest" } else { "" };
    Entry { reason: Some(format!("{reason}{hint}")), ..Entry::new(Kind::Refused, Some(path)) }
}

fn unused(Health { skipped, conflicts, .. }: Health) -> Vec<Entry> {
    let mut entries = Vec::new();
    for source in skipped {
        let entry = |position, count, reason| Entry {
            position,
            count: Some(count),
            reason: Some(reason),
            ..Entry::new(Kind::Skipped, Some(source.path.as_ref()))
        };
        let more = source.count.saturating_sub(source.first.len() as u64);
        entries.extend(source.first.into_iter().map(|it| entry(Some(it.place), 1, it.reason)));
        entries.extend((more > 0).then(|| entry(None, more, counted(more, "more record"))));
    }
    entries.extend(conflicts.into_iter().map(|conflict| Entry {
        harness: Some(conflict.harness),
        position: Some(format!("step {}", conflict.step_ref)),
        reason: conflict.kept.map(|kept| format!("kept the counts of {kept}")),
        ..Entry::new(Kind::Conflict, conflict.other.as_deref().map(Path::new))
    }));
    entries
}

fn write_sections(out: &mut impl Write, entries: &[Entry], lists_all: bool) -> io::Result<()> {
    for (kind, title) in SECTIONS.into_iter().filter(|&(it, _)| lists_all || it != Kind::Absent) {
        let mut section = entries.iter().filter(|entry| entry.kind == kind).peekable();
        if section.peek().is_some() {
            writeln!(out, "{title}")?;
            section.try_for_each(|entry| writeln!(out, "  {}", printable(&line(entry))))?;
            writeln!(out)?;
        }
    }
    if entries.iter().all(|entry| matches!(entry.kind, Kind::Found | Kind::Absent | Kind::Stored)) {
        writeln!(out, "Nothing was skipped or refused.")?;
    }
    let absent = entries.iter().filter(|entry| entry.kind == Kind::Absent).count() as u64;
    if absent > 0 && !lists_all {
        let places = counted(absent, "place");
        writeln!(out, "Found nothing in {places}; `stepfeed doctor --all` lists them.")?;
    }
    out.flush()
}

fn line(Entry { kind, harness, path, position, count, reason }: &Entry) -> String {
    let (harness, count) = (harness.as_deref().unwrap_or("named"), count.unwrap_or(0));
    let place = path.as_deref().unwrap_or("memory");
    let width = harness_width();
    match kind {
        Kind::Absent => format!("{harness:width$}  {place}"),
        Kind::Found => format!("{harness:width$}  {place}: {}", counted(count, "source")),
        Kind::Stored => format!("{harness:width$}  {} in {place}", counted(count, "step")),
        _ => [path, position, reason].into_iter().flatten().cloned().collect::<Vec<_>>().join(": "),
    }
}
