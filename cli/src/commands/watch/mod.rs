//! `stepfeed watch`: steps and cache breaks as they happen.

mod cooling;
mod printer;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use stepfeed_contract::{
    Cursor, FEED_WINDOW_MS, ReadRequest, RefusalCode, StepRow, SubscribeRequest,
};
use stepfeed_feed::{Error, Feed, Next};
use stepfeed_insight::{Analyst, Break, BreakTally, Tracker};

use self::cooling::Cooling;
use self::printer::Printer;
use crate::args::{Options, formats, refuse};
use crate::context::Context;
use crate::live::{hold_no_spare_memory, on_interrupt};
use crate::output::{Format, note};

/// A timer stands still while the machine sleeps, and a cache's lifetime does not.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// A step's harness and `step_ref`.
type Identity = (String, String);

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(&[Format::Table, Format::Ndjson])))]
#[command(mut_arg("json", |arg| arg.help("The same as --format ndjson")))]
#[command(mut_arg("cause", refuse))]
#[command(after_help = "Example:\n  stepfeed watch --project .")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let (printer, analyst) = (Printer::new(context), context.analyst()?);
    hold_no_spare_memory();
    context.check_named_paths()?;
    let status = context.update()?;
    let feed = context.feed.clone();
    let mut notices = feed.observe(&SubscribeRequest::default())?;
    let cooling = Cooling::default();
    let mut watch = Watch { context, analyst, printer, cooling, after: None, seen: HashSet::new() };
    watch.start()?;

    let _following = context.follow()?;
    on_interrupt(move || drop(feed.drain()))?;
    note("Watching for new steps. Ctrl-C ends it.");
    loop {
        let now_ms = context.feed.now_ms();
        for (labels, outlook) in watch.cooling.take_due(now_ms) {
            watch.printer.cooling(&labels, &outlook, now_ms)?;
        }
        watch.printer.flush()?;
        let until_warning = watch.cooling.time_to_next(now_ms).unwrap_or(LONGEST_WAIT);
        match notices.wait(until_warning.min(LONGEST_WAIT)) {
            Next::Notice(_) => watch.show_news()?,
            Next::Pending(_) => {}
            Next::Ended(_) => return Ok(status),
        }
    }
}

struct Watch<'a> {
    context: &'a Context,
    analyst: Analyst,
    printer: Printer,
    cooling: Cooling,
    after: Option<Cursor>,
    /// Tells a new step from one whose row is sent again.
    seen: HashSet<Identity>,
}

impl Watch<'_> {
    /// Passes over what has happened so far, or shows it if `--since` asks for that.
    fn start(&mut self) -> Result<()> {
        let (Context { feed, stores, .. }, filter) = (self.context, self.context.filter()?);
        read_on(feed, &mut self.after, |rows| {
            self.seen.extend(rows.iter().map(identity));
            Ok(())
        })?;
        let recently_ms = feed.now_ms().saturating_sub(FEED_WINDOW_MS);
        for info in feed.list_sessions()?.iter().filter(|info| info.last_ms >= recently_ms) {
            self.assess(&info.harness, &info.session, |_, _| {})?;
        }

        self.printer.header()?;
        // Nothing new ever happens in the demo, which has no stores.
        if filter.since_ms.is_none() && !stores.roots().is_empty() {
            return Ok(());
        }
        let breaks = self.analyst.view_of(&**feed, &BreakTally::default())?.breaks;
        let breaks: HashMap<_, _> =
            breaks.iter().map(|it| ((&*it.labels.harness, &*it.step_ref), it)).collect();
        feed.for_each_row(
            |session| filter.may_select(session),
            |call| filter.selects(&call.labels, call.occurred_at_ms),
            |row| {
                let found = breaks.get(&(&*row.harness, &*row.step_ref)).copied();
                Ok(self.printer.step(&row, found)?)
            },
        )
    }

    fn show_news(&mut self) -> Result<()> {
        let mut after = self.after.take();
        read_on(&self.context.feed, &mut after, |rows| self.show(rows))?;
        self.after = after;
        Ok(())
    }

    fn show(&mut self, rows: &[StepRow]) -> Result<()> {
        let wanted: HashSet<_> = rows.iter().map(|row| &*row.step_ref).collect();
        let mut selected = HashMap::new();
        for (harness, session) in
            BTreeSet::from_iter(rows.iter().map(|it| (&it.harness, &it.session)))
        {
            self.assess(harness, session, |step_ref, found| {
                if wanted.contains(step_ref) {
                    selected.insert((harness.clone(), step_ref.to_owned()), found);
                }
            })?;
        }
        for row in rows {
            let Some(found) = selected.get(&identity(row)) else { continue };
            match self.seen.insert(identity(row)) {
                true => self.printer.step(row, found.as_deref())?,
                false => self.printer.revision(row)?,
            }
        }
        Ok(())
    }

    /// Visits each selected call of a session with its break, and notes when its cache goes cold.
    /// A late or changed step can alter what follows it, so this starts from the first.
    fn assess(
        &mut self,
        harness: &str,
        session: &str,
        mut visit: impl FnMut(&str, Option<Box<Break>>),
    ) -> Result<()> {
        let (prices, filter) = (&self.analyst.prices, self.context.filter()?);
        let calls = self.context.feed.calls(harness, session)?;
        let mut tracker = Tracker::default();
        for call in &calls {
            let found = tracker.push(prices, call).cache_break;
            if filter.selects(&call.labels, call.occurred_at_ms) {
                visit(&call.step_ref, found);
            }
        }
        if let Some(last) = calls.last().filter(|it| filter.selects(&it.labels, it.occurred_at_ms))
        {
            self.cooling.note(&last.labels, tracker.outlook());
        }
        Ok(())
    }
}

fn identity(row: &StepRow) -> Identity {
    (row.harness.clone(), row.step_ref.clone())
}

/// Passes on each page up to the end of the feed, and moves `after` there.
fn read_on(
    feed: &Feed,
    after: &mut Option<Cursor>,
    mut visit: impl FnMut(&[StepRow]) -> Result<()>,
) -> Result<()> {
    loop {
        let limit = Some(ReadRequest::MAX_LIMIT);
        let request = ReadRequest { after: after.take(), limit, ..ReadRequest::default() };
        let page = match feed.read(&request) {
            // The process was stopped for a day. What is still in the feed is all news.
            Err(Error::Refused(refusal)) if refusal.code == RefusalCode::CursorExpired => {
                note("warning: some steps were missed; `stepfeed steps` has them");
                continue;
            }
            page => page?,
        };
        visit(&page.rows)?;
        let is_last = page.next.is_none();
        *after = page.next.or(Some(page.through));
        if is_last {
            return Ok(());
        }
    }
}
