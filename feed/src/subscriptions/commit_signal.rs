//! How processes that share a store learn of each other's commits.
//!
//! SQLite makes a commit visible after its last write to the log, through shared memory, which
//! raises no notification. So a writer touches the log once more when it has committed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, SystemTime};

/// With change notification, this only catches a writer that died between its commit and its signal.
const SLOW_POLL: Duration = Duration::from_secs(5);
const QUICK_POLL: Duration = Duration::from_millis(500);

/// A failure only delays listeners until their next look.
pub(super) fn send(store: &Path) {
    // Closing a file drops the process's locks on it, but SQLite keeps none on the log.
    let log = log_of(store).and_then(|log| File::options().write(true).open(log));
    let _ = log.and_then(|log| log.set_modified(SystemTime::now()));
}

fn log_of(store: &Path) -> io::Result<PathBuf> {
    Ok(crate::store::database::side_file(&store.canonicalize()?, "-wal"))
}

/// A thread that looks at the store at each signal. It ends when this is dropped.
pub(super) struct Listener {
    _signals: SyncSender<()>,
    _watcher: Option<Box<dyn Send>>,
}

impl Listener {
    pub(super) fn start(store: &Path, look: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (signals, received) = mpsc::sync_channel(1);
        let watcher = watch(store, signals.clone());
        let interval = if watcher.is_some() { SLOW_POLL } else { QUICK_POLL };
        thread::Builder::new().name("stepfeed-commits".into()).spawn(move || {
            while received.recv_timeout(interval) != Err(RecvTimeoutError::Disconnected) {
                look();
                // An import writes to the log thousands of times before it commits.
                thread::sleep(Duration::from_millis(5));
            }
        })?;
        Ok(Self { _signals: signals, _watcher: watcher })
    }
}

#[cfg(feature = "follow")]
fn watch(store: &Path, signals: SyncSender<()>) -> Option<Box<dyn Send>> {
    use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

    let log = log_of(store).ok()?;
    let folder = log.parent()?.to_owned();
    let forward = move |event: notify::Result<Event>| {
        if event.is_ok_and(|event| event.need_rescan() || event.paths.contains(&log)) {
            // A full channel holds a signal already.
            let _ = signals.try_send(());
        }
    };
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(forward, config).ok()?;
    watcher.watch(&folder, RecursiveMode::NonRecursive).ok()?;
    Some(Box::new(watcher))
}

#[cfg(not(feature = "follow"))]
fn watch(_: &Path, _: SyncSender<()>) -> Option<Box<dyn Send>> {
    None
}
