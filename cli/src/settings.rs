//! The settings file, `stepfeed/config.toml` in the configuration folder.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use etcetera::BaseStrategy;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stepfeed_feed::{TagRules, Tags};
use stepfeed_harnesses::{Home, Stores};

const MAX_FILE_MB: u64 = 16;
/// What text that was pasted from a web page or a chat has in place of spaces and quotes.
const LOOKALIKES: [char; 5] = ['\u{a0}', '“', '”', '‘', '’'];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// More home folders, in which every agent's usual places are searched.
    homes: Vec<PathBuf>,
    /// More folders that hold agents' records.
    folders: Vec<PathBuf>,
    pub skip_unknown_kinds: bool,
    /// For all of this machine's calls.
    tags: TagTable,
    /// For the calls whose record or project lies in a folder.
    folder_tags: BTreeMap<PathBuf, TagTable>,
    clickhouse_password: Option<Secret>,
}

/// A text that no message repeats, not even the one for a value of the wrong type.
#[derive(Clone, Deserialize)]
#[serde(try_from = "AnyValue")]
struct Secret(String);

#[derive(Deserialize)]
#[serde(untagged)]
enum AnyValue {
    Text(String),
    Other(IgnoredAny),
}

impl TryFrom<AnyValue> for Secret {
    type Error = &'static str;

    fn try_from(value: AnyValue) -> Result<Self, Self::Error> {
        let AnyValue::Text(text) = value else { return Err("the value must be in quotes") };
        Ok(Self(text))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("***")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Secret>")]
struct TagTable(Tags);

impl TryFrom<BTreeMap<String, Secret>> for TagTable {
    type Error = anyhow::Error;

    fn try_from(table: BTreeMap<String, Secret>) -> Result<Self> {
        let mut tags = Tags::default();
        for (name, Secret(value)) in table {
            // A line that is added at the end of the file belongs to its last table, and would leave
            // with every call.
            let is_secret = name.to_lowercase().contains("password");
            ensure!(!is_secret, "a password is no tag; move it above the first [table]");
            tags.insert(&name, &value)?;
        }
        Ok(Self(tags))
    }
}

impl Settings {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let settings = read_small_file(path).and_then(|contents| Self::parse(&contents));
        let mut settings = settings.with_context(|| path.display().to_string())?;
        // A relative path must mean the same wherever stepfeed is started.
        let anchored = |place: &Path| match place.starts_with("~") {
            true => place.to_owned(),
            false => path.with_file_name("").join(place),
        };
        for place in settings.homes.iter_mut().chain(&mut settings.folders) {
            *place = anchored(place);
        }
        let folder_tags = settings.folder_tags.into_iter();
        let recorded = |place: PathBuf| if is_foreign(&place) { place } else { anchored(&place) };
        settings.folder_tags = folder_tags.map(|(place, tags)| (recorded(place), tags)).collect();
        Ok(settings)
    }

    fn parse(contents: &[u8]) -> Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(contents);
        // The library's own message quotes the line, which may hold a secret.
        let settings: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            let hint = match text.lines().nth(index).unwrap_or_default() {
                line if line.contains('\\') => BACKSLASH_HINT,
                line if line.contains(LOOKALIKES) => {
                    "; the line has curly quotes or a no-break space"
                }
                _ => "",
            };
            anyhow!("line {}: {}{hint}", index + 1, error.message())
        })?;
        for place in
            settings.homes.iter().chain(&settings.folders).chain(settings.folder_tags.keys())
        {
            let text = place.to_string_lossy();
            ensure!(!text.trim().is_empty(), "a folder's name is empty");
            ensure!(!text.contains(char::is_control), "{place:?} is no folder{BACKSLASH_HINT}");
        }
        Ok(settings)
    }

    /// The usual places below the user's home, and those that the settings add.
    pub(crate) fn stores(&self, home: &Home) -> Stores {
        let mut stores = Stores::discover(home);
        self.homes.iter().for_each(|other| stores.add_home(&Home::at(home.expand(other))));
        self.folders.iter().for_each(|folder| stores.add_folder(home.expand(folder)));
        stores
    }

    /// The user's home, and those that the settings add.
    pub(crate) fn homes(&self, home: &Home) -> Vec<PathBuf> {
        let others = self.homes.iter().map(PathBuf::as_path);
        others.chain([Path::new("~")]).map(|it| home.expand(it)).collect()
    }

    pub(crate) fn tag_rules(&self, home: &Home) -> TagRules {
        let mut rules = TagRules::for_all(self.tags.0.clone());
        for (folder, TagTable(tags)) in &self.folder_tags {
            // An agent may have recorded the folder with or without its symbolic links.
            let folder = if is_foreign(folder) { folder.clone() } else { home.expand(folder) };
            let resolved = dunce::canonicalize(&folder).ok().filter(|it| *it != folder);
            for folder in resolved.into_iter().chain([folder]) {
                rules = rules.with_folder(folder, tags.clone());
            }
        }
        rules
    }

    pub(crate) fn clickhouse_password(&self) -> Option<&str> {
        self.clickhouse_password.as_ref().map(|it| it.0.as_str())
    }
}

const BACKSLASH_HINT: &str = r"; put a path with backslashes in single quotes, as in 'C:\Users\me'";

/// One of stepfeed's files in the configuration folder, if it is there.
pub(crate) fn own_file(name: &str) -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.config_dir().join("stepfeed").join(name)).filter(|path| path.exists())
}

/// The contents of a file that people write by hand.
pub(crate) fn read_small_file(path: &Path) -> Result<Vec<u8>> {
    let (mut contents, limit) = (Vec::new(), MAX_FILE_MB * 1_000_000);
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut contents)?;
    ensure!(length as u64 <= limit, "the file can be {MAX_FILE_MB} MB at most");
    Ok(contents)
}

/// Whether a path is absolute on another system only, as those in a synced home's records may be.
/// Resolving it here would put this system's drive or folder before it.
pub(crate) fn is_foreign(path: &Path) -> bool {
    let has_drive = matches!(path.as_os_str().as_encoded_bytes(), [_, b':', b'/' | b'\\', ..]);
    (path.has_root() || has_drive) && !path.is_absolute()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_character_that_only_looks_right_is_named() {
        for text in ["homes = [“a”]", "skip_unknown_kinds =\u{a0}true"] {
            let error = super::Settings::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(error.ends_with("curly quotes or a no-break space"), "{error}");
        }
    }
}
