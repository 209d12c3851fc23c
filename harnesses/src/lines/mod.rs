//! Reading a file of JSON lines from where the last read stopped.

mod resume;
mod split;

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::resume::{Fingerprint, Progress};
pub(crate) use self::split::{Line, for_each_line};
use crate::output::{Output, Skip};
use crate::unknown_usage::{NO_RULE, holds_counts};
use crate::{ReadError, file, json};

/// An archive is not unpacked past the larger of these, so that a tiny file cannot take for ever.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_PACKING_RATIO: u64 = 1_000;
/// A huge file with few calls still hands on its position, so that an interrupted read gets further.
const BYTES_PER_READING: u64 = 32 << 20;

/// The part of reading a JSON-lines file that is particular to an agent.
///
/// The value is the reader's memory of the lines so far, and is saved with the position. It must
/// stay small, and hold no prompt text.
pub(crate) trait LineReader: Clone + Serialize + DeserializeOwned {
    /// The members of a line that matter, built of the loose types of [`json`].
    type Record<'a>: Deserialize<'a> + Default;

    /// Whether a line may matter. Only those that do are parsed.
    fn wants(&mut self, line: &[u8]) -> bool;

    /// Takes the record on line `number`, counted from 1. Answers [`NO_RULE`] if it is of an unknown kind.
    fn take(&mut self, record: Self::Record<'_>, number: u64, out: &mut Output)
    -> Result<(), Skip>;

    /// Takes a wanted line without parsing all of it, if the line is laid out so that it can.
    fn take_quickly(
        &mut self,
        _line: &[u8],
        _number: u64,
        _out: &mut Output,
    ) -> Option<Result<(), Skip>> {
        None
    }

    /// Called at the end of the file as it is now. More lines may follow in a later read.
    fn pause(&self, _modified_ms: u64, _out: &mut Output) {}
}

/// A file's saved state is this, followed by its reader. Every version of a reader can read this
/// part, so its shape must never change.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    /// A hash of the reader before its first line, which holds what it knows from side files.
    side_facts: u64,
    fingerprint: Fingerprint,
    progress: Progress,
}

/// Reads the lines of `path` that are new. `fresh` is the reader as it is before the first line.
pub(crate) fn read<R: LineReader>(
    path: &Path,
    fresh: R,
    out: &mut Output,
) -> Result<(), ReadError> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let side_facts = xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(&fresh).unwrap_or_default());
    let mut lines = Lines { reader: fresh, progress: Progress::default(), out };
    let unfinished = match file::decompress(path, &file)? {
        Some(plain) => lines.archive(plain, metadata.len()),
        None => lines.plain_file(&file, &metadata, side_facts)?,
    };
    unfinished.unwrap_or(lines.reader).pause(file::modified_ms(&metadata), lines.out);
    Ok(())
}

struct Lines<'a, 'b, R> {
    reader: R,
    progress: Progress,
    out: &'a mut Output<'b>,
}

impl<R: LineReader> Lines<'_, '_, R> {
    /// An archive cannot be resumed, and does not grow.
    fn archive(&mut self, plain: impl Read, size: u64) -> Option<R> {
        self.out.start_over();
        let mut plain = plain.take(MAX_UNPACKED_BYTES.max(size.saturating_mul(MAX_PACKING_RATIO)));
        let fault = match self.read_all(&mut plain, |_| Ok(())) {
            Ok(unfinished) if plain.limit() > 0 => return unfinished,
            Ok(_) => "the archive unpacks to over 4 GiB and 1,000 times its size".to_owned(),
            Err(error) => format!("the archive is damaged ({error})"),
        };
        self.out.skip(format_args!("from line {}", self.progress.lines + 1), fault);
        self.out.may_miss_calls();
        None
    }

    fn plain_file(
        &mut self,
        mut file: &File,
        metadata: &Metadata,
        side_facts: u64,
    ) -> io::Result<Option<R>> {
        let fingerprint = move |at: Progress| Fingerprint::take(file, metadata, at.offset);
        let bookmark = match self.out.saved_by_any_version::<Bookmark>() {
            Some(it) if fingerprint(it.progress)?.continues(&it.fingerprint) => Some(it),
            _ => None,
        };
        self.out.still_has_all_records(bookmark.is_some());
        let can_resume = bookmark.is_some_and(|it| it.side_facts == side_facts);
        match can_resume.then(|| self.out.saved::<(Bookmark, R)>()).flatten() {
            Some((bookmark, reader)) => {
                (self.reader, self.progress) = (reader, bookmark.progress);
                file.seek(SeekFrom::Start(self.progress.offset))?;
            }
            None => self.out.start_over(),
        }

        let save = |lines: &mut Self| {
            let progress = lines.progress;
            let bookmark = Bookmark { side_facts, fingerprint: fingerprint(progress)?, progress };
            lines.out.save(&(bookmark, &lines.reader));
            Ok(())
        };
        // Stopping at the size that was measured keeps the fingerprint true of what was read.
        let new_bytes = file.take(metadata.len().saturating_sub(self.progress.offset));
        let unfinished = self.read_all(new_bytes, save)?;
        save(self)?;
        Ok(unfinished)
    }

    /// Returns the reader as it would be after the last line, if that has no newline yet.
    fn read_all(
        &mut self,
        input: impl Read,
        save: impl Fn(&mut Self) -> io::Result<()>,
    ) -> io::Result<Option<R>> {
        let (mut unfinished, mut flushed_at) = (None, self.progress.offset);
        for_each_line(input, |Line { text, length }| {
            let number = self.progress.lines + 1;
            let Some(length) = length else {
                // It counts now if it is whole, and is read again when its newline comes.
                let reader = unfinished.insert(self.reader.clone());
                return self.out.tentatively(|out| line(reader, text, number, out));
            };
            line(&mut self.reader, text, number, self.out);
            self.progress = Progress { offset: self.progress.offset + length, lines: number };
            let is_due =
                self.out.is_full() || self.progress.offset - flushed_at > BYTES_PER_READING;
            if is_due && save(self).is_ok() {
                flushed_at = self.progress.offset;
                self.out.flush();
            }
        })?;
        Ok(unfinished)
    }
}

fn line<R: LineReader>(reader: &mut R, text: Option<&[u8]>, number: u64, out: &mut Output) {
    let skip = |out: &mut Output, reason: &str| out.skip(format_args!("line {number}"), reason);
    let Some(text) = text.map(json::trim) else { return skip(out, json::TOO_LARGE) };
    let Err(reason) = take_record(reader, text, number, out) else { return };

    let pieces = json::glued_records(text);
    if pieces.is_empty() {
        skip(out, &reason);
    }
    for piece in pieces {
        if let Err(reason) = take_record(reader, piece, number, out) {
            skip(out, &reason);
        }
    }
}

/// Gives the reader one record, if it wants it.
pub(crate) fn take_record<R: LineReader>(
    reader: &mut R,
    text: &[u8],
    number: u64,
    out: &mut Output,
) -> Result<(), String> {
    // A line that does not even look whole is parsed too, so that it is reported.
    if text.is_empty() || (matches!(text, [b'{', .., b'}']) && !reader.wants(text)) {
        return Ok(());
    }
    if let Some(taken) = reader.take_quickly(text, number, out) {
        return Ok(taken?);
    }
    let mut spare = json::Spare::default();
    match reader.take(json::parse(text, &mut spare)?, number, out) {
        Err(NO_RULE) if !holds_counts(text) => Ok(()),
        taken => Ok(taken?),
    }
}
