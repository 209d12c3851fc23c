//! Reading sources on all cores, while one thread writes.

use std::ops::ControlFlow;
use std::sync::{Mutex, mpsc};
use std::{mem, thread};

use stepfeed_harnesses::{Position, ReadError, ReadOptions, Reading, Source};

use crate::error::Result;
use crate::store::database::lock;

/// Reader threads send calls to the writer in batches of about this size, since waking it costs
/// more than a small file does.
const BATCH_CALLS: usize = 256;
/// A source counts as one more call for each of these, so that large ones show their progress.
const BYTES_PER_CALL: u64 = 64 << 10;
/// How far the reader threads may run ahead of the store. This bounds the memory of an import.
const QUEUED_BATCHES: usize = 8;

/// What a reader thread has to say about a source.
pub(crate) enum Message {
    Read(Reading),
    Ended(std::result::Result<(), ReadError>),
}

/// A source, its index among those of the scan, and where to go on in it.
pub(crate) type Job<'a> = (usize, &'a Source, Option<Position>);

/// Messages, each with its source's index.
type Batch = Vec<(usize, Message)>;

/// Reads each source, and passes the messages to `take` on this thread, until it fails or breaks off.
pub(crate) fn read_in_parallel(
    jobs: Vec<Job<'_>>,
    options: ReadOptions,
    mut take: impl FnMut(Batch) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || lock(&jobs).next();
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        for sender in std::iter::repeat_n(sender, threads) {
            thread::Builder::new().spawn_scoped(scope, move || {
                let mut outbox = Outbox { sender, batch: Vec::new(), calls: 0, is_closed: false };
                while let Some((index, source, position)) = next_job().filter(|_| !outbox.is_closed)
                {
                    let mut deliver = |reading: Reading| {
                        // A reading before the last is a part of a large source, and is worth a commit.
                        let is_part = reading.position.stamp.is_none();
                        let calls = if is_part { BATCH_CALLS } else { reading.sightings.len() };
                        outbox.add(index, Message::Read(reading), calls);
                    };
                    let outcome = source.read(position, options, &mut deliver);
                    outbox.add(
                        index,
                        Message::Ended(outcome),
                        1 + (source.size / BYTES_PER_CALL) as usize,
                    );
                }
                outbox.send();
            })?;
        }
        for batch in receiver {
            if take(batch)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}

struct Outbox {
    sender: mpsc::SyncSender<Batch>,
    batch: Batch,
    calls: usize,
    /// Whether the writer has stopped listening.
    is_closed: bool,
}

impl Outbox {
    fn add(&mut self, index: usize, message: Message, calls: usize) {
        self.batch.push((index, message));
        self.calls = self.calls.saturating_add(calls);
        if self.calls >= BATCH_CALLS {
            self.send();
        }
    }

    fn send(&mut self) {
        self.calls = 0;
        self.is_closed = self.sender.send(mem::take(&mut self.batch)).is_err();
    }
}
