//! The manual's examples run and show true figures, its lists are whole, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use stepfeed_harnesses::KNOWN_AGENTS;

use crate::home::{Home, Outcome, REPORTS, STEPFEED};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(page: &str) -> String {
    fs::read_to_string(root().join(page)).unwrap()
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

/// The Markdown files at the top and in `docs`, and each crate's README.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let readmes = entries(root()).map(|folder| folder.join("README.md"));
    let files = entries(root()).chain(entries(root().join("docs"))).chain(readmes);
    files.filter(|path| path.extension() == Some("md".as_ref()) && path.is_file()).map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

/// The content of each fenced block of one language.
fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// Runs a command as a page writes it, less `stepfeed`, and returns what it prints.
#[track_caller]
fn run(home: &Home, command: &str) -> String {
    let (words, stdin) = command.split_once("<<<").unwrap_or((command, ""));
    home.write("stdin", stdin.trim().trim_matches('\''));
    let words = words.split(['#', '>']).next().unwrap_or_default().split_whitespace();
    let stdin = fs::File::open(home.path("stdin")).unwrap();
    let outcome = Outcome::of(home.command(STEPFEED).args(words).stdin(stdin));
    assert_eq!(outcome.code, Some(0), "{command}: {}", outcome.stderr);
    outcome.stdout
}

/// A line's words, less what moves with the clock: the sample always ends a minute ago. That is
/// dates, times of day, countdowns, and the part `| $1.00 today`.
fn steady_words(line: &str) -> Vec<&str> {
    let is_made_of = |word: &str, marks: &str| {
        word.starts_with(|it: char| it.is_ascii_digit() || it == '~')
            && word.chars().all(|it| it.is_ascii_digit() || marks.contains(it))
    };
    let mut kept = Vec::new();
    for word in line.split_whitespace().map(|word| word.trim_end_matches([',', '.'])) {
        let is_moment = is_made_of(word, "-:") && word.contains(['-', ':']);
        let is_duration = is_made_of(word, "~") || ["h", "min", "s"].contains(&word);
        if word == "today" {
            kept.truncate(kept.len().saturating_sub(2));
        } else if !(is_moment || is_duration && kept.last() == Some(&"in")) {
            kept.push(word);
        }
    }
    kept
}

#[test]
fn each_command_on_the_sample_succeeds() {
    let mut ran = 0;
    for (_, text) in pages() {
        let commands = text.lines().filter_map(|line| line.strip_prefix("stepfeed "));
        // `serve` does not end by itself, and its walk-through has a test of its own.
        for command in commands.filter(|it| it.contains("--demo") && !it.starts_with("serve")) {
            run(&Home::empty(), command);
            ran += 1;
        }
    }
    assert!(ran >= 5);
}

/// A page may leave lines out, but those that it shows must come in that order.
#[test]
fn the_output_that_is_shown_for_the_sample_is_what_is_printed() {
    let mut compared = 0;
    for (page, text) in pages() {
        let examples = blocks(&text, "console").flat_map(|it| it.split("\n$ stepfeed ").skip(1));
        for (command, shown) in examples.filter_map(|example| example.split_once('\n')) {
            if !command.contains("--demo") {
                continue;
            }
            let output = run(&Home::empty(), command);
            let mut printed = output.lines().map(steady_words);
            for line in shown.lines().filter(|line| !["", "…"].contains(line)) {
                let is_printed = printed.any(|words| words == steady_words(line));
                assert!(is_printed, "{page:?}: `{command}` lacks\n{line}\nin\n{output}");
                compared += 1;
            }
        }
    }
    assert!(compared >= 20);
}

#[test]
fn the_example_settings_and_prices_are_accepted() {
    let home = Home::empty();
    for (page, language, option) in
        [("docs/settings.md", "toml", "--config"), ("docs/prices.md", "json", "--prices")]
    {
        for example in blocks(&read(page), language) {
            home.write("example", example);
            assert!(run(&home, &format!("--demo {option} example")).starts_with("Spent $"));
        }
    }
}

#[test]
fn each_column_of_the_reports_is_documented() {
    let (home, manual) = (Home::sample(), String::from_iter(pages().map(|(_, text)| text)));
    for words in REPORTS.into_iter().chain(["limits", "steps"]) {
        let csv = home.stdout(&format!("{words} --format csv"));
        for column in csv.lines().next().unwrap().split(',') {
            assert!(manual.contains(&format!("`{column}`")), "{words}: {column}");
        }
    }
}

#[test]
fn the_readme_names_every_agent_and_page() {
    let readme = read("README.md");
    let prose = Vec::from_iter(readme.split_whitespace()).join(" ");
    assert!(prose.contains(&format!("{} agents", KNOWN_AGENTS.len())));
    for agent in KNOWN_AGENTS {
        assert!(prose.contains(agent.name), "{}", agent.name);
    }
    for page in entries(root().join("docs")).filter(|it| it.extension() == Some("md".as_ref())) {
        let name = page.file_name().unwrap().display();
        assert!(readme.contains(&format!("](docs/{name})")), "{name}");
    }
}

#[test]
fn the_changelog_has_the_version_of_each_spec() {
    let changelog = read("CHANGELOG.md");
    for spec in ["feed", "verdict", "runner-ids", "zoo"].map(|it| format!("docs/spec-{it}.md")) {
        let text = read(&spec);
        let (version, _) = text.split_once("Version ").unwrap().1.split_once(". ").unwrap();
        assert!(changelog.contains(&format!("]({spec}) | {version} |")), "{spec}: {version}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -".contains(*it));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            if !heading.is_empty() {
                let target = fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|line| anchor(line) == heading), "{page:?}: {link}");
            }
        }
    }
}
