//! What a store remembers of its pushes to one database. It is all hashes and numbers, and losing it
//! only makes the next push longer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stepfeed_call::SessionInfo;
use stepfeed_feed::harnesses::Likeness;
use stepfeed_feed::{Feed, Identity};
use xxhash_rust::xxh3::xxh3_64;

use super::address::Address;
use super::error::Result;

/// Replicas behind one address each have a stamp of their own.
const STAMPS_KEPT: usize = 16;

/// A name and a value for [`Feed::set_notes`].
pub(super) type Note = (String, Vec<u8>);

/// Where the pushes to a database stand.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Destination {
    stamps: Vec<u64>,
    /// Rises whenever all has to be sent again. Sessions' notes of another round do not count.
    round: u64,
    /// The store's latest change before the last push that ended.
    pub change: Option<u64>,
    /// A hash of all else that decided what that push sent, such as its prices and filter.
    pub settings: u64,
}

impl Destination {
    pub(super) fn load(feed: &Feed, address: &Address) -> Result<Self> {
        Ok(load(feed, &format!("push {address}"))?.unwrap_or_default())
    }

    pub(super) fn save(&self, feed: &Feed, address: &Address) -> Result<()> {
        let (name, value) = note(format!("push {address}"), self);
        Ok(feed.set_note(&name, &value)?)
    }

    pub(super) fn knows(&self, stamp: u64) -> bool {
        self.stamps.contains(&stamp)
    }

    pub(super) fn start_over(&mut self, stamp: Option<u64>) {
        self.stamps.retain(|&known| Some(known) != stamp);
        self.stamps.splice(..0, stamp);
        self.stamps.truncate(STAMPS_KEPT);
        (self.round, self.change) = (self.round + 1, None);
    }

    pub(super) fn session(
        &self,
        feed: &Feed,
        address: &Address,
        of: &SessionInfo,
    ) -> Result<SentSession> {
        let name = format!("push {address} {:?}", [&of.harness, &of.session]);
        let known = load::<(u64, _)>(feed, &name)?.filter(|(round, _)| *round == self.round);
        let digests = known.map(|(_, digests)| digests).unwrap_or_default();
        Ok(SentSession { name, round: self.round, digests, has_changed: false })
    }
}

/// For each call of a session, four bytes of its key and four of a hash of the line that was sent.
pub(super) struct SentSession {
    name: String,
    round: u64,
    digests: BTreeMap<[u8; 4], [u8; 4]>,
    has_changed: bool,
}

impl SentSession {
    /// Whether a call's line is not the one that was sent. If so, it is from now on.
    pub(super) fn is_news(&mut self, identity: &Identity, line: &[u8]) -> bool {
        let id = if let Likeness::Original(id) = identity.likeness { id } else { 0 };
        // The last member is the time of the revision, which is no news by itself.
        let content = line.rsplitn(2, |&byte| byte == b',').last().unwrap_or(line);
        let [key, digest] =
            [identity.key ^ id, xxh3_64(content)].map(|it| (it as u32).to_le_bytes());
        let is_news = self.digests.insert(key, digest) != Some(digest);
        self.has_changed |= is_news;
        is_news
    }

    /// What to note once the server has its lines.
    pub(super) fn into_note(self) -> Option<Note> {
        self.has_changed.then(|| note(self.name, &(self.round, self.digests)))
    }
}

pub(super) fn load<T: serde::de::DeserializeOwned>(feed: &Feed, name: &str) -> Result<Option<T>> {
    Ok(feed.note(name)?.and_then(|value| postcard::from_bytes(&value).ok()))
}

pub(super) fn note(name: String, value: &impl Serialize) -> Note {
    (name, postcard::to_stdvec(value).unwrap_or_default())
}
