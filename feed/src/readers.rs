//! Reading sources on all cores, while one thread writes.

use std::sync::{Mutex, mpsc};
use std::{mem, thread};

use stepfeed_harnesses::{Position, ReadError, ReadOptions, Reading, Source};

use crate::error::Result;
use crate::store::lock;

/// News travels in parcels of about this many calls and sources, since waking the writing thread
/// costs more than a small file does.
const PARCEL_WEIGHT: usize = 256;
/// How far the reading threads may run ahead of the store. This bounds the memory of an import.
const QUEUED_PARCELS: usize = 8;

/// What a reading thread has to say about a source.
pub(crate) enum News {
    Read(Reading),
    Ended(std::result::Result<(), ReadError>),
}

type Parcel<'a> = Vec<(&'a Source, News)>;

/// Reads each source from its position, and passes the news to `take` on this thread, until it fails.
pub(crate) fn read_in_parallel<'a>(
    jobs: Vec<(&'a Source, Option<Position>)>,
    options: ReadOptions,
    take: impl FnMut(Parcel<'a>) -> Result<()>,
) -> Result<()> {
    let threads = rayon::current_num_threads().min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || lock(&jobs).next();
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_PARCELS);
        for sender in std::iter::repeat_n(sender, threads) {
            thread::Builder::new().spawn_scoped(scope, move || {
                let mut post = Post { sender, parcel: Vec::new(), weight: 0, is_closed: false };
                while let Some((source, position)) = next_job().filter(|_| !post.is_closed) {
                    let mut deliver = |reading| post.add(source, News::Read(reading));
                    let outcome = source.read(position, options, &mut deliver);
                    post.add(source, News::Ended(outcome));
                }
                post.send();
            })?;
        }
        receiver.into_iter().try_for_each(take)
    })
}

struct Post<'a> {
    sender: mpsc::SyncSender<Parcel<'a>>,
    parcel: Parcel<'a>,
    weight: usize,
    /// Whether the writer has given up.
    is_closed: bool,
}

impl<'a> Post<'a> {
    fn add(&mut self, source: &'a Source, news: News) {
        self.weight += match &news {
            News::Read(reading) => reading.sightings.len(),
            // A large source counts too, so that progress is shown.
            News::Ended(_) => 1 + (source.size >> 16) as usize,
        };
        self.parcel.push((source, news));
        if self.weight >= PARCEL_WEIGHT {
            self.send();
        }
    }

    fn send(&mut self) {
        self.weight = 0;
        self.is_closed = self.sender.send(mem::take(&mut self.parcel)).is_err();
    }
}
