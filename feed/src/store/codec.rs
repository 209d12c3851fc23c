//! The bytes of a run of records. The types here are the store's format: changing one needs a
//! migration.
//!
//! A run is two blobs. *Calls* is all that a report needs, and *ledger* is the store's own
//! bookkeeping. Each is postcard followed by its XXH3, since SQLite does not check a blob's content.

use std::array;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stepfeed_contract::{Judgement, RequestSize, Tokens, Verdict};
use stepfeed_harnesses::{Call, CallKind, Labels, Likeness, Sighting};
use xxhash_rust::xxh3::xxh3_64;

use super::{Origin, Record};
use crate::error::{Error, Result};

const KINDS: [CallKind; 4] =
    [CallKind::Turn, CallKind::Summary, CallKind::CacheWarm, CallKind::CostOnly];
const VERDICTS: [Verdict; 6] = [
    Verdict::Unknown,
    Verdict::ColdStart,
    Verdict::Stable,
    Verdict::Warning,
    Verdict::Bust,
    Verdict::FullBust,
];
const REQUEST_SIZES: [Option<RequestSize>; 3] =
    [None, Some(RequestSize::Smaller), Some(RequestSize::NotSmaller)];

#[derive(Serialize, Deserialize)]
#[serde(remote = "Labels")]
struct LabelsFormat {
    harness: String,
    session: String,
    parent_session: Option<String>,
    project: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    service_tier_applied: Option<String>,
    service_tier_served: Option<String>,
    effort: Option<String>,
    agent_version: Option<String>,
    finish: Option<String>,
    miss_reason: Option<String>,
    run_id: Option<String>,
    context_limit: Option<u64>,
}

#[derive(Serialize)]
struct LabelsOut<'a>(#[serde(with = "LabelsFormat")] &'a Labels);

#[derive(Deserialize)]
struct LabelsIn(#[serde(with = "LabelsFormat")] Labels);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tokens")]
struct TokensFormat {
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    cache_write_5m: Option<u64>,
    cache_write_1h: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Likeness")]
enum LikenessFormat {
    Exact,
    Streamed,
    Original(u64),
}

/// A number less the one that the previous record has in its place, which is mostly small.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Change(i64);

impl Change {
    fn of(previous: &mut u64, value: u64) -> Self {
        Self(value.wrapping_sub(std::mem::replace(previous, value)).cast_signed())
    }

    fn apply(self, previous: &mut u64) -> u64 {
        *previous = previous.wrapping_add_signed(self.0);
        *previous
    }
}

#[derive(Serialize, Deserialize)]
struct CallFormat<'a> {
    /// An index into the run's labels, which come first.
    labels: usize,
    /// How many bytes of the previous `step_ref` this one starts with, and the rest of it.
    #[serde(borrow)]
    step_ref: (usize, &'a str),
    occurred_at_ms: Change,
    kind: usize,
    #[serde(with = "TokensFormat")]
    tokens: Tokens,
    request_body_len: Option<u64>,
    cost_usd: Option<f64>,
    after_compaction: bool,
}

#[derive(Serialize, Deserialize)]
enum OriginFormat {
    Runner,
    Inserted,
    Source([u8; 8]),
    AsPrevious,
}

#[derive(Serialize, Deserialize)]
struct EntryFormat {
    key: [u8; 8],
    rank: [Change; 4],
    #[serde(with = "LikenessFormat")]
    likeness: Likeness,
    order: Change,
    origin: OriginFormat,
    suffix_len: usize,
    cursor: Option<Change>,
    is_live: bool,
    verdict: usize,
    retention: Option<f64>,
    prompt_dropped: bool,
    request_size: usize,
}

/// The calls blob and the ledger blob.
pub(super) fn encode<'a>(
    records: impl Iterator<Item = &'a Record> + Clone,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut labels = Vec::<&Arc<Labels>>::new();
    let mut label_index = |own: &'a Arc<Labels>| {
        let shared = labels.iter().rposition(|known| Arc::ptr_eq(known, own));
        shared.or_else(|| labels.iter().rposition(|known| *known == own)).unwrap_or_else(|| {
            labels.push(own);
            labels.len() - 1
        })
    };
    let (mut step_ref, mut at_ms) = ("", 0);
    let calls: Vec<_> = (records.clone().map(Record::call))
        .map(|call| CallFormat {
            labels: label_index(&call.labels),
            step_ref: difference(std::mem::replace(&mut step_ref, &call.step_ref), step_ref),
            occurred_at_ms: Change::of(&mut at_ms, call.occurred_at_ms),
            kind: index_in(&KINDS, &call.kind),
            tokens: call.tokens,
            request_body_len: call.request_body_len,
            cost_usd: call.cost_usd,
            after_compaction: call.after_compaction,
        })
        .collect();
    let labels: Vec<_> = labels.into_iter().map(|labels| LabelsOut(labels)).collect();

    let (mut previous, mut rank, mut order, mut cursor) = (None, [0; 4], 0, 0);
    let entries: Vec<_> = records
        .map(|record| EntryFormat {
            key: record.sighting.key.to_le_bytes(),
            rank: array::from_fn(|at| Change::of(&mut rank[at], record.sighting.rank[at])),
            likeness: record.sighting.likeness,
            order: Change::of(&mut order, record.sighting.order),
            origin: match record.origin {
                origin if previous.replace(origin) == Some(origin) => OriginFormat::AsPrevious,
                Origin::Runner => OriginFormat::Runner,
                Origin::Inserted => OriginFormat::Inserted,
                Origin::Source(id) => OriginFormat::Source(id.to_le_bytes()),
            },
            suffix_len: record.suffix_len,
            cursor: record.cursor.map(|number| Change::of(&mut cursor, number)),
            is_live: record.is_live,
            verdict: index_in(&VERDICTS, &record.judgement.verdict),
            retention: record.judgement.retention,
            prompt_dropped: record.judgement.prompt_dropped,
            request_size: index_in(&REQUEST_SIZES, &record.judgement.request_size),
        })
        .collect();
    let room = 256 + 80 * calls.len();
    Ok((seal(&(labels, calls), room)?, seal(&entries, room)?))
}

