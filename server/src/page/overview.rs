//! The front of the page, and the list of all sessions.

use maud::{Markup, html};
use stepfeed_insight::wording::{LIST_PRICES, counted, thousands, tokens};
use stepfeed_insight::{CauseRow, Filter, Overview, SessionTree};

use super::links::{pager, part_from};
use super::parts::{Subagents, headline, session_table};
use super::{Page, frame, trend};

const WORST_SESSIONS: usize = 5;
const RECENT_SESSIONS: usize = 10;

pub(super) fn document(page: Page, overview: &Overview) -> String {
    let Overview { totals, sessions, causes, .. } = overview;
    if totals.is_empty() {
        return empty(page);
    }
    let findings = html! {
        @if !overview.findings.is_empty() {
            section.card #findings {
                h2 { "Findings" }
                ul { @for finding in &overview.findings { li { (finding) } } }
            }
        }
    };
    // The findings go below the shorter of the two columns.
    let has_many_causes = causes.len() > 5;
    let worst = sessions.worst(WORST_SESSIONS);
    let recent = sessions.rows.iter().filter(|row| row.depth == 0).take(RECENT_SESSIONS);
    let content = html! {
        hgroup { h1 { (totals.summary()) } p { (overview.scope()) } }
        (headline(totals))
        .columns {
            .stack { (trend::section(overview)) @if has_many_causes { (findings) } }
            @if !causes.is_empty() || !overview.findings.is_empty() {
                .stack { (by_cause(causes)) @if !has_many_causes { (findings) } }
            }
        }
        @if !worst.is_empty() {
            section.card #worst { h2 { "Worst sessions" } (session_table(page, worst, Subagents::Counted(sessions))) }
        }
        section.card #recent {
            header {
                h2 { "Recent sessions" }
                @if page.is_served && sessions.rows.len() > 1 {
                    a href={ (page.root) "/sessions" } { "All " (counted(sessions.rows.len() as u64, "session")) }
                }
            }
            (session_table(page, recent, Subagents::Counted(sessions)))
        }
    };
    let mut notes = overview.caveats();
    notes.push(LIST_PRICES.to_owned());
    frame::document(page, "Overview", &content, &notes)
}

pub(super) fn session_list(page: Page, tree: &SessionTree, from: usize) -> String {
    let count = tree.rows.len();
    if count == 0 {
        return empty(page);
    }
    let shown = part_from(from, count);
    let [first, last, all] = [shown.start + 1, shown.end, count].map(|it| thousands(it as u64));
    let content = html! {
        hgroup {
            h1 { "Sessions" }
            p { "Latest first, each followed by its subagents. A row counts its own steps only." }
        }
        section.card #sessions {
            header {
                h2 { (first) " to " (last) " of " (all) }
                (pager(&shown, count, |from| format!("{}/sessions?from={from}", page.root)))
            }
            (session_table(page, &tree.rows[shown], Subagents::Below(0)))
        }
    };
    frame::document(page, "Sessions", &content, &tree.totals().footnotes())
}

fn by_cause(rows: &[CauseRow]) -> Markup {
    if rows.is_empty() {
        return Markup::default();
    }
    // Dollars and tokens cannot share a scale, so tokens serve only while no break has a price.
    let is_priced = rows.iter().any(|row| row.losses.waste.usd().is_some());
    let size = |row: &CauseRow| match row.losses.waste.usd() {
        None if !is_priced && !row.cause.is_expected() => Some(row.losses.lost_tokens as f64),
        waste => waste.map(|usd| usd.dollars()),
    };
    let most = rows.iter().filter_map(size).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        section.card #causes {
            h2 { "Waste by cause" }
            ol {
                @for row in rows {
                    li {
                        h3 { (row.cause.label()) }
                        small { (counted(row.losses.breaks, "break")) ", " (tokens(row.losses.lost_tokens)) " lost" }
                        svg aria-hidden="true" {
                            @if let Some(size) = size(row) {
                                rect width=(format!("{:.1}%", size / most * 100.0)) height="100%" rx="2" {}
                            }
                        }
                        b.aside[row.losses.waste.usd().is_none()] { (row.waste_label()) }
                        p { (row.cause.advice()) }
                    }
                }
            }
        }
    }
}

fn empty(page: Page) -> String {
    let content = html! {
        section.card.empty {
            @if page.analyst.filter == Filter::default() {
                h1 { "No model calls yet" }
                p { "stepfeed has found no record of a coding agent's calls." }
                ul {
                    li { code { "stepfeed doctor" } " lists every place where it looked." }
                    li { code { "stepfeed serve PATH" } " reads a file or folder that you name." }
                    li { code { "stepfeed serve --demo" } " shows this page on a sample." }
                }
            } @else {
                h1 { "No step matches the filters" }
                p { "Run the command without them to see the whole history." }
            }
            @if page.is_served { p { "New steps show up here by themselves." } }
        }
    };
    frame::document(page, "No steps", &content, &[])
}
