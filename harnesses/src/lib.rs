//! Finds coding agents' stores and reads their model calls.

mod call;

pub use call::{Call, CallKind, Labels};
