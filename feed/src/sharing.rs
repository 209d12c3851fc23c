//! Giving calls to other stores, and taking theirs.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use stepfeed_call::{Call, Scope, SessionInfo};
use stepfeed_contract::Verdict;

use crate::error::Result;
use crate::feed::Feed;
use crate::store::identity::{Deletion, Identity};
use crate::store::record::Origin;
use crate::store::tag_rules::TagRules;
use crate::store::{changes, chunks, sessions};
use crate::writer::{Imported, Writer};

/// An import commits, and so lets other writers in, when it has waited this long for more.
const IDLE: Duration = Duration::from_millis(250);
/// A commit rewrites most of the lookup, so they are rare while calls keep coming.
const COMMIT_INTERVAL: Duration = Duration::from_secs(4);

/// What one store tells another.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly all entries are calls")]
pub enum Entry {
    /// A call.
    Call(Call, Identity),
    /// That a call is gone.
    Deletion(Deletion),
}

/// What has changed in a store.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The number of the latest change, to ask after the next time.
    pub latest: u64,
    /// The sessions that may have a new or changed call, ordered by harness and id.
    pub sessions: Vec<SessionInfo>,
    /// The calls that corrections took away. Forgotten calls are not among them.
    pub deletions: Vec<Deletion>,
}

/// What the store knows of a call besides the call itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Filing {
    /// What another store needs to count it once.
    pub identity: Identity,
    /// Whether this store knows it only from an import.
    pub is_imported: bool,
    /// Its verdict, if it is a step.
    pub verdict: Option<Verdict>,
}

impl Feed {
    /// Makes the store note from now on what changes in it. Call it before any call leaves.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn start_sharing(&self) -> Result<()> {
        match self.snapshot(|db| changes::latest(db))? {
            Some(_) => Ok(()),
            None => self.database.write(|db| changes::add(db, []).map(drop)),
        }
    }

    /// What has changed after the change with this number, or with `None`, all that there is.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn changes_after(&self, number: Option<u64>) -> Result<Changes> {
        self.snapshot(|db| {
            let latest = changes::latest(db)?.unwrap_or(0);
            let mut sessions = Vec::new();
            match number {
                Some(number) if number == latest => {
                    return Ok(Changes { latest, ..Changes::default() });
                }
                Some(number) => {
                    for id in changes::sessions_after(db, number)? {
                        sessions.extend(self.load_session(db, id)?);
                    }
                }
                None => sessions = self.select(db, Scope::All, |_| true)?,
            }
            sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
            let deletions = changes::deletions_after(db, number.unwrap_or(0))?;
            Ok(Changes {
                latest,
                sessions: sessions.into_iter().map(|session| session.info).collect(),
                deletions: deletions.into_iter().map(|it| it.deletion).collect(),
            })
        })
    }

    /// The calls of one session in time order, and the filing of each.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn filed_calls(&self, harness: &str, session: &str) -> Result<(Vec<Call>, Vec<Filing>)> {
        let id = sessions::id(harness, session);
        self.snapshot(|db| {
            let Some(session) = self.load_session(db, id)? else { return Ok(Default::default()) };
            let count = session.calls();
            let mut filed = (Vec::with_capacity(count), Vec::with_capacity(count));
            for head in session.heads {
                let records = self.noting_damage(id, chunks::load(db, head.id))?;
                filed.extend(records.into_iter().flatten().map(|record| {
                    let filing = Filing {
                        identity: record.identity(),
                        is_imported: matches!(record.origin, Origin::Imported(_)),
                        verdict: record.call().is_step().then_some(record.judgement.verdict),
                    };
                    (record.sighting.call, filing)
                }));
            }
            Ok(filed)
        })
    }

    /// Merges other stores' entries, until the sender is dropped. The result does not depend on
    /// their order, or on repeats, but it comes fastest if each session's calls are together.
    ///
    /// ```
    /// use stepfeed_feed::{Call, Entry, Feed, Identity};
    ///
    /// let (sender, batches) = std::sync::mpsc::channel();
    /// sender.send(vec![Entry::Call(Call::default(), Identity::default()); 2])?;
    /// drop(sender);
    /// let imported = Feed::in_memory()?.import(batches)?;
    /// assert_eq!((imported.new, imported.known), (1, 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be written. A long import keeps what it has committed.
    pub fn import(&self, batches: Receiver<Vec<Entry>>) -> Result<Imported> {
        let mut counts = Imported::default();
        while let Ok(first) = batches.recv() {
            self.start_sharing()?;
            self.commit(|writer| {
                writer.bound_memory();
                let (mut next, mut committed) = (Some(first), Instant::now());
                while let Some(batch) = next {
                    import_batch(writer, batch, &mut counts)?;
                    if self.path().is_some() && committed.elapsed() > COMMIT_INTERVAL {
                        if !writer.commit_and_go_on(&self.database.waiting)? {
                            break;
                        }
                        self.hub.committed();
                        committed = Instant::now();
                    }
                    next = batches.recv_timeout(IDLE).ok();
                }
                Ok(())
            })?;
        }
        Ok(counts)
    }

    /// Sets which tags the store gives to its own calls, also to those that it already has. Tags
    /// that came with an import stay. It is cheap if the rules are those that the store has.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn set_tag_rules(&self, rules: &TagRules) -> Result<()> {
        if self.snapshot(|db| TagRules::load(db))? == *rules {
            return Ok(());
        }
        self.commit(|writer| writer.set_tag_rules(rules))
    }
}

fn import_batch(writer: &mut Writer, batch: Vec<Entry>, counts: &mut Imported) -> Result<()> {
    for entry in batch {
        match entry {
            Entry::Call(call, identity) => writer.import_call(call, identity, counts)?,
            Entry::Deletion(deletion) => writer.import_deletion(deletion, counts)?,
        }
    }
    writer.flush()
}
