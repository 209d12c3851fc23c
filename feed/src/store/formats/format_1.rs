//! Reading the runs of format 1, whose blobs are postcard and a checksum. Only the migration does.

use std::array;
use std::sync::Arc;

use serde::Deserialize;
use stepfeed_call::{Call, CallKind, Labels};
use stepfeed_contract::{RequestSize, Tokens, Verdict};
use stepfeed_harnesses::{Likeness, Rank, Sighting};

use crate::error::{Error, Result};
use crate::store::blob;
use crate::store::codec::{LikenessFormat, with_difference};
use crate::store::record::{Origin, Record};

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

/// The harness, the session, the optional texts and the context limit.
type OldLabels = (String, String, [Option<String>; 11], Option<u64>);

/// Each `i64` here and in `OldEntry` is the change from the previous record's number.
#[derive(Deserialize)]
struct OldCall<'a> {
    labels: usize,
    #[serde(borrow)]
    step_ref: (usize, &'a str),
    occurred_at_ms: i64,
    kind: usize,
    tokens: [Option<u64>; 7],
    request_body_len: Option<u64>,
    cost_usd: Option<f64>,
    after_compaction: bool,
}

#[derive(Deserialize)]
enum OldOrigin {
    Runner,
    Inserted,
    Source([u8; 8]),
    AsPrevious,
}

#[derive(Deserialize)]
struct OldEntry {
    key: [u8; 8],
    rank: [i64; 4],
    #[serde(with = "LikenessFormat")]
    likeness: Likeness,
    order: i64,
    origin: OldOrigin,
    suffix_len: u32,
    cursor: Option<i64>,
    is_live: bool,
    verdict: usize,
    retention: Option<f64>,
    prompt_dropped: bool,
    request_size: usize,
}

pub(super) fn decode_calls(blob: &[u8]) -> Result<Vec<Call>> {
    let (labels, old_calls): (Vec<OldLabels>, Vec<OldCall<'_>>) =
        postcard::from_bytes(blob::without_checksum(blob)?)?;
    let labels: Vec<_> = labels.into_iter().map(|it| Arc::new(new_labels(it))).collect();
    let (mut calls, mut at_ms) = (Vec::with_capacity(old_calls.len()), 0);
    for old in old_calls {
        let [input, cache_read, cache_write, cache_write_5m, cache_write_1h, output, reasoning] =
            old.tokens;
        let step_ref = with_difference(calls.last(), old.step_ref)?;
        calls.push(Call {
            kind: item_at(&KINDS, old.kind)?,
            tokens: Tokens {
                input,
                cache_read,
                cache_write,
                cache_write_5m,
                cache_write_1h,
                output,
                reasoning,
            },
            request_body_len: old.request_body_len,
            cost_usd: old.cost_usd,
            after_compaction: old.after_compaction,
            ..Call::new(
                step_ref,
                add(&mut at_ms, old.occurred_at_ms),
                item_at(&labels, old.labels)?,
            )
        });
    }
    Ok(calls)
}

fn new_labels((harness, session, texts, context_limit): OldLabels) -> Labels {
    let mut texts = texts.into_iter();
    let mut next = || texts.next().flatten();
    Labels {
        parent_session: next(),
        project: next(),
        provider: next(),
        model: next(),
        service_tier_applied: next(),
        service_tier_served: next(),
        effort: next(),
        agent_version: next(),
        finish: next(),
        miss_reason: next(),
        run_id: next(),
        context_limit,
        ..Labels::new(harness, session)
    }
}

pub(super) fn decode(calls_blob: &[u8], ledger_blob: &[u8]) -> Result<Vec<Record>> {
    let calls = decode_calls(calls_blob)?;
    let entries: Vec<OldEntry> = postcard::from_bytes(blob::without_checksum(ledger_blob)?)?;
    if entries.len() != calls.len() {
        return Err(Error::Damaged);
    }
    let (mut origin, mut rank, mut order, mut cursor) = (Origin::Inserted, [0; 4], 0, 0);
    let convert = |(call, entry): (Call, OldEntry)| {
        origin = match entry.origin {
            OldOrigin::Runner => Origin::Runner,
            OldOrigin::Inserted => Origin::Inserted,
            // Format 1 did not note whether a source still had a call. No correction follows pass 0
            // as one of the same content, so none of these calls is ever taken for a mistake.
            OldOrigin::Source(id) => Origin::Source { id: i64::from_le_bytes(id), pass: 0 },
            OldOrigin::AsPrevious => origin,
        };
        let mut sighting = Sighting::new(u64::from_le_bytes(entry.key), call);
        let numbers = array::from_fn(|at| add(&mut rank[at], entry.rank[at]));
        sighting.rank = new_rank(&sighting.call.labels.harness, numbers);
        (sighting.likeness, sighting.order) = (entry.likeness, add(&mut order, entry.order));

        let mut record = Record::new(sighting, origin);
        (record.suffix_len, record.is_live) = (entry.suffix_len, entry.is_live);
        record.cursor = entry.cursor.map(|change| add(&mut cursor, change));
        record.judgement.verdict = item_at(&VERDICTS, entry.verdict)?;
        record.judgement.retention = entry.retention;
        record.judgement.prompt_dropped = entry.prompt_dropped;
        record.judgement.request_size = item_at(&REQUEST_SIZES, entry.request_size)?;
        Ok(record)
    };
    calls.into_iter().zip(entries).map(convert).collect()
}

/// A rank was four numbers, whose meaning depended on the reader.
fn new_rank(harness: &str, [first, second, third, fourth]: [u64; 4]) -> Rank {
    let mut rank = Rank::default();
    match harness {
        "claude-code" => {
            (rank.copy, rank.written_ms) = (first as u8, second);
            (rank.session_started_ms, rank.line) = (third, fourth);
        }
        "codex" => rank.missing_facts = first as u8,
        "gemini" => {
            (rank.session_started_ms, rank.missing_facts, rank.line) = (first, second as u8, third)
        }
        "opencode" => {
            (rank.session_started_ms, rank.missing_facts) = (first, second as u8);
            rank.hops = third.saturating_mul(2).saturating_add(fourth) as u32;
        }
        _ => (rank.copy, rank.session_started_ms, rank.hops) = (first as u8, second, third as u32),
    }
    rank
}

fn add(previous: &mut u64, change: i64) -> u64 {
    *previous = previous.wrapping_add_signed(change);
    *previous
}

fn item_at<T: Clone>(items: &[T], index: usize) -> Result<T> {
    items.get(index).cloned().ok_or(Error::Damaged)
}
