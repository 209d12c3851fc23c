//! Names with values that say whose a call is, such as `user=ana`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::limits::MAX_TEXT_BYTES;

/// A set of tags. As text they are `name=value`, ordered by name and joined by commas, which is
/// how [`Labels`](crate::Labels) holds them.
///
/// ```
/// use stepfeed_call::Tags;
///
/// let tags: Tags = "User=Ana Lima, team=core".parse()?;
/// assert_eq!(tags.to_string(), "team=core,user=Ana Lima");
/// assert_eq!(tags.over(Some("ci=no,team=web")).as_deref(), Some("ci=no,team=core,user=Ana Lima"));
/// # Ok::<(), stepfeed_call::InvalidTag>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(BTreeMap<String, String>);

/// Why a name and a value are no tag.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidTag {
    /// There is no `=`, or nothing after it.
    #[error("the tag {0:?} has no value; write it as in user=ana")]
    NoValue(String),
    /// The name is empty, or has other characters than those allowed.
    #[error("{0:?} is no name for a tag; use a to z, digits, - and _")]
    Name(String),
    /// The value has a comma or a control character.
    #[error("the value of the tag {0:?} has a comma or a control character")]
    Value(String),
    /// They take more than [`MAX_TEXT_BYTES`] as text.
    #[error("the tags are longer than {MAX_TEXT_BYTES} bytes")]
    TooLong,
}

impl Tags {
    /// A tag's name as it is kept: trimmed, and in lower case.
    ///
    /// # Errors
    /// If it is no name.
    pub fn name(typed: &str) -> Result<String, InvalidTag> {
        let name = typed.trim().to_ascii_lowercase();
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_');
        let is_name = !name.is_empty() && name.chars().all(is_allowed);
        if is_name { Ok(name) } else { Err(InvalidTag::Name(typed.to_owned())) }
    }

    /// Sets one tag.
    ///
    /// # Errors
    /// If it is none, or the set becomes too long.
    pub fn insert(&mut self, name: &str, value: &str) -> Result<(), InvalidTag> {
        let (name, value) = (Self::name(name)?, value.trim());
        if value.is_empty() {
            return Err(InvalidTag::NoValue(name));
        }
        if value.contains(|it: char| it == ',' || it.is_control()) {
            return Err(InvalidTag::Value(name));
        }
        let others = self.0.iter().filter(|(other, _)| **other != name);
        let length: usize = others.map(|(name, value)| name.len() + value.len() + 2).sum();
        if length + name.len() + value.len() >= MAX_TEXT_BYTES {
            return Err(InvalidTag::TooLong);
        }
        self.0.insert(name, value.to_owned());
        Ok(())
    }

    /// Whether there is no tag.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These tags, and those of a call that have other names.
    pub fn over(&self, known: Option<&str>) -> Option<String> {
        join(pairs(known).chain(self.iter()))
    }

    /// A call's tags, and those of these that have other names.
    pub fn under(&self, known: Option<&str>) -> Option<String> {
        join(self.iter().chain(pairs(known)))
    }

    /// A call's tags without these.
    pub fn removed_from(&self, known: Option<&str>) -> Option<String> {
        join(pairs(known).filter(|&(name, value)| self.0.get(name).is_none_or(|it| it != value)))
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// Of two tags with one name, the later stays.
impl Extend<Self> for Tags {
    fn extend<I: IntoIterator<Item = Self>>(&mut self, sets: I) {
        self.0.extend(sets.into_iter().flat_map(|tags| tags.0));
    }
}

impl FromStr for Tags {
    type Err = InvalidTag;

    fn from_str(text: &str) -> Result<Self, InvalidTag> {
        let mut tags = Self::default();
        for tag in text.split(',') {
            let (name, value) = tag.split_once('=').unwrap_or((tag, ""));
            tags.insert(name, value)?;
        }
        Ok(tags)
    }
}

impl fmt::Display for Tags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.over(None).unwrap_or_default())
    }
}

pub(crate) fn pairs(tags: Option<&str>) -> impl Iterator<Item = (&str, &str)> {
    tags.unwrap_or_default().split(',').filter_map(|tag| tag.split_once('='))
}

/// Of two tags with one name, the later stays.
pub(crate) fn join<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let mut by_name = BTreeMap::new();
    by_name.extend(pairs);
    let tags = Vec::from_iter(by_name.into_iter().map(|(name, value)| format!("{name}={value}")));
    (!tags.is_empty()).then(|| tags.join(","))
}
