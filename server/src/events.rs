//! A subscription as server-sent events.

use std::future::poll_fn;
use std::task::Poll;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use stepfeed_feed::{Next, Subscription};

/// The connection asks for an event only when it has room for one, which is how a peer that stops
/// reading comes to lag. When the peer leaves, the stream is dropped, and its slot with it.
pub(crate) fn stream(subscription: Subscription) -> Response {
    let events = stream::unfold(Some(subscription), |subscription| async {
        let mut subscription = subscription?;
        let (event, data, rest) = loop {
            match next_ready(&mut subscription).await {
                Next::Pending(due) => tokio::time::sleep_until(due?.into()).await,
                Next::Notice(notice) => {
                    break (Event::default(), serde_json::to_string(&notice), Some(subscription));
                }
                Next::Ended(refusal) => {
                    break (
                        Event::default().event("error"),
                        serde_json::to_string(&refusal?),
                        None,
                    );
                }
            }
        };
        Some((data.map(|data| event.data(data)), rest))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

/// Waits for anything but an open-ended `Pending`.
async fn next_ready(subscription: &mut Subscription) -> Next {
    poll_fn(|context| match subscription.poll(context.waker()) {
        Next::Pending(None) => Poll::Pending,
        next => Poll::Ready(next),
    })
    .await
}
