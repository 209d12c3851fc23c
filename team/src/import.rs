//! Merging exports into a store.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use stepfeed_call::Tags;
use stepfeed_feed::{Feed, Imported};

use crate::csv::Csv;
use crate::error::{BadRecord, Error, Result};
use crate::lines::Lines;
use crate::merge::{Sink, merge};
use crate::record::{Reader, Refusal, json_entry};

/// Reads exports, as NDJSON or CSV, and gives their calls to a store.
///
/// ```
/// use stepfeed_team::{BadRecord, Feed, Importer, Tags};
///
/// let (feed, mut bad) = (Feed::in_memory()?, Vec::new());
/// let (imported, read) = Importer::run(&feed, &Tags::default(), |importer| {
///     importer.read(&b"\nhello\n"[..], |line, reason| bad.push((line, reason)))
/// })?;
/// read?;
/// assert_eq!((imported.new, bad), (0, vec![(2, BadRecord::NoRecord)]));
/// # Ok::<(), stepfeed_team::Error>(())
/// ```
pub struct Importer<'a, 'b> {
    sink: &'a mut Sink<'b>,
    reader: Reader,
}

impl std::fmt::Debug for Importer<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Importer").finish_non_exhaustive()
    }
}

impl Importer<'_, '_> {
    /// Lends `read` an importer, and returns what the store made of all that it read. Each call gets
    /// those of `tags` whose names it lacks.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn run<T>(
        feed: &Feed,
        tags: &Tags,
        read: impl FnOnce(&mut Importer<'_, '_>) -> T,
    ) -> Result<(Imported, T)> {
        Ok(merge(feed, tags, |sink| read(&mut Importer { sink, reader: Reader::default() }))?)
    }

    /// Reads one export, or several that were joined. A bad line goes to `on_bad_line` with its
    /// number, and costs only itself.
    ///
    /// # Errors
    /// If the input cannot be read, or at a record of a newer version. What came before is merged.
    pub fn read(
        &mut self,
        input: impl Read,
        mut on_bad_line: impl FnMut(u64, BadRecord),
    ) -> Result<()> {
        // PowerShell's `>` writes UTF-16.
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let (mut lines, mut csv, mut number) = (Lines::new(text), Csv::default(), 0);
        while let Some(line) = lines.next()?.filter(|_| !self.sink.is_closed) {
            number += 1;
            let entry = match line.map(|it| it.trim_start_matches('\u{feff}')) {
                Ok("") => continue,
                Ok(line) if line.starts_with('{') => json_entry(&mut self.reader, line).map(Some),
                Ok(line) => csv.entry(&mut self.reader, line),
                Err(reason) => Err(reason.into()),
            };
            match entry {
                Ok(entry) => entry.into_iter().for_each(|entry| self.sink.push(entry)),
                Err(Refusal::Bad(reason)) => on_bad_line(number, reason),
                Err(Refusal::Newer(version)) => return Err(Error::Newer(version)),
            }
        }
        Ok(())
    }
}
