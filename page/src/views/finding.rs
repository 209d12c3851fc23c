//! The sessions behind a finding, each with its share of the money.

use std::collections::HashMap;

use maud::html;
use stepfeed_insight::{Finding, FindingKind, History, OverviewTally};

use super::nothing;
use crate::address::{Address, View};
use crate::content::Content;
use crate::parts::pager::Paging;
use crate::parts::sessions::{calls_of, project_names, title};
use crate::parts::text::{link, name, names};
use crate::visit::{Page, Visit};

const ROWS_PER_PAGE: usize = 50;

pub(super) fn address<'a>(page: Page<'a>, finding: &Finding) -> Option<Address<'a>> {
    Some(page.to(View::Finding)?.and("id", describe(&finding.kind).0))
}

/// An id that stays the same while the finding's figures grow, and what a session's share is of.
fn describe(kind: &FindingKind) -> (String, &'static str) {
    let (subject, share) = match kind {
        FindingKind::PlanReminder { .. } => (String::new(), "Its waste here"),
        FindingKind::SameStop { harness, read_tokens, .. } => {
            (format!(" {harness} {read_tokens}"), "Its waste here")
        }
        FindingKind::VersionBreaksMore { upgrade: it, .. } => {
            (format!(" {} {} {}", it.harness, it.to, it.model), "Its waste here")
        }
        FindingKind::CountsVanished { upgrade: it, .. } => {
            (format!(" {} {} {}", it.harness, it.to, it.model), "Its cost here")
        }
        FindingKind::Lifetime { used, .. } => (format!(" {used}"), "Its difference"),
        FindingKind::NeverCached { .. } => (String::new(), "Its cost here"),
    };
    (format!("{}{subject}", kind.as_str()), share)
}

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, overview) =
        (visit.page(), visit.analyst.view_of(history, &OverviewTally::default())?);
    let is_wanted = |it: &&Finding| Some(&*describe(&it.kind).0) == visit.address.get("id");
    let Some(finding) = overview.findings.iter().find(is_wanted) else {
        return Ok(nothing::missing(
            visit.address,
            "No such finding",
            "The selected calls do not show it, or no longer.",
        ));
    };
    let rows = overview.sessions.rows.iter();
    let rows: HashMap<_, _> =
        rows.map(|row| ((&row.labels.harness, &row.labels.session), row)).collect();
    let paging = Paging::new(visit, finding.sessions.len(), ROWS_PER_PAGE);
    let shown = finding.sessions[paging.rows()].iter();
    let shown = Vec::from_iter(
        shown.filter_map(|it| Some((*rows.get(&(&it.harness, &it.session))?, it.amount))),
    );
    let projects = project_names(overview.sessions.rows.iter().map(|row| &*row.labels));
    let page = page.naming(&projects);
    let table = html! {
        table.list {
            thead { tr { th { "Session" } th.n { "Cost" } th.n { "Waste" } th.n { (describe(&finding.kind).1) } } }
            tbody {
                @for (row, amount) in &shown {
                    @let labels = &*row.labels;
                    @let breaks = calls_of(page, labels).filter(|_| row.totals.losses.breaks > 0).map(|it| it.to(View::Breaks));
                    tr {
                        th scope="row" {
                            (link(page.session(&labels.harness, &labels.session), title(page, labels, &row.short_id)))
                            small {
                                (names([Some(&*labels.harness), row.model_label().as_deref()]))
                                " · " time { (page.time(row.last_ms, "%F %R")) }
                            }
                        }
                        td.n { (row.totals.cost) }
                        td.n { (link(breaks, row.totals.waste_label())) }
                        td.n { b { (amount) } }
                    }
                }
            }
        }
    };
    let body = html! {
        hgroup { h1 { (name(&finding.to_string())) } p { "The sessions behind this finding, the largest share first. A row leaves out its subagents." } }
        (paging.card("session", &table))
    };
    Ok(Content::new("Finding", body).with_caveats(&overview.totals))
}
