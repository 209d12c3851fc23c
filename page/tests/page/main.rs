//! The documents, as served and as files.
#![allow(clippy::unwrap_used, clippy::panic)]

mod figures;
mod filters;
mod lists;
mod session;
mod support;
