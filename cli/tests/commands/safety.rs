//! Names from users' files stay text, and stay inside the screen.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::home::{Home, REPORTS, tables};

/// The sample, with `text` in every name that a report shows, and counts `scale` times as large.
pub(crate) fn sample_named(text: &str, scale: u64) -> Home {
    Home::sample_with(|call| {
        let labels = Arc::make_mut(&mut call.labels);
        let names = [
            &mut labels.model,
            &mut labels.project,
            &mut labels.effort,
            &mut labels.agent_version,
            &mut labels.miss_reason,
        ];
        for name in names.into_iter().flatten() {
            *name = format!("{text}/{name}").replace("/home/you/", "");
        }
        for id in labels.parent_session.iter_mut().chain([&mut labels.session, &mut labels.harness])
        {
            id.push_str(text);
        }
        let tokens = &mut call.tokens;
        for count in
            [&mut tokens.input, &mut tokens.cache_read, &mut tokens.cache_write, &mut tokens.output]
                .into_iter()
                .flatten()
        {
            *count *= scale;
        }
    })
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let home = sample_named("\x1b]0;title\x07\u{9b}2J\r\u{202e}", 1);
    for words in REPORTS.into_iter().chain(["steps"]) {
        for format in ["table", "json", "ndjson", "csv"] {
            let words = format!("{words} --format {format} --home . --db store.db");
            // With colour on, nothing is stripped on the way out.
            let shown = home.run_bare(&words, &[("CLICOLOR_FORCE", "1")]).stdout;
            assert!(!shown.is_empty() && !shown.contains("\x1b]"), "{words}");
            assert!(!shown.contains(['\x07', '\u{9b}', '\r', '\u{202e}']), "{words}");
        }
    }
    let model = &home.rows("sessions")[0]["model"];
    assert!(model.as_str().unwrap().starts_with("\x1b]0;title\x07\u{9b}"), "JSON keeps the name");
}

#[test]
fn no_cell_of_csv_is_a_formula() {
    for start in ["=", "+", "-", "@", "\t="] {
        let home = sample_named(&format!("{start}SUM(1,2)"), 1);
        for words in REPORTS {
            let text = home.stdout(&format!("{words} --format csv"));
            for line in csv::Reader::from_reader(text.as_bytes()).records() {
                let line = line.unwrap();
                assert!(
                    !line.iter().any(|cell| cell.starts_with(['=', '+', '-', '@', '\t'])),
                    "{line:?}"
                );
            }
        }
    }
}

#[test]
fn tables_fit_80_columns_with_long_names_and_large_sums() {
    for home in [Home::sample(), sample_named(&"long-名前".repeat(30), 300)] {
        for words in tables() {
            for line in home.stdout(words).lines() {
                assert!(line.width() <= 80, "{words}: {line}");
            }
        }
    }
}
