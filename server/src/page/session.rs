//! The view of one session: what it is, its breaks, and its relatives.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maud::{Markup, html};
use stepfeed_insight::wording::{project_name, thousands, time, tokens};
use stepfeed_insight::{Break, Losses, SessionRow, SessionTree, Timeline};

use super::links::link;
use super::parts::{Subagents, headline, session_table};
use super::steps::Steps;
use super::{Page, frame};

const MAX_BREAKS: usize = 25;

/// A served page lists the calls from `from` on, or else the latest. A file lists all.
pub(super) fn document(
    page: Page,
    tree: &SessionTree,
    session: &SessionRow,
    timeline: &Timeline,
    from: Option<usize>,
) -> String {
    let (labels, subagents) = (&session.labels, tree.subagents(session));
    let title = match labels.project.as_deref() {
        Some(path) => format!("{} · {}", project_name(path), session.short_id),
        None => format!("Session {}", session.short_id),
    };
    let steps = Steps::new(page, session, timeline, from);
    let content = html! {
        hgroup { h1 { (title) } p { (timeline.totals.summary()) } }
        (facts(page, tree, session))
        (headline(&timeline.totals))
        section.card #timeline { h2 { "Prompt tokens per step" } (steps.whole_chart()) }
        (breaks(page, timeline, &steps))
        @if !subagents.is_empty() {
            section.card #subagents {
                h2 { "Subagents, not counted above" }
                (session_table(page, subagents, Subagents::Below(session.depth + 1)))
            }
        }
        (steps.sections())
    };
    frame::document(page, &title, &content, &timeline.totals.footnotes())
}

fn facts(page: Page, tree: &SessionTree, session: &SessionRow) -> Markup {
    let labels = &session.labels;
    let [first, last] =
        [session.first_ms, session.last_ms].map(|at| time(at, &page.analyst.time_zone, "%F %R"));
    let same_day = first.split_inclusive(' ').next().and_then(|day| last.strip_prefix(day));
    let span = format!("{first} to {}", same_day.unwrap_or(&last));
    let facts = [
        ("Agent", Some(&labels.harness)),
        ("Model", labels.model.as_ref()),
        ("Project", labels.project.as_ref()),
        ("Session", Some(&labels.session)),
        ("Active", Some(&span)),
    ];
    html! {
        dl #facts {
            @for (name, fact) in facts {
                @if let Some(fact) = fact { div { dt { (name) } dd { (fact) } } }
            }
            @if let Some(parent) = &labels.parent_session {
                @let address = tree.get(&labels.harness, parent).and_then(|row| page.address(row));
                div { dt { "Subagent of" } dd { (link(address, parent)) } }
            }
        }
    }
}

/// The costliest breaks in time order, each cause with its advice when it first comes.
fn breaks(page: Page, timeline: &Timeline, steps: &Steps) -> Markup {
    let entries = timeline.entries.iter().enumerate();
    let mut breaks: Vec<(usize, &Break)> =
        entries.filter_map(|(index, entry)| Some((index, entry.cache_break.as_deref()?))).collect();
    let count = breaks.len();
    breaks.sort_by_key(|(_, found)| Reverse(Losses::from(*found)));
    breaks.truncate(MAX_BREAKS);
    breaks.sort_by_key(|(index, _)| *index);
    let mut advised = BTreeSet::new();
    html! {
        @if count > 0 {
            section.card #breaks {
                h2 {
                    @if count > MAX_BREAKS {
                        "The " (MAX_BREAKS) " costliest of " (thousands(count as u64)) " cache breaks"
                    } @else { "Cache breaks" }
                }
                table {
                    thead { tr {
                        th { "Step" } th.wide { "When" } th { "Cause and evidence" }
                        th.n.roomy { "Lost" } th.n { "Waste" }
                    } }
                    tbody {
                        @for (index, found) in breaks {
                            tr {
                                th scope="row" { a href=(steps.address(index)) { (steps.number(index)) } }
                                td.when.wide { (time(found.occurred_at_ms, &page.analyst.time_zone, "%F %R")) }
                                td.name {
                                    b { (found.cause.label()) } " " span.tag { (found.basis()) } " "
                                    (found.evidence())
                                    @if advised.insert(&found.cause) { small { (found.cause.advice()) } }
                                }
                                td.n.roomy { (tokens(found.lost_tokens)) }
                                td.n.waste[!found.cause.is_expected()] { (found.waste_label()) }
                            }
                        }
                    }
                }
            }
        }
    }
}
