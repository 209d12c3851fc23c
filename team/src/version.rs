//! The version of the record.

/// The version of the record. It rises only when a reader of the last one would count wrongly, and
/// not for a new member.
pub const VERSION: u64 = 1;
