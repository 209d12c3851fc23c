//! Gives the rows of format 1 their `cause`, which the contract did not have then.

use rusqlite::Connection;
use stepfeed_call::Call;
use stepfeed_contract::MissCause;

use super::format_1;
use crate::error::{Result, unless_damaged};
use crate::store::chunks::ChunkId;
use crate::store::codec;
use crate::store::record::Record;
use crate::store::sessions::{self, Session};

/// Where a run of records comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    /// The chunk with this id. The chunks with a smaller one are in format 2 by now.
    Chunk(i64),
    /// The window, in whose runs a session has gaps. Every chunk is in format 2 by now.
    Window,
}

pub(super) fn add_causes(db: &Connection, records: &mut [Record], run: Run) -> Result<()> {
    for index in 0..records.len() {
        let (earlier, [record, ..]) = records.split_at_mut(index) else { break };
        if !record.judgement.verdict.is_miss() {
            continue;
        }
        let in_run =
            earlier.iter().map(Record::call).rfind(|it| run != Run::Window && it.is_step());
        let previous = match in_run {
            Some(call) => Some(call.clone()),
            None => unless_damaged(previous_step(db, record, run))?.flatten(),
        };
        let previous = previous.as_ref().map(Call::cause_facts).unwrap_or_default();
        record.judgement.cause =
            MissCause::of(&record.judgement.verdict, &previous, &record.call().cause_facts());
    }
    Ok(())
}

/// Goes back through the session's chunks, from the one that holds the record.
fn previous_step(db: &Connection, record: &Record, run: Run) -> Result<Option<Call>> {
    let Call { labels, step_ref, .. } = record.call();
    let session = Session::load(db, sessions::id(&labels.harness, &labels.session))?;
    let heads = session.map(|it| it.heads).unwrap_or_default();
    for head in heads.iter().rev().filter(|head| head.first <= record.moment()) {
        let calls = load_calls(db, head.id, run)?.into_iter();
        let earlier = calls.take_while(|call| call.step_ref != *step_ref);
        if let Some(previous) = earlier.filter(Call::is_step).last() {
            return Ok(Some(previous));
        }
    }
    Ok(None)
}

fn load_calls(db: &Connection, id: ChunkId, run: Run) -> Result<Vec<Call>> {
    let mut statement = db.prepare_cached("SELECT CAST(calls AS BLOB) FROM chunks WHERE id = ?")?;
    let blob: Vec<u8> = statement.query_row([id], |row| row.get(0))?;
    if matches!(run, Run::Chunk(current) if i64::from(id) >= current) {
        return format_1::decode_calls(&blob);
    }
    let mut calls = Vec::new();
    codec::decode_calls(&blob, &mut calls)?;
    Ok(calls)
}
