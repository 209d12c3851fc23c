//! Short names for projects.

use std::collections::{BTreeSet, HashMap};

use super::paths::ancestors;

/// Names that tell some projects apart: each one's last folder, with as many before it as it takes.
///
/// ```
/// use stepfeed_insight::ProjectNames;
///
/// let names = ProjectNames::among(["/src/work/api", "/src/oss/api", r"C:\src\shop"]);
/// assert_eq!([names.get("/src/work/api"), names.get(r"C:\src\shop")], ["work/api", "shop"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ProjectNames<'a> {
    /// How many of the projects end in each run of folders.
    endings: HashMap<&'a str, usize>,
}

impl<'a> ProjectNames<'a> {
    /// The names of the projects that are shown together. A project may be given many times.
    pub fn among(projects: impl IntoIterator<Item = &'a str>) -> Self {
        let mut names = Self::default();
        for ending in BTreeSet::from_iter(projects).into_iter().flat_map(endings) {
            *names.endings.entry(ending).or_default() += 1;
        }
        names
    }

    /// A project's name.
    pub fn get<'p>(&self, project: &'p str) -> &'p str {
        let is_unique = |ending: &&str| self.endings.get(ending).is_none_or(|&count| count == 1);
        endings(project).find(is_unique).unwrap_or(project)
    }
}

/// The last folder, then the last two, and so on.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    let path = path.trim_end_matches(['/', '\\']);
    ancestors(path)
        .map(|above| &path[above.len() + 1..])
        .chain(Some(path).filter(|it| !it.is_empty()))
}
