//! The manual's examples run, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::home::Home;

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name)));
    pages.filter(|path| path.extension() == Some("md".as_ref())).map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

#[test]
fn each_command_on_the_sample_succeeds() {
    let mut ran = 0;
    for (page, text) in pages() {
        let commands = text.lines().filter_map(|line| line.strip_prefix("stepfeed "));
        let words = commands.filter_map(|command| command.split(['#', '>']).next());
        // `serve` does not end by itself, and its walk-through has a test of its own.
        for words in words.filter(|it| it.contains("--demo") && !it.starts_with("serve")) {
            let outcome = Home::empty().run_bare(words, &[]);
            assert_eq!(outcome.code, Some(0), "{page:?}: {words}: {}", outcome.stderr);
            ran += 1;
        }
    }
    assert!(ran >= 5);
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
