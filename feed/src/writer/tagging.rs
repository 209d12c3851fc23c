//! Giving the store's own calls their tags.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepfeed_call::{Call, Labels};

use super::Writer;
use super::workspace::Slot;
use crate::error::{Result, unless_damaged};
use crate::store::chunks::{self, ChunkId};
use crate::store::record::Origin;
use crate::store::sources;
use crate::store::tag_rules::TagRules;

/// The rules, and what they last made of some labels. Neighbouring calls mostly share theirs.
pub(super) struct Tagger {
    rules: TagRules,
    last: Option<(Option<PathBuf>, Arc<Labels>, Arc<Labels>)>,
}

impl Tagger {
    pub(super) fn new(rules: TagRules) -> Self {
        Self { rules, last: None }
    }
}

impl Writer<'_> {
    pub(crate) fn tag(&mut self, call: &mut Call, source: Option<&Path>) {
        let Tagger { rules, last } = &mut self.tagger;
        if rules.is_empty() {
            return;
        }
        last.take_if(|(path, plain, _)| {
            !Arc::ptr_eq(plain, &call.labels)
                || path.as_deref().map(Path::as_os_str) != source.map(Path::as_os_str)
        });
        let (.., tagged) = last.get_or_insert_with(|| {
            let tags = rules.tags_of(&call.labels, source).over(call.labels.tags.as_deref());
            let tagged = Labels { tags, ..Labels::clone(&call.labels) };
            (source.map(Path::to_owned), Arc::clone(&call.labels), Arc::new(tagged))
        });
        call.labels = Arc::clone(tagged);
    }

    /// Replaces the rules, and the tags that the old ones gave.
    pub(crate) fn set_tag_rules(&mut self, rules: &TagRules) -> Result<()> {
        rules.save(self.db())?;
        let old = std::mem::replace(&mut self.tagger, Tagger::new(rules.clone())).rules;
        let mut id = 0;
        while let Some(next) = chunks::next_id(self.db(), id)? {
            id = next;
            // A damaged chunk's calls are tagged when they are read again.
            unless_damaged(self.retag(id, &old, rules))?;
            self.flush()?;
        }
        Ok(())
    }

    fn retag(&mut self, id: ChunkId, old: &TagRules, new: &TagRules) -> Result<()> {
        let mut last = None;
        for index in 0..self.workspace.chunk(id)?.records.len() {
            let record = &self.workspace.chunk(id)?.records[index];
            if matches!(record.origin, Origin::Imported(_)) {
                continue;
            }
            let (source, labels) = (record.origin.source(), Arc::clone(&record.call().labels));
            last.take_if(|(other, before, _)| *other != source || !Arc::ptr_eq(before, &labels));
            if last.is_none() {
                let path = source.map(|it| sources::path(self.db(), it)).transpose()?.flatten();
                let [old, new] = [old, new].map(|it| it.tags_of(&labels, path.as_deref()));
                let tags = new.over(old.removed_from(labels.tags.as_deref()).as_deref());
                let changed = (old != new && tags != labels.tags)
                    .then(|| Arc::new(Labels { tags, ..Labels::clone(&labels) }));
                last = Some((source, labels, changed));
            }
            if let Some((.., Some(changed))) = &last {
                let now_ms = self.workspace.now_ms;
                let record = self.workspace.change(Slot { chunk: id, index })?;
                record.sighting.call.labels = Arc::clone(changed);
                record.revision = record.revision.next(now_ms);
            }
        }
        Ok(())
    }
}
