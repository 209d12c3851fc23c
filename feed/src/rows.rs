//! Every step's row, oldest first.
//!
//! The caller may take as long as it likes over a row, as a pager does. So no transaction is open
//! meanwhile: that would block `forget`, and keep the WAL growing.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use stepfeed_call::{Call, Scope, SessionInfo};
use stepfeed_contract::StepRow;

use crate::error::{Error, Result};
use crate::feed::Feed;
use crate::store::chunks;
use crate::store::meta::Meta;
use crate::store::record::{Moment, Record};
use crate::store::sessions::{Session, SessionId};

/// How far one session has been listed.
struct Place {
    id: SessionId,
    /// The rest of its current chunk.
    records: VecDeque<Record>,
    /// Chunks may be split or deleted between two loads, so the place is a moment and not a chunk.
    loaded_through: Option<Moment>,
    end: Moment,
}

impl Feed {
    /// Passes on the row of each step that `keep` accepts, in the sessions that `select` accepts,
    /// oldest first. It blocks no writer, and a row is as it was when its turn came near.
    ///
    /// # Errors
    /// If the store cannot be read, or the first error of `visit`.
    pub fn for_each_row<E: From<Error>>(
        &self,
        select: impl Fn(&SessionInfo) -> bool,
        keep: impl Fn(&Call) -> bool,
        mut visit: impl FnMut(StepRow) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (cursors, mut sessions) = self
            .snapshot(|db| Ok((Meta::load(db)?.cursors(), self.select(db, Scope::All, select)?)))?;
        sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
        // For each session, the time of its next record and its index.
        let starts = sessions.iter().enumerate().map(|(at, it)| Reverse((it.info.first_ms, at)));
        let mut queue: BinaryHeap<_> = starts.collect();
        let mut places: Vec<_> = sessions.into_iter().map(Place::at_start).collect();

        while let Some(Reverse((_, index))) = queue.pop() {
            let place = &mut places[index];
            let record = place.records.pop_front();
            if place.records.is_empty() {
                self.load_next_chunk(place)?;
            }
            queue.extend(place.records.front().map(|next| Reverse((next.at_ms(), index))));
            if let Some(record) = record.filter(|it| it.call().is_step() && keep(it.call())) {
                visit(record.to_row(&cursors))?;
            }
        }
        Ok(())
    }

    fn load_next_chunk(&self, place: &mut Place) -> Result<()> {
        place.records = VecDeque::new();
        if place.loaded_through >= Some(place.end) {
            return Ok(());
        }
        self.snapshot(|db| {
            let session = self.load_session(db, place.id)?;
            let after = place.loaded_through;
            for head in session.iter().flat_map(|it| &it.heads).filter(|it| Some(it.last) > after) {
                place.loaded_through = Some(head.last);
                if let Some(records) = self.noting_damage(place.id, chunks::load(db, head.id))? {
                    place.records = records.into();
                    place.records.retain(|record| Some(record.moment()) > after);
                    break;
                }
            }
            Ok(())
        })
    }
}

impl Place {
    fn at_start(session: Session) -> Self {
        let end = session.heads.last().map(|head| head.last).unwrap_or_default();
        Self { id: session.id(), records: VecDeque::new(), loaded_through: None, end }
    }
}
