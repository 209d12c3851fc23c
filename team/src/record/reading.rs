//! From a record to what a store takes. Nothing in a record is believed unchecked.

use std::sync::Arc;

use stepfeed_call::limits::{
    MAX_TEXT_BYTES, MAX_TIME_MS, is_believable, is_believable_cost, is_believable_time,
};
use stepfeed_call::{Call, CallKind, Event, Labels, RateLimits, Tags, Tokens};
use stepfeed_feed::{Deletion, Entry, Identity, Revision};

use super::identity::{DELETED, basis_named, hash_in, likeness_in, rank_in};
use super::{Record, Scalar, Text, limit_windows};
use crate::error::BadRecord::{self, Invalid, Missing};
use crate::version::VERSION;

/// A session alternates between few labels, such as two stop reasons and two models.
const LABELS_KEPT: usize = 8;

/// Why a record gives no entry.
pub(crate) enum Refusal {
    Bad(BadRecord),
    Newer(u64),
}

impl From<BadRecord> for Refusal {
    fn from(reason: BadRecord) -> Self {
        Self::Bad(reason)
    }
}

/// Makes entries, and lets neighbours share their labels.
#[derive(Default)]
pub(crate) struct Reader {
    recent_labels: Vec<Arc<Labels>>,
}

pub(crate) fn json_entry(reader: &mut Reader, line: &str) -> Result<Entry, Refusal> {
    #[derive(serde::Deserialize)]
    struct OnlyVersion {
        version: Scalar<u64>,
    }
    match serde_json::from_str(line) {
        Ok(record) => reader.entry(&record),
        // A later version may have given a member another type.
        Err(error) => match serde_json::from_str(line) {
            Ok(OnlyVersion { version: Scalar(Some(it)) }) if it > VERSION => {
                Err(Refusal::Newer(it))
            }
            _ => Err(BadRecord::Json(error.column()).into()),
        },
    }
}

impl Reader {
    pub(crate) fn entry(&mut self, record: &Record<'_>) -> Result<Entry, Refusal> {
        match record.version.0 {
            Some(VERSION) => {}
            Some(0) | None => return Err(BadRecord::NoVersion.into()),
            Some(newer) => return Err(Refusal::Newer(newer)),
        }
        let key = parsed("key", &record.key, hash_in)?;
        let likeness = parsed("likeness", &record.likeness, likeness_in)?;
        let corrections = record.corrections.0.unwrap_or(0);
        let revision = Revision {
            corrections: corrections.try_into().or(Err(Invalid("corrections")))?,
            at_ms: checked("revised_at_ms", record.revised_at_ms, |it| it < MAX_TIME_MS)?
                .unwrap_or(0),
        };
        if record.kind.0 == DELETED {
            return Ok(Entry::Deletion(Deletion { key, likeness, revision }));
        }
        let identity = Identity {
            key,
            likeness,
            rank: parsed("rank", &record.rank, rank_in)?,
            order: record.place.0.unwrap_or(0),
            basis: parsed("source", &record.source, basis_named)?,
            revision,
        };
        Ok(Entry::Call(self.call(record)?, identity))
    }

    fn call(&mut self, record: &Record<'_>) -> Result<Call, BadRecord> {
        let tokens = Tokens {
            input: record.input.0,
            cache_read: record.cache_read.0,
            cache_write: record.cache_write.0,
            cache_write_5m: record.cache_write_5m.0,
            cache_write_1h: record.cache_write_1h.0,
            output: record.output.0,
            reasoning: record.reasoning.0,
        };
        if !is_believable(&tokens) {
            return Err(BadRecord::Tokens);
        }
        let time = |name, value| checked(name, value, is_believable_time);
        let windows = limit_windows::parse(
            short("limit_windows", &record.limit_windows)?.unwrap_or_default(),
        );
        let windows = windows.ok_or(Invalid("limit_windows"))?;
        let name = short("limit_name", &record.limit_name)?.map(str::to_owned);
        let has_limits = name.is_some() || !windows.is_empty();
        Ok(Call {
            step_ref: required("step_ref", &record.step_ref)?.to_owned(),
            occurred_at_ms: time("occurred_at_ms", record.occurred_at_ms)?
                .ok_or(Missing("occurred_at_ms"))?,
            kind: parsed("kind", &record.kind, CallKind::named)?,
            labels: self.labels(record)?,
            tokens,
            request_body_len: record.request_body_len.0,
            cost_usd: checked("recorded_cost_usd", record.recorded_cost_usd, is_believable_cost)?,
            after_compaction: record.after_compaction.0 == Some(true),
            // One that a later stepfeed has added is passed over, like a new member.
            events: record.events.0.split_whitespace().filter_map(Event::named).collect(),
            message_id: short("message_id", &record.message_id)?.map(str::to_owned),
            started_at_ms: time("started_at_ms", record.started_at_ms)?,
            finished_at_ms: time("finished_at_ms", record.finished_at_ms)?,
            sent_to_last_content_ms: record.sent_to_last_content_ms.0,
            first_to_last_content_ms: record.first_to_last_content_ms.0,
            rate_limits: has_limits.then(|| Arc::new(RateLimits { name, windows })),
        })
    }

    fn labels(&mut self, record: &Record<'_>) -> Result<Arc<Labels>, BadRecord> {
        macro_rules! labels {
            (texts { $($text:ident)* } values { $($value:ident)* }) => {
                Labels {
                    harness: required("harness", &record.harness)?,
                    session: required("session", &record.session)?,
                    $($text: short(stringify!($text), &record.$text)?,)*
                    $($value: record.$value.0,)*
                }
            };
        }
        let labels = labels!(
            texts {
                parent_session project provider model service_tier_applied service_tier_served effort
                agent_version finish miss_reason run_id branch origin region account_ref tools_digest
                system_digest signed_floor route_decision_id tags
            }
            values {
                context_limit is_repository cost_is_billed cache_ttl_ms cache_implicit view_version
            }
        );
        let is_same = |recent: &&Arc<Labels>| recent.map(String::as_str) == labels;
        if let Some(recent) = self.recent_labels.iter().rfind(is_same) {
            return Ok(Arc::clone(recent));
        }
        let tags = labels.tags.map(str::parse::<Tags>).transpose().or(Err(Invalid("tags")))?;
        let tags = tags.map(|tags| tags.to_string());
        let owned = Arc::new(Labels { tags, ..labels.map(|&text| text.to_owned()) });
        self.recent_labels.drain(..self.recent_labels.len().saturating_sub(LABELS_KEPT - 1));
        self.recent_labels.push(Arc::clone(&owned));
        Ok(owned)
    }
}

/// A longer text is a body, which must never be kept.
fn short<'a>(name: &'static str, text: &'a Text<'_>) -> Result<Option<&'a str>, BadRecord> {
    if text.0.len() > MAX_TEXT_BYTES { Err(Invalid(name)) } else { Ok(text.get()) }
}

fn required<'a>(name: &'static str, text: &'a Text<'_>) -> Result<&'a str, BadRecord> {
    short(name, text)?.ok_or(Missing(name))
}

fn parsed<T>(
    name: &'static str,
    text: &Text<'_>,
    parse: fn(&str) -> Option<T>,
) -> Result<T, BadRecord> {
    parse(required(name, text)?).ok_or(Invalid(name))
}

fn checked<T: Copy>(
    name: &'static str,
    value: Scalar<T>,
    is_valid: fn(T) -> bool,
) -> Result<Option<T>, BadRecord> {
    if value.0.is_none_or(is_valid) { Ok(value.0) } else { Err(Invalid(name)) }
}
