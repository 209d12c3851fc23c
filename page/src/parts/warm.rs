//! Caches that are warm now, and how long they have left.

use maud::{Markup, html};
use stepfeed_insight::wording::{duration, tokens};
use stepfeed_insight::{Latest, Outlook, short_ids};

use super::sessions::title;
use super::text::{link, name};
use crate::visit::Page;

pub(crate) fn section(page: Page, warm: &[Latest], now_ms: u64) -> Markup {
    let ids: Vec<_> = warm.iter().map(|it| &*it.session.labels.session).collect();
    html! {
        section.card.slim[warm.is_empty()] #now {
            @if warm.is_empty() {
                p.aside { b { "Now:" } " no session's cache is known to be warm." }
            } @else {
                header { h2 { "Now: warm caches" } }
                ol {
                    @for (Latest { session, outlook }, short_id) in warm.iter().zip(short_ids(&ids)) {
                        @let labels = &*session.labels;
                        li {
                            h3 {
                                (link(page.session(&labels.harness, &labels.session), title(page, labels, &short_id)))
                                " " small { (name(&labels.harness)) }
                            }
                            @if let Some(outlook) = outlook { p { (state(page, outlook, now_ms)) } }
                        }
                    }
                }
            }
        }
    }
}

/// Whether a cache is warm or cold. While it is warm, the script counts down.
pub(crate) fn state(page: Page, outlook: &Outlook, now_ms: u64) -> Markup {
    let Some(cold_at_ms) = outlook.cold_at_ms().filter(|_| outlook.is_warm(now_ms) == Some(true))
    else {
        return html! { (outlook.describe(now_ms)) };
    };
    html! {
        b.warm {
            "Warm for " @if !outlook.lifetime.is_exact() { "about " }
            span data-until=(cold_at_ms) { (duration(cold_at_ms.saturating_sub(now_ms))) }
        }
        ", until " (page.time(cold_at_ms, "%R"))
        small {
            @if let Some(usd) = outlook.at_stake { b { (usd) " at stake" } " on " }
            (tokens(outlook.cached_tokens)) " cached tokens"
        }
    }
}
