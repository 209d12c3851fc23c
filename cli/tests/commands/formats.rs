//! Every command and format tells the same story.

use serde_json::Value;

use crate::home::{Home, REPORTS};

fn sum(rows: &[Value], member: &str) -> f64 {
    rows.iter().filter_map(|row| row[member].as_f64()).sum()
}

#[test]
fn all_commands_agree_under_any_filter() {
    let home = Home::sample();
    for filter in
        ["", "--since 2026-12-20T11:30Z", "--harness codex,gemini", "--project storefront"]
    {
        let rows = |words: &str| home.rows(&format!("{words} {filter}"));
        let report = home.json(&format!("report {filter}"));
        let check = |rows: &[Value], members: &[&str]| {
            for &member in members {
                let total = report["totals"][member].as_f64().unwrap_or(0.0);
                assert!((sum(rows, member) - total).abs() < 1e-9, "{member} with {filter:?}");
            }
        };
        let tokens = ["prompt", "input", "cache_read", "cache_write", "output"];
        let losses = ["lost_tokens", "wasted_usd"];
        let all = [&tokens[..], &losses, &["cost_usd"]].concat();

        let sessions = rows("sessions");
        let timeline = |row: &Value| rows(&format!("session {}", row["session"].as_str().unwrap()));
        check(&sessions.iter().flat_map(timeline).collect::<Vec<_>>(), &all);
        for words in ["sessions", "daily", "weekly --by model", "monthly --by project"] {
            check(&rows(words), &[&all[..], &["steps", "breaks"]].concat());
        }
        check(report["models"].as_array().unwrap(), &all);
        check(report["causes"].as_array().unwrap(), &losses);
        check(&rows("breaks"), &losses);
        check(&rows("steps"), &tokens);
        assert!(sum(&sessions, "wasted_usd") > 0.0);
    }
}

#[test]
fn csv_has_every_member_of_ndjson() {
    let home = Home::sample();
    for words in REPORTS {
        let text = home.stdout(&format!("{words} --format csv"));
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let columns = reader.headers().unwrap().clone();
        let lines: Vec<_> = reader.records().map(Result::unwrap).collect();
        let rows = home.rows(words);
        assert_eq!(lines.len(), rows.len(), "{words}");
        for (line, row) in lines.iter().zip(&rows) {
            let cells: Vec<_> =
                columns.iter().zip(line).filter(|(_, cell)| !cell.is_empty()).collect();
            assert_eq!(cells.len(), row.as_object().unwrap().len(), "{words}");
            for (column, cell) in cells {
                assert_eq!(
                    cell,
                    row[column].as_str().map_or(row[column].to_string(), str::to_owned)
                );
            }
        }
    }
}

#[test]
fn json_holds_the_same_rows() {
    let home = Home::sample();
    for words in ["breaks", "sessions", "daily --by model"] {
        assert_eq!(home.json(words), Value::from(home.rows(words)));
    }
    let session = home.json("session 7c41");
    assert_eq!(session["calls"], Value::from(home.rows("session 7c41")));
    assert_eq!(session["subagents"][0]["parent_session"], session["session"]["session"]);
}

#[test]
fn a_filter_changes_no_break() {
    let home = Home::sample();
    let all = home.rows("breaks");
    let at_ms = all[0]["occurred_at_ms"].as_i64().unwrap();
    let [since, until] =
        [at_ms, at_ms + 1].map(|ms| jiff::Timestamp::from_millisecond(ms).unwrap());
    assert_eq!(home.rows(&format!("breaks --since {since} --until {until}")), all[..1]);
}
