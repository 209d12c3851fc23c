//! The examples of `docs/runners.md`, against a real server.

use std::fs;

use crate::process::{Home, Process};

/// Runs the page's example in one language, and returns what it prints.
fn run(language: &str, program: &str, file: &str) -> Vec<String> {
    let page = include_str!("../../../docs/runners.md");
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    let home = Home::new();
    fs::write(home.path(file), rest.split_once("```").unwrap().0).unwrap();

    let server = home.stepfeed("serve --listen 0");
    let line = server.out.line();
    let url = &line[line.find("http://").unwrap()..];
    let mut example = Process::start(home.command(program).args([file, url]));
    assert_eq!(example.ending(), (Some(0), String::new()));
    example.out.rest()
}

/// Each step after the first loses 20,000 tokens. For Sonnet they are written at $3.75 a million
/// and could have been read at $0.30. For GPT-5 they cost $1.25, and could have cost $0.125.
fn expected() -> Vec<&'static str> {
    [["claude-sonnet-4-5: system_changed, $0.07"; 4], ["gpt-5: system_changed, $0.02"; 4]].concat()
}

#[test]
#[ignore = "needs Python"]
fn python_is_told_of_the_time_in_its_system_prompt() {
    assert_eq!(run("python", "python3", "announce.py"), expected());
}

#[test]
#[ignore = "needs Node"]
fn javascript_is_told_the_same() {
    assert_eq!(run("js", "node", "announce.mjs"), expected());
}
