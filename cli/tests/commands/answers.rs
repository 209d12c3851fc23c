//! Projects, prices and partial totals, from agents' files to the figures that are shown.

use serde_json::{Value, json};

use crate::home::{Home, Outcome, STEPFEED};

/// A Claude Code session of one call, which costs $0.50 at the standard price.
fn write_session(home: &Home, id: &str, change: impl FnOnce(&mut Value)) {
    let usage = json!({"input_tokens": 100_000, "cache_read_input_tokens": 0, "output_tokens": 0});
    let message = json!({"id": id, "model": "claude-opus-4-7", "usage": usage});
    let at = "2026-12-01T10:00:00Z";
    let mut record =
        json!({"type": "assistant", "sessionId": id, "timestamp": at, "message": message});
    change(&mut record);
    home.write(&format!(".claude/projects/p/{id}.jsonl"), format!("{record}\n"));
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_repository_is_one_project_and_its_namesake_another() {
    let home = Home::empty();
    let folders =
        ["work/api", "work/api/.worktrees/1", ".codex/worktrees/4f2a/shop", "oss/api", "shop"];
    for (index, folder) in folders.into_iter().enumerate() {
        write_session(&home, &format!("s{index}"), |it| {
            it["cwd"] = format!("/home/dev/{folder}").into()
        });
    }
    let mut rows = home.rows("monthly --by project");
    rows.sort_by_key(|row| row["project"].to_string());
    assert_eq!(
        column(&rows, "project"),
        json!(["/home/dev/oss/api", "/home/dev/shop", "/home/dev/work/api"])
    );
    assert_eq!(column(&rows, "steps"), json!([1, 2, 2]));

    let table = home.stdout("sessions");
    assert!(table.contains(" work/api ") && table.contains(" oss/api "), "{table}");
    assert_eq!(home.rows("steps --project /home/dev/shop").len(), 2);
    assert!(home.stdout("forget --project /home/dev/shop").contains("2 calls"));
}

#[test]
fn a_dot_is_the_repository_from_any_subfolder_or_worktree() {
    let home = Home::empty();
    let top = dunce::canonicalize(home.path("")).unwrap();
    let shop = top.join("shop").display().to_string();
    home.write("shop/.git/HEAD", "ref: refs/heads/main");
    home.write("shop/api/src/main.rs", "");
    home.write("fix/.git", format!("gitdir: {shop}/.git/worktrees/fix"));
    write_session(&home, "a", |it| it["cwd"] = shop.clone().into());
    write_session(&home, "b", |it| it["cwd"] = format!("{shop}-2").into());
    for (folder, typed) in
        [("shop", "."), ("shop/api/src", "."), ("shop/api/src", ".."), ("fix", ".")]
    {
        let mut command = home.command(STEPFEED);
        command.current_dir(home.path(folder)).args(["sessions", "--json", "--project", typed]);
        let rows: Vec<Value> = serde_json::from_str(&Outcome::of(&mut command).stdout).unwrap();
        assert_eq!(column(&rows, "session"), json!(["a"]), "{folder}");
    }
}

#[test]
fn a_region_costs_a_tenth_more_and_a_bill_is_what_it_says() {
    let cost = |home: &Home| home.rows("monthly")[0]["cost_usd"].as_f64().unwrap();
    for (id, geo, requested, expected) in [
        ("msg_1", "not_available", "opus", 0.5),
        ("msg_1", "us", "opus", 0.55),
        ("msg_bdrk_1", "", "global.anthropic.claude-opus-4-7", 0.5),
        ("msg_bdrk_1", "", "eu.anthropic.claude-opus-4-7", 0.55),
    ] {
        let home = Home::empty();
        write_session(&home, id, |record| {
            record["message"]["usage"]["inference_geo"] = geo.into();
            record["requestedModel"] = requested.into();
        });
        assert_eq!(cost(&home), expected, "{geo} {requested}");
    }
    for billed in [0.011, 0.0] {
        let usage = json!({"input": 100_000, "cost": {"total": billed, "totalFromProvider": true}});
        let message = json!({"role": "assistant", "model": "kimi-k3", "usage": usage});
        let entry =
            json!({"type": "message", "timestamp": "2026-12-01T10:00:00Z", "message": message});
        let home = Home::empty();
        home.write(".pi/agent/sessions/w/s.jsonl", format!("{entry}\n"));
        assert_eq!(cost(&home), billed);
    }
}

#[test]
fn roos_cost_shows_that_the_previous_model_served_a_call() {
    let request = |ts: u64, model: &str, cost: f64| {
        let details = format!("<environment_details><model>{model}</model></environment_details>");
        let record = json!({"request": details, "tokensIn": 10_000, "tokensOut": 0, "cacheWrites": 0, "cacheReads": 0, "cost": cost});
        json!({"ts": 1_743_500_000_000 + ts, "type": "say", "say": "api_req_started", "text": record.to_string()})
    };
    let (sonnet, other) = ("claude-3-7-sonnet-20250219", "gpt-4.5-preview");
    let task = json!([request(0, sonnet, 0.03), request(1, other, 0.03), request(2, other, 0.75)]);
    let home = Home::empty();
    home.write(".vscode-mock/global-storage/tasks/t/ui_messages.json", task.to_string());
    let rows = home.rows("monthly --by model");
    assert_eq!(column(&rows, "model"), json!([other, sonnet]));
    assert_eq!(column(&rows, "cost_usd"), json!([0.75, 0.06]));
}

#[test]
fn a_total_that_lacks_a_file_or_a_record_says_so_in_every_format_and_on_every_run() {
    for (path, reason, words) in [
        (".claude/projects/p/torn.jsonl", "skipped_records", "Partial: 1 record"),
        (
            ".vscode-mock/global-storage/tasks/t/ui_messages.json",
            "refused_files",
            "Partial: 1 file",
        ),
    ] {
        let home = Home::empty();
        write_session(&home, "s", |_| {});
        assert!(!home.stdout("report --json").contains("partial"));
        home.write(path, "{\"usage\":\n");
        for command in ["report", "daily", "monthly --by model", "sessions", "session s", "breaks"]
        {
            assert!(home.run(command).stdout.contains(words), "{command}");
        }
        for command in ["report", "daily", "sessions"] {
            for format in ["json", "ndjson", "csv"] {
                let Outcome { stdout, stderr, .. } =
                    home.run(&format!("{command} --format {format}"));
                assert!(
                    stdout.contains(reason) && stderr.contains("warning"),
                    "{command} {format}"
                );
            }
        }
        assert!(home.run("report --format html").stdout.contains(words));
    }
}

#[test]
fn a_period_that_the_filter_cuts_is_marked() {
    let home = Home::empty();
    write_session(&home, "a", |_| {});
    write_session(&home, "b", |it| it["timestamp"] = "2026-12-02T10:00:00Z".into());
    let cut = "period_cut";
    for (words, expected) in [
        ("daily --since 2026-12-01T09:00", json!([cut, null])),
        ("daily --until 2026-12-02T11:00", json!([null, cut])),
        ("daily --since 2026-12-01 --until 2026-12-02", json!([null, null])),
        ("monthly --since 2026-12-02", json!([cut])),
        ("hourly --since 2026-12-01T10:00", json!([null, null])),
    ] {
        assert_eq!(column(&home.rows(words), "partial"), expected, "{words}");
    }
    let table = home.stdout("daily --since 2026-12-01T09:00");
    assert!(table.contains("2026-12-01*") && table.contains("Partial: the filter"), "{table}");
}
