//! The place below which agents keep their stores.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// A home folder, and the environment variables that can move an agent's store out of it.
///
/// ```
/// use stepfeed_harnesses::{Home, Stores};
///
/// let home = Home::at("/home/dev").with_variables([("CODEX_HOME", "/data/codex")]);
/// let stores = Stores::discover(&home);
/// assert!(stores.roots().iter().any(|root| root.path.starts_with("/data/codex")));
/// ```
#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    variables: HashMap<OsString, OsString>,
}

impl Home {
    /// The user's own home and this process's environment, or `None` if there is no home.
    pub fn current() -> Option<Self> {
        Some(Self::at(std::env::home_dir()?).with_variables(std::env::vars_os()))
    }

    /// This folder, with no overrides.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self { folder: absolute(folder.as_ref()), variables: HashMap::new() }
    }

    /// Adds environment variables.
    #[must_use]
    pub fn with_variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let owned = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.variables.extend(owned);
        self
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// A variable's value. An empty one counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|it| !it.is_empty())
    }

    /// The folder that a variable names.
    pub(crate) fn overridden(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|value| self.expand(Path::new(value)))
    }

    /// The folders that a variable lists between commas, unless one folder has its whole name.
    pub(crate) fn overridden_list(&self, variable: &str) -> Vec<PathBuf> {
        let Some(whole) = self.overridden(variable) else { return Vec::new() };
        let list = self.variable(variable).and_then(OsStr::to_str);
        let Some(list) = list.filter(|list| list.contains(',') && !whole.exists()) else {
            return vec![whole];
        };
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(|name| self.expand(Path::new(name))).collect()
    }

    /// The folder that a variable names, else `default` below the home.
    pub(crate) fn overridden_or(&self, variable: &str, default: &str) -> PathBuf {
        self.overridden(variable).unwrap_or_else(|| self.folder.join(default))
    }

    /// Resolves a path as a person writes it in a setting, where no shell has expanded `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| absolute(path), |below| self.folder.join(below))
    }
}

// The environment holds secrets, so it is never printed.
impl std::fmt::Debug for Home {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Home").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// Sources are remembered by path, which must not depend on the working directory.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
