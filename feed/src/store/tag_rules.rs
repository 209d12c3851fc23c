//! Which tags a store gives to its own calls. They are kept in the store, so that every process
//! that writes to it gives the same ones.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use stepfeed_call::{Labels, Tags};

use super::{blob, notes};
use crate::error::{Result, unless_damaged};

const NOTE: &str = "stepfeed/tag-rules";

/// The tags for all calls, and those for the calls of some folders.
///
/// ```
/// use stepfeed_feed::TagRules;
///
/// let rules = TagRules::for_all("user=ana".parse()?).with_folder("/work", "use=work".parse()?);
/// assert_ne!(rules, TagRules::default());
/// # Ok::<(), stepfeed_call::InvalidTag>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TagRules {
    /// Shorter folders first. The empty one stands for all calls.
    folders: Vec<(PathBuf, Tags)>,
}

impl TagRules {
    /// Gives every call these tags.
    pub fn for_all(tags: Tags) -> Self {
        Self::default().with_folder("", tags)
    }

    /// Adds tags for the calls whose record or project lies in a folder. The deepest folder decides
    /// a tag's value.
    #[must_use]
    pub fn with_folder(mut self, folder: impl Into<PathBuf>, tags: Tags) -> Self {
        if !tags.is_empty() {
            self.folders.push((folder.into(), tags));
            self.folders.sort_by_key(|(folder, _)| (names(folder).count(), folder.clone()));
        }
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub(crate) fn tags_of(&self, labels: &Labels, source: Option<&Path>) -> Tags {
        let places = [Some(Path::new("")), source, labels.project.as_deref().map(Path::new)];
        let holds = |folder: &Path| places.iter().flatten().any(|place| lies_in(place, folder));
        let mut tags = Tags::default();
        tags.extend(self.folders.iter().filter(|(it, _)| holds(it)).map(|(_, tags)| tags.clone()));
        tags
    }

    /// Damaged rules are none, until they are set again.
    pub(crate) fn load(db: &Connection) -> Result<Self> {
        let Some(note) = notes::load(db, NOTE)? else { return Ok(Self::default()) };
        let stored: Vec<(&str, &str)> = unless_damaged(blob::value(&note))?.unwrap_or_default();
        let rule = |(folder, tags): (&str, &str)| Some((folder.into(), tags.parse().ok()?));
        Ok(Self { folders: stored.into_iter().filter_map(rule).collect() })
    }

    pub(crate) fn save(&self, db: &Connection) -> Result<()> {
        let rules = self.folders.iter().map(|(it, tags)| (it.to_string_lossy(), tags.to_string()));
        notes::save(db, NOTE, &blob::of_value(&Vec::from_iter(rules), 64)?)
    }
}

/// The names in a path of any system: a synced home's records hold those of their own.
fn names(path: &Path) -> impl Iterator<Item = &[u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.split(|byte| b"/\\".contains(byte)).filter(|name| !name.is_empty())
}

fn lies_in(path: &Path, folder: &Path) -> bool {
    // Editors write a drive's letter in lower case.
    let is_same = |a: &[u8], b: &[u8]| a == b || (a.ends_with(b":") && a.eq_ignore_ascii_case(b));
    let mut path = names(path);
    names(folder).all(|name| path.next().is_some_and(|other| is_same(name, other)))
}
