//! Turns the folder that an agent recorded into the project, branch and origin of a call.

use std::path::Path;

use super::{Repository, is_local, origin};
use crate::Labels;

/// Looks at the disk only when the folder differs from that of the call before.
#[derive(Default)]
pub(crate) struct Locator {
    folder: Option<String>,
    repository: Option<Repository>,
    is_repository: Option<bool>,
    url: Option<String>,
    recorded_origin: Option<String>,
}

impl Locator {
    /// The labels come with the working folder as their project, and a remote's URL as their origin.
    pub(crate) fn locate<'a>(&'a mut self, labels: &mut Labels<&'a str>, at_ms: u64) {
        if self.folder.as_deref() != labels.project {
            let folder = labels.project.map(Path::new).filter(|folder| is_local(folder));
            self.repository = folder.and_then(Repository::containing);
            self.is_repository = match self.repository {
                Some(_) => Some(true),
                None => folder.is_some_and(Path::is_dir).then_some(false),
            };
            self.folder = labels.project.map(str::to_owned);
        }
        if self.url.as_deref() != labels.origin {
            self.recorded_origin = labels.origin.and_then(origin::identity);
            self.url = labels.origin.map(str::to_owned);
        }
        let repository = self.repository.as_ref();
        labels.project = repository.and_then(|it| it.folder.to_str()).or(labels.project);
        labels.is_repository = self.is_repository;
        labels.origin = self.recorded_origin.as_deref().or_else(|| repository?.origin.as_deref());
        // Agents write `HEAD` when there is no branch.
        labels.branch = match labels.branch {
            Some("HEAD") => None,
            branch => branch.or_else(|| repository?.branch_at(at_ms)),
        };
    }
}
