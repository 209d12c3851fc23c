//! `stepfeed watch`: steps, cache breaks and warnings as they happen.

mod alarm;
mod event;
mod printer;
mod sessions;

use std::collections::{BTreeMap, HashMap};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use stepfeed_contract::{Cursor, ReadRequest, RefusalCode, StepRow, SubscribeRequest};
use stepfeed_feed::{Error, Feed, Next};
use stepfeed_insight::{Analyst, BreakTally, Usd};

use self::alarm::Alarm;
use self::event::{Event, is_costly};
use self::printer::Printer;
use self::sessions::Sessions;
use crate::args::{Options, dollars, formats};
use crate::context::Context;
use crate::live::{hold_no_spare_memory, on_interrupt};
use crate::output::{Format, note};

/// A timer stands still while the machine sleeps, and a cache's lifetime does not.
const LONGEST_WAIT_MS: u64 = 10_000;
/// An older break, as in a file that was just copied here, is shown but raises no alarm.
const ALARM_AGE_MS: u64 = 3_600_000;

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(&[Format::Table, Format::Ndjson])))]
#[command(mut_arg("json", |arg| arg.help("The same as --format ndjson")))]
#[command(
    after_help = "Examples:\n  stepfeed watch --project .\n  stepfeed watch --events --exec ./notify.sh"
)]
pub(super) struct Args {
    /// Show only breaks and warnings, and no steps
    #[arg(long)]
    events: bool,
    /// Run this shell command at each alarm, with the event as JSON on its stdin
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    exec: Option<String>,
    /// Raise the alarm for a break, or a cache that is going cold, from this many dollars
    #[arg(long, value_name = "DOLLARS", default_value = "0.10", value_parser = dollars)]
    costly: Usd,
    /// Do not ring or send a terminal notification
    #[arg(long)]
    silent: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(Args { events, exec, costly, silent, options }: Args) -> Result<ExitCode> {
    let context = &Context::new(options)?;
    let (printer, analyst) = (Printer::new(context, !events), context.analyst()?);
    hold_no_spare_memory();
    context.check_named_paths()?;
    let status = context.update()?;
    let (feed, analyst) = (context.feed.clone(), analyst.ready_for(&*context.feed)?);
    let mut notices = feed.observe(&SubscribeRequest::default())?;
    let mut after = Some(feed.through()?);
    let (alarm, sessions) =
        (Alarm::new(silent, exec)?, Sessions::start(&feed, analyst.clone(), costly)?);
    let mut watch = Watch { feed: &context.feed, printer, alarm, sessions, costly };
    watch.printer.header()?;
    // Nothing new ever happens in the demo, which has no stores.
    if analyst.filter.since_ms.is_some() || context.stores.roots().is_empty() {
        watch.show_the_past(&analyst)?;
    }

    let _following = context.follow()?;
    let _interrupt = on_interrupt(move || drop(feed.drain()))?;
    note("Watching for new steps. Ctrl-C ends it.");
    loop {
        let now_ms = context.feed.now_ms();
        for warning in watch.sessions.take_warnings(now_ms) {
            watch.report(&warning, false)?;
        }
        watch.sessions.free_quiet(now_ms);
        watch.printer.flush()?;
        let wait_ms = watch.sessions.next_warning_ms().unwrap_or(u64::MAX).saturating_sub(now_ms);
        match notices.wait(Duration::from_millis(wait_ms.min(LONGEST_WAIT_MS))) {
            Next::Notice(_) => read_on(&context.feed, &mut after, |rows| watch.show(rows))?,
            Next::Pending(_) => {}
            Next::Ended(_) => return Ok(status),
        }
    }
}

struct Watch<'a> {
    feed: &'a Feed,
    printer: Printer,
    alarm: Alarm,
    sessions: Sessions,
    costly: Usd,
}

impl Watch<'_> {
    fn show_the_past(&mut self, analyst: &Analyst) -> Result<()> {
        let (filter, now_ms) = (&analyst.filter, self.feed.now_ms());
        let breaks = analyst.view_of(self.feed, &BreakTally::default())?.breaks.into_iter();
        let mut breaks: HashMap<_, _> =
            breaks.map(|it| ((it.labels.harness.clone(), it.step_ref.clone()), it)).collect();
        self.feed.for_each_row(
            |session| filter.may_select(session),
            |call| filter.selects(&call.labels, call.occurred_at_ms),
            |row| {
                let found = breaks.remove(&(row.harness.clone(), row.step_ref.clone()));
                if filter.selects_cause(found.as_ref().map(|it| &it.cause)) {
                    self.printer.step(&row, true)?;
                }
                let event = found.map(|found| Event::Break(found.into()));
                Ok(event.map_or(Ok(()), |event| self.printer.event(&event, true, now_ms))?)
            },
        )
    }

    fn show(&mut self, rows: &[StepRow]) -> Result<()> {
        let mut changed = BTreeMap::<_, Vec<_>>::new();
        for row in rows {
            let step = (row.step_ref.as_str(), row.occurred_at_ms);
            changed.entry((&row.harness, &row.session)).or_default().push(step);
        }
        let mut news = BTreeMap::new();
        for (name @ (harness, session), steps) in changed {
            let owned = (harness.clone(), session.clone());
            news.insert(name, self.sessions.update(self.feed, owned, &steps)?);
        }
        for row in rows {
            let of_session = news.get_mut(&(&row.harness, &row.session));
            let Some(news) = of_session.and_then(|it| it.get_mut(&row.step_ref)) else { continue };
            let is_new = std::mem::take(&mut news.is_new);
            self.printer.step(row, is_new)?;
            news.event.take().map_or(Ok(()), |event| self.report(&event, is_new))?;
        }
        // A step can settle the cause of an earlier one, whose row is not sent again.
        let mut others = news.into_values().flatten().filter_map(|(_, news)| news.event);
        others.try_for_each(|event| self.report(&event, false))
    }

    fn report(&mut self, event: &Event, follows_its_step: bool) -> Result<()> {
        let now_ms = self.feed.now_ms();
        self.printer.event(event, follows_its_step, now_ms)?;
        let is_alarming = match event {
            Event::Break(found) => {
                !found.cause.is_expected()
                    && is_costly(found.waste, found.lost_tokens, self.costly)
                    && now_ms.saturating_sub(found.occurred_at_ms) < ALARM_AGE_MS
            }
            Event::Corrected(_) => false,
            Event::GoingCold(..) => true,
        };
        if is_alarming {
            self.printer.flush()?;
            self.alarm.raise(event, now_ms)?;
        }
        Ok(())
    }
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
