//! From an address to a document, and from a view to a file.

use std::collections::BTreeMap;

use stepfeed_insight::{
    Analyst, History, Overview, ResolveError, Selection, SessionRow, SessionTree, Timeline,
};

use crate::address::{Address, View};
use crate::assets::{ICON, LIVE_SCRIPT, STYLE};
use crate::content::Content;
use crate::frame::{self, Served};
use crate::request::{Outcome, Request, Response};
use crate::views;
use crate::visit::{Failure, Page, Visit};

const HTML: &str = "text/html; charset=utf-8";
/// Far more than a form sends. Every link repeats the query, and so would the work.
const MAX_QUERY_BYTES: usize = 8 << 10;

/// Every view of a history, linked to each other.
///
/// ```
/// use stepfeed_page::insight::demo;
/// use stepfeed_page::{Outcome, Request, Site};
///
/// let (site, now_ms) = (Site::default(), 1_800_000_000_000);
/// let history = demo::sessions(now_ms);
/// let Ok(breaks) = site.respond(&history, &Request::new("/breaks?cause=expired", now_ms));
/// assert!(breaks.outcome == Outcome::Found && breaks.body.contains("cache lives"));
/// let Ok(wrong) = site.respond(&history, &Request::new("/?since=soon", now_ms));
/// assert_eq!(wrong.outcome, Outcome::Invalid);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Site {
    /// The prices, the time zone, and a filter that an address can only narrow.
    pub analyst: Analyst,
    /// More filters of that kind, as names and values. They are read again for each request, so a
    /// `since` of `7d` moves with the clock.
    pub filters: Vec<(String, String)>,
    /// The agents that a filter may name even if the history has none of their calls.
    pub agents: &'static [&'static str],
    /// Whether the calls are invented, which every view then says.
    pub is_sample: bool,
}

impl Site {
    /// A site with these prices, time zone and filter.
    pub fn new(analyst: Analyst) -> Self {
        Self { analyst, ..Self::default() }
    }

