//! Where Claude Code, and the programs that embed it, keep transcripts.

use std::path::{Path, PathBuf};

use crate::agents::Folder;
use crate::file;
use crate::home::Home;

const TRANSCRIPTS: &str = "projects";
const CONFIGURATION: &str = ".claude";
const XCODE: &str = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig";

/// The command's own folders of transcripts, and Xcode's.
pub(super) fn transcripts(home: &Home) -> Vec<PathBuf> {
    let mut folders = home.overridden_list("CLAUDE_CONFIG_DIR");
    if folders.is_empty() {
        folders.push(home.folder().join(CONFIGURATION));
    }
    folders.push(home.overridden_or("XDG_CONFIG_HOME", ".config").join("claude"));
    folders.push(home.folder().join(XCODE));
    // People also list the folder of transcripts itself.
    let inner = |folder: PathBuf| match folder.join(TRANSCRIPTS) {
        inner if folder.ends_with(TRANSCRIPTS) && !inner.is_dir() => folder,
        inner => inner,
    };
    folders.into_iter().map(inner).collect()
}

/// Claude Desktop's folders of agent sessions, in every system's layout.
pub(super) fn desktop_sessions(home: &Home) -> Vec<PathBuf> {
    // An app from the Microsoft Store has a private copy of `%APPDATA%`.
    let packages = home.overridden_or("LOCALAPPDATA", "AppData/Local").join("Packages");
    let packages = packages.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let packaged = packages.filter(|package| file::name(package).starts_with("Claude_"));
    let usual = [
        home.overridden_or("XDG_CONFIG_HOME", ".config"),
        home.folder().join("Library/Application Support"),
        home.overridden_or("APPDATA", "AppData/Roaming"),
    ];
    let folders = usual.into_iter().chain(packaged.map(|it| it.join("LocalCache/Roaming")));
    folders.map(|folder| folder.join("Claude/local-agent-mode-sessions")).collect()
}

/// Each of Desktop's sessions has a configuration folder of its own, beside the user's files.
pub(super) fn desktop_folder(below_root: &[&str]) -> Folder {
    let session = below_root.iter().position(|name| name.starts_with("local_"));
    match session.and_then(|session| below_root.get(session + 1..)) {
        // An organisation, an account, and at times a kind of session.
        None => Folder::enter_if(below_root.len() <= 3),
        Some([]) => Folder::Only(CONFIGURATION),
        Some([CONFIGURATION]) => Folder::Only(TRANSCRIPTS),
        Some([CONFIGURATION, TRANSCRIPTS, ..]) => Folder::Enter,
        Some(_) => Folder::Ignore,
    }
}

pub(super) fn is_in_desktop_transcripts(below_root: &[&str]) -> bool {
    below_root.array_windows().any(|names| *names == [CONFIGURATION, TRANSCRIPTS])
}

/// Desktop's log of a session repeats the transcript's usage, as it stood while streaming.
pub(super) fn is_desktop_audit_log(path: &Path) -> bool {
    file::name(path) == "audit.jsonl" && path.with_file_name(CONFIGURATION).is_dir()
}

/// The name of the folder of a project's transcripts.
pub(super) fn slug(transcript: &Path) -> &str {
    let is_slug = |folder: &&Path| file::name(file::ancestor(folder, 1)) == TRANSCRIPTS;
    transcript.ancestors().find(is_slug).map_or("", file::name)
}

/// The folder in which a session began, given one that it has moved to. The slug is its path with
/// hyphens for all but letters and digits, which says where to cut.
pub(super) fn starting_folder<'a>(slug: &str, cwd: &'a str) -> &'a str {
    let spelled = cwd.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '-' });
    let is_below = |&(at, next): &(usize, char)| at > 0 && matches!(next, '/' | '\\');
    let end = cwd.char_indices().nth(slug.len()).filter(is_below);
    end.filter(|_| spelled.take(slug.len()).eq(slug.chars())).map_or(cwd, |(at, _)| &cwd[..at])
}
