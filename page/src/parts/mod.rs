//! Pieces that several views show.

pub(crate) mod breaks;
pub(crate) mod chart;
pub(crate) mod figures;
pub(crate) mod groups;
pub(crate) mod pager;
pub(crate) mod sessions;
pub(crate) mod steps;
pub(crate) mod text;
pub(crate) mod trend;
pub(crate) mod warm;
