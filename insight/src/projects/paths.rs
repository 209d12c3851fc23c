//! What a folder's path alone says, whichever system wrote it.

use std::borrow::Cow;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Folders in which people keep many projects.
const COLLECTIONS: [&str; 20] = [
    "code",
    "desktop",
    "dev",
    "developer",
    "development",
    "documents",
    "downloads",
    "git",
    "github",
    "opt",
    "personal",
    "projects",
    "repos",
    "source",
    "src",
    "srv",
    "tmp",
    "work",
    "workspace",
    "workspaces",
];

/// A folder that is, or lies in, a worktree that a tool made.
pub(super) enum Worktree<'a> {
    /// Its repository is this folder.
    Of(&'a str),
    /// It is kept apart, in `shelf`, under the name of its repository.
    Apart { shelf: &'a str, name: &'a str },
}

/// One spelling for each folder: no separator at the end, and for Windows, `C:\`.
pub(super) fn tidy(path: &str) -> Cow<'_, str> {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let path = Some(path.trim_end_matches(SEPARATORS)).filter(|it| !it.is_empty()).unwrap_or(path);
    match path.as_bytes() {
        [drive, b':', ..] if drive.is_ascii_lowercase() || path.contains('/') => {
            format!("{}{}", drive.to_ascii_uppercase() as char, path[1..].replace('/', r"\")).into()
        }
        _ => path.into(),
    }
}

/// The folder above, and the last name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once(SEPARATORS).unwrap_or(("", path))
}

/// The folders above a path, the nearest first.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(SEPARATORS).map(|(at, _)| &path[..at])
}

pub(super) fn join(folder: &str, name: &str) -> String {
    [folder, name].join(if folder.contains('\\') { r"\" } else { "/" })
}

/// Whether a folder is a user's home, or so high up that it can be nobody's project.
pub(super) fn is_home(path: &str) -> bool {
    let (above, name) = split(path);
    let holds_homes = |name| matches!(name, "home" | "Users");
    let is_drive = name.ends_with(':') || above == "/mnt" && name.len() == 1;
    // The deepest is the Windows side of WSL, `/mnt/c/Users/NAME`.
    let is_users = holds_homes(split(above).1) && ancestors(above).count() <= 3;
    matches!(path, "" | "/" | "~" | "/root" | "/home" | "/Users") || is_drive || is_users
}

/// The same folders, written by any system, below another.
pub(super) fn below(folder: &str, names: &str) -> String {
    let names = names.split(SEPARATORS).filter(|name| !name.is_empty());
    names.fold(folder.to_owned(), |path, name| join(&path, name))
}

/// The home that a path lies in.
pub(super) fn home(path: &str) -> Option<&str> {
    ancestors(path).find(|above| is_home(above)).filter(|home| !home.is_empty())
}

/// Whether a folder is one such as `~/src`. A container's `/workspace` is more often a repository.
pub(super) fn is_collection_in_a_home(path: &str) -> bool {
    is_collection(path) && home(path).is_some()
}

pub(super) fn is_collection(path: &str) -> bool {
    COLLECTIONS.iter().any(|name| split(path).1.eq_ignore_ascii_case(name))
}

pub(super) fn worktree(path: &str) -> Option<Worktree<'_>> {
    let is_shelf = |folder: &&str| {
        let (above, name) = split(folder);
        name.ends_with("worktrees")
            || name == ".trees"
            || name == "workspaces" && split(above).1 == "conductor"
    };
    let shelf = ancestors(path).filter(is_shelf).last()?;
    let (above, marker) = split(shelf);
    let (owner, tool) = match split(above) {
        (owner, tool) if marker == "worktrees" && tool.starts_with('.') => (owner, tool),
        _ => (above, marker),
    };
    let is_shared = is_home(owner)
        || matches!(tool, ".codex" | ".t3")
        || tool != ".claude" && is_collection_in_a_home(owner);
    if tool.starts_with('.') && !is_shared {
        return Some(Worktree::Of(owner));
    }
    let sibling = shelf.strip_suffix("worktrees").and_then(|it| it.strip_suffix(['.', '-', '_']));
    if let Some(sibling) = sibling.filter(|_| !marker.starts_with('.')) {
        return Some(Worktree::Of(sibling));
    }
    // Codex puts an id before the repository's name, and the others put a name after it.
    let names = path[shelf.len() + 1..].split(SEPARATORS);
    let name = names.take(1 + usize::from(tool == ".codex")).last()?;
    Some(Worktree::Apart { shelf, name })
}
