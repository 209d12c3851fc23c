//! One session: what it cost with its subagents, its breaks, and its steps.

use std::cmp::Reverse;

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, thousands};
use stepfeed_insight::{
    Analyst, Call, Field, History, Losses, Scope, SessionRow, SessionTally, SessionTree, Tally,
    Timeline,
};

use super::nothing;
use crate::address::{Address, View};
use crate::content::Content;
use crate::parts::breaks::{self, Row};
use crate::parts::figures::headline;
use crate::parts::sessions::{self, Subagents, calls_of};
use crate::parts::steps::Steps;
use crate::parts::text::{card_header, link, name};
use crate::parts::warm;
use crate::visit::{Page, Visit};

const MAX_BREAKS: usize = 10;

/// What only a served view has.
#[derive(Default)]
struct Extras<'a> {
    page_number: Option<usize>,
    now_ms: Option<u64>,
    parent: Option<Address<'a>>,
}

/// Keeps the calls of one session of a family, and the analyst as the history has prepared it.
#[derive(Clone)]
struct CallsOf<'a> {
    session: &'a str,
    kept: Option<(Analyst, Vec<Call>)>,
}

impl Tally for CallsOf<'_> {
    type View = Option<(Analyst, Vec<Call>)>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        if session.first().is_some_and(|call| call.labels.session == self.session) {
            self.kept = Some((analyst.clone(), session.to_vec()));
        }
    }

    fn merge(self, other: Self) -> Self {
        if self.kept.is_some() { self } else { other }
    }

    fn finish(self) -> Self::View {
        self.kept
    }
}

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, address) = (visit.page(), visit.address);
    // A filter for one agent names the session's agent just as well.
    let harness = address.get("agent").or(address.get("harness")).unwrap_or_default();
    let session = address.get("id").unwrap_or_default();
    let tally = (SessionTally::default(), CallsOf { session, kept: None });
    let family = Scope::WithSubagents { harness, session };
    let (mut tree, kept) = visit.any_cause.view_in(history, family, &tally)?;
    if address.get("cause").is_some() {
        tree = visit.analyst.view_in(history, family, &SessionTally::default())?;
    }
    let Some((row, (analyst, calls))) = tree.get(harness, session).zip(kept) else {
        let reason = "It may have been forgotten, or the filters may leave it out.";
        return Ok(nothing::missing(address, "No such session", reason));
    };
    let mut extras =
        Extras { page_number: visit.page_number, now_ms: Some(visit.now_ms), parent: None };
    if let Some(session) = &row.labels.parent_session {
        let family = history.sessions_in(Scope::WithSubagents { harness, session })?;
        let is_there = family.iter().any(|info| info.session == *session);
        // The filters may select none of the parent's own steps.
        let parent = page.session(harness, session).filter(|_| is_there);
        extras.parent = parent.map(|it| it.without("session"));
    }
    Ok(content(page, &tree, row, &Timeline::new(&analyst, &calls), &extras))
}

pub(crate) fn saved(
    page: Page,
    tree: &SessionTree,
    row: &SessionRow,
    timeline: &Timeline,
) -> Content {
    content(page, tree, row, timeline, &Extras::default())
}

fn content(
    page: Page,
    tree: &SessionTree,
    row: &SessionRow,
    timeline: &Timeline,
    extras: &Extras,
) -> Content {
    let (labels, subagents, totals) = (&*row.labels, tree.subagents(row), row.with_subagents());
    let steps = Steps::new(page, timeline, extras.page_number);
    let families = Vec::from_iter(subagents.chunk_by(|_, next| next.depth > row.depth + 1));
    let count = counted(subagents.len() as u64, "subagent");
    let body = html! {
        hgroup {
            h1 { @if labels.project.is_none() { "Session " } (sessions::title(page, labels, &row.short_id)) }
            @if subagents.is_empty() { p { (totals.summary()) } } @else {
                p { "With its " a href="#subagents" { (count) } ": " (totals.summary()) }
                p { "Alone: " (row.totals.summary()) }
            }
            @if let Some(address) = page.address.filter(|it| it.filters().next().is_some()) {
                p { "Only what the filters select is counted. " a href=(address.unfiltered()) { "See the whole session" } }
            }
        }
        (facts(page, row, timeline, extras))
        (headline(&totals, calls_of(page, labels).as_ref()))
        section.card #timeline { header { h2 { "Prompt tokens per step" } } (steps.whole_chart()) }
        (own_breaks(page, row, timeline, &steps))
        @if !subagents.is_empty() {
            section.card #subagents {
                header { h2 { (count) } }
                (sessions::table(page, "subagent", &families, Subagents::Listed, None))
            }
        }
        (steps.sections())
    };
    let project = labels.project.as_deref().map_or("Session", |path| page.project_name(path));
    let content =
        Content::new(&format!("{} · {project}", row.short_id), body).with_caveats(&totals);
    Content { refresh_address: steps.refresh_address(), ..content }
}

