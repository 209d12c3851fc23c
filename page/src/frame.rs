//! The document around every view.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use stepfeed_insight::wording::{printable, time};
use stepfeed_insight::{Analyst, TimeZone};

use crate::address::{Address, View};
use crate::assets::{ICON, STYLE};
use crate::content::Content;
use crate::filters;
use crate::parts::text::with_code;
use crate::request::{Outcome, Request};

/// A document that is not served has only its own style, and can run and load nothing.
pub(crate) const FILE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/// What the frame of a served view shows.
pub(crate) struct Served<'a> {
    pub(crate) request: &'a Request<'a>,
    pub(crate) address: &'a Address<'a>,
    /// `None` if the path names none.
    pub(crate) view: Option<View>,
    /// The site's own conditions, which cannot be taken off.
    pub(crate) fixed: Vec<String>,
    pub(crate) agents: &'a [&'a str],
}

pub(crate) fn served(
    served: &Served,
    zone: &TimeZone,
    is_sample: bool,
    content: &Content,
) -> String {
    let &Served { request, address, view, .. } = served;
    let head = html! {
        link rel="icon" href={ (request.root) "/icon.svg" };
        link rel="stylesheet" href={ (request.root) "/page.css" };
        script type="module" src={ (request.root) "/live.js" } {}
    };
    let body = html! {
        header.masthead data-root=(request.root) {
            (brand())
            nav aria-label="Views" {
                @for (entry, name) in View::MENU {
                    @let is_current = view.map(View::in_menu) == Some(entry);
                    a href=(address.to(entry)) aria-current=[is_current.then_some("page")] { (name) }
                }
            }
            // The script replaces this, which is what holds without it.
            span #connection role="status" { "as of " (time(request.now_ms, zone, "%T")) }
        }
        // An update replaces only `main`, and so leaves alone what is being typed here.
        (filters::bar(address, &served.fixed, served.agents, content))
        main #main data-now=(request.now_ms) data-revision=[request.revision] data-address=[&content.refresh_address] {
            @if address.get("cause").is_some() && address.view != View::Breaks && content.outcome == Outcome::Found {
                p.aside { "With a cause, the figures count only the steps that broke the cache for it." }
            }
            (main(zone, is_sample, content))
        }
    };
    document(&content.title, &head, &body)
}

pub(crate) fn file(analyst: &Analyst, is_sample: bool, content: &Content) -> String {
    let conditions = analyst.filter.conditions(&analyst.time_zone);
    let body = html! {
        header.masthead { (brand()) }
        @if !conditions.is_empty() {
            #filters { "Filtered:" @for condition in conditions { " " span.chip { (condition) } } }
        }
        main #main { (main(&analyst.time_zone, is_sample, content)) }
    };
    document(&content.title, &standalone_head(FILE_POLICY), &body)
}

pub(crate) fn standalone_head(policy: &str) -> Markup {
    html! {
        meta http-equiv="Content-Security-Policy" content=(policy);
        link rel="icon" href="data:,";
        style { (PreEscaped(STYLE)) }
    }
}

pub(crate) fn brand() -> Markup {
    html! { span.brand { (PreEscaped(ICON.trim_end())) "stepfeed" } }
}

pub(crate) fn document(title: &str, head: &Markup, body: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(title)) " · stepfeed" }
                (head)
            }
            // A name must not reorder the text around it, and a file may go to a terminal.
            body { (PreEscaped(printable(&body.0))) }
        }
    };
    document.0 + "\n"
}

fn main(zone: &TimeZone, is_sample: bool, content: &Content) -> Markup {
    html! {
        @if is_sample {
            p.notice #sample {
                b { "This is a sample." } " Its sessions are invented. Leave out "
                code { "--demo" } " to see your own."
            }
        }
        @if let Some(unread) = content.omissions.unread_label() {
            p.notice #partial {
                b { "These figures are partial:" } " " (unread) " could not be read. "
                code { "stepfeed doctor" } " says why."
            }
        }
        (content.body)
        footer {
            @for note in &content.notes {
                p { (with_code(note)) }
            }
            p { "Times are in " (zone_name(zone)) ". stepfeed " (env!("CARGO_PKG_VERSION")) "." }
        }
    }
}

fn zone_name(zone: &TimeZone) -> String {
    let offset = || zone.to_fixed_offset().ok().map(|offset| format!("UTC{offset}"));
    zone.iana_name().map(str::to_owned).or_else(offset).unwrap_or_else(|| "local time".to_owned())
}
