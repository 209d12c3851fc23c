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
    /// `recorded` has the working folder as its project, and a remote's URL as its origin.
    pub(crate) fn locate<'a>(
        &'a mut self,
        recorded: Labels<&'a str>,
        at_ms: u64,
    ) -> Labels<&'a str> {
        if self.folder.as_deref() != recorded.project {
            let folder = recorded.project.map(Path::new).filter(|folder| is_local(folder));
            self.repository = folder.and_then(Repository::containing);
            self.is_repository = match self.repository {
                Some(_) => Some(true),
                None => folder.is_some_and(Path::is_dir).then_some(false),
            };
            self.folder = recorded.project.map(str::to_owned);
        }
        if self.url.as_deref() != recorded.origin {
            self.recorded_origin = recorded.origin.and_then(origin::identity);
            self.url = recorded.origin.map(str::to_owned);
        }
        let repository = self.repository.as_ref();
        Labels {
            project: repository.and_then(|it| it.folder.to_str()).or(recorded.project),
            is_repository: self.is_repository,
            origin: self.recorded_origin.as_deref().or_else(|| repository?.origin.as_deref()),
            // Agents write `HEAD` when there is no branch.
            branch: match recorded.branch {
                Some("HEAD") => None,
                branch => branch.or_else(|| repository?.branch_at(at_ms)),
            },
            ..recorded
        }
    }
}
