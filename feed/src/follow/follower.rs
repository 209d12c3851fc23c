//! The loop that decides what to scan, and when.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use stepfeed_harnesses::{Found, Stores};

use super::inbox::{Changes, Inbox};
use super::recent::RecentSources;
use super::watches::{self, Anchor, Watches};
use super::{FollowOptions, Trouble};
use crate::error::Result;
use crate::{Feed, Scan};

/// The writes of one record come together, and are read together.
const DEBOUNCE: Duration = Duration::from_millis(3);
/// After a scan the next waits as long again, up to this, so that a busy writer cannot hold a core.
const MAX_DEBOUNCE: Duration = Duration::from_millis(250);
/// How often the sources that changed last are polled.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The least time between two discoveries of stores, and between sweeps while watches are short.
const SHORT_INTERVAL: Duration = Duration::from_secs(2);
/// Back off: wait this multiple of the last sweep's or discovery's duration, so that idle CPU use
/// stays flat as the store grows.
const BACKOFF_FACTOR: u32 = 1_500;
/// On a loaded or suspended machine work only seems slow, so a wait is at most this many intervals.
const MAX_BACKOFF_INTERVALS: u32 = 10;

pub(super) struct Follower {
    feed: Arc<Feed>,
    inbox: Arc<Inbox>,
    discover: Box<dyn Fn() -> Stores + Send>,
    options: FollowOptions,
    report: Box<dyn Fn(Trouble) + Send>,
    stores: Stores,
    anchors: Vec<Anchor>,
    watches: Watches,
    recent: RecentSources,
    next_poll: Instant,
    next_discovery: Instant,
    next_sweep: Instant,
    revisits: HashMap<PathBuf, Revisit>,
    refused: HashSet<PathBuf>,
    is_short_of_watches: bool,
    is_failing: bool,
}

/// A reader may ask to come back at once for as long as it awaits a file, so each look that no
/// change has prompted doubles the pause before the next.
struct Revisit {
    /// On the feed's clock.
    at_ms: u64,
    pause: Duration,
}

impl Follower {
    pub(super) fn start(
        feed: Arc<Feed>,
        inbox: Arc<Inbox>,
        discover: Box<dyn Fn() -> Stores + Send>,
        options: FollowOptions,
        report: Box<dyn Fn(Trouble) + Send>,
    ) -> Result<(Self, Scan)> {
        let mut follower = Self {
            watches: Watches::new(inbox.clone(), options.max_watches),
            feed,
            inbox,
            discover,
            options,
            report,
            stores: Stores::default(),
            anchors: Vec::new(),
            recent: RecentSources::default(),
            next_poll: Instant::now() + POLL_INTERVAL,
            next_discovery: Instant::now(),
            next_sweep: Instant::now(),
            revisits: HashMap::new(),
            refused: HashSet::new(),
            is_short_of_watches: false,
            is_failing: false,
        };
        follower.rediscover();
        let scan = follower.sweep()?;
        follower.refused = scan.refused.iter().map(|it| it.path.clone()).collect();
        Ok((follower, scan))
    }

    pub(super) fn run(mut self) {
        let mut debounce = DEBOUNCE;
        while let Some(changes) = self.inbox.collect(self.timeout(), debounce) {
            let started = Instant::now();
            if let Err(error) = self.step(changes) {
                self.next_sweep = Instant::now() + SHORT_INTERVAL;
                if !std::mem::replace(&mut self.is_failing, true) {
                    (self.report)(Trouble::Store(error));
                }
            }
            debounce = started.elapsed().clamp(DEBOUNCE, MAX_DEBOUNCE);
        }
    }

    /// How long to wait for a notification before something else is due.
    fn timeout(&self) -> Duration {
        let next_timer = self.next_poll.min(self.next_discovery).min(self.next_sweep);
        let timer = next_timer.saturating_duration_since(Instant::now());
        let now_ms = self.feed.now_ms();
        let revisit = self.revisits.values().map(|it| it.at_ms.saturating_sub(now_ms)).min();
        revisit.map_or(timer, |ms| Duration::from_millis(ms).min(timer))
    }

