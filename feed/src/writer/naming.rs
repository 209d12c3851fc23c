//! Giving each call a `step_ref` of its own, and noticing when a published one is no longer anyone's.
//!
//! A key says which sightings are one call. A `step_ref` is what clients know a call by, and two
//! calls can come with the same one, since some relays give every response the same id.

use stepfeed_call::{Call, Labels};
use stepfeed_contract::Step;

use super::workspace::{Slot, Workspace};
use crate::error::Result;
use crate::store::record::{Origin, Record, name_hash, pair_hash};

impl Workspace<'_> {
    pub(super) fn find_by_name(&mut self, call: &Call) -> Result<Option<(Slot, &Record)>> {
        self.find(name_hash(call), |record| has_name(record, &call.labels.harness, &call.step_ref))
    }

    /// Files a record under a `step_ref` that no other has. The earlier of two calls keeps the plain
    /// one, whichever was seen first. `published` is what the record's cursor stands for.
    pub(super) fn file(&mut self, mut record: Record, mut published: Option<Step>) -> Result<()> {
        let age = |record: &Record| (record.moment(), record.sighting.key);
        loop {
            let displaced = match self.find_by_name(record.call())? {
                None => None,
                Some((_, holder)) if !holder.origin.is_stand_in() && age(holder) < age(&record) => {
                    record.add_suffix();
                    continue;
                }
                Some((slot, _)) => Some(self.remove(slot)?),
            };
            if let Some(announced) = displaced.as_ref().filter(|it| it.origin == Origin::Runner) {
                keep_request_facts(&mut record.sighting.call, announced.call());
            }
            // The name is settled only now, and with it whether the row has changed.
            if let Some(old) = published.take().filter(|old| *old != record.to_step()) {
                if (&old.step_ref, &old.session)
                    != (&record.call().step_ref, &record.call().labels.session)
                {
                    self.given_up.push([old.harness, old.step_ref, old.session]);
                } else if old.harness != record.call().labels.harness {
                    self.has_dead_row = true;
                }
                self.withdraw(&mut record);
            }
            let Some(mut displaced) = displaced else { return self.insert(record) };

            // Clients that hold the displaced row must be sent the one that replaces it.
            record.is_live |= displaced.is_live;
            self.insert(record)?;
            self.retract(&mut displaced);
            if displaced.origin.is_stand_in() {
                return Ok(());
            }
            // Now the displaced call needs a name, and may displace another in turn.
            displaced.add_suffix();
            record = displaced;
        }
    }

    /// Notes that a record which was taken out no longer has its name.
    pub(super) fn retract(&mut self, record: &mut Record) {
        if record.cursor.is_some() && !self.has_dead_row {
            let Call { labels, step_ref, .. } = record.call();
            self.given_up.push([&labels.harness, step_ref, &labels.session].map(String::clone));
        }
        self.withdraw(record);
    }

    /// A client overwrites a row whose name comes again. If a name that was given up has not been
    /// taken, all clients are left with a dead row. If it was taken in another session, those that
    /// follow only the first are.
    pub(super) fn look_for_dead_rows(&mut self) -> Result<()> {
        for [harness, step_ref, session] in std::mem::take(&mut self.given_up) {
            if self.has_dead_row {
                break;
            }
            let heir =
                self.find(pair_hash(&harness, &step_ref), |it| has_name(it, &harness, &step_ref))?;
            match heir.map(|(_, heir)| heir.call().labels.session == session) {
                Some(is_in_same_session) => self.has_moved_row |= !is_in_same_session,
                None => self.has_dead_row = true,
            }
        }
        Ok(())
    }
}

/// Keeps what a runner said of the request, and an agent's own record cannot, so that a break does not
/// lose its cause when that record arrives.
fn keep_request_facts(recorded: &mut Call, announced: &Call) {
    let said = &announced.labels;
    let mut facts = Labels::new(&said.harness, &said.session);
    facts.tools_digest.clone_from(&said.tools_digest);
    facts.system_digest.clone_from(&said.system_digest);
    facts.account_ref.clone_from(&said.account_ref);
    facts.signed_floor.clone_from(&said.signed_floor);
    facts.view_version = said.view_version;
    (facts.cache_ttl_ms, facts.cache_implicit) = (said.cache_ttl_ms, said.cache_implicit);
    let mut kept = Call::new("", 0, facts);
    if said.cache_ttl_ms.is_some() {
        // A lifetime says nothing without the two times.
        (kept.started_at_ms, kept.finished_at_ms) =
            (announced.started_at_ms, announced.finished_at_ms);
    }
    recorded.fill_from(&kept);
}

fn has_name(record: &Record, harness: &str, step_ref: &str) -> bool {
    record.call().step_ref == step_ref && record.call().labels.harness == harness
}
