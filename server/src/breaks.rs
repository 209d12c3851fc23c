//! `usage.cache.breaks`: the records of `stepfeed breaks`, a page at a time.

use axum::response::Response;
use stepfeed_contract::{
    BreaksReply, BreaksRequest, Cursor, FEED_WINDOW_MS, Refusal, RefusalCode, Success,
};
use stepfeed_feed::{Feed, Scope};
use stepfeed_insight::{Analyst, BreakRecord, BreakTally, Filter};

use crate::reply::{HttpError, json};

/// Where a page ended: the list's `since_ms`, whose default moves with the clock, and the harness and
/// `step_ref` of its last break. A count would shift whenever a costlier break came in.
type PageEnd = (u64, String, String);

pub(crate) fn respond(
    feed: &Feed,
    analyst: &Analyst,
    request: &BreaksRequest,
) -> Result<Response, HttpError> {
    let (limit, session) = request.validate()?;
    let after = request.after.as_ref().map(page_end).transpose()?;
    let default_since_ms = match (&after, &session) {
        (Some((since_ms, ..)), _) => *since_ms,
        (None, Some(_)) => 0,
        (None, None) => feed.now_ms().saturating_sub(FEED_WINDOW_MS),
    };
    let since_ms = request.since_ms.unwrap_or(default_since_ms);

    // The server's own filter narrows its page, and never the feed.
    let analyst = analyst.with_filter(Filter::default().since(since_ms));
    let breaks = match &session {
        None => analyst.view_of(feed, &BreakTally::default())?.breaks,
        Some(only) => {
            feed.check_harness(&only.harness)?;
            let scope = Scope::WithSubagents { harness: &only.harness, session: &only.session };
            let mut breaks = analyst.view_in(feed, scope, &BreakTally::default())?.breaks;
            breaks.retain(|found| found.labels.session == only.session);
            breaks
        }
    };

    let mut rest = breaks.iter();
    if let Some((_, harness, step_ref)) = &after {
        let message = "the break at this cursor is gone; start again from the first page";
        rest.find(|found| found.step_ref == *step_ref && found.labels.harness == *harness)
            .ok_or_else(|| Refusal::new(RefusalCode::CursorExpired, message))?;
    }
    let (page, later) = rest.as_slice().split_at(limit.min(rest.len()));
    let next = page.last().filter(|_| !later.is_empty()).map(|last| {
        Cursor::new(serde_json::json!([since_ms, last.labels.harness, last.step_ref]).to_string())
    });
    let breaks = page.iter().map(BreakRecord::from).collect();
    Ok(json(&Success { result: BreaksReply { breaks, next } }))
}

fn page_end(cursor: &Cursor) -> Result<PageEnd, Refusal> {
    serde_json::from_str(cursor.as_str())
        .map_err(|_| Refusal::new(RefusalCode::InvalidRequest, "after is not the next of a page"))
}
