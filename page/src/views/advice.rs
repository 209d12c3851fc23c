//! What to change, and what else the calls show.

use maud::{Markup, html};
use stepfeed_insight::{Advice, Cause, Field, Overview};

use super::finding;
use crate::address::{Address, View};
use crate::parts::breaks::cause_value;
use crate::parts::text::{link, name, ranking, with_code};
use crate::visit::Page;

/// Further advice is folded away.
const FIRST_ACTIONS: usize = 4;

pub(super) fn sections(page: Page, Overview { advice, findings, .. }: &Overview) -> Markup {
    let has_advice = *advice != Advice::default();
    html! {
        @if has_advice || !findings.is_empty() {
            .columns {
                @if has_advice { (what_to_do(page, advice)) }
                @if !findings.is_empty() {
                    section.card #findings {
                        header { h2 { "Findings" } }
                        ol.ranking {
                            @for found in findings {
                                li { span {
                                    (name(&found.to_string()))
                                    @if let Some(address) = finding::address(page, found) { " " a href=(address) { "See the sessions" } }
                                } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn what_to_do(page: Page, Advice { actions, set_apart, .. }: &Advice) -> Markup {
    let items = actions.iter().map(|action| {
        let (key, agent) = Field::Harness.exactly(Some(&action.harness));
        let address = breaks_of(page, &action.causes).map(|it| it.with(&key, agent));
        html! {
            li {
                span { (with_code(action.text)) }
                b.warm { "saves " (action.saving) }
                p { (name(&action.harness)) " · " (action.grounds) @if let Some(address) = address { " · " a href=(address) { "All breaks of this kind" } } }
            }
        }
    });
    html! {
        section.card #advice {
            header { h2 { "What to do" } small { "By what it would have saved. Savings can overlap." } }
            (ranking("more-advice", items, FIRST_ACTIONS))
            @if !set_apart.is_empty() {
                details #set-apart open[actions.is_empty()] {
                    summary { "Not your doing" }
                    ol.ranking {
                        @for it in set_apart {
                            li {
                                span { (with_code(it.text)) }
                                b { (it.losses.waste) }
                                p { (link(breaks_of(page, std::slice::from_ref(&it.cause)), name(&it.label()))) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn breaks_of<'a>(page: Page<'a>, causes: &[Cause]) -> Option<Address<'a>> {
    let address = page.to(View::Breaks)?.without("cause");
    Some(causes.iter().fold(address, |address, cause| address.and("cause", cause_value(cause))))
}
