//! The tag of each optional member, and the number of each variant, that is stored.
//!
//! To store a new one, give it the next free number. That needs no migration, since older blobs simply
//! lack it. A released number is never changed or used again. Tags below 7 take the least room.

use std::sync::Arc;

use stepfeed_call::{Call, CallKind, Events, Labels, RateLimits, RateWindow};
use stepfeed_contract::{Judgement, MissCause, RequestSize, Tokens, Verdict};

use super::record::Record;
use super::tagged::{Decoder, Encoder, Stored, numbered, tagged};
use crate::error::{Error, Result};

tagged!(Call {
    0 => cost_usd,
    1 => message_id,
    2 => started_at_ms,
    3 => finished_at_ms,
    4 => after_compaction,
    5 => kind,
    6 => request_body_len,
    7 => sent_to_last_content_ms,
    8 => first_to_last_content_ms,
    9 => events,
    10 => rate_limits,
} elsewhere { step_ref, occurred_at_ms, labels, tokens });

tagged!(Labels {
    0 => parent_session,
    1 => project,
    2 => provider,
    3 => model,
    4 => service_tier_applied,
    5 => service_tier_served,
    6 => effort,
    7 => agent_version,
    8 => finish,
    9 => miss_reason,
    10 => run_id,
    11 => context_limit,
    12 => branch,
    13 => origin,
    14 => account_ref,
    15 => tools_digest,
    16 => system_digest,
    17 => signed_floor,
    18 => route_decision_id,
    19 => cache_ttl_ms,
    20 => cache_implicit,
    21 => view_version,
    22 => is_repository,
    23 => region,
    24 => cost_is_billed,
    25 => tags,
} elsewhere { harness, session });

tagged!(Tokens {
    0 => input,
    1 => cache_read,
    2 => cache_write,
    3 => cache_write_5m,
    4 => cache_write_1h,
    5 => output,
    6 => reasoning,
} elsewhere {});

tagged!(Judgement {
    0 => retention,
    1 => prompt_dropped,
    2 => request_size,
    3 => cause,
} elsewhere { verdict });

tagged!(Record {
    0 => is_live,
    1 => suffix_len,
    2 => also_in,
    3 => key_moves,
} elsewhere { sighting, origin, cursor, judgement, revision });

impl Stored for Events {
    fn write(&self, out: &mut Encoder) -> Result<()> {
        self.bits().write(out)
    }

    fn read(input: &mut Decoder<'_>) -> Result<Self> {
        u32::read(input).map(Self::from_bits)
    }
}

impl Stored for Arc<RateLimits> {
    fn write(&self, out: &mut Encoder) -> Result<()> {
        let RateLimits { name, windows } = &**self;
        out.put(&(name, windows.len()))?;
        windows.iter().try_for_each(|&RateWindow { minutes, resets_at_ms, used_percent }| {
            // With its bytes swapped, a round percentage is a small number, and takes little room.
            out.put(&(minutes, resets_at_ms, used_percent.to_bits().swap_bytes()))
        })
    }

    fn read(input: &mut Decoder<'_>) -> Result<Self> {
        let (name, count): (_, usize) = input.take()?;
        let windows = (0..count).map(|_| {
            let (minutes, resets_at_ms, swapped): (_, _, u64) = input.take()?;
            let used_percent = f64::from_bits(swapped.swap_bytes());
            Ok(RateWindow { minutes, resets_at_ms, used_percent })
        });
        Ok(Self::new(RateLimits { name, windows: windows.collect::<Result<_>>()? }))
    }
}

numbered!(CallKind {
    0 => Turn,
    1 => Summary,
    2 => CacheWarm,
    3 => CostOnly,
    4 => LimitHit,
});

numbered!(Verdict {
    0 => Unknown,
    1 => ColdStart,
    2 => Stable,
    3 => Warning,
    4 => Bust,
    5 => FullBust,
} else Other);

numbered!(RequestSize {
    0 => Smaller,
    1 => NotSmaller,
} else Other);

numbered!(MissCause {
    0 => Unexplained,
    1 => AccountOrModelChanged,
    2 => CacheExpired,
    3 => ToolsOrSystemChanged,
    4 => ViewChanged,
    5 => SignedFloorMoved,
} else Other);
