//! Every cache break, and the causes and sessions that they add up to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, tokens};
use stepfeed_insight::{Break, BreakTally, CauseRow, History, Losses, Order, Sort, Usd, short_ids};

use super::nothing;
use crate::address::View;
use crate::content::Content;
use crate::parts::breaks::{across_sessions, by_cause, table};
use crate::parts::pager::Paging;
use crate::parts::sessions::{project_names, title};
use crate::parts::text::{card_header, link, meter};
use crate::visit::{Page, Visit};

const BREAKS_PER_PAGE: usize = 50;
/// Few causes and sessions are summed up, so that the list itself starts on the first screen.
const SUMS_SHOWN: usize = 6;

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, mut list) = (visit.page(), visit.analyst.view_of(history, &BreakTally::default())?);
    if list.totals.is_empty() {
        return Ok(nothing::no_steps(page));
    }
    let sort = visit.order.sort.unwrap_or(Sort::Waste);
    if sort != Sort::Waste {
        list.arrange(Order { sort: Some(sort), limit: None });
    }
    let projects = project_names(list.breaks.iter().map(|found| &*found.labels));
    let page = page.naming(&projects);
    let found = Vec::from_iter(list.breaks.iter().filter(|found| visit.finds(|| texts(found))));
    let causes = sum_by(&found, |it| &it.cause).into_iter();
    let causes =
        Vec::from_iter(causes.map(|(it, losses)| CauseRow { cause: it.cause.clone(), losses }));

    let paging = Paging::new(visit, found.len(), BREAKS_PER_PAGE);
    let table =
        table(page, &across_sessions(page, &found[paging.rows()]), Some((visit.address, sort)));
    let losses = list.totals.losses;
    let body = html! {
        hgroup {
            h1 { "Cache breaks" }
            p {
                // With a cause, the spend would be that of the broken steps alone.
                @if visit.analyst.filter.has_cause() {
                    (counted(losses.breaks, "break")) " lost " (tokens(losses.lost_tokens)) " tokens. "
                    "Waste: " (list.totals.waste_label()) "."
                } @else { (list.totals.summary()) }
                @if losses.breaks > losses.wasteful_breaks {
                    " The list also has " (counted(losses.breaks - losses.wasteful_breaks, "break")) " that wasted nothing."
                }
            }
        }
        @if !found.is_empty() && paging.rows().start == 0 {
            .columns { (by_cause(page, &causes, SUMS_SHOWN)) (by_session(page, &found)) }
        }
        (paging.card("break", &table))
    };
    Ok(Content::new("Breaks", body).with_caveats(&list.totals))
}

fn texts(found: &Break) -> impl Iterator<Item = String> {
    let labels = &found.labels;
    let names =
        [&labels.session, &labels.harness].into_iter().chain(&labels.project).chain(&labels.model);
    names.cloned().chain([found.cause.label(), found.evidence()])
}

/// A break of each key with the sums of all of them, costliest first.
fn sum_by<'a, Key: Ord>(
    breaks: &[&'a Break],
    key: impl Fn(&'a Break) -> Key,
) -> Vec<(&'a Break, Losses)> {
    let mut sums = BTreeMap::new();
    for &found in breaks {
        sums.entry(key(found)).or_insert((found, Losses::default())).1 += Losses::from(found);
    }
    let mut sums = Vec::from_iter(sums.into_values());
    sums.sort_by_key(|(_, losses)| Reverse(*losses));
    sums
}

fn by_session(page: Page, breaks: &[&Break]) -> Markup {
    let mut sums = sum_by(breaks, |it| (&it.labels.session, &it.labels.harness));
    sums.truncate(SUMS_SHOWN);
    let ids = Vec::from_iter(sums.iter().map(|(found, _)| &*found.labels.session));
    let dollars = |losses: &Losses| losses.waste.usd().map_or(0.0, Usd::dollars);
    let most = sums.first().map_or(0.0, |(_, losses)| dollars(losses));
    html! {
        section.card #sessions {
            (card_header("Waste by session", page.to(View::Sessions).map(|it| it.and("sort", "waste")), "All sessions"))
            ol.ranking.compact {
                @for ((Break { labels, .. }, losses), short_id) in sums.iter().zip(short_ids(&ids)) {
                    li {
                        h3 {
                            (link(page.session(&labels.harness, &labels.session), title(page, labels, &short_id)))
                            " " small { (counted(losses.breaks, "break")) }
                        }
                        (meter(0.0, dollars(losses) / most))
                        b { (losses.waste) }
                    }
                }
            }
        }
    }
}
