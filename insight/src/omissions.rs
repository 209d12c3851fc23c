//! Why a total may be less than all that was used. The terminal, the page and an export all show this.

use std::ops::BitOrAssign;

use stepfeed_call::Unread;

use crate::wording::counted;

/// What a total leaves out, beside prices. The default is nothing.
///
/// ```
/// use stepfeed_insight::{Omissions, Unread};
///
/// let mut unread = Unread::default();
/// unread.refused_files = 2;
/// let omissions = Omissions::from(unread);
/// assert_eq!(omissions.reasons(), ["refused_files"]);
/// assert!(omissions.sentences()[0].starts_with("Partial: 2 files could not be read"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Omissions {
    /// What the history lacks. Nobody can say which totals it would have been a part of.
    pub unread: Unread,
    /// Whether the total is of a period of which the filter leaves out a part.
    pub is_period_cut: bool,
}

impl Omissions {
    /// Whether nothing is left out.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// For programs: those of `refused_files`, `skipped_records`, `damaged_calls` and `period_cut`
    /// that apply.
    pub fn reasons(&self) -> Vec<&'static str> {
        let unread = self.counts().map(|(_, reason, _)| reason);
        unread.chain(self.is_period_cut.then_some("period_cut")).collect()
    }

    /// What could not be read, in words, as in `1 file and 2 records`.
    pub fn unread_label(&self) -> Option<String> {
        let parts: Vec<_> = self.counts().map(|(count, _, noun)| counted(count, noun)).collect();
        (!parts.is_empty()).then(|| parts.join(" and "))
    }

    /// For people, a sentence each.
    pub fn sentences(&self) -> Vec<String> {
        let unread =
            self.unread_label().map(|unread| format!("Partial: {unread} could not be read."));
        let cut = "Partial: the filter leaves out a part of each period marked *.";
        unread.into_iter().chain(self.is_period_cut.then(|| cut.to_owned())).collect()
    }

    fn counts(&self) -> impl Iterator<Item = (u64, &'static str, &'static str)> {
        let counts = [
            (self.unread.refused_files, "refused_files", "file"),
            (self.unread.skipped_records, "skipped_records", "record"),
            (self.unread.damaged_calls, "damaged_calls", "stored call"),
        ];
        counts.into_iter().filter(|&(count, ..)| count > 0)
    }
}

impl From<Unread> for Omissions {
    fn from(unread: Unread) -> Self {
        Self { unread, is_period_cut: false }
    }
}

/// A sum lacks what any of its parts lacks. Those are of one history, so the counts do not add up.
impl BitOrAssign for Omissions {
    fn bitor_assign(&mut self, other: Self) {
        self.unread = self.unread.max(other.unread);
        self.is_period_cut |= other.is_period_cut;
    }
}
