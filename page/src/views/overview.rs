//! The front of the page. With filters, it is also the view of a day, a project or a model.

use maud::{Markup, html};
use stepfeed_insight::wording::LIST_PRICES;
use stepfeed_insight::{
    Field, History, Order, Overview, OverviewTally, Period, PeriodRow, PeriodTally, ProjectNames,
    Ranked, Sort, WarmTally,
};

use super::{advice, nothing};
use crate::address::View;
use crate::content::Content;
use crate::parts::figures::headline;
use crate::parts::sessions::{self, Subagents};
use crate::parts::text::card_header;
use crate::parts::{breaks, groups, trend, warm};
use crate::visit::{Page, Visit};

const MAX_BARS: usize = 100;
const FIRST_CAUSES: usize = 8;
const WORST_SESSIONS: usize = 5;
const RECENT_SESSIONS: usize = 10;

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, analyst) = (visit.page(), &visit.analyst);
    let (overview, warm) =
        analyst.view_of(history, &(OverviewTally::default(), WarmTally::new(visit.now_ms)))?;
    let trend = match overview.days.len() {
        1 => (Period::Hour, analyst.view_of(history, &PeriodTally::new(Period::Hour, &[]))?),
        _ => overview.trend(MAX_BARS),
    };
    // A cause selects only breaks, so it hides the step that a cache was last used by.
    let is_of_now =
        analyst.filter.overlaps(visit.now_ms, visit.now_ms) && !analyst.filter.has_cause();
    let names = project_names(&overview);
    let now = is_of_now.then(|| warm::section(page.naming(&names), &warm, visit.now_ms));
    Ok(content(page, &overview, trend, &now.unwrap_or_default()))
}

pub(crate) fn saved(page: Page, overview: &Overview) -> Content {
    content(page, overview, overview.trend(MAX_BARS), &Markup::default())
}

fn content(
    page: Page,
    overview: &Overview,
    (period, rows): (Period, Vec<PeriodRow>),
    now: &Markup,
) -> Content {
    let Overview { totals, causes, models, projects, costliest_breaks, .. } = overview;
    if totals.is_empty() {
        return Content { omissions: totals.omissions, ..nothing::no_steps(page) };
    }
    let names = project_names(overview);
    let page = page.naming(&names);
    let costliest = breaks::across_sessions(page, &Vec::from_iter(costliest_breaks));
    let body = html! {
        (now)
        hgroup { h1 { (totals.summary()) } p { (overview.scope()) } }
        (headline(totals, page.address))
        .columns {
            (trend_section(page, period, &Vec::from_iter(&rows)))
            @if !causes.is_empty() { (breaks::by_cause(page, causes, FIRST_CAUSES)) }
        }
        (advice::sections(page, overview))
        .columns {
            (groups::largest(page, &Field::Project, projects))
            (groups::largest(page, &Field::Model, models))
        }
        @if !costliest.is_empty() {
            section.card #breaks {
                (card_header("Costliest breaks", page.to(View::Breaks), "All breaks"))
                (breaks::table(page, &costliest, None))
            }
        }
        (session_sections(page, overview))
    };
    let known =
        [("project", projects), ("model", models)].into_iter().flat_map(|(name, groups)| {
            groups.iter().filter_map(move |(value, _)| Some((name, value.clone()?)))
        });
    let mut content = Content::new("Overview", body).with_caveats(totals);
    content.notes = overview.caveats();
    content.notes.push(LIST_PRICES.to_owned());
    content.suggestions = known.collect();
    content
}

fn project_names(overview: &Overview) -> ProjectNames<'_> {
    ProjectNames::among(overview.projects.iter().filter_map(|(path, _)| path.as_deref()))
}

fn trend_section(page: Page, period: Period, rows: &[&PeriodRow]) -> Markup {
    let (heading, chart) = trend::chart(page, period, rows);
    let shown = if period == Period::Hour { Period::Hour } else { Period::Day };
    let all = page.to(View::Days).map(|it| it.and("per", trend::noun(shown)));
    html! {
        section.card #trend {
            (card_header(&heading, all.as_ref(), &format!("Every {}", trend::noun(shown))))
            (chart)
            @if all.is_none() {
                details #periods { summary { "As a table" } (trend::table(page, period, rows, None)) }
            }
        }
    }
}

fn session_sections(page: Page, Overview { sessions: tree, .. }: &Overview) -> Markup {
    let top = |sort, limit| {
        let mut families = Vec::from_iter(tree.families());
        Order { sort: Some(sort), limit: Some(limit) }.arrange(&mut families);
        families
    };
    let (count, recent) = (tree.families().count(), top(Sort::Time, RECENT_SESSIONS));
    let mut worst = top(Sort::Waste, WORST_SESSIONS);
    worst.retain(|family| family.totals().losses.wasteful_breaks > 0);
    html! {
        @if count > RECENT_SESSIONS && !worst.is_empty() {
            section.card #worst {
                (card_header("Worst sessions", page.to(View::Sessions).map(|it| it.and("sort", "waste")), "All, by waste"))
                (sessions::table(page, "worst", &worst, Subagents::Counted, None))
            }
        }
        section.card #recent {
            (card_header(if count > RECENT_SESSIONS { "Recent sessions" } else { "Sessions" }, page.to(View::Sessions), "All sessions"))
            (sessions::table(page, "recent", &recent, Subagents::Counted, None))
        }
    }
}
