//! The repository that a folder belongs to, read from `.git` while the folder still exists.

mod locator;
pub(crate) mod origin;

use std::io::Read;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::LazyLock;

pub(crate) use self::locator::Locator;
use crate::file;

/// A repository's settings grow by a few lines with each branch.
const MAX_FILE_BYTES: u64 = 4 << 20;

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);

/// A git repository on this machine.
///
/// ```
/// use stepfeed_harnesses::Repository;
///
/// let shop = tempfile::tempdir()?;
/// std::fs::create_dir(shop.path().join(".git"))?;
/// std::fs::write(shop.path().join(".git/HEAD"), "ref: refs/heads/main")?;
/// let found = Repository::containing(&shop.path().join("api/src"));
/// assert_eq!(found.map(|repository| repository.folder).as_deref(), Some(shop.path()));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repository {
    /// The top folder of its main checkout.
    pub folder: PathBuf,
    /// Where it was cloned from, as `host/owner/name`.
    pub origin: Option<String>,
    /// The branch that is checked out, and since when, in Unix milliseconds.
    checked_out: Option<(String, u64)>,
}

impl Repository {
    /// The repository of an absolute folder, which may be a subfolder or a worktree, or deleted.
    pub fn containing(folder: &Path) -> Option<Self> {
        // A home that is a repository of dotfiles does not own all that lies below it.
        let is_home = |above: &Path| HOME.as_deref().is_some_and(|home| home.starts_with(above));
        let ancestors = folder.ancestors().take_while(|&it| it == folder || !is_home(it));
        is_local(folder).then_some(ancestors)?.find_map(Self::checked_out_in)
    }

    fn checked_out_in(checkout: &Path) -> Option<Self> {
        let entry = checkout.join(".git");
        let own = match entry.metadata().ok()?.is_dir() {
            true => entry,
            false => linked_folder(checkout, &text(&entry)?.0)?,
        };
        let head = text(&own.join("HEAD"));
        // A worktree's files are in `worktrees/NAME` of the repository's, until they are pruned.
        let (shared, folder) = if file::name(file::ancestor(&own, 1)) == "worktrees" {
            let shared = file::ancestor(&own, 2);
            let is_hidden = file::name(shared).starts_with('.');
            (shared, file::ancestor(shared, usize::from(is_hidden)))
        } else {
            head.as_ref()?;
            (&*own, checkout)
        };
        let branch = |(head, since_ms): (String, u64)| {
            Some((head.trim().strip_prefix("ref: refs/heads/")?.to_owned(), since_ms))
        };
        Some(Self {
            folder: folder.to_owned(),
            origin: text(&shared.join("config")).and_then(|(config, _)| origin_in(&config)),
            // With the reftable format, the file names no real branch.
            checked_out: head.and_then(branch).filter(|(branch, _)| branch != ".invalid"),
        })
    }

    /// Git rewrites `HEAD` only to change branch, so it holds for every moment since then.
    pub(crate) fn branch_at(&self, at_ms: u64) -> Option<&str> {
        let (branch, since_ms) = self.checked_out.as_ref()?;
        (at_ms >= *since_ms).then_some(branch)
    }
}

/// Whether a path from a record can be looked at. Looking at `\\host\share` would call that host.
fn is_local(path: &Path) -> bool {
    match path.components().next() {
        Some(Component::Prefix(prefix)) => {
            matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)) && path.is_absolute()
        }
        _ => path.is_absolute(),
    }
}

/// The folder that a `.git` file points to, which need not exist any more.
fn linked_folder(checkout: &Path, link: &str) -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    for component in checkout.join(link.strip_prefix("gitdir:")?.trim()).components() {
        match component {
            Component::ParentDir => _ = folder.pop(),
            other => folder.push(other),
        }
    }
    Some(folder).filter(|folder| is_local(folder))
}

/// A small file's text, and when it was written.
fn text(path: &Path) -> Option<(String, u64)> {
    let (opened, metadata) = file::open(path).ok()?;
    let mut bytes = Vec::new();
    opened.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some((String::from_utf8_lossy(&bytes).into_owned(), file::modified_ms(&metadata)))
}

fn origin_in(config: &str) -> Option<String> {
    let lines = config.lines().map(str::trim);
    let section = lines.skip_while(|line| !line.starts_with(r#"[remote "origin"]"#)).skip(1);
    let settings = section.take_while(|line| !line.starts_with('['));
    let (_, url) = settings.filter_map(|it| it.split_once('=')).find(|it| it.0.trim() == "url")?;
    origin::identity(url.split_whitespace().next()?.trim_matches('"'))
}