/// Appends the calls of a calls blob.
pub(super) fn decode_calls(blob: &[u8], calls: &mut Vec<Call>) -> Result<()> {
    let mut input = postcard::Deserializer::from_bytes(unseal(blob)?);
    let labels = Vec::<LabelsIn>::deserialize(&mut input)?;
    let labels: Vec<_> = labels.into_iter().map(|LabelsIn(labels)| Arc::new(labels)).collect();
    let count = usize::deserialize(&mut input)?;
    calls.reserve(count.min(blob.len()));
    let mut at_ms = 0;
    for _ in 0..count {
        let call = CallFormat::deserialize(&mut input)?;
        let (shared, rest) = call.step_ref;
        let previous = calls.last().map_or("", |call| &call.step_ref);
        calls.push(Call {
            step_ref: [previous.get(..shared).ok_or(Error::Damaged)?, rest].concat(),
            occurred_at_ms: call.occurred_at_ms.apply(&mut at_ms),
            kind: item_at(&KINDS, call.kind)?,
            labels: item_at(&labels, call.labels)?,
            tokens: call.tokens,
            request_body_len: call.request_body_len,
            cost_usd: call.cost_usd,
            after_compaction: call.after_compaction,
        });
    }
    Ok(())
}

pub(super) fn decode(calls_blob: &[u8], ledger_blob: &[u8]) -> Result<Vec<Record>> {
    let mut calls = Vec::new();
    decode_calls(calls_blob, &mut calls)?;
    let entries: Vec<EntryFormat> = open(ledger_blob)?;
    if entries.len() != calls.len() {
        return Err(Error::Damaged);
    }
    let mut records = Vec::with_capacity(calls.len());
    let (mut origin, mut rank, mut order, mut cursor) = (Origin::Inserted, [0; 4], 0, 0);
    for (call, entry) in calls.into_iter().zip(entries) {
        origin = match entry.origin {
            OriginFormat::Runner => Origin::Runner,
            OriginFormat::Inserted => Origin::Inserted,
            OriginFormat::Source(id) => Origin::Source(i64::from_le_bytes(id)),
            OriginFormat::AsPrevious => origin,
        };
        records.push(Record {
            sighting: Sighting {
                key: u64::from_le_bytes(entry.key),
                rank: array::from_fn(|at| entry.rank[at].apply(&mut rank[at])),
                likeness: entry.likeness,
                order: entry.order.apply(&mut order),
                call,
            },
            origin,
            suffix_len: entry.suffix_len,
            cursor: entry.cursor.map(|change| change.apply(&mut cursor)),
            is_live: entry.is_live,
            judgement: Judgement {
                verdict: item_at(&VERDICTS, entry.verdict)?,
                retention: entry.retention,
                prompt_dropped: entry.prompt_dropped,
                request_size: item_at(&REQUEST_SIZES, entry.request_size)?,
            },
        });
    }
    Ok(records)
}

pub(super) fn seal(value: &impl Serialize, room: usize) -> Result<Vec<u8>> {
    Ok(add_checksum(postcard::to_extend(value, Vec::with_capacity(room))?))
}

pub(super) fn open<'a, T: Deserialize<'a>>(blob: &'a [u8]) -> Result<T> {
    Ok(postcard::from_bytes(unseal(blob)?)?)
}

pub(super) fn add_checksum(mut content: Vec<u8>) -> Vec<u8> {
    content.extend_from_slice(&xxh3_64(&content).to_le_bytes());
    content
}

pub(super) fn unseal(blob: &[u8]) -> Result<&[u8]> {
    match blob.split_last_chunk() {
        Some((content, checksum)) if xxh3_64(content).to_le_bytes() == *checksum => Ok(content),
        _ => Err(Error::Damaged),
    }
}

/// The bytes of a blob column, without a copy.
pub(super) fn blob<'a>(row: &'a rusqlite::Row<'_>, column: usize) -> Result<&'a [u8]> {
    row.get_ref(column)?.as_blob().map_err(|_| Error::Damaged)
}

fn difference<'a>(previous: &str, text: &'a str) -> (usize, &'a str) {
    let shared =
        previous.bytes().zip(text.bytes()).take_while(|(left, right)| left == right).count();
    let shared = text.floor_char_boundary(shared);
    (shared, &text[shared..])
}

fn index_in<T: PartialEq>(items: &[T], item: &T) -> usize {
    items.iter().position(|known| known == item).unwrap_or(0)
}

fn item_at<T: Clone>(items: &[T], index: usize) -> Result<T> {
    items.get(index).cloned().ok_or(Error::Damaged)
}
