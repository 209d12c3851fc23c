//! Tables of sessions.

use maud::{Markup, html};
use stepfeed_insight::wording::counted;
use stepfeed_insight::{Labels, ProjectNames, Ranked, SessionRow, Totals};

use super::figures::{Sorting, cells, headings};
use super::text::{link, name, names, row_id};
use crate::address::{Address, View};
use crate::visit::Page;

/// More subagents than this are folded away at first, so that their parents can be compared.
const MAX_UNFOLDED: usize = 3;

/// Whether a table lists each session's subagents, or only counts them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subagents {
    Listed,
    Unfolded,
    Counted,
}

pub(crate) fn project_names<'a>(labels: impl IntoIterator<Item = &'a Labels>) -> ProjectNames<'a> {
    ProjectNames::among(labels.into_iter().filter_map(|labels| labels.project.as_deref()))
}

/// A session by its project and short id.
pub(crate) fn title(page: Page, labels: &Labels, short_id: &str) -> Markup {
    html! {
        @if let Some(project) = &labels.project { (name(page.project_name(project))) " " }
        bdi.id dir="ltr" { (short_id) }
    }
}

/// Any view of the selected calls of a session and its subagents.
pub(crate) fn calls_of<'a>(page: Page<'a>, labels: &Labels) -> Option<Address<'a>> {
    let address = page.to(View::Overview)?.with("harness", format_args!("={}", labels.harness));
    Some(address.with("session", format_args!("={}", labels.session)))
}

/// Each family is a session followed by its subagents. `id` tells the tables of a page apart.
pub(crate) fn table(
    page: Page,
    id: &str,
    families: &[&[SessionRow]],
    subagents: Subagents,
    sorting: Sorting,
) -> Markup {
    let figures = |labels: &Labels, totals: &Totals| cells(totals, calls_of(page, labels).as_ref());
    html! {
        table.list.sessions {
            (headings("Session", sorting))
            @for family in families {
                @if let [first, others @ ..] = family {
                    @let labels = &*first.labels;
                    @let id = row_id(id, (&labels.harness, &labels.session));
                    @let count = counted(others.len() as u64, "subagent");
                    tbody {
                        tr #(id) {
                            th scope="row" {
                                (link(page.session(&labels.harness, &labels.session), title(page, labels, &first.short_id)))
                                @if labels.parent_session.is_some() && first.depth == 0 { " " span.tag { "subagent" } }
                                @if !others.is_empty() && subagents == Subagents::Counted { " " span.tag { "with " (count) } }
                                small {
                                    (names([Some(&*labels.harness), first.model_label().as_deref()]))
                                    " · " time { (page.time(family.time(), "%F %R")) }
                                }
                                @if !others.is_empty() && subagents != Subagents::Counted {
                                    details #{ (id) "-subagents" } open[others.len() <= MAX_UNFOLDED || subagents == Subagents::Unfolded] {
                                        summary { "with " (count) " · alone " (first.totals.cost) }
                                    }
                                }
                            }
                            (figures(labels, &first.with_subagents()))
                        }
                        @for row in others.iter().filter(|_| subagents != Subagents::Counted) {
                            tr.sub {
                                th scope="row" {
                                    @for _ in 1..(row.depth - first.depth).min(5) { "└ " }
                                    (link(page.session(&row.labels.harness, &row.labels.session), html! { bdi.id dir="ltr" { (row.short_id) } }))
                                    " " small { (names([row.model_label().as_deref(), row.has_subagents().then_some("with its subagents")])) }
                                }
                                (figures(&row.labels, &row.with_subagents()))
                            }
                        }
                    }
                }
            }
        }
    }
}
