//! All of an agent's transcripts in one table, an entry to a row. Other tables hold credentials.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use zstd::bulk::Decompressor;

use super::transcript::Transcript;
use crate::output::Output;
use crate::sighting::key;
use crate::sqlite::{self, Cursor, Next, PageReader, Recent, Snapshot, Table, bytes, text, whole};
use crate::{json, lines};

pub(super) const EVENTS_TABLE: &str = "transcript_events";
/// Twice the size of the largest entry that OpenClaw compresses.
const MAX_UNPACKED_BYTES: usize = 8 << 20;

sqlite::columns!(Entry { session_id, seq, event_json, event_zstd });
sqlite::columns!(Window { session_id, spawned_by, created_at });

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Transcripts {
    cursor: Cursor,
    recent: Recent<Progress>,
    /// A hash of each session with its generation, which changes when the transcript is rewritten.
    generations: BTreeSet<u32>,
    #[serde(skip)]
    has_checked_generations: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    next_seq: u64,
    transcript: Transcript,
}

impl PageReader for Transcripts {
    fn read_page(&mut self, database: &Snapshot, out: &mut Output) -> rusqlite::Result<Next> {
        let Some(entries) = database.table(EVENTS_TABLE, Entry::NAMES)? else {
            return Ok(Next::End);
        };
        let windows = database.table("session_windows", Window::NAMES)?;
        let mut page = Page { entries: &entries, windows, unpacker: Unpacker::default() };
        if !std::mem::replace(&mut self.has_checked_generations, true) {
            self.reread_rewritten(database, &mut page, out)?;
        }

        let mut active = BTreeMap::new();
        let next = entries.next_page(&mut self.cursor, |row, _| {
            let session = text(row, Entry::session_id).unwrap_or_default();
            let seq = whole(row, Entry::seq).unwrap_or(0);
            let goes_on = |progress: &Progress| progress.next_seq <= seq;
            if !active.get(session).is_some_and(goes_on) {
                let progress = match self.recent.take(session).filter(goes_on) {
                    Some(progress) => progress,
                    None => page.reread(session, "seq < ?", seq as i64, out)?,
                };
                active.insert(session.to_owned(), progress);
            }
            if let Some(progress) = active.get_mut(session) {
                page.unpacker.entry(row, progress, out);
            }
            Ok(())
        })?;
        self.recent.put_back(active);
        Ok(next)
    }

    /// A rewrite can drop an entry and leave as many rows, so the rows prove nothing.
    fn cursors(&self) -> Vec<(&'static str, &'static [&'static str], Cursor)> {
        Vec::new()
    }
}

impl Transcripts {
    /// A rewrite may put new entries into rows that have been read.
    fn reread_rewritten(
        &mut self,
        database: &Snapshot,
        page: &mut Page,
        out: &mut Output,
    ) -> rusqlite::Result<()> {
        let columns = ["session_id", "generation"];
        let Some(table) = database.table("transcript_rewrite_watermarks", &columns)? else {
            return Ok(());
        };
        let known = std::mem::take(&mut self.generations);
        table.for_each("", (), |row| {
            let texts @ [session, _] = [0, 1].map(|column| text(row, column).unwrap_or_default());
            let generation = key(&texts, &[]) as u32;
            self.generations.insert(generation);
            if let Some(rowid) = self.cursor.rowid().filter(|_| !known.contains(&generation)) {
                let progress = page.reread(session, "+rowid <= ?", rowid, out)?;
                self.recent.take(session);
                self.recent.put_back([(session.to_owned(), progress)]);
            }
            Ok(())
        })
    }
}

struct Page<'a> {
    entries: &'a Table<'a>,
    windows: Option<Table<'a>>,
    unpacker: Unpacker,
}

impl Page<'_> {
    /// Reads a session from its start, as far as `condition` holds with `bound`.
    fn reread(
        &mut self,
        session: &str,
        condition: &str,
        bound: i64,
        out: &mut Output,
    ) -> rusqlite::Result<Progress> {
        let transcript = Transcript::new(session, self.parent(session)?);
        let mut progress = Progress { next_seq: 0, transcript };
        let clauses = format!("WHERE session_id = ? AND {condition} ORDER BY seq");
        self.entries.for_each(&clauses, (session, bound), |row| {
            out.tentatively(|out| self.unpacker.entry(row, &mut progress, out));
            Ok(())
        })?;
        Ok(progress)
    }

    /// A subagent names its parent by a routing key, which one session after another has had.
    fn parent(&self, session: &str) -> rusqlite::Result<Option<String>> {
        let Some(windows) = &self.windows else { return Ok(None) };
        let spawn = |row: &Row| {
            Some((
                text(row, Window::spawned_by)?.to_owned(),
                row.get::<_, i64>(Window::created_at).ok()?,
            ))
        };
        let Some(spawn) = windows.find_map("WHERE session_id = ?", [session], spawn)? else {
            return Ok(None);
        };
        let holder = "WHERE session_key = ?1 ORDER BY created_at > ?2, abs(created_at - ?2)";
        windows.find_map(holder, spawn, |row| text(row, Window::session_id).map(str::to_owned))
    }
}

#[derive(Default)]
struct Unpacker {
    decompressor: Decompressor<'static>,
    buffer: Vec<u8>,
}

impl Unpacker {
    fn entry(&mut self, row: &Row, progress: &mut Progress, out: &mut Output) {
        let seq = whole(row, Entry::seq).unwrap_or(0);
        progress.next_seq = seq.saturating_add(1);
        let Progress { next_seq: line, transcript } = progress;
        let taken = self
            .json(row)
            .and_then(|it| lines::take_record(transcript, json::trim(it), *line, out));
        if let Err(reason) = taken {
            let session = text(row, Entry::session_id).unwrap_or_default();
            out.skip(format_args!("entry {seq} of session {session}"), reason);
        }
    }

    fn json<'a>(&'a mut self, row: &'a Row) -> Result<&'a [u8], String> {
        let packed = bytes(row, Entry::event_zstd);
        if packed.is_empty() {
            return Ok(bytes(row, Entry::event_json));
        }
        self.buffer.clear();
        self.buffer.reserve(MAX_UNPACKED_BYTES);
        match self.decompressor.decompress_to_buffer(packed, &mut self.buffer) {
            Ok(_) => Ok(&self.buffer),
            Err(error) => Err(format!("it cannot be unpacked ({error})")),
        }
    }
}
