//! The document around every view.

use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use stepfeed_insight::wording::printable;

use super::Page;

pub(super) const STYLE: &str = include_str!("page.css");
pub(super) const ICON: &str = include_str!("icon.svg");

/// A file's only style is its own, and it can run and load nothing.
const FILE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub(super) fn document(page: Page, title: &str, content: &Markup, notes: &[String]) -> String {
    let conditions = page.analyst.filter.conditions(&page.analyst.time_zone);
    let body = html! {
        (masthead(page))
        main #main {
            @if !conditions.is_empty() {
                p.filters { "Filtered:" @for condition in conditions { " " span { (condition) } } }
            }
            (content)
            footer {
                @for note in notes { p { (with_code(note)) } }
                p {
                    "Times are in " (zone_name(&page.analyst.time_zone)) ". stepfeed "
                    (env!("CARGO_PKG_VERSION")) "."
                }
            }
        }
    };
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(title)) " · stepfeed" }
                @if page.is_served {
                    link rel="icon" href={ (page.root) "/icon.svg" };
                    link rel="stylesheet" href={ (page.root) "/page.css" };
                    script type="module" src={ (page.root) "/live.js" } {}
                } @else {
                    meta http-equiv="Content-Security-Policy" content=(FILE_POLICY);
                    style { (PreEscaped(STYLE)) }
                }
            }
            // A name must not reorder the text around it, and a file may go to a terminal.
            body data-root=(page.root) { (PreEscaped(printable(&body.0))) }
        }
    };
    document.0 + "\n"
}

pub(super) fn not_found(page: Page) -> String {
    let content = html! {
        section.card.empty {
            h1 { "Nothing at this address" }
            p { "The session may have been forgotten, or the server's filters may leave it out." }
            p { a href={ (page.root) "/sessions" } { "See all sessions" } }
        }
    };
    document(page, "Not found", &content, &[])
}

fn masthead(page: Page) -> Markup {
    html! {
        header.masthead {
            span.brand { (PreEscaped(ICON.trim_end())) "stepfeed" }
            @if page.is_served {
                nav aria-label="Views" { a href={ (page.root) "/" } { "Overview" } a href={ (page.root) "/sessions" } { "Sessions" } }
                span #connection role="status" {}
            }
        }
    }
}

/// Sets what a sentence has between backquotes as code.
pub(super) fn with_code(sentence: &str) -> Markup {
    html! {
        @for (index, piece) in sentence.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

fn zone_name(zone: &TimeZone) -> String {
    let offset = || zone.to_fixed_offset().ok().map(|offset| format!("UTC{offset}"));
    zone.iana_name().map(str::to_owned).or_else(offset).unwrap_or_else(|| "local time".to_owned())
}