    fn step(&mut self, Changes { mut paths, moved, has_lost_events }: Changes) -> Result<()> {
        let roots = self.stores.roots();
        let moves_root = moved.iter().any(|it| roots.iter().any(|root| root.path.starts_with(it)));
        let has_new_layout =
            (moves_root || self.next_discovery <= Instant::now()) && self.rediscover();
        if has_lost_events {
            // A folder may have been replaced unseen, and its watch lost.
            self.watches = Watches::new(self.inbox.clone(), self.options.max_watches);
        }
        moved.iter().for_each(|path| self.watches.renew(&self.stores, path));

        let has_run_short = self.watches.shortfall.is_some() && !self.is_short_of_watches;
        let must_sweep = has_lost_events || moves_root || has_new_layout || has_run_short;
        if must_sweep || self.next_sweep <= Instant::now() {
            let refused = self.sweep()?.refused;
            // Only sweeps report: just after a write, a file is often refused for being half there.
            let paths = refused.iter().map(|it| it.path.clone()).collect();
            let known = std::mem::replace(&mut self.refused, paths);
            let new = refused.into_iter().filter(|it| !known.contains(&it.path));
            new.for_each(|refused| (self.report)(Trouble::Refused(refused)));
            self.is_failing = false;
            return Ok(());
        }

        let now_ms = self.feed.now_ms();
        let due: HashMap<_, _> = self.revisits.extract_if(|_, it| it.at_ms <= now_ms).collect();
        paths.extend(due.keys().cloned());
        if self.next_poll <= Instant::now() {
            self.next_poll = Instant::now() + POLL_INTERVAL;
            paths.extend(self.recent.poll());
        }
        self.scan(self.stores.find_changed(&Vec::from_iter(paths)), &due).map(drop)
    }

    /// Discovers the stores anew, and says whether they or the folders above them have changed.
    fn rediscover(&mut self) -> bool {
        let started = Instant::now();
        self.stores = (self.discover)();
        let before = std::mem::replace(&mut self.anchors, watches::anchors(&self.stores));
        self.next_discovery = after_backoff(started, SHORT_INTERVAL, SHORT_INTERVAL);
        let has_changed = before != self.anchors;
        if has_changed {
            // The next folder on the way to a root may be made before its parent is watched.
            self.next_discovery = Instant::now();
        }
        has_changed
    }

    /// Watches first and looks second, so that no write falls between the two.
    fn sweep(&mut self) -> Result<Scan> {
        let started = Instant::now();
        self.watches.plan(&self.stores, &self.anchors);
        let found = self.stores.find();
        let shortfall = self.watches.shortfall.clone();
        let interval = self.options.sweep_interval;
        let least = if shortfall.is_some() { interval.min(SHORT_INTERVAL) } else { interval };
        self.next_sweep = after_backoff(started, least, interval);
        let was_short = std::mem::replace(&mut self.is_short_of_watches, shortfall.is_some());
        if let Some(reason) = shortfall.filter(|_| !was_short) {
            (self.report)(Trouble::Unwatched(reason));
        }
        let earlier = std::mem::take(&mut self.revisits);
        self.scan(found, &earlier)
    }

    fn scan(&mut self, found: Found, revisited: &HashMap<PathBuf, Revisit>) -> Result<Scan> {
        if found.sources.is_empty() && !found.is_complete {
            return Ok(Scan { refused: found.refused, ..Scan::default() });
        }
        self.recent.update(&self.stores, &found.sources);
        let scan = self.feed.scan(found, self.options.read, |_| {})?;
        let now_ms = self.feed.now_ms();
        for (path, at_ms) in &scan.revisits {
            let pause = revisited.get(path).map_or(DEBOUNCE, |it| SHORT_INTERVAL.min(2 * it.pause));
            let at_ms = now_ms.saturating_add(pause.as_millis() as u64).max(*at_ms);
            self.revisits.insert(path.clone(), Revisit { at_ms, pause });
        }
        Ok(scan)
    }
}

/// When to repeat work that began at `started`.
fn after_backoff(started: Instant, least: Duration, interval: Duration) -> Instant {
    // An `Instant` overflows long before `Duration::MAX`.
    let [least, interval] =
        [least, interval].map(|it| it.min(Duration::from_secs(u32::MAX.into())));
    let backoff = started.elapsed().saturating_mul(BACKOFF_FACTOR);
    Instant::now() + backoff.clamp(least, interval * MAX_BACKOFF_INTERVALS)
}
