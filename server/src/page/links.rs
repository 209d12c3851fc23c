//! Addresses, and the links between the parts of a long list.

use std::ops::Range;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use stepfeed_insight::SessionRow;

use super::Page;

/// How many steps or sessions are listed at a time.
pub(super) const PART: usize = 200;

impl Page<'_> {
    /// The address of a session's view, which a file does not have.
    pub(super) fn address(self, session: &SessionRow) -> Option<String> {
        // An id can be any text, `..` included, so it does not go in the path.
        let [harness, id] = [&session.labels.harness, &session.labels.session]
            .map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
        self.is_served.then(|| format!("{}/session?harness={harness}&id={id}", self.root))
    }
}

/// A link, or only its text if it has nowhere to go.
pub(super) fn link(address: Option<String>, text: &str) -> Markup {
    html! {
        @if let Some(address) = address { a href=(address) { (text) } } @else { (text) }
    }
}

/// The part of `count` rows that starts at `from`, or the last rows if there are not that many.
pub(super) fn part_from(from: usize, count: usize) -> Range<usize> {
    let start = if from < count { from } else { count.saturating_sub(PART) };
    start..count.min(start + PART)
}

/// Links to the parts around `shown`. `address` gives that of the part which starts at a row.
pub(super) fn pager(
    shown: &Range<usize>,
    count: usize,
    address: impl Fn(usize) -> String,
) -> Markup {
    let (has_before, has_after) = (shown.start > 0, shown.end < count);
    let targets = [
        ("First", has_before, 0),
        ("Previous", has_before, shown.start.saturating_sub(PART)),
        ("Next", has_after, shown.end),
        ("Last", has_after, count.saturating_sub(PART)),
    ];
    html! {
        @if has_before || has_after {
            nav.pager aria-label="Parts of this list" {
                @for (name, exists, from) in targets {
                    @if exists { a id=(name) href=(address(from)) { (name) } }
                    @else { span { (name) } }
                }
            }
        }
    }
}
