//! Merging exports into a store.

use std::io::Read;

use csv_core::ReadRecordResult;
use encoding_rs_io::DecodeReaderBytesBuilder;
use stepfeed_call::Tags;
use stepfeed_feed::{Entry, Feed, Imported};

use crate::error::{BadRecord, Error, Result};
use crate::lines::Lines;
use crate::merge::{Sink, merge};
use crate::record::{Reader, Record, Refusal, VERSION, json_entry};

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
        let (mut lines, mut csv, mut number) = (Lines::new(text), Csv::new(), 0);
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

/// No cell of an export has a line break, so a stray quote cannot swallow the lines after it.
struct Csv {
    parser: csv_core::Reader,
    header: Vec<String>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Csv {
    fn new() -> Self {
        Self {
            parser: csv_core::Reader::new(),
            header: Vec::new(),
            text: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// `None` for a header.
    fn entry(&mut self, reader: &mut Reader, line: &str) -> Result<Option<Entry>, Refusal> {
        let count = self.split(line);
        let ends = &self.ends[..count];
        let text = self.text.get(..ends.last().copied().unwrap_or(0)).unwrap_or_default();
        let text = str::from_utf8(text).or(Err(BadRecord::NotText))?;
        let starts = [0].into_iter().chain(ends.iter().copied());
        let cells = starts.zip(ends).map(|(start, &end)| text.get(start..end).unwrap_or_default());

        if ["version", "occurred_at_ms"].iter().all(|name| cells.clone().any(|it| it == *name)) {
            self.header = cells.map(str::to_owned).collect();
            return Ok(None);
        }
        match self.header.len() {
            0 => return Err(BadRecord::NoRecord.into()),
            expected if expected != count => {
                return Err(BadRecord::Cells { found: count, expected }.into());
            }
            _ => {}
        }
        let mut record = Record::default();
        let mut known = self.header.iter().zip(cells).filter(|(_, cell)| !cell.is_empty());
        match known.try_for_each(|(column, cell)| record.set(column, cell)) {
            Err(reason) if record.version.0 <= Some(VERSION) => Err(reason.into()),
            _ => reader.entry(&record).map(Some),
        }
    }

    /// Fills `text` and `ends`, and returns the number of cells.
    fn split(&mut self, line: &str) -> usize {
        self.text.resize(self.text.len().max(line.len() + 1), 0);
        self.ends.resize(self.ends.len().max(line.len() + 1), 0);
        self.parser.reset();
        let (result, _, length, count) =
            self.parser.read_record(line.as_bytes(), &mut self.text, &mut self.ends);
        if result != ReadRecordResult::InputEmpty {
            return count;
        }
        // Empty input ends the last cell.
        count + self.parser.read_record(&[], &mut self.text[length..], &mut self.ends[count..]).3
    }
}
