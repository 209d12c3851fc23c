//! The view of one session.

use std::convert::Infallible;

use stepfeed_page::insight::{Call, History, Scope, SessionInfo};
use stepfeed_page::{Outcome, Request, Site};

use crate::support::*;

/// A history that can only be asked for one session and its subagents.
struct IndexOnly(Vec<Vec<Call>>);

impl History for IndexOnly {
    type Error = Infallible;

    fn sessions_in(&self, scope: Scope<'_>) -> Result<Vec<SessionInfo>, Infallible> {
        assert!(matches!(scope, Scope::WithSubagents { .. }));
        self.0.sessions_in(scope)
    }

    fn fold_in<Sum: Send>(
        &self,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum, Infallible> {
        assert!(matches!(scope, Scope::WithSubagents { .. }));
        self.0.fold_in(scope, select, empty, add, merge)
    }
}

#[test]
fn it_does_not_go_through_the_whole_history() {
    let history = IndexOnly(vec![vec![subagent(step("s", NOW_MS, 0, 9), "parent")]]);
    let Ok(page) =
        Site::default().respond(&history, &Request::new(&format!("{SESSION}&since=7d"), NOW_MS));
    assert_eq!(page.outcome, Outcome::Found);
}

#[test]
fn it_shows_its_cost_with_subagents_at_every_depth_and_links_to_its_relatives() {
    let calls = [("child", "s"), ("grandchild", "child"), ("orphan", "gone")]
        .map(|(id, parent)| subagent(step(id, NOW_MS, 0, 40_000), parent));
    let served = Served::new(calls.into_iter().chain([step("s", NOW_MS, 0, 80_000)]));
    let parent = served.page(SESSION);
    assert!(headline(&parent)[0] == "$0.60" && parent.contains("Alone: Spent $0.30."));
    for (id, linked) in
        [("s", &["child", "grandchild"][..]), ("child", &["s", "grandchild"]), ("orphan", &[])]
    {
        // The address of the first release names the agent as the filter does.
        let document = served.page(&format!("/session?harness=pi&id={id}"));
        let mut ids = between(between(&document, "<main", "</main>")[0], "&amp;id=", "\"");
        ids.retain(|it| it.split('&').next() != Some(id));
        assert_eq!(ids, linked);
    }
}

#[test]
fn the_costliest_break_is_first_and_each_has_its_advice() {
    let sizes = [20_000, 90_000, 90_000, 90_000];
    let served = Served::new(
        (0..)
            .zip(sizes)
            .map(|(at, size)| step("s", NOW_MS + at, if at == 3 { 50_000 } else { 0 }, size)),
    );
    let document = served.page(SESSION);
    let breaks = section(&document, "breaks");
    assert_eq!(between(breaks, "href=\"#", "\""), ["step-3", "step-4", "step-2"]);
    assert_eq!(breaks.matches("class=\"advice\"").count(), 3);
}

#[test]
fn its_pages_reach_every_step_once_and_do_not_move_as_it_grows() {
    let served = Served::new(long_session(450));
    let pages = served.crawl(&format!("{SESSION}&page=1"), |link| link.contains("&page="));
    let steps = pages.values().flat_map(|page| between(page, "id=\"step-", "\""));
    assert!(steps.map(|it| it.parse::<u64>().unwrap()).eq(1..=450));

    let last = served.page(SESSION);
    assert!(last.contains("<h2>Steps 401 to 450</h2>"));
    let refresh = between(&last, "data-address=\"", "\"")[0].replace("&amp;", "&");
    assert!(Served::new(long_session(700)).page(&refresh).contains("<h2>Steps 401 to 600</h2>"));
}

#[test]
fn a_long_one_has_a_bar_for_every_step_and_a_link_on_every_mark() {
    let document = Served::new(long_session(5_000)).page(&format!("{SESSION}&page={}", usize::MAX));
    let chart = section(&document, "timeline");
    let bars = between(chart, " d=\"", "\"").into_iter().map(|path| path.matches('M').count());
    assert_eq!(bars.collect::<Vec<_>>(), [4_950, 50], "read, and written");
    let marks = between(chart, "class=\"marks\"", "</svg>")[0];
    let targets = between(marks, "#step-", "\"").into_iter().map(|it| it.parse::<u64>().unwrap());
    assert!(targets.eq((101..5_000).step_by(100)));
    assert!(document.contains("<h2>Steps 4,801 to 5,000</h2>"));
    assert!(document.contains("The 10 costliest of 49 cache breaks"));
}

#[test]
fn a_break_of_the_list_opens_at_its_step_among_its_neighbours() {
    let served = Served::new(long_session(450));
    let cause = &links(section(&served.page("/"), "causes"))[1];
    let breaks = links(section(&served.page(&format!("{cause}&sort=time")), "list"));
    let earliest = breaks.iter().rfind(|link| link.ends_with("#chosen")).unwrap();
    let document = served.page(earliest);
    assert_eq!(between(&document, "id=\"chosen\">", "<"), ["101"]);
    assert!(document.contains("<h2>Steps 1 to 200</h2>"));
}

#[test]
fn a_file_has_every_step_and_needs_nothing_else() {
    let documents = files(&long_session(450));
    assert_eq!(between(&documents[1], "id=\"step-", "\"").len(), 450);
    for document in documents {
        assert!(document.contains("default-src 'none'"));
        assert!(
            between(&document, "href=\"", "\"")
                .iter()
                .all(|it| it.starts_with('#') || *it == "data:,")
        );
        assert_fragments_exist(&document);
        for outside in ["<script", "<form", "src=", "url(", "@import"] {
            assert!(!document.contains(outside), "{outside}");
        }
    }
}
