//! Keeping the names of home folders out of what leaves.

use std::borrow::Cow;
use std::path::Path;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Homes lie no deeper than in `/System/Volumes/Data/Users/ana` or `\\wsl$\Ubuntu\home\ana`.
const DEEPEST_HOMES: usize = 5;

/// Writes `~` for a home: one that it was given, or one in the usual place of any system.
#[derive(Clone, Debug, Default)]
pub(crate) struct Homes(Vec<String>);

impl Homes {
    pub(crate) fn add(&mut self, home: &Path) {
        let home = home.to_string_lossy().trim_end_matches(SEPARATORS).to_owned();
        if is_absolute(&home) {
            self.0.push(home);
        }
    }

    /// Text that is no absolute path stays as it is.
    pub(crate) fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !is_absolute(text) {
            return text.into();
        }
        let is_whole = |home: &&str| {
            text.strip_prefix(home).is_some_and(|it| it.is_empty() || it.starts_with(SEPARATORS))
        };
        let given = self.0.iter().map(String::as_str);
        let homes = given.clone().chain(usual_home(text)).filter(is_whole);
        let home = homes.max_by_key(|home| home.len());
        let names = given.chain(home).filter_map(|home| home.rsplit(SEPARATORS).next());

        let mut hidden =
            home.map_or_else(|| text.to_owned(), |it| format!("~{}", &text[it.len()..]));
        for name in names {
            // Agents name their scratch folders after a project's path.
            for homes in ["-home-", "-Users-"] {
                hidden = hidden.replace(&format!("{homes}{name}"), "-~");
            }
            // As in `/media/ana/disk`. Below a home, a folder of that name is something else.
            if home.is_none() {
                let hide = |folder: &str| match folder.trim_end_matches(SEPARATORS) == name {
                    true => folder.replacen(name, "~", 1),
                    false => folder.to_owned(),
                };
                hidden = hidden.split_inclusive(SEPARATORS).map(hide).collect();
            }
        }
        hidden.into()
    }
}

fn is_absolute(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

fn usual_home(path: &str) -> Option<&str> {
    let ends = path.match_indices(SEPARATORS).map(|(at, _)| at).chain([path.len()]);
    let folders =
        ends.map(|end| &path[..end]).filter(|it| !it.is_empty() && !it.ends_with(SEPARATORS));
    folders.take(DEEPEST_HOMES).find(|folder| {
        let mut names = folder.rsplit(SEPARATORS).skip(1);
        let (above, drive) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let is_drive = drive.trim_end_matches(':').len() == 1;
        *folder == "/root"
            || matches!(above, "home" | "Users")
            || (is_drive && above.eq_ignore_ascii_case("users"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_home_keeps_its_name() {
        let mut homes = Homes::default();
        homes.add(Path::new("/srv/people/ana/"));
        homes.add(Path::new("/"));
        for (text, expected) in [
            ("/srv/people/ana/shop", "~/shop"),
            ("/srv/people/anatole/shop", "/srv/people/anatole/shop"),
            ("/home/bo", "~"),
            ("/home/dev/dev/home/shop", "~/dev/home/shop"),
            ("/Users/bo/shop", "~/shop"),
            ("/root/shop", "~/shop"),
            (r"C:\Users\Bo Li\shop", r"~\shop"),
            ("c:/users/bo/shop", "~/shop"),
            ("/mnt/c/Users/bo/shop", "~/shop"),
            (r"\\wsl.localhost\Ubuntu\home\bo\shop", r"~\shop"),
            (r"\\?\C:\Users\bo\shop", r"~\shop"),
            ("/media/ana/disk", "/media/~/disk"),
            ("/tmp/claude/-home-ana-shop/scratch", "/tmp/claude/-~-shop/scratch"),
            ("/home/bo/.claude/projects/-home-bo-shop", "~/.claude/projects/-~-shop"),
            ("/src/app/users/api", "/src/app/users/api"),
            ("feature/home/page", "feature/home/page"),
        ] {
            assert_eq!(homes.hide(text), expected);
        }
    }
}
