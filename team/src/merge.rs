//! Reading records on one thread, while another merges them into the store.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use stepfeed_call::{Labels, Tags};
use stepfeed_feed::{Entry, Feed, Imported};

/// The store writes each session that a batch touches, so batches should not be small.
const BATCH_ENTRIES: usize = 4_096;

/// Where entries go.
pub(crate) struct Sink<'a> {
    batch: Vec<Entry>,
    sender: SyncSender<Vec<Entry>>,
    tags: &'a Tags,
    /// The latest labels, and the same with the tags.
    tagged: Option<(Arc<Labels>, Arc<Labels>)>,
    /// Whether the store has failed, so that reading on is in vain.
    pub is_closed: bool,
}

impl Sink<'_> {
    pub(crate) fn push(&mut self, mut entry: Entry) {
        if let Entry::Call(call, _) = &mut entry
            && !self.tags.is_empty()
        {
            self.tagged.take_if(|(plain, _)| !Arc::ptr_eq(plain, &call.labels));
            let (_, tagged) = self.tagged.get_or_insert_with(|| {
                let tags = self.tags.under(call.labels.tags.as_deref());
                (Arc::clone(&call.labels), Arc::new(Labels { tags, ..Labels::clone(&call.labels) }))
            });
            call.labels = Arc::clone(tagged);
        }
        self.batch.push(entry);
        if self.batch.len() == BATCH_ENTRIES {
            self.send();
        }
    }

    fn send(&mut self) {
        let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(BATCH_ENTRIES));
        self.is_closed |= !batch.is_empty() && self.sender.send(batch).is_err();
    }
}

/// Merges what `read` finds, also if that then fails. Each call gets those of `tags` that it lacks.
pub(crate) fn merge<T>(
    feed: &Feed,
    tags: &Tags,
    read: impl FnOnce(&mut Sink<'_>) -> T,
) -> Result<(Imported, T), stepfeed_feed::Error> {
    let (sender, batches) = sync_channel(1);
    std::thread::scope(|scope| {
        let store = scope.spawn(|| feed.import(batches));
        let mut sink = Sink { batch: Vec::new(), sender, tags, tagged: None, is_closed: false };
        let outcome = read(&mut sink);
        sink.send();
        drop(sink);
        Ok((store.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, outcome))
    })
}