fn facts(page: Page, row: &SessionRow, timeline: &Timeline, extras: &Extras) -> Markup {
    let labels = &*row.labels;
    let fields = [Field::Harness, Field::Version, Field::Model, Field::Project, Field::Branch];
    // A filter that ends before the session does would show its cache as it was then.
    let outlook =
        timeline.outlook.zip(extras.now_ms).filter(|_| page.analyst.filter.until_ms.is_none());
    html! {
        dl #facts {
            @for field in &fields {
                @if let Some(value) = field.of(labels) {
                    div {
                        dt { (crate::filters::label(&field.to_string())) }
                        dd {
                            (link(others_with(page, field, value), name(value)))
                            @if *field == Field::Model && row.other_models > 0 { " and " (row.other_models) " more" }
                        }
                    }
                }
            }
            @for (tag, value) in labels.all_tags() {
                div { dt { (name(tag)) } dd { (link(others_with(page, &Field::Tag(tag.to_owned()), value), name(value))) } }
            }
            div { dt { "Session" } dd.id { (name(&labels.session)) } }
            @if let Some(parent) = &labels.parent_session {
                div { dt { "Subagent of" } dd.id { (link(extras.parent.as_ref(), name(parent))) } }
            }
            div { dt { "Active" } dd { (page.span(row.first_ms, row.last_ms)) } }
            @if let Some((outlook, now_ms)) = outlook {
                div #cache { dt { "Cache" } dd { (warm::state(page, &outlook, now_ms)) } }
            }
        }
    }
}

/// A session knows only its own folder, so the filter is left to find the project that holds it.
fn others_with<'a>(page: Page<'a>, field: &Field, value: &str) -> Option<Address<'a>> {
    match field {
        Field::Project if value.contains(char::is_alphanumeric) => {
            Some(page.to(View::Overview)?.with("project", value))
        }
        _ => page.group([(field, Some(value))]),
    }
}

/// The costliest breaks. The table of steps explains every one.
fn own_breaks(page: Page, row: &SessionRow, timeline: &Timeline, steps: &Steps) -> Markup {
    let entries = timeline.entries.iter().enumerate();
    let found = entries.filter_map(|(index, entry)| Some((index, entry.cache_break.as_deref()?)));
    let mut found =
        Vec::from_iter(found.filter(|(_, it)| page.analyst.filter.selects_cause(Some(&it.cause))));
    found.sort_by_key(|(_, found)| Reverse(Losses::from(*found)));
    let rows = Vec::from_iter(found.iter().take(MAX_BREAKS).map(|&(index, found)| Row {
        found,
        address: Some(steps.address(index)),
        place: html! { "Step " (steps.number(index)) },
    }));
    let heading = match found.len() {
        ..=MAX_BREAKS => "Cache breaks, costliest first".to_owned(),
        count => format!("The {MAX_BREAKS} costliest of {} cache breaks", thousands(count as u64)),
    };
    let all = calls_of(page, &row.labels)
        .filter(|_| row.with_subagents().losses.breaks > rows.len() as u64);
    html! {
        @if !rows.is_empty() {
            section.card #breaks {
                (card_header(&heading, all.map(|it| it.to(View::Breaks)), if row.has_subagents() { "All, with its subagents'" } else { "All" }))
                (breaks::table(page, &rows, None))
            }
        }
    }
}
