//! Pages that say why there is no view, and what to do. They load nothing, so they need no token.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use stepfeed_insight::wording::printable;

use super::frame::{ICON, STYLE, with_code};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A page for a browser that has no token, or an old one.
///
/// If that browser has had the page before, a script leads it back there.
pub(crate) fn locked_html() -> String {
    let heading = "Open the link that stepfeed printed";
    let content = html! {
        h1 { (heading) }
        p { "This address has no valid token. The browser may have restarted, or the server may have a new token." }
        p {
            "Go to the terminal where " code { "stepfeed serve" } " runs, and open the whole link after "
            code { "Serving at" } ". If you no longer have it, stop the server and start it again."
        }
        script type="module" { (PreEscaped(include_str!("resume.js"))) }
    };
    // Nothing in this page comes from outside.
    standalone(heading, &format!("{POLICY}; script-src 'unsafe-inline'"), &content)
}

/// A page that says what went wrong, why, and what to do. Backquotes in `advice` set code.
pub(crate) fn problem_html(heading: &str, reason: &str, advice: &str) -> String {
    let content = html! {
        h1 { (heading) }
        p { "The reason: " (printable(reason)) "." }
        p { (with_code(advice)) }
    };
    standalone(heading, POLICY, &content)
}

fn standalone(title: &str, policy: &str, content: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) " · stepfeed" }
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body {
                header.masthead { span.brand { (PreEscaped(ICON.trim_end())) "stepfeed" } }
                main #main { section.card.empty { (content) } }
            }
        }
    };
    document.0 + "\n"
}