    /// The view or file at an address, or a page that says why there is none.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn respond<H: History>(
        &self,
        history: &H,
        request: &Request,
    ) -> Result<Response, H::Error> {
        if let Some((media_type, text)) = asset(request.path) {
            return Ok(Response { outcome: Outcome::Found, media_type, body: text.to_owned() });
        }
        let view = View::at(request.path);
        let query = Some(request.query).filter(|query| query.len() <= MAX_QUERY_BYTES);
        let address =
            Address::parse(request.root, view.unwrap_or(View::Overview), query.unwrap_or(""));
        let shown = match (view, query) {
            (None, _) => Ok(views::nothing::at_this_address(&address)),
            (_, None) => Err(Failure::Invalid {
                name: "query".to_owned(),
                problem: format!("it can have {MAX_QUERY_BYTES} bytes at most"),
            }),
            _ => self.visit(history, &address, request).and_then(|it| views::show(&it, history)),
        };
        let content = match shown {
            // A view with no calls has no totals to carry this.
            Ok(content) => Content { omissions: history.unread()?.into(), ..content },
            Err(Failure::History(error)) => return Err(error),
            Err(Failure::Invalid { name, problem }) => {
                views::nothing::invalid(&address, name, &problem)
            }
        };
        let mut fixed = self.analyst.filter.conditions(&self.analyst.time_zone);
        fixed.extend(self.filters.iter().map(|(name, value)| format!("{name} {value}")));
        let served = Served { request, address: &address, view, fixed, agents: self.agents };
        let body = frame::served(&served, &self.analyst.time_zone, self.is_sample, &content);
        Ok(Response { outcome: content.outcome, media_type: HTML, body })
    }

    /// Like [`overview_html`], with this site's analyst and its word on the sample.
    pub fn overview_html(&self, overview: &Overview) -> String {
        self.file(|page| views::overview::saved(page, overview))
    }

    /// Like [`session_html`], with this site's analyst and its word on the sample.
    pub fn session_html(
        &self,
        tree: &SessionTree,
        session: &SessionRow,
        timeline: &Timeline,
    ) -> String {
        self.file(|page| views::session::saved(page, tree, session, timeline))
    }

    fn file(&self, view: impl FnOnce(Page) -> Content) -> String {
        let content = view(Page { analyst: &self.analyst, address: None, projects: None });
        frame::file(&self.analyst, self.is_sample, &content)
    }

    fn visit<'a, H: History>(
        &self,
        history: &H,
        address: &'a Address,
        &Request { now_ms, .. }: &Request,
    ) -> Result<Visit<'a>, Failure<H::Error>> {
        let zone = &self.analyst.time_zone;
        let is_of_lists = |name| matches!(name, "by" | "sort" | "limit");
        if let Some((name, _)) = address.filters().find(|&(name, _)| is_of_lists(name)) {
            let problem = "this view does not take it".to_owned();
            return Err(Failure::Invalid { name: name.to_owned(), problem });
        }
        let page_number = address.get("page").map(|text| {
            text.trim().parse().ok().filter(|&number| number > 0).ok_or_else(|| Failure::Invalid {
                name: "page".to_owned(),
                problem: format!("{text:?} is no whole number above 0"),
            })
        });
        let lists = address.parameters().filter(|&(name, _)| is_of_lists(name));
        let Selection { by, order, .. } = Selection::parse(lists, now_ms, zone)?;

        let parse =
            |values: &[(&str, &str)]| Selection::parse(values.iter().copied(), now_ms, zone);
        // Each name narrows the others, even where two name one field, as `tag` and `tag:user` do.
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in address.filters() {
            by_name
                .entry(if name == "until" { "since" } else { name })
                .or_default()
                .push((name, value));
        }
        let causes = parse(&by_name.remove("cause").unwrap_or_default())?.filter;
        let mut asked = Selection::parse(self.filters.iter().cloned(), now_ms, zone)?.filter;
        for values in by_name.values() {
            asked = asked.and(parse(values)?.filter);
        }
        let asked = asked.resolve(history, self.agents).map_err(|error| match error {
            ResolveError::Invalid(invalid) => invalid.into(),
            ResolveError::History(error) => Failure::History(error),
        })?;
        let any_cause = self.analyst.filter.clone().and(asked);
        let filter = any_cause.clone().and(causes);
        Ok(Visit {
            address,
            analyst: self.analyst.with_filter(filter),
            any_cause: self.analyst.with_filter(any_cause),
            by,
            order,
            page_number: page_number.transpose()?,
            now_ms,
        })
    }
}

fn asset(path: &str) -> Option<(&'static str, &'static str)> {
    match path {
        "/page.css" => Some(("text/css; charset=utf-8", STYLE)),
        "/live.js" => Some(("text/javascript; charset=utf-8", LIVE_SCRIPT)),
        "/icon.svg" => Some(("image/svg+xml", ICON)),
        _ => None,
    }
}

/// The overview as one HTML document that needs no server and has no script.
///
/// ```
/// use stepfeed_page::insight::{Analyst, OverviewTally, demo};
///
/// let analyst = Analyst::default();
/// let overview = analyst.view(OverviewTally::default(), demo::sessions(1_800_000_000_000));
/// assert!(stepfeed_page::overview_html(&analyst, &overview).contains("Waste by cause"));
/// ```
pub fn overview_html(analyst: &Analyst, overview: &Overview) -> String {
    Site::new(analyst.clone()).overview_html(overview)
}

/// A session of `tree`, with its timeline, as one HTML document like that of [`overview_html`].
///
/// ```
/// use stepfeed_page::insight::{Analyst, SessionTally, Timeline, demo};
///
/// let (analyst, sessions) = (Analyst::default(), demo::sessions(1_800_000_000_000));
/// let tree = analyst.view(SessionTally::default(), &sessions);
/// let session = tree.find(&sessions[0][0].labels.session)?;
/// let timeline = Timeline::new(&analyst, &sessions[0]);
/// assert!(stepfeed_page::session_html(&analyst, &tree, session, &timeline).contains("Steps 1 to"));
/// # Ok::<(), stepfeed_page::insight::NoSuchSession>(())
/// ```
pub fn session_html(
    analyst: &Analyst,
    tree: &SessionTree,
    session: &SessionRow,
    timeline: &Timeline,
) -> String {
    Site::new(analyst.clone()).session_html(tree, session, timeline)
}
