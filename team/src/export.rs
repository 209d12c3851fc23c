//! Turning a store's calls into records.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use stepfeed_call::{Call, CallKind, Labels, SessionInfo, Tags};
use stepfeed_feed::{Feed, Identity};
use stepfeed_insight::Analyst;

use crate::error::{Error, Result};
use crate::home::Homes;
use crate::record::{Derived, Record, members};

const WRITE_BYTES: usize = 128 << 10;

/// How records are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// One JSON object a line, which leaves out what is unknown.
    #[default]
    Ndjson,
    /// A header and one row a line, with an empty cell for what is unknown.
    Csv,
}

/// Which calls of a store leave it, and how they are marked.
///
/// ```
/// use stepfeed_team::{Analyst, Exporter, Feed, Format, insight::demo};
///
/// let feed = Feed::in_memory()?;
/// feed.insert(demo::sessions(1_800_000_000_000).concat())?;
/// let exporter = Exporter::new(&feed, Analyst::default()).with_tags("user=ana".parse()?);
/// let mut out = Vec::new();
/// assert!(exporter.write(Format::Ndjson, &mut out)? > 0);
/// assert!(String::from_utf8(out)?.lines().all(|line| line.contains(r#""tags":"user=ana""#)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Exporter<'a> {
    pub(crate) feed: &'a Feed,
    pub(crate) analyst: Analyst,
    pub(crate) tags: Tags,
    pub(crate) homes: Homes,
}

impl<'a> Exporter<'a> {
    /// The calls that the analyst's filter selects, at its prices.
    pub fn new(feed: &'a Feed, analyst: Analyst) -> Self {
        Self { feed, analyst, tags: Tags::default(), homes: Homes::default() }
    }

    /// Marks the records, and leaves the store as it is. An imported call keeps the tags that it has.
    #[must_use]
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Names a home folder to write as `~`. Those in any system's usual place always are.
    #[must_use]
    pub fn with_home(mut self, home: &Path) -> Self {
        self.homes.add(home);
        self
    }

    /// Writes what corrections have deleted, and then the calls, session by session. Returns the
    /// number of calls.
    ///
    /// # Errors
    /// If the store cannot be read, or `out` not written.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<u64> {
        self.feed.start_sharing()?;
        let changes = self.feed.changes_after(None)?;
        let mut buffer = Vec::with_capacity(2 * WRITE_BYTES);
        if format == Format::Csv {
            writeln!(buffer, "{}", Vec::from_iter(members()).join(","))?;
        }
        let mut write = |record: &Record<'_>| {
            match format {
                Format::Ndjson => record.write_json(&mut buffer),
                Format::Csv => record.write_csv(&mut buffer),
            }
            if buffer.len() >= WRITE_BYTES {
                out.write_all(&buffer)?;
                buffer.clear();
            }
            Ok::<_, Error>(())
        };
        changes.deletions.iter().try_for_each(|deletion| write(&Record::of_deletion(deletion)))?;
        let (analyst, mut count) = (self.analyst.ready_for(self.feed)?, 0);
        for session in changes.sessions.iter().filter(|it| analyst.filter.may_select(it)) {
            self.each_record(&analyst, session, |_, record| {
                count += 1;
                write(record)
            })?;
        }
        out.write_all(&buffer)?;
        Ok(out.flush().map(|()| count)?)
    }

    /// Visits the record of each call of a session that the analyst selects.
    pub(crate) fn each_record<E: From<stepfeed_feed::Error>>(
        &self,
        analyst: &Analyst,
        session: &SessionInfo,
        mut visit: impl FnMut(&Identity, &Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (calls, filings) = self.feed.filed_calls(&session.harness, &session.session)?;
        let assigned = analyst.settle(&calls);
        let project = assigned.first().and_then(|call| call.labels.project.as_deref());
        let repository =
            project.map(|it| self.homes.hide(analyst.projects.origin_of(it).unwrap_or(it)));

        let mut assessed = Vec::new();
        analyst.assess(&assigned, |index, _, assessment| assessed.push((index, assessment)));
        let mut assessed = assessed.iter().peekable();
        // A refused request has no cost to assess, but `limits` needs it.
        let is_selected_hit = |it: &Call| {
            it.kind == CallKind::LimitHit
                && !analyst.filter.has_cause()
                && analyst.filter.selects(&it.labels, it.occurred_at_ms)
        };

        let (now_ms, mut exported) = (self.feed.now_ms(), HashMap::new());
        for (index, ((call, filing), settled)) in
            calls.iter().zip(&filings).zip(&*assigned).enumerate()
        {
            let assessment = assessed.next_if(|(at, _)| *at == index).map(|(_, it)| it);
            if assessment.is_none() && !is_selected_hit(settled) {
                continue;
            }
            let labels = (exported.entry((Arc::as_ptr(&call.labels), filing.is_imported)))
                .or_insert_with(|| self.exported_labels(&call.labels, filing.is_imported));
            let mut identity = filing.identity;
            if labels.tags != call.labels.tags {
                // Or a record that left before with other tags would be as new as this one.
                identity.revision = identity.revision.next(now_ms);
            }
            let (verdict, repository) = (filing.verdict.as_ref(), repository.as_deref());
            let derived = Derived { assessment, verdict, repository };
            visit(&identity, &Record::of_call(call, labels, &identity, derived))?;
        }
        Ok(())
    }

    fn exported_labels(&self, labels: &Labels, is_imported: bool) -> Labels {
        let known = labels.tags.as_deref();
        let tags = if is_imported { self.tags.under(known) } else { self.tags.over(known) };
        Labels { tags, ..labels.map(|text| self.homes.hide(text).into_owned()) }
    }
}
