//! What a reader is asked to read.

use std::path::Path;

/// Choices that a caller has in reading.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Skip Zoo Code messages of an undocumented kind, instead of refusing their whole task.
    pub skip_unknown_kinds: bool,
}

pub(crate) struct Input<'a> {
    pub path: &'a Path,
    /// One reader can serve several agents.
    pub harness: &'static str,
    pub options: ReadOptions,
}
