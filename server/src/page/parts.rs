//! Pieces that several views show: headline figures, tables of sessions, and cells.

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, percent, project_name, thousands, time, tokens};
use stepfeed_insight::{SessionRow, SessionTree, Totals};

use super::Page;
use super::links::link;

/// The headings of the cells that [`figures`] makes.
pub(super) fn figure_headings() -> Markup {
    html! { th.n.roomy { "Steps" } th.n { "Hits" } th.n { "Cost" } th.n { "Waste" } }
}

pub(super) fn figures(totals: &Totals) -> Markup {
    html! {
        td.n.roomy { (thousands(totals.steps)) }
        td.n { (totals.hits_label()) }
        td.n { (totals.cost) }
        td.n.waste[is_wasteful(totals)] { (totals.waste_label()) }
    }
}

/// A count in full, or `-` if it is unknown.
pub(super) fn exact(count: Option<u64>) -> String {
    count.map_or_else(|| "-".to_owned(), thousands)
}

pub(super) fn headline(totals: &Totals) -> Markup {
    let Totals { tokens: counts, losses, .. } = *totals;
    let measured = totals.steps - totals.unmeasured_steps;
    let share = match (totals.waste_ratio(), losses.waste.unpriced()) {
        (Some(ratio), _) if totals.is_fully_priced() => format!("{} of the spend", percent(ratio)),
        (Some(_), 0) => "in the steps that have a price".to_owned(),
        (None, 0) => "no avoidable break found".to_owned(),
        (_, unpriced) => format!("{} without a price", counted(unpriced, "break")),
    };
    let sent = format!("{} tokens in, {} out", tokens(counts.prompt()), tokens(counts.output));
    let read = format!("{} tokens read", tokens(counts.cache_read));
    let lost = format!("{} tokens lost", tokens(losses.lost_tokens));
    // What these three leave out matters more than their detail.
    let [share, read, lost] = [share, read, lost].map(|detail| match measured {
        0 => "not reported".to_owned(),
        _ if totals.is_well_measured() => detail,
        _ => format!("measured in {} of {}", thousands(measured), counted(totals.steps, "step")),
    });
    let tiles = [
        ("Spent", totals.cost.to_string(), sent, false),
        ("Wasted", totals.waste_label(), share, is_wasteful(totals)),
        ("Cache hits", totals.hits_label(), read, false),
        ("Cache breaks", exact((measured > 0).then_some(losses.breaks)), lost, false),
    ];
    html! {
        dl #headline {
            @for (name, figure, detail, is_waste) in tiles {
                .card { dt { (name) } dd.figure.waste[is_waste] { (figure) } dd { (detail) } }
            }
        }
    }
}

/// How a table shows that sessions have subagents.
#[derive(Clone, Copy)]
pub(super) enum Subagents<'a> {
    /// They are among the rows, where all that lies deeper than this is indented.
    Below(usize),
    /// Each row says how many it has in this tree.
    Counted(&'a SessionTree),
}

pub(super) fn session_table<'a>(
    page: Page,
    rows: impl IntoIterator<Item = &'a SessionRow>,
    subagents: Subagents,
) -> Markup {
    html! {
        table.sessions {
            thead { tr {
                th { "Session" } th.roomy { "Project" } th.roomy { "Agent" } th.wide { "Model" }
                th.wide { "Last step" } (figure_headings())
            } }
            tbody {
                @for row in rows {
                    @let labels = &row.labels;
                    @let project = labels.project.as_deref().map_or("-", project_name);
                    @let (is_below, count) = match subagents {
                        Subagents::Below(depth) => (row.depth > depth, 0),
                        Subagents::Counted(tree) => (false, tree.subagents(row).len() as u64),
                    };
                    tr {
                        th.id.below[is_below] scope="row" {
                            (link(page.address(row), &row.short_id))
                            @if count > 0 {
                                " " span.tag title="Not counted in this row" { "+" (counted(count, "subagent")) }
                            }
                            small.narrow { (project) " · " (labels.harness) }
                        }
                        td.name.roomy title=[&labels.project] { (project) }
                        td.name.roomy { (labels.harness) }
                        td.name.wide { (labels.model.as_deref().unwrap_or("-")) }
                        td.when.wide { (time(row.last_ms, &page.analyst.time_zone, "%F %R")) }
                        (figures(&row.totals))
                    }
                }
            }
        }
    }
}

fn is_wasteful(totals: &Totals) -> bool {
    totals.losses.waste.usd().is_some()
}
