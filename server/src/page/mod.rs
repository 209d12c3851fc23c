//! The web page: an overview and a view of each session, served live or written as one file.
//!
//! Every figure, and every sentence about one, comes from `stepfeed-insight`.

mod chart;
mod frame;
mod links;
mod overview;
mod parts;
mod problems;
mod routes;
mod session;
mod steps;
mod trend;

use stepfeed_insight::{Analyst, Overview, SessionRow, SessionTree, Timeline};

pub(crate) use self::problems::{locked_html, problem_html};
pub(crate) use self::routes::render;

/// The overview as one HTML document that needs no server and has no script.
///
/// ```
/// use stepfeed_insight::{Analyst, OverviewTally, demo};
///
/// let analyst = Analyst::default();
/// let overview = analyst.view(OverviewTally::default(), demo::sessions(1_800_000_000_000));
/// assert!(stepfeed_server::overview_html(&analyst, &overview).contains("Waste by cause"));
/// ```
pub fn overview_html(analyst: &Analyst, overview: &Overview) -> String {
    overview::document(Page { analyst, root: "", is_served: false }, overview)
}

/// A session of `tree`, with its timeline, as one HTML document like that of [`overview_html`].
///
/// ```
/// use stepfeed_insight::{Analyst, SessionTally, Timeline, demo};
///
/// let (analyst, sessions) = (Analyst::default(), demo::sessions(1_800_000_000_000));
/// let tree = analyst.view(SessionTally::default(), &sessions);
/// let session = tree.find(&sessions[0][0].labels.session)?;
/// let timeline = Timeline::new(&analyst, &sessions[0]);
/// assert!(stepfeed_server::session_html(&analyst, &tree, session, &timeline).contains("expired"));
/// # Ok::<(), stepfeed_insight::NoSuchSession>(())
/// ```
pub fn session_html(
    analyst: &Analyst,
    tree: &SessionTree,
    session: &SessionRow,
    timeline: &Timeline,
) -> String {
    session::document(Page { analyst, root: "", is_served: false }, tree, session, timeline, None)
}

/// What every template is given.
#[derive(Clone, Copy)]
struct Page<'a> {
    analyst: &'a Analyst,
    /// What comes before every path.
    root: &'a str,
    /// A file, unlike a served page, can link only to its own parts.
    is_served: bool,
}
