//! The SQL that goes with the record. The tables have one column for each of its members.
//!
//! ```
//! assert!(stepfeed_team::sql::clickhouse().contains("wasted_usd Nullable(Float64)"));
//! ```

use crate::record::{MEMBERS, Type};

/// Queries for spend and waste by day, person, repository and cause, with Grafana's macros.
pub const QUERIES: &str = include_str!("../sql/queries.sql");

const TABLE: &str = include_str!("../sql/table.sql");
const VIEW: &str = include_str!("../sql/view.sql");
const CLUSTER: &str = include_str!("../sql/cluster.sql");

/// What a row is sorted and replaced by, which ClickHouse does not allow to be null.
const NEVER_NULL: [&str; 4] = ["version", "occurred_at_ms", "corrections", "revised_at_ms"];

/// The table and the deduplicated view for one ClickHouse server, as a push creates them.
pub fn clickhouse() -> String {
    [table(""), view("")].join("\n")
}

/// The same for a cluster: to be run on each of its servers, before the first push.
pub fn cluster() -> String {
    CLUSTER.replace("{table}", &table("_local")).replace("{view}", &view("_local"))
}

/// A table that the CSV can be copied into.
pub fn postgresql() -> String {
    let columns = columns(|_, kind| match kind {
        Type::Text => "text",
        Type::Count => "numeric(20)",
        Type::Number => "double precision",
        Type::Flag => "boolean",
    });
    format!("CREATE TABLE calls (\n{columns}\n);\n")
}

pub(crate) fn table(suffix: &str) -> String {
    let columns = columns(|name, kind| match kind {
        Type::Text => "String",
        Type::Count if NEVER_NULL.contains(&name) => "UInt64",
        Type::Count => "Nullable(UInt64)",
        Type::Number => "Nullable(Float64)",
        Type::Flag => "Nullable(UInt8)",
    });
    TABLE.replace("{columns}", &columns).replace("{suffix}", suffix)
}

pub(crate) fn view(suffix: &str) -> String {
    VIEW.replace("{suffix}", suffix)
}

fn columns(type_of: impl Fn(&str, Type) -> &'static str) -> String {
    let columns = MEMBERS.iter().map(|&(name, kind)| format!("    {name} {}", type_of(name, kind)));
    Vec::from_iter(columns).join(",\n")
}
