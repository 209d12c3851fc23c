//! Which calls are counted. A filter never changes what is said about a call.

use jiff::tz::TimeZone;
use stepfeed_harnesses::Labels;

use crate::views::id_matches;
use crate::wording::time;

/// Selects calls. The default selects all.
///
/// ```
/// use stepfeed_harnesses::Labels;
/// use stepfeed_insight::Filter;
///
/// let filter = Filter { project: Some("shop".into()), ..Filter::default() };
/// let working_in = |path: &str| Labels { project: Some(path.into()), ..Labels::default() };
/// assert!(filter.selects(&working_in("/src/shop/api"), 0));
/// assert!(!filter.selects(&working_in("/src/workshop"), 0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// The first moment, in Unix milliseconds.
    pub since_ms: Option<u64>,
    /// The first moment that is left out.
    pub until_ms: Option<u64>,
    /// The agents. None stands for all.
    pub harnesses: Vec<String>,
    /// A folder's name, or a run of folders, in the project's path. ASCII case is ignored.
    pub project: Option<String>,
    /// The start of the id of a session, or of the session that started it.
    pub session: Option<String>,
}

impl Filter {
    /// Whether a call with these labels, made at this time, is selected.
    pub fn selects(&self, labels: &Labels, at_ms: u64) -> bool {
        self.overlaps(at_ms, at_ms)
            && self.selects_session(
                &labels.harness,
                &labels.session,
                labels.parent_session.as_deref(),
            )
            && self.project.as_deref().is_none_or(|wanted| {
                labels.project.as_deref().is_some_and(|path| holds_folders(path, wanted))
            })
    }

    /// Whether any moment from `first_ms` to `last_ms` is selected.
    pub fn overlaps(&self, first_ms: u64, last_ms: u64) -> bool {
        self.since_ms.is_none_or(|since| last_ms >= since)
            && self.until_ms.is_none_or(|until| first_ms < until)
    }

    /// Each condition in words, such as `project shop`.
    pub fn conditions(&self, zone: &TimeZone) -> Vec<String> {
        let moment = |at_ms| time(at_ms, zone, "%F %R");
        let conditions = [
            ("since", self.since_ms.map(moment)),
            ("before", self.until_ms.map(moment)),
            ("agent", (!self.harnesses.is_empty()).then(|| self.harnesses.join(" or "))),
            ("project", self.project.clone()),
            ("session", self.session.clone()),
        ];
        conditions.into_iter().filter_map(|(name, it)| Some(format!("{name} {}", it?))).collect()
    }

    /// Whether a session is of a selected agent, and has a selected id or parent.
    pub fn selects_session(&self, harness: &str, session: &str, parent: Option<&str>) -> bool {
        (self.harnesses.is_empty() || self.harnesses.iter().any(|wanted| wanted == harness))
            && self.session.as_deref().is_none_or(|wanted| {
                parent.into_iter().chain([session]).any(|id| id_matches(id, wanted))
            })
    }
}

fn holds_folders(path: &str, wanted: &str) -> bool {
    let folders = |path| str::split(path, ['/', '\\']).filter(|folder| !folder.is_empty());
    let mut rest = folders(path);
    loop {
        let mut run = rest.clone();
        if folders(wanted).all(|one| run.next().is_some_and(|it| it.eq_ignore_ascii_case(one))) {
            return true;
        }
        if rest.next().is_none() {
            return false;
        }
    }
}
