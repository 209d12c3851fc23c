//! `export`, `import` and tags, and all of `push` that needs no server.

use std::fs::File;
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::home::{Home, Outcome, STEPFEED};

fn imported(files: &[&[u8]]) -> (Home, Outcome) {
    let home = Home::empty();
    let names = Vec::from_iter((0..files.len()).map(|number| format!("f{number}")));
    names.iter().zip(files).for_each(|(name, content)| home.write(name, content));
    let outcome = home.run(&format!("import {}", names.join(" ")));
    (home, outcome)
}

#[test]
fn an_export_comes_back_whole_however_it_was_saved() {
    let awkward = ["=1+1", "'a", "b,\"c\" \\ ü", " -d "];
    let original = Home::sample_with(|call| {
        let branch = awkward[call.step_ref.len() % awkward.len()];
        Arc::make_mut(&mut call.labels).branch = Some(branch.into());
    });
    let [ndjson, csv] = ["export", "export --format csv"].map(|words| original.stdout(words));
    assert!(!csv.contains(",=") && !csv.contains("\"="));
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows(&ndjson).encode_utf16().flat_map(u16::to_le_bytes));
    let reversed = Vec::from_iter(ndjson.lines().rev()).join("\n");
    let joined = [windows(&csv), windows(&ndjson), csv.clone()].concat();
    for saved in [ndjson.as_bytes(), csv.as_bytes(), &utf16, reversed.as_bytes(), joined.as_bytes()]
    {
        let (home, outcome) = imported(&[saved, saved]);
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
        assert_eq!(home.stdout("export"), ndjson);
    }
}

#[test]
fn the_derived_members_sum_to_the_report() {
    let home = Home::sample();
    let (records, months) = (home.rows("export"), home.rows("monthly"));
    for name in ["cost_usd", "wasted_usd", "lost_tokens", "prompt", "output"] {
        let sum = |rows: &[Value]| rows.iter().filter_map(|row| row[name].as_f64()).sum::<f64>();
        assert!(sum(&records) > 0.0 && (sum(&records) - sum(&months)).abs() < 1e-9, "{name}");
    }
    let filter = "--cause expired --since 2026-12-19";
    assert_eq!(
        home.rows(&format!("export {filter}")).len(),
        home.rows(&format!("breaks {filter}")).len()
    );
}

#[test]
fn a_bad_line_is_named_and_costs_only_itself() {
    let records = Home::sample().rows("export");
    let with = |name: &str, value: Value| {
        let mut record = records[2].clone();
        record[name] = value;
        record.to_string()
    };
    let bad = [
        ("nonsense, \"torn".to_owned(), "neither a JSON object"),
        (records[2].to_string()[..90].to_owned(), "the JSON is broken"),
        (with("output", json!(-1)), "wrong type"),
        (with("output", json!(u64::MAX)), "absurdly large"),
        (with("version", json!(null)), "no `version`"),
        (with("session", json!("")), "no `session`"),
        (with("occurred_at_ms", json!(0)), "`occurred_at_ms` is not valid"),
        (with("model", json!("x".repeat(2_000))), "`model` is not valid"),
        (with("rank", json!("Zé")), "`rank` is not valid"),
        (with("tags", json!("ana")), "`tags` is not valid"),
        ("x".repeat(3_000_000), "longer than 1 MB"),
    ];
    let lines = bad.iter().map(|(line, _)| line.clone()).chain([with("later_member", json!([1]))]);
    let (home, outcome) = imported(&[Vec::from_iter(lines).join("\n").as_bytes()]);
    for (index, (line, (_, expected))) in outcome.stderr.lines().zip(&bad).enumerate() {
        assert!(
            line.starts_with(&format!("error: f0:{}: ", index + 1)) && line.contains(expected),
            "{line}"
        );
    }
    assert_eq!((outcome.code, &*outcome.stdout), (Some(1), "1 new call, 11 bad and left out.\n"));
    assert_eq!(home.rows("steps").len(), 1);
}

