//! Where notifications gather, each path once, until the follower has time for them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind};

use crate::store::database::{lock, side_file};

/// With more changed paths than this, a sweep is quicker than looking around each.
const MAX_PATHS: usize = 2_000;

#[derive(Default)]
pub(super) struct Changes {
    pub paths: BTreeSet<PathBuf>,
    /// Those of them that came, went or were renamed.
    pub moved: BTreeSet<PathBuf>,
    /// Whether some are missing, so that anything may have changed.
    pub has_lost_events: bool,
}

#[derive(Default)]
struct State {
    changes: Changes,
    is_closed: bool,
}

pub(super) struct Inbox {
    state: Mutex<State>,
    arrival: Condvar,
    /// The store may lie in a watched folder, and a commit must not cause a scan.
    own_files: Vec<PathBuf>,
}

impl Inbox {
    pub(super) fn new(store: Option<&Path>) -> Self {
        let spellings = [store.map(Path::to_owned), store.and_then(|it| it.canonicalize().ok())];
        let with_side_files = |path: PathBuf| ["", "-wal", "-shm"].map(|it| side_file(&path, it));
        let own_files = spellings.into_iter().flatten().flat_map(with_side_files).collect();
        Self { state: Mutex::default(), arrival: Condvar::new(), own_files }
    }

    pub(super) fn receive(&self, event: notify::Result<Event>) {
        let changes = &mut lock(&self.state).changes;
        let was_empty = changes.is_empty();
        match event {
            Ok(event) if !event.need_rescan() && changes.paths.len() < MAX_PATHS => {
                let has_moved = matches!(
                    event.kind,
                    EventKind::Create(_)
                        | EventKind::Remove(_)
                        | EventKind::Modify(ModifyKind::Name(_))
                );
                for path in event.paths.into_iter().filter(|it| !self.own_files.contains(it)) {
                    changes.moved.extend(has_moved.then(|| path.clone()));
                    changes.paths.insert(path);
                }
            }
            _ => changes.has_lost_events = true,
        }
        if was_empty && !changes.is_empty() {
            self.arrival.notify_one();
        }
    }

    /// Waits up to `timeout` for a change, then `debounce` for those that belong with it. `None`
    /// once the inbox is closed.
    pub(super) fn collect(&self, timeout: Duration, debounce: Duration) -> Option<Changes> {
        let wait = |state, time, goes_on: fn(&mut State) -> bool| {
            let waited = self.arrival.wait_timeout_while(state, time, goes_on);
            waited.unwrap_or_else(PoisonError::into_inner).0
        };
        let mut state =
            wait(lock(&self.state), timeout, |it| !it.is_closed && it.changes.is_empty());
        if !state.changes.is_empty() {
            state = wait(state, debounce, |it| !it.is_closed);
        }
        (!state.is_closed).then(|| std::mem::take(&mut state.changes))
    }

    pub(super) fn close(&self) {
        lock(&self.state).is_closed = true;
        self.arrival.notify_one();
    }
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.has_lost_events
    }
}
