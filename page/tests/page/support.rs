//! Calls to show, and reading a document without a browser.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stepfeed_page::insight::{Analyst, Call, Labels, OverviewTally, Timeline};
use stepfeed_page::{Outcome, Request, Response, Site, overview_html, session_html};

/// 2027-01-15 08:00 UTC.
pub(crate) const NOW_MS: u64 = 1_800_000_000_000;
pub(crate) const DAY_MS: u64 = 86_400_000;
pub(crate) const SESSION: &str = "/session?agent=pi&id=s";
/// Writing costs $3.75 a million tokens, and reading $0.30.
pub(crate) const SONNET: &str = "claude-sonnet-4-5";

pub(crate) struct Served {
    pub(crate) site: Site,
    pub(crate) now_ms: u64,
    history: Vec<Vec<Call>>,
}

impl Served {
    pub(crate) fn new(calls: impl IntoIterator<Item = Call>) -> Self {
        let mut sessions = BTreeMap::<_, Vec<_>>::new();
        for call in calls {
            let name = (call.labels.harness.clone(), call.labels.session.clone());
            sessions.entry(name).or_default().push(call);
        }
        Self { site: Site::default(), now_ms: NOW_MS, history: sessions.into_values().collect() }
    }

    pub(crate) fn get(&self, address: &str) -> Response {
        let address = address.split('#').next().unwrap();
        let Ok(response) = self.site.respond(&self.history, &Request::new(address, self.now_ms));
        response
    }

    #[track_caller]
    pub(crate) fn page(&self, address: &str) -> String {
        let Response { outcome, body, .. } = self.get(address);
        assert_eq!(outcome, Outcome::Found, "{address}");
        body
    }

    /// The documents that links which fit `follow` lead to. Each fragment must be there too.
    pub(crate) fn crawl(
        &self,
        start: &str,
        follow: impl Fn(&str) -> bool,
    ) -> BTreeMap<String, String> {
        let (mut documents, mut queue) = (BTreeMap::new(), vec![start.to_owned()]);
        while let Some(link) = queue.pop() {
            let (address, fragment) = link.split_once('#').unwrap_or((&link, "main"));
            let document = documents.entry(address.to_owned()).or_insert_with(|| {
                let document = self.page(address);
                assert_fragments_exist(&document);
                queue.extend(links(&document).into_iter().filter(|link| follow(link)));
                document
            });
            assert!(document.contains(&format!("id=\"{fragment}\"")), "{link}");
        }
        documents
    }
}

/// The files of the overview and of the one session that the calls make.
pub(crate) fn files(calls: &[Call]) -> [String; 2] {
    let analyst = Analyst::default();
    let overview = analyst.view(OverviewTally::default(), [calls]);
    let (tree, timeline) = (&overview.sessions, Timeline::new(&analyst, calls));
    [overview_html(&analyst, &overview), session_html(&analyst, tree, &tree.rows[0], &timeline)]
}

/// Every text that stands between `start` and `end`.
pub(crate) fn between<'a>(document: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    document.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

#[track_caller]
pub(crate) fn section<'a>(document: &'a str, id: &str) -> &'a str {
    between(document, &format!(" id=\"{id}\""), "</section>")[0]
}

/// The links to other documents.
pub(crate) fn links(markup: &str) -> Vec<String> {
    let tags = between(markup, "<a ", ">").into_iter();
    tags.flat_map(|tag| between(tag, "href=\"/", "\""))
        .map(|it| format!("/{}", it.replace("&amp;", "&")))
        .collect()
}

/// The words of markup that starts inside a tag.
pub(crate) fn text(markup: &str) -> String {
    between(markup, ">", "<").concat()
}

/// The text of each cell of each row, without the headings.
pub(crate) fn rows(markup: &str) -> Vec<Vec<String>> {
    let rows =
        between(markup, "<tr", "</tr>").into_iter().filter(|row| row.contains("scope=\"row\""));
    rows.map(|row| row.split("<td").map(text).collect()).collect()
}

/// Spent, wasted, hits and breaks.
pub(crate) fn headline(document: &str) -> Vec<String> {
    between(document, "<dd class=\"figure", "</dd>").into_iter().map(text).collect()
}

pub(crate) fn assert_fragments_exist(document: &str) {
    let ids = between(document, " id=\"", "\"");
    let unique = BTreeSet::from_iter(&ids);
    assert_eq!(unique.len(), ids.len());
    assert!(between(document, "href=\"#", "\"").iter().all(|id| unique.contains(id)));
}

/// A step of pi on Sonnet that read and wrote so many tokens.
pub(crate) fn step(session: &str, at_ms: u64, read: u64, written: u64) -> Call {
    let mut call =
        Call { step_ref: format!("{session}-{at_ms}"), occurred_at_ms: at_ms, ..Call::default() };
    (call.tokens.cache_read, call.tokens.cache_write) = (Some(read), Some(written));
    labelled(call, |labels| {
        (labels.harness, labels.session) = ("pi".into(), session.into());
        labels.model = Some(SONNET.into());
    })
}

pub(crate) fn labelled(mut call: Call, change: impl FnOnce(&mut Labels)) -> Call {
    change(Arc::make_mut(&mut call.labels));
    call
}

pub(crate) fn subagent(call: Call, parent: &str) -> Call {
    labelled(call, |labels| labels.parent_session = Some(parent.into()))
}

/// Steps 101, 201 and so on are breaks.
pub(crate) fn long_session(steps: u64) -> Vec<Call> {
    let read = |number| if number % 100 == 0 { 0 } else { 50_000 };
    (0..steps)
        .map(|number| step("s", NOW_MS - steps + number, read(number), 50_000 - read(number)))
        .collect()
}
