//! A home's sessions in memory, for a program that keeps no store.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use stepfeed_call::{History, Scope, SessionInfo, Unread};

use crate::{Call, Position, ReadOptions, Reading, Refused, Sighting, Source, Stores, file};

/// The sessions in the agents' files: each call once, under the name and in the order that
/// `stepfeed-feed` gives it.
///
/// All calls are held in memory. To keep them after the agents delete their files, use the feed.
#[derive(Debug, Default)]
pub struct Sessions {
    sessions: Vec<Vec<Call>>,
    refused: Vec<Refused>,
    positions: BTreeMap<PathBuf, Position>,
    best_copies: BestCopies,
}

impl Sessions {
    /// Reads every source, on all cores. One that cannot be read is [refused](Self::refused), and
    /// stops no other.
    pub fn read(stores: &Stores, options: ReadOptions) -> Self {
        let mut sessions = Self::default();
        sessions.update(stores, options);
        sessions
    }

    /// Reads what is new. Calls whose files have shrunk or gone stay.
    pub fn update(&mut self, stores: &Stores, options: ReadOptions) {
        let found = stores.find();
        let now_ms = file::now_ms();
        let best_copies = Mutex::new(&mut self.best_copies);
        let read = |source: &Source| {
            let mut position = self.positions.get(&source.path).cloned();
            if position.as_ref().is_some_and(|it| !source.needs_reading(it, now_ms)) {
                return (position, Ok(()));
            }
            let source_id = xxhash_rust::xxh3::xxh3_64(source.path.as_os_str().as_encoded_bytes());
            let outcome = source.read(position.clone(), options, &mut |reading| {
                let Reading { sightings, position: reached, .. } = reading;
                let mut best_copies = best_copies.lock().unwrap_or_else(PoisonError::into_inner);
                sightings.into_iter().for_each(|sighting| best_copies.add(sighting, source_id));
                position = Some(reached);
            });
            (position, outcome)
        };
        let outcomes: Vec<_> = found.sources.par_iter().map(read).collect();

        self.refused = found.refused;
        for (Source { path, .. }, (position, outcome)) in found.sources.into_iter().zip(outcomes) {
            self.positions.extend(position.map(|position| (path.clone(), position)));
            let reason = outcome.err().filter(|reason| !reason.is_gone());
            self.refused.extend(reason.map(|reason| Refused { path, reason }));
        }
        self.refused.sort_by(|left, right| left.path.cmp(&right.path));
        self.sessions = self.best_copies.by_session();
    }

    /// The calls of each session in time order. Sessions are ordered by harness and id.
    pub fn iter(&self) -> impl Iterator<Item = &[Call]> {
        self.sessions.iter().map(Vec::as_slice)
    }

    /// The files and folders that the last read could not use, ordered by path.
    pub fn refused(&self) -> &[Refused] {
        &self.refused
    }

    /// How far each source has been read, and which of its records were skipped.
    pub fn positions(&self) -> impl Iterator<Item = (&Path, &Position)> {
        self.positions.iter().map(|(path, position)| (path.as_path(), position))
    }
}

impl History for Sessions {
    type Error = Infallible;

    fn sessions_in(&self, scope: Scope<'_>) -> Result<Vec<SessionInfo>, Infallible> {
        self.sessions.sessions_in(scope)
    }

    fn unread(&self) -> Result<Unread, Infallible> {
        let mut unread = Unread::default();
        unread.refused_files = self.refused.len() as u64;
        unread.skipped_records = self.positions.values().map(|position| position.skipped).sum();
        Ok(unread)
    }

    fn fold_in<Sum: Send>(
        &self,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum, Infallible> {
        self.sessions.fold_in(scope, select, empty, add, merge)
    }
}

/// For each key, the best sighting so far and a hash of its source's path.
#[derive(Debug, Default)]
struct BestCopies(HashMap<u64, (Sighting, u64)>);

impl BestCopies {
    fn add(&mut self, mut sighting: Sighting, source_id: u64) {
        if let Some(Entry::Occupied(old)) = sighting.replaces.map(|key| self.0.entry(key))
            && sighting.takes_over(&old.get().0)
        {
            sighting.keep_known(&old.remove().0.call);
        }
        while let Some(key) = sighting.other_key(self.0.get(&sighting.key).map(|(kept, _)| kept)) {
            sighting.key = key;
        }
        match self.0.entry(sighting.key) {
            Entry::Vacant(new) => _ = new.insert((sighting, source_id)),
            Entry::Occupied(known) => {
                let (kept, kept_source_id) = known.into_mut();
                let same_file = *kept_source_id == source_id;
                if kept.yields_to(&sighting, same_file) {
                    *kept_source_id = source_id;
                }
                kept.merge(sighting, same_file);
            }
        }
    }

    fn by_session(&self) -> Vec<Vec<Call>> {
        let mut sightings: Vec<_> = self.0.values().map(|(sighting, _)| sighting).collect();
        sightings.par_sort_unstable_by_key(|it| (it.call.occurred_at_ms, it.order, it.key));

        let mut names = HashSet::with_capacity(sightings.len());
        let mut sessions = BTreeMap::<_, Vec<(u64, Call)>>::new();
        for Sighting { key, order, call: seen, .. } in sightings {
            let (harness, mut call) = (&seen.labels.harness, seen.clone());
            // Of two calls with one name, the earlier keeps it.
            while !names.insert((harness, call.step_ref.clone())) {
                call.step_ref = match call.step_ref == seen.step_ref {
                    true => format!("{}:{}", call.step_ref, call.occurred_at_ms),
                    false => format!("{}:{key:x}", call.step_ref),
                };
            }
            sessions.entry((harness, &seen.labels.session)).or_default().push((*order, call));
        }
        let in_order = |mut calls: Vec<(u64, Call)>| {
            fn place((order, call): &(u64, Call)) -> impl Ord {
                (call.occurred_at_ms, order, &call.step_ref)
            }
            calls.sort_by(|left, right| place(left).cmp(&place(right)));
            calls.into_iter().map(|(_, call)| call).collect()
        };
        sessions.into_values().map(in_order).collect()
    }
}
