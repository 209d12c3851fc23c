//! Names as people type them, and narrowing.

use stepfeed_insight::{
    Analyst, Field, Filter, GroupTally, Labels, Problem, Selection, SessionTally, TimeZone, demo,
};

use crate::session::{SONNET, START_MS, Session, text};

fn filter(values: &[(&str, &str)]) -> Filter {
    Selection::parse(values.iter().copied(), START_MS, &TimeZone::UTC).unwrap().filter
}

/// Each case is what was typed, what was recorded, and whether the one means the other.
fn check(name: &str, cases: &[(&str, &str, bool)]) {
    for &(typed, recorded, is_meant) in cases {
        let mut labels = Labels::default();
        [labels.project, labels.model, labels.agent_version] = [recorded; 3].map(text);
        assert_eq!(filter(&[(name, typed)]).selects(&labels, 0), is_meant, "{typed} {recorded}");
    }
}

#[test]
fn a_project_is_a_run_of_folders_or_the_start_of_a_path() {
    check(
        "project",
        &[
            ("shop", "/src/Shop/api", true),
            ("shop", "/src/workshop", false),
            ("src/shop/", r"C:\src\shop", true),
            ("/home/me", "/home/me/app", true),
            ("/app", "/home/me/app", false),
            ("=/home/me", "/home/me/app", false),
            ("ünï", "/src/Ünï", true),
            ("U\u{308}ni\u{308}", "/src/Ünï", true),
            ("uni", "/src/Ünï", false),
            ("a,b", "/src/a,b", true),
        ],
    );
}

#[test]
fn a_model_is_a_family_or_one_model() {
    check(
        "model",
        &[
            ("Opus", "claude-opus-4-5", true),
            ("haiku,opus", "claude-opus-4-5", true),
            ("opus-4.5", "anthropic/claude-opus-4-5-20251101", true),
            ("opus-4", "claude-opus-4-5", false),
            ("gpt-5", "gpt-5-2025-08-07", true),
            ("gpt-5", "gpt-5-mini", false),
            ("gpt-5", "gpt-5.5", false),
        ],
    );
    check("version", &[("2.1", "2.1.76", true), ("2.1", "2.10.1", false), ("1", "2.1", false)]);
}

#[test]
fn nothing_that_says_nothing_is_taken() {
    let problem =
        |name: &str, value| Selection::parse([(name, value)], 0, &TimeZone::UTC).unwrap_err();
    for &name in Selection::NAMES {
        assert_eq!(
            (problem(name, " ").name, problem(name, "").problem),
            (name.into(), Problem::Empty)
        );
    }
    for (name, value) in [("project", "//"), ("project", r"C:\"), ("model", "-"), ("session", ":")]
    {
        assert_eq!(problem(name, value).problem, Problem::TooWide(value.into()));
    }
    assert_eq!(problem("colour", "red").problem, Problem::UnknownName);
}

#[test]
fn narrowing_never_widens() {
    let history = demo::sessions(START_MS);
    let steps = |filter| {
        let Ok(tree) =
            Analyst::default().with_filter(filter).view_of(&history, &SessionTally::default());
        tree.totals().steps
    };
    let (codex, both) = (filter(&[("harness", "codex")]), filter(&[("harness", "codex,gemini")]));
    assert!(steps(both.clone()) > steps(codex.clone()));
    assert_eq!(steps(codex.clone().and(both)), steps(codex.clone()));
    assert_eq!(steps(codex.and(filter(&[("harness", "gemini")]))), 0);
}

#[test]
fn each_group_can_be_selected_exactly() {
    let (history, by) = (demo::sessions(START_MS), [Field::Project, Field::Model, Field::Effort]);
    let groups =
        |filter| Analyst::default().with_filter(filter).view(GroupTally::new(&by), &history);
    for row in groups(Filter::default()) {
        let values = by.iter().zip(&row.group).map(|(field, it)| field.exactly(it.as_deref()));
        assert_eq!(groups(Selection::parse(values, 0, &TimeZone::UTC).unwrap().filter), [row]);
    }
}

#[test]
fn a_sessions_model_is_the_one_that_cost_most() {
    let session = Session::on(SONNET).writes(0, 50_000);
    let session = session.label(|it| it.model = text("claude-haiku-4-5")).writes(0, 60_000);
    let tree = Analyst::default().view(SessionTally::default(), [session]);
    assert_eq!(tree.rows[0].model_label().unwrap(), format!("{SONNET} +1"));
}

#[test]
fn a_tag_is_selected_by_name_and_value() {
    let labels = Labels { tags: text("team=core,user=Ana"), ..Labels::default() };
    for (name, typed, is_selected) in [
        ("tag", "User=ana", true),
        ("tag", "user=an", false),
        ("tag", "user=bo,ana,team=core", true),
        ("tag", "user=ana,team=web", false),
        ("tag", "ci==", true),
        ("tag:user", "=ana", false),
        ("tag:user", "=Ana", true),
    ] {
        assert_eq!(filter(&[(name, typed)]).selects(&labels, 0), is_selected, "{typed}");
    }
    let parse = |name, text| Selection::parse([(name, text)], 0, &TimeZone::UTC);
    for typed in ["ana", "user=", "=ana", "a b=c"] {
        assert!(parse("tag", typed).is_err(), "{typed}");
    }
    assert_eq!(parse("by", "Tag:User").unwrap().by[0].to_string(), "tag:user");
}
