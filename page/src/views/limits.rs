//! The windows of a plan's usage limits, and the sessions that used one.

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, percent, thousands, time};
use stepfeed_insight::{Field, History, LimitWindow, Order, Scope, Sort, TimeZone};

use super::nothing;
use crate::address::{Address, View};
use crate::content::Content;
use crate::parts::figures::{heading, headline, is_wasteful};
use crate::parts::pager::Paging;
use crate::parts::sessions::{self, Subagents, project_names};
use crate::parts::text::{link, meter, name, row_id};
use crate::visit::{Page, Visit};

const ROWS_PER_PAGE: usize = 50;
const MINUTE_MS: u64 = 60_000;
const USED: &str = "“Used” is the agent's own figure for the whole account, on all its machines.";
const INFERRED: &str =
    "An inferred window comes from the times of calls, as the agent recorded none.";

pub(super) fn list<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, mut windows) = (visit.page(), visit.analyst.limit_windows(history, Scope::All)?);
    let all = LimitWindow::sum(&windows);
    if windows.is_empty() {
        let has_calls = !visit.analyst.totals_of(history)?.is_empty();
        return Ok(if has_calls { nothing::no_windows() } else { nothing::no_steps(page) });
    }
    let open = html! {
        @for window in windows.iter().filter(|window| window.is_open(visit.now_ms)) {
            li {
                h3 { (link(address(page, window), title(window))) " " (tags(window)) }
                @if let Some(percent) = window.used_percent { (meter(percent / 100.0, 0.0)) }
                p {
                    @if window.used_percent.is_some() { b { (window.used_label()) " used" } ", " }
                    (window.totals.cost) " spent, resets " time { (page.time(window.resets_at_ms, "%a %R")) }
                }
                @if let Some(pace) = window.pace(visit.now_ms) { small { (pace.describe(&page.analyst.time_zone)) } }
            }
        }
    };
    windows.retain(|it| {
        visit.finds(|| {
            [it.harness.clone(), it.label(), span(page, it), hits(page, it).unwrap_or_default()]
        })
    });
    let sort = visit.order.sort.unwrap_or(Sort::Time);
    Order { sort: Some(sort), limit: None }.arrange(&mut windows);
    let (paging, sorting) =
        (Paging::new(visit, windows.len(), ROWS_PER_PAGE), Some((visit.address, sort)));
    let table = html! {
        table.list {
            thead { tr {
                (heading("Window", Sort::Time, sorting)) th.n { "Used" } (heading("Steps", Sort::Steps, sorting))
                (heading("Cost", Sort::Cost, sorting)) (heading("Waste", Sort::Waste, sorting)) th.n { "Of its cost" }
            } }
            tbody {
                @for window in &windows[paging.rows()] {
                    @let totals = &window.totals;
                    tr #(row_id("window", key(window))) {
                        th scope="row" {
                            (link(address(page, window), title(window))) " " (tags(window))
                            small { (span(page, window)) " · " (counted(window.sessions.families().count() as u64, "session")) }
                            @if let Some(hits) = hits(page, window) { small.waste { (hits) } }
                        }
                        td.n { (window.used_label()) }
                        td.n { (thousands(totals.steps)) }
                        td.n { (totals.cost) }
                        td.n.waste[is_wasteful(totals)] { (totals.waste_label()) }
                        td.n { (percent(totals.waste_share())) }
                    }
                }
            }
        }
    };
    let body = html! {
        hgroup { h1 { "Limit windows" } p { "What used each 5-hour and weekly window of a plan, and how much of that breaks wasted." } }
        @if !open.0.is_empty() { section.card #now { header { h2 { "Open now" } } ol { (open) } } }
        (paging.card("window", &table))
    };
    let mut content = Content::new("Limits", body).with_caveats(&all);
    content.notes.splice(..0, [USED, INFERRED].map(str::to_owned));
    Ok(content)
}

pub(super) fn one<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let windows = visit.analyst.limit_windows(history, Scope::All)?;
    let Some(window) = wanted(visit.address, &windows) else {
        return Ok(nothing::missing(
            visit.address,
            "No such window",
            "It holds none of the selected calls.",
        ));
    };
    // Links lead to the agent's calls in the window's time.
    let (since, until) = (timestamp(window.starts_at_ms), timestamp(window.resets_at_ms));
    let (name, agent) = Field::Harness.exactly(Some(&window.harness));
    let calls = visit.page().period(&since, &until).map(|it| it.with(&name, agent));
    let projects = project_names(window.sessions.rows.iter().map(|row| &*row.labels));
    let page =
        Page { address: calls.as_ref().or(Some(visit.address)), ..visit.page().naming(&projects) };

    let families = Vec::from_iter(window.sessions.families());
    let paging = Paging::new(visit, families.len(), ROWS_PER_PAGE);
    let body = html! {
        hgroup {
            h1 { (title(window)) " " (tags(window)) }
            p { (span(page, window)) ". " @if window.used_percent.is_some() { (window.used_label()) " used. " } (window.totals.summary()) }
            @if let Some(hits) = hits(page, window) { p.waste { (hits) } }
            @if let Some(pace) = window.pace(visit.now_ms) { p { "Open now. " (pace.describe(&page.analyst.time_zone)) } }
        }
        (headline(&window.totals, calls.as_ref()))
        (paging.card("session", &sessions::table(page, "session", &families[paging.rows()], Subagents::Listed, None)))
    };
    let mut content = Content::new("Limit window", body).with_caveats(&window.totals);
    content.notes.insert(0, if window.is_inferred() { INFERRED } else { USED }.to_owned());
    Ok(content)
}

/// The limit that a window belongs to, and the minute of its end.
fn key(window: &LimitWindow) -> (String, u64) {
    (format!("{} {}", window.harness, window.label()), window.resets_at_ms / MINUTE_MS)
}

fn address<'a>(page: Page<'a>, window: &LimitWindow) -> Option<Address<'a>> {
    let (limit, end) = key(window);
    Some(page.to(View::Window)?.and("id", format_args!("{limit} {end}")))
}

/// An open window's recorded end drifts, so the nearest end within its length counts.
fn wanted<'a>(address: &Address, windows: &'a [LimitWindow]) -> Option<&'a LimitWindow> {
    let (limit, end) = address.get("id")?.rsplit_once(' ')?;
    let end: u64 = end.parse().ok()?;
    let distance = |window: &&LimitWindow| key(window).1.abs_diff(end);
    let fitting =
        windows.iter().filter(|it| key(it).0 == limit && distance(it) < u64::from(it.minutes) / 2);
    fitting.min_by_key(distance)
}

fn timestamp(at_ms: u64) -> String {
    time(at_ms, &TimeZone::UTC, "%FT%TZ")
}

fn title(window: &LimitWindow) -> Markup {
    html! { (name(&window.harness)) " · " (name(&window.label())) }
}

fn tags(window: &LimitWindow) -> Markup {
    html! { @if window.is_inferred() { span.tag { "inferred" } } }
}

fn span(page: Page, window: &LimitWindow) -> String {
    page.span(window.starts_at_ms, window.resets_at_ms)
}

fn hits(page: Page, window: &LimitWindow) -> Option<String> {
    window.describe_hits(&page.analyst.time_zone)
}