#[test]
fn a_newer_version_is_refused_and_other_files_are_read() {
    let home = Home::sample();
    let newer_csv = home.stdout("export --format csv").replace("\n1,turn,", "\n2,turn,x");
    let files = [r#"{"version":2,"output":{"text":1}}"#, &newer_csv, &home.stdout("export")];
    let (copy, outcome) = imported(&files.map(str::as_bytes));
    assert_eq!((outcome.code, outcome.stderr.matches("have version 2").count()), (Some(1), 2));
    assert_eq!(copy.stdout("daily"), home.stdout("daily"));
}

#[test]
fn two_people_share_one_repository_and_no_home_is_named() {
    let team = Home::empty();
    for (user, folder) in [("ana", "/home/lima/src/shop"), ("bo", r"C:\Users\lind\store")] {
        let home = Home::sample_with(|call| {
            call.step_ref += user;
            let labels = Arc::make_mut(&mut call.labels);
            labels.session += user;
            (labels.project, labels.origin) =
                (Some(folder.into()), Some("git.example/a/shop".into()));
        });
        let export = home.stdout(&format!("export --tag user={user}"));
        assert!(!export.contains("lima") && !export.contains("lind"));
        assert!(export.lines().all(|line| line.contains(r#""repository":"git.example/a/shop""#)));
        team.write("export", export);
        let mut import = team.command(STEPFEED);
        import.args(["import", "--db", "store.db", "--tag", "user=nobody,ci=no"]);
        assert_eq!(
            Outcome::of(import.stdin(File::open(team.path("export")).unwrap())).code,
            Some(0)
        );
    }
    assert_eq!(team.rows("monthly --by project").len(), 1);
    let people = team.rows("monthly --by tag:user --tag ci=no");
    let mut names = Vec::from_iter(people.iter().map(|row| row["tag:user"].as_str().unwrap()));
    names.sort_unstable();
    assert_eq!(names, ["ana", "bo"]);
    let steps = people[0]["steps"].as_u64().unwrap() as usize;
    assert_eq!(team.rows("steps --tag user=bo").len(), steps);
    let leaving = team.rows("export --only-tag user=bo --tag user=me");
    assert!(!leaving.is_empty() && leaving.iter().all(|it| it["tags"] == "ci=no,user=bo"));
}

#[test]
fn the_settings_tag_the_history_and_keep_their_password() {
    let home = Home::sample_with(|call| {
        let folder = if call.labels.harness == "codex" { "/work/api" } else { "/own/blog" };
        Arc::make_mut(&mut call.labels).project = Some(folder.into());
    });
    home.write(
        "c.toml",
        "tags = { user = 'ana', use = 'own' }\n[folder_tags.'/work']\nuse = 'work'",
    );
    let work = home.rows("steps --config c.toml --tag use=work,user=ana");
    assert!(!work.is_empty() && work.len() == home.rows("steps --harness codex").len());
    assert_eq!(home.rows("steps --tag use=work").len(), work.len());

    for (settings, expected) in [
        ("clickhouse_password = 5318008", "in quotes"),
        ("[tags]\nclickhouse_password = '5318008'", "above the first [table]"),
        ("tags = { user = 'a,b' }", "comma"),
    ] {
        home.write("c.toml", settings);
        let Outcome { code, stdout, stderr } = home.run("export --config c.toml");
        assert!(code == Some(1) && stdout.is_empty() && stderr.contains(expected), "{stderr}");
        assert!(!stderr.contains("5318008"));
    }
}

#[test]
fn a_dry_run_needs_no_server_and_a_password_stays_out_of_an_address() {
    let home = Home::sample();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let outcome = home.run(&format!("push http://{address}/team --dry-run"));
    assert_eq!(outcome.stdout, home.stdout("export"));
    assert!(outcome.stderr.starts_with("This would send "));

    let outcome = home.run(&format!("push http://ana:hunter2@{address}/team"));
    assert!(outcome.code == Some(2) && !outcome.stderr.contains("hunter2"));
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
    assert_eq!(home.run_bare("import x --home .", &[]).code, Some(2));
}

#[test]
fn the_manual_names_every_member() {
    let manual = include_str!("../../../docs/export.md");
    let csv = Home::sample().stdout("export --format csv");
    for member in csv.lines().next().unwrap().split(',') {
        assert!(manual.contains(&format!("`{member}`")), "{member}");
    }
}
