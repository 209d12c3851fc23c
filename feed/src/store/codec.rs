//! The bytes of a run of records: what every record has. Changing it needs a migration, so anything
//! new goes into `members`.
//!
//! A run is two blobs. *Calls* is all that a report needs. *Bookkeeping* is the store's own: keys,
//! ranks, cursors and verdicts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stepfeed_call::{Call, Labels};
use stepfeed_harnesses::{Likeness, Rank, Sighting};

use super::identity::Basis;
use super::record::{Origin, Record};
use super::tagged::{Decoder, Encoder, Stored, Tagged};
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Likeness")]
pub(super) enum LikenessFormat {
    Exact,
    Streamed,
    Original(u64),
}

#[derive(Serialize, Deserialize)]
struct Identity([u8; 8], #[serde(with = "LikenessFormat")] Likeness, OriginFormat);

#[derive(Serialize, Deserialize)]
enum OriginFormat {
    AsPrevious,
    Runner,
    Inserted,
    Recovered,
    Source([u8; 8], u32),
    Imported(#[serde(with = "BasisFormat")] Basis),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Basis")]
enum BasisFormat {
    File,
    Runner,
    Recovered,
}

/// The previous record's numbers, from which the next one's are written as changes.
#[derive(Default)]
struct Previous {
    rank: Rank,
    order: u64,
    cursor: u64,
    revised_at_ms: u64,
}

/// The calls blob and the bookkeeping blob.
pub(super) fn encode<'a>(
    records: impl Iterator<Item = &'a Record> + Clone,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let count = records.clone().count();
    Ok((
        encode_calls(records.clone().map(Record::call), count)?,
        encode_bookkeeping(records, count)?,
    ))
}

pub(super) fn encode_calls<'a>(
    calls: impl Iterator<Item = &'a Call>,
    count: usize,
) -> Result<Vec<u8>> {
    let mut out = Encoder::new(256 + 96 * count);
    out.put(&count)?;
    let (mut known, mut step_ref, mut at_ms) = (Vec::<&Arc<Labels>>::new(), "", 0);
    for call in calls {
        // Labels are written where they are first used, and from then on by their index.
        let shared = known.iter().rposition(|it| Arc::ptr_eq(it, &call.labels));
        let index = shared.or_else(|| known.iter().rposition(|it| **it == call.labels));
        out.put(&index.unwrap_or(known.len()))?;
        if index.is_none() {
            out.put(&(&call.labels.harness, &call.labels.session))?;
            call.labels.write_members(&mut out)?;
            known.push(&call.labels);
        }
        out.put(&difference(std::mem::replace(&mut step_ref, &call.step_ref), step_ref))?;
        out.put_change(&mut at_ms, call.occurred_at_ms)?;
        call.tokens.write_members(&mut out)?;
        call.write_members(&mut out)?;
    }
    out.finish()
}

fn encode_bookkeeping<'a>(
    records: impl Iterator<Item = &'a Record>,
    count: usize,
) -> Result<Vec<u8>> {
    let mut out = Encoder::new(32 + 40 * count);
    out.put(&count)?;
    let (mut previous, mut previous_origin) = (Previous::default(), None);
    for record in records {
        let Sighting { key, rank, likeness, order, .. } = record.sighting;
        let origin = match record.origin {
            origin if previous_origin.replace(origin) == Some(origin) => OriginFormat::AsPrevious,
            Origin::Runner => OriginFormat::Runner,
            Origin::Inserted => OriginFormat::Inserted,
            Origin::Recovered => OriginFormat::Recovered,
            Origin::Imported(basis) => OriginFormat::Imported(basis),
            Origin::Source { id, pass } => OriginFormat::Source(id.to_le_bytes(), pass),
        };
        out.put(&Identity(key.to_le_bytes(), likeness, origin))?;
        let Rank { copy, written_ms, session_started_ms, missing_facts, hops, line } = rank;
        out.put(&(copy, missing_facts, hops))?;
        out.put_change(&mut previous.rank.written_ms, written_ms)?;
        out.put_change(&mut previous.rank.session_started_ms, session_started_ms)?;
        out.put_change(&mut previous.rank.line, line)?;
        out.put_change(&mut previous.order, order)?;
        out.put_change(&mut previous.cursor, record.cursor.unwrap_or(0))?;
        out.put(&record.revision.corrections)?;
        out.put_change(&mut previous.revised_at_ms, record.revision.at_ms)?;
        record.judgement.verdict.write(&mut out)?;
        record.judgement.write_members(&mut out)?;
        record.write_members(&mut out)?;
    }
    out.finish()
}

