//! Judging what has changed, giving changed rows their cursors, and writing it all down.
//!
//! A verdict depends on the session's previous baseline, and a cause on its previous step, so a
//! changed call can change the rows after it. Only those are judged again, which keeps one more call
//! as cheap in a long session as in a short.

use stepfeed_call::Call;
use stepfeed_contract::{Judge, MissCause, Tokens};

use super::workspace::{CHUNK_CALLS, Chunk, Workspace};
use crate::error::Result;
use crate::store::record::Record;
use crate::store::sessions::{Head, Session};
use crate::store::{chunks, window};

/// What judging carries from one chunk into the next.
struct Judging {
    judge: Judge,
    previous_step: Option<Call>,
}

impl Workspace<'_> {
    /// Writes everything, so that the transaction can be committed.
    pub(super) fn save(&mut self) -> Result<()> {
        self.publish()?;
        // No client can hold a row of a store that has never committed one.
        if std::mem::take(&mut self.has_dead_row) && self.saved_meta.last_cursor > 0 {
            self.meta.retracted_at = self.next_cursor()?;
        }
        if std::mem::take(&mut self.has_moved_row) && self.saved_meta.last_cursor > 0 {
            self.meta.moved_at = self.next_cursor()?;
        }
        self.lookup.save(self.db)?;
        window::drop_expired(self.db, &mut self.meta, self.now_ms)?;
        let has_changed = std::mem::replace(&mut self.saved_meta, self.meta) != self.meta;
        if has_changed { self.meta.save(self.db) } else { Ok(()) }
    }

    pub(super) fn publish(&mut self) -> Result<()> {
        self.look_for_dead_rows()?;
        self.save_changes()?;
        let mut sessions: Vec<_> = self.sessions.drain().map(|(_, session)| session).collect();
        // Cursors then follow time, and not the order of a hash table.
        sessions.sort_by_key(|session| (session.heads.last().map(|it| it.last), session.id()));
        for mut session in sessions {
            // The heads' sums are still those from before the change.
            let read_cache_before = session.reads_cache();
            self.reshape(&mut session)?;
            // A session's first cache read turns all of its earlier verdicts from unknown to known.
            let judge_all = session.reads_cache() != read_cache_before;
            self.judge(&mut session, judge_all)?;
            session.heads.retain(|head| head.calls > 0);
            session.save(self.db)?;
        }
        self.chunks.clear();
        window::withdraw(self.db, std::mem::take(&mut self.withdrawn))
    }

    /// Splits the chunks that late calls have made too long, and brings the heads up to date.
    fn reshape(&mut self, session: &mut Session) -> Result<()> {
        let mut index = 0;
        while let Some(&Head { id, .. }) = session.heads.get(index) {
            if self.has_changed(id) {
                while let Some(start) = last_split_point(&self.chunk(id)?.records) {
                    let id = self.split_off(id, start)?;
                    session.heads.insert(index + 1, Head { id, ..Head::default() });
                }
                session.heads[index] = Head::of(id, &self.chunk(id)?.records);
            }
            index += 1;
        }
        Ok(())
    }

    fn has_changed(&self, id: chunks::ChunkId) -> bool {
        self.chunks.get(&id).is_some_and(|chunk| chunk.has_changed)
    }

    /// Judges each changed chunk, and those after it up to the next step that is a baseline.
    fn judge(&mut self, session: &mut Session, judge_all: bool) -> Result<()> {
        let fresh = Judge::new(&session.info.harness, session.reads_cache());
        // The judge from the previous chunk, if a change there can reach into this one.
        let mut running = None;
        for index in 0..session.heads.len() {
            let head = session.heads[index];
            let must_judge = judge_all || self.has_changed(head.id);
            let mut judging = match running.take() {
                Some(judging) => judging,
                None if must_judge => self.resume(fresh.clone(), &session.heads[..index])?,
                None => continue,
            };
            self.chunk(head.id)?;
            let chunk = self.chunks.remove(&head.id).unwrap_or_default();
            self.judge_chunk(chunk, &mut judging, session, index)?;

            let next_changed =
                session.heads.get(index + 1).is_some_and(|it| self.has_changed(it.id));
            // An unchanged chunk with a baseline shields the chunks after it.
            running = Some(judging).filter(|_| must_judge || next_changed || !head.has_baseline);
        }
        Ok(())
    }

    /// Puts a judge where it would be after these chunks.
    fn resume(&mut self, mut judge: Judge, before: &[Head]) -> Result<Judging> {
        if let Some(head) = before.iter().rfind(|head| head.has_baseline) {
            let mut calls = self.chunk(head.id)?.records.iter().map(Record::call);
            if let Some(call) =
                calls.rfind(|call| call.is_step() && call.tokens.cache_read.is_some())
            {
                judge.judge(&call.tokens, call.request_body_len);
            }
        } else if before.iter().any(|head| head.steps > 0) {
            // There is no baseline, but the next step is not the session's first.
            judge.judge(&Tokens::default(), None);
        }
        let mut previous_step = None;
        if let Some(head) = before.iter().rfind(|head| head.steps > 0) {
            let mut calls = self.chunk(head.id)?.records.iter().map(Record::call);
            previous_step = calls.rfind(|call| call.is_step()).cloned();
        }
        Ok(Judging { judge, previous_step })
    }

    fn judge_chunk(
        &mut self,
        Chunk { mut records, has_changed }: Chunk,
        Judging { judge, previous_step }: &mut Judging,
        session: &mut Session,
        index: usize,
    ) -> Result<()> {
        let cursor_before = self.meta.last_cursor;
        let mut previous = previous_step.as_ref();
        for record in records.iter_mut().filter(|record| record.call().is_step()) {
            let call = record.call();
            let mut judgement = judge.judge(&call.tokens, call.request_body_len);
            if judgement.verdict.is_miss() {
                let before = previous.map(Call::cause_facts).unwrap_or_default();
                judgement.cause = MissCause::of(&judgement.verdict, &before, &call.cause_facts());
            }
            // A row gets a new cursor exactly when it is new or has changed.
            if record.cursor.is_none() || record.judgement != judgement {
                self.withdraw(record);
                session.last_cursor = self.next_cursor()?;
                (record.cursor, record.judgement) = (Some(session.last_cursor), judgement);
            }
            previous = Some(record.call());
        }
        *previous_step = previous.cloned();
        if !has_changed && self.meta.last_cursor == cursor_before {
            return Ok(());
        }

        let sent = records.iter().filter(|it| it.is_live && it.cursor > Some(cursor_before));
        window::append(self.db, session.id(), sent, self.now_ms)?;
        let id = session.heads[index].id;
        chunks::save(self.db, id, &records)?;
        session.heads[index] = Head::of(id, &records);

        if let Some(latest) = records.last()
            && session.heads[index + 1..].iter().all(|head| head.calls == 0)
        {
            session.describe_by(latest);
        }
        Ok(())
    }
}

/// Where the last piece of an overlong chunk starts. Calls of one moment stay together.
fn last_split_point(records: &[Record]) -> Option<usize> {
    let latest = records.len().checked_sub(CHUNK_CALLS).filter(|&latest| latest >= CHUNK_CALLS)?;
    (1..=latest).rfind(|&index| records[index - 1].moment() != records[index].moment())
}
