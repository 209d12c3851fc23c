//! All the vectors below a folder.

use std::collections::HashSet;
use std::path::Path;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::index::INDEX_FILE;
use crate::{Case, Implementation, LoadError, Outcome, Report, area, files, index};

/// The vectors of every `cases.json` and area file below a folder.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The vectors, indexes first, each file's in its own order.
    pub cases: Vec<Case>,
}

impl Suite {
    /// Loads and validates a folder. It does not [verify checksums](crate::verify_sums).
    ///
    /// Any `.json` file that no index names is an area file, unless it is a `.schema.json`.
    ///
    /// # Errors
    /// If a file is ill-formed, an index lacks a file or names one in vain, two vectors share an
    /// id, or there is no vector at all.
    pub fn load(root: &Path) -> Result<Self, LoadError> {
        let all = files::below(root)?;
        let indexed_folders = files::folders_with(&all, INDEX_FILE);
        let mut located = Vec::new();
        for folder in &indexed_folders {
            located.extend(index::load(root, folder)?);
        }

        let indexed: HashSet<_> = located.iter().map(|(_, file)| file.clone()).collect();
        for path in all.iter().filter(|path| holds_vectors(path) && !indexed.contains(*path)) {
            if indexed_folders.iter().any(|folder| path.starts_with(folder))
                && !files::json(path).is_ok_and(|file: Value| file.get("vectors").is_some())
            {
                return Err(LoadError::new(path, format!("{INDEX_FILE} does not list it")));
            }
            located.extend(area::load(path)?.into_iter().map(|case| (case, path.clone())));
        }

        let mut ids = HashSet::new();
        if let Some((case, path)) = located.iter().find(|(case, _)| !ids.insert(&case.id)) {
            return Err(LoadError::new(path, format!("duplicate id {}", case.id)));
        }
        if located.is_empty() {
            return Err(LoadError::new(root, "no vectors found"));
        }
        Ok(Self { cases: located.into_iter().map(|(case, _)| case).collect() })
    }

    /// Puts every vector to one implementation, in turn.
    pub fn run(self, implementation: &mut dyn Implementation) -> Report {
        let outcome = |case: Case| {
            if !implementation.covers(&case.area) {
                return (case, Outcome::Skipped);
            }
            let outcome =
                case.check(implementation).map_or_else(Outcome::Failed, |()| Outcome::Passed);
            (case, outcome)
        };
        let results = self.cases.into_iter().map(outcome).collect();
        Report {
            results,
            unclean_end: implementation.finish().err().map(|error| error.to_string()),
        }
    }

    /// One test per vector, named `prefix` and then its id, to pass to `libtest_mimic::run`.
    /// Each has its own clone of the implementation. Those of other areas are ignored.
    pub fn trials<I>(&self, prefix: &str, implementation: &I) -> Vec<Trial>
    where
        I: Implementation + Clone + Send + 'static,
    {
        let trial = |case: Case| {
            let mut implementation = implementation.clone();
            let is_skipped = !implementation.covers(&case.area);
            let kind = if case.uncertain { "uncertain" } else { "" };
            Trial::test(format!("{prefix}{}", case.id), move || {
                case.check(&mut implementation).map_err(|failure| case.explain(&failure).into())
            })
            .with_kind(kind)
            .with_ignored_flag(is_skipped)
        };
        self.cases.iter().cloned().map(trial).collect()
    }
}

fn holds_vectors(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.ends_with(".schema.json") && name != INDEX_FILE
}
