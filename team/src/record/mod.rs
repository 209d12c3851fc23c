//! The flat record of a call: one line of NDJSON or CSV, and one row in ClickHouse.

mod cell;
mod identity;
mod limit_windows;
mod reading;
mod writing;

use self::cell::{Cell, Count, Flag, Number};
pub(crate) use self::cell::{Scalar, Text, Type};
pub(crate) use self::reading::{Reader, Refusal, json_entry};
pub(crate) use self::writing::Derived;
use crate::error::BadRecord;

/// Declares [`Record`], and all that treats its members alike.
macro_rules! record {
    ($($member:ident: $type:ident,)*) => {
        /// `docs/export.md` says what each member means.
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default)]
        pub(crate) struct Record<'a> {
            $(#[serde(borrow)] pub $member: $type<'a>,)*
        }

        pub(crate) const MEMBERS: &[(&str, Type)] = &[$((stringify!($member), Type::$type)),*];

        impl<'a> Record<'a> {
            /// Appends one line, which leaves out what is unknown.
            pub(crate) fn write_json(&self, out: &mut Vec<u8>) {
                let start = out.len();
                $(if self.$member.is_known() {
                    out.extend_from_slice(concat!(",\"", stringify!($member), "\":").as_bytes());
                    self.$member.write_json(out);
                })*
                out.extend_from_slice(b"}\n");
                out[start] = b'{';
            }

            /// Appends one line, which has an empty cell for what is unknown.
            pub(crate) fn write_csv(&self, out: &mut Vec<u8>) {
                $(
                    if self.$member.is_known() {
                        self.$member.write_csv(out);
                    }
                    out.push(b',');
                )*
                out.pop();
                out.push(b'\n');
            }

            /// Takes a CSV cell. One of an unknown column is passed over.
            pub(crate) fn set(&mut self, column: &str, cell: &'a str) -> Result<(), BadRecord> {
                match column {
                    $(stringify!($member) => {
                        let invalid = BadRecord::Invalid(stringify!($member));
                        self.$member = Cell::from_csv(cell).ok_or(invalid)?;
                    })*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

record! {
    version: Count,
    kind: Text,
    occurred_at_ms: Count,
    harness: Text,
    session: Text,
    parent_session: Text,
    step_ref: Text,
    tags: Text,
    repository: Text,
    project: Text,
    is_repository: Flag,
    origin: Text,
    branch: Text,
    provider: Text,
    model: Text,

    prompt: Count,
    input: Count,
    cache_read: Count,
    cache_write: Count,
    cache_write_5m: Count,
    cache_write_1h: Count,
    output: Count,
    reasoning: Count,

    cost_usd: Number,
    is_underpriced: Flag,
    verdict: Text,
    cause: Text,
    lost_tokens: Count,
    wasted_usd: Number,

    recorded_cost_usd: Number,
    cost_is_billed: Flag,
    agent_version: Text,
    effort: Text,
    service_tier_applied: Text,
    service_tier_served: Text,
    region: Text,
    finish: Text,
    miss_reason: Text,
    events: Text,
    after_compaction: Flag,
    context_limit: Count,
    cache_ttl_ms: Count,
    cache_implicit: Flag,
    message_id: Text,
    started_at_ms: Count,
    finished_at_ms: Count,
    sent_to_last_content_ms: Count,
    first_to_last_content_ms: Count,
    request_body_len: Count,
    account_ref: Text,
    tools_digest: Text,
    system_digest: Text,
    run_id: Text,
    signed_floor: Text,
    route_decision_id: Text,
    view_version: Count,
    limit_name: Text,
    limit_windows: Text,

    source: Text,
    key: Text,
    likeness: Text,
    rank: Text,
    place: Count,
    corrections: Count,
    // A push compares lines without their last member.
    revised_at_ms: Count,
}

/// The names of the record's members, in the order of the CSV's columns.
///
/// ```
/// assert!(stepfeed_team::members().any(|name| name == "wasted_usd"));
/// ```
pub fn members() -> impl Iterator<Item = &'static str> {
    MEMBERS.iter().map(|&(name, _)| name)
}