/// Appends the calls of a calls blob.
pub(super) fn decode_calls(blob: &[u8], calls: &mut Vec<Call>) -> Result<()> {
    let mut input = Decoder::new(blob)?;
    let count: usize = input.take()?;
    calls.reserve(count.min(blob.len()));
    let (mut known, mut at_ms) = (Vec::new(), 0);
    for _ in 0..count {
        let index: usize = input.take()?;
        if index == known.len() {
            let mut labels = Labels::new(input.take::<&str>()?, input.take::<&str>()?);
            labels.read_members(&mut input)?;
            known.push(Arc::new(labels));
        }
        let labels = Arc::clone(known.get(index).ok_or(Error::Damaged)?);
        let step_ref = with_difference(calls.last(), input.take()?)?;
        let mut call = Call::new(step_ref, input.take_change(&mut at_ms)?, labels);
        call.tokens.read_members(&mut input)?;
        call.read_members(&mut input)?;
        calls.push(call);
    }
    Ok(())
}

pub(super) fn decode(calls_blob: &[u8], bookkeeping_blob: &[u8]) -> Result<Vec<Record>> {
    let mut calls = Vec::new();
    decode_calls(calls_blob, &mut calls)?;
    let mut input = Decoder::new(bookkeeping_blob)?;
    if input.take::<usize>()? != calls.len() {
        return Err(Error::Damaged);
    }
    let mut records = Vec::with_capacity(calls.len());
    let (mut previous, mut origin) = (Previous::default(), Origin::Inserted);
    for call in calls {
        let Identity(key, likeness, stored_origin) = input.take()?;
        origin = match stored_origin {
            OriginFormat::AsPrevious => origin,
            OriginFormat::Runner => Origin::Runner,
            OriginFormat::Inserted => Origin::Inserted,
            OriginFormat::Recovered => Origin::Recovered,
            OriginFormat::Imported(basis) => Origin::Imported(basis),
            OriginFormat::Source(id, pass) => Origin::Source { id: i64::from_le_bytes(id), pass },
        };
        let mut sighting = Sighting::new(u64::from_le_bytes(key), call);
        let (copy, missing_facts, hops) = input.take()?;
        sighting.likeness = likeness;
        sighting.rank = Rank {
            copy,
            missing_facts,
            hops,
            written_ms: input.take_change(&mut previous.rank.written_ms)?,
            session_started_ms: input.take_change(&mut previous.rank.session_started_ms)?,
            line: input.take_change(&mut previous.rank.line)?,
        };
        sighting.order = input.take_change(&mut previous.order)?;

        let mut record = Record::new(sighting, origin);
        // Cursors are numbered from 1.
        record.cursor = Some(input.take_change(&mut previous.cursor)?).filter(|&it| it > 0);
        record.revision.corrections = input.take()?;
        record.revision.at_ms = input.take_change(&mut previous.revised_at_ms)?;
        record.judgement.verdict = Stored::read(&mut input)?;
        record.judgement.read_members(&mut input)?;
        record.read_members(&mut input)?;
        records.push(record);
    }
    Ok(records)
}

/// How many bytes of the previous `step_ref` this one starts with, and the rest of it.
fn difference<'a>(previous: &str, text: &'a str) -> (usize, &'a str) {
    let shared =
        previous.bytes().zip(text.bytes()).take_while(|(left, right)| left == right).count();
    let shared = text.floor_char_boundary(shared);
    (shared, &text[shared..])
}

pub(super) fn with_difference(
    previous: Option<&Call>,
    (shared, rest): (usize, &str),
) -> Result<String> {
    let start = previous.map_or("", |call| &call.step_ref).get(..shared);
    Ok([start.ok_or(Error::Damaged)?, rest].concat())
}
