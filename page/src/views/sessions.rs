//! Every session, each with its subagents.

use maud::html;
use stepfeed_insight::{History, Order, Ranked, SessionRow, SessionTally, Sort, Totals};

use super::nothing;
use crate::content::Content;
use crate::parts::pager::Paging;
use crate::parts::sessions::{Subagents, project_names, table};
use crate::visit::Visit;

/// A session's subagents come on top of this, so that none is parted from its parent.
const SESSIONS_PER_PAGE: usize = 50;

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let (page, tree) = (visit.page(), visit.analyst.view_of(history, &SessionTally::default())?);
    let all = tree.totals();
    if all.is_empty() {
        return Ok(nothing::no_steps(page));
    }
    let projects = project_names(tree.rows.iter().map(|row| &*row.labels));
    let page = page.naming(&projects);
    let mut families =
        Vec::from_iter(tree.families().filter(|it| visit.finds(|| it.iter().flat_map(texts))));
    let sort = visit.order.sort.unwrap_or(Sort::Time);
    Order { sort: Some(sort), limit: None }.arrange(&mut families);
    let mut found = Totals::default();
    families.iter().for_each(|family| found += &family.totals());

    let paging = Paging::new(visit, families.len(), SESSIONS_PER_PAGE);
    let subagents =
        if visit.address.get("q").is_some() { Subagents::Unfolded } else { Subagents::Listed };
    let table =
        table(page, "session", &families[paging.rows()], subagents, Some((visit.address, sort)));
    let body = html! {
        hgroup {
            h1 { "Sessions" }
            @if !found.is_empty() { p { (found.summary()) " A session's figures include its subagents'." } }
        }
        (paging.card("session", &table))
    };
    Ok(Content::new("Sessions", body).with_caveats(&all))
}

fn texts(SessionRow { labels, .. }: &SessionRow) -> impl Iterator<Item = &String> {
    [&labels.session, &labels.harness]
        .into_iter()
        .chain(&labels.project)
        .chain(&labels.model)
        .chain(&labels.branch)
}
