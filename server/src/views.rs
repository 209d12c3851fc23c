//! Making a view of `stepfeed-insight` from a feed, the same way for a page and for a command.

use stepfeed_feed::{Error, Feed, SessionInfo};
use stepfeed_insight::{Analyst, Filter, Tally};

/// Makes a view of the store as it is, on all cores.
///
/// ```
/// use stepfeed_insight::{Analyst, SessionTally};
///
/// let feed = stepfeed_feed::Feed::in_memory()?;
/// let tree = stepfeed_server::view(&feed, &Analyst::default(), &SessionTally::default())?;
/// assert!(tree.rows.is_empty());
/// # Ok::<(), stepfeed_feed::Error>(())
/// ```
///
/// # Errors
/// If the store cannot be read.
pub fn view<T: Tally>(feed: &Feed, analyst: &Analyst, empty: &T) -> Result<T::View, Error> {
    let tally = feed.fold_sessions(
        |session| may_select(&analyst.filter, session),
        || empty.clone(),
        |tally, calls| tally.add(analyst, calls),
        T::merge,
    )?;
    Ok(tally.finish())
}

/// Whether a filter can select any call of a session, which saves loading one that it cannot.
pub fn may_select(filter: &Filter, session: &SessionInfo) -> bool {
    let SessionInfo { harness, session, parent_session, first_ms, last_ms, .. } = session;
    filter.overlaps(*first_ms, *last_ms)
        && filter.selects_session(harness, session, parent_session.as_deref())
}
