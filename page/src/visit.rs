//! What every template is given: the selection, and where links lead.

use stepfeed_insight::wording::time;
use stepfeed_insight::{Analyst, Field, InvalidSelection, Order, ProjectNames, Selection};

use crate::address::{Address, View};

/// A view that is served or saved.
#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    pub(crate) analyst: &'a Analyst,
    /// A saved file has none, and can link only to its own parts.
    pub(crate) address: Option<&'a Address<'a>>,
    /// Names that tell all the view's projects apart, so that each has one name in every table.
    pub(crate) projects: Option<&'a ProjectNames<'a>>,
}

/// A view that is served, with its parameters checked.
pub(crate) struct Visit<'a> {
    pub(crate) address: &'a Address<'a>,
    /// Its filter is the site's, narrowed by the address.
    pub(crate) analyst: Analyst,
    /// The same without the address's causes, which would hide the steps around a break.
    pub(crate) any_cause: Analyst,
    pub(crate) by: Vec<Field>,
    pub(crate) order: Order,
    /// The page of a long list, from 1.
    pub(crate) page_number: Option<usize>,
    pub(crate) now_ms: u64,
}

/// Why a view cannot be shown.
pub(crate) enum Failure<E> {
    Invalid { name: String, problem: String },
    History(E),
}

impl<E> From<InvalidSelection> for Failure<E> {
    fn from(invalid: InvalidSelection) -> Self {
        Self::Invalid { problem: invalid.problem.to_string(), name: invalid.name }
    }
}

impl Visit<'_> {
    pub(crate) fn page(&self) -> Page<'_> {
        Page { analyst: &self.analyst, address: Some(self.address), projects: None }
    }

    /// Whether a row with these texts has every word that is searched for.
    pub(crate) fn finds<Texts>(&self, texts: impl FnOnce() -> Texts) -> bool
    where
        Texts: IntoIterator<Item: AsRef<str>>,
    {
        self.address.get("q").is_none_or(|search| {
            let texts: Vec<_> = texts().into_iter().map(|it| it.as_ref().to_lowercase()).collect();
            let search = search.to_lowercase();
            search.split_whitespace().all(|word| texts.iter().any(|text| text.contains(word)))
        })
    }
}

impl<'a> Page<'a> {
    pub(crate) fn naming(self, projects: &'a ProjectNames<'a>) -> Self {
        Self { projects: Some(projects), ..self }
    }

    pub(crate) fn project_name(self, path: &str) -> &str {
        self.projects.unwrap_or(&ProjectNames::default()).get(path)
    }

    pub(crate) fn time(self, at_ms: u64, format: &str) -> String {
        time(at_ms, &self.analyst.time_zone, format)
    }

    /// From one time to another. The second has its date only if that differs.
    pub(crate) fn span(self, first_ms: u64, last_ms: u64) -> String {
        let is_one_day = self.time(first_ms, "%F") == self.time(last_ms, "%F");
        let last = self.time(last_ms, if is_one_day { "%R" } else { "%F %R" });
        format!("{} to {last}", self.time(first_ms, "%F %R"))
    }

    /// Another view of the same calls.
    pub(crate) fn to(self, view: View) -> Option<Address<'a>> {
        Some(self.address?.to(view))
    }

    /// An id can be any text, `..` included, so it does not go in the path.
    pub(crate) fn session(self, harness: &str, id: &str) -> Option<Address<'a>> {
        Some(self.to(View::Session)?.and("agent", harness).and("id", id))
    }

    /// The overview of the selected calls that have these values.
    pub(crate) fn group<'v>(
        self,
        values: impl IntoIterator<Item = (&'v Field, Option<&'v str>)>,
    ) -> Option<Address<'a>> {
        let exact = values.into_iter().map(|(field, value)| field.exactly(value));
        Some(
            exact.fold(self.to(View::Overview)?, |address, (name, value)| {
                address.with(&name, value)
            }),
        )
    }

    /// The overview of the selected calls in a period. Where the selection starts or ends inside
    /// the period, its own bound stays, so that the link opens the money that it was shown with.
    pub(crate) fn period(self, since: &str, until: &str) -> Option<Address<'a>> {
        let mut address = self.to(View::Overview)?;
        let bounds = [("since", since), ("until", until)];
        let period = Selection::parse(bounds, 0, &self.analyst.time_zone).ok()?.filter;
        let own = &self.analyst.filter;
        if own.since_ms <= period.since_ms || address.get("since").is_none() {
            address = address.with("since", since);
        }
        if own.until_ms.is_none()
            || own.until_ms >= period.until_ms
            || address.get("until").is_none()
        {
            address = address.with("until", until);
        }
        Some(address)
    }
}
