//! The repository, branch and origin of a call.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use stepfeed_harnesses::Labels;

use crate::scratch::Scratch;
use crate::support::{lines, response};

const URL: &str = "https://dev:s3cret@example.com/acme/shop.git";

/// A repository `shop` on the branch `main` since 1970, with the worktree `elsewhere/fix`.
fn with_repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "shop/.git/config",
        format!("[core]\n\turl = no\n[remote \"origin\"]\n\turl = {URL}\n"),
    );
    scratch.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    set_checkout_time(&scratch, 0);
    scratch.write("shop/.git/worktrees/fix/HEAD", "4f2a\n");
    scratch.write("elsewhere/fix/.git", "gitdir: ../../shop/.git/worktrees/fix\n");
    scratch
}

fn set_checkout_time(scratch: &Scratch, seconds: u64) {
    let head = File::options().write(true).open(scratch.path("shop/.git/HEAD")).unwrap();
    head.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

/// Writes a session with a call in each folder, and returns the labels of its last.
fn work_in(scratch: &Scratch, slug: &str, folders: &[&str]) -> Labels {
    let records = (1..).zip(folders).map(|(number, folder)| {
        let mut record = response(number);
        record["cwd"] = json!(scratch.path(folder));
        record
    });
    scratch.write(format!(".claude/projects/{slug}/s.jsonl"), lines(records));
    (*scratch.calls().pop().unwrap().labels).clone()
}

#[test]
fn a_subfolder_or_a_worktree_is_its_repository() {
    for (folder, branch) in
        [("shop", Some("main")), ("shop/deleted/1", Some("main")), ("elsewhere/fix/src", None)]
    {
        let scratch = with_repository();
        let labels = work_in(&scratch, "p", &[folder, "elsewhere"]);
        assert_eq!(labels.project.map(Into::into), Some(scratch.path("shop")), "{folder}");
        assert_eq!(labels.origin.as_deref(), Some("example.com/acme/shop"));
        assert_eq!((labels.is_repository, labels.branch.as_deref()), (Some(true), branch));
    }
}

#[test]
fn a_branch_that_was_checked_out_later_is_not_the_calls() {
    let scratch = with_repository();
    set_checkout_time(&scratch, 4_000_000_000);
    assert_eq!(work_in(&scratch, "p", &["shop"]).branch, None);
}

#[test]
fn a_worktree_that_is_deleted_and_read_again_keeps_its_repository() {
    let scratch = with_repository();
    work_in(&scratch, "p", &["elsewhere/fix"; 2]);
    fs::remove_dir_all(scratch.path("elsewhere")).unwrap();
    work_in(&scratch, "p", &["elsewhere/fix"]);
    let shop = scratch.path("shop");
    assert!(scratch.calls().iter().all(|call| call.labels.project.as_deref() == shop.to_str()));
}

#[test]
fn a_transcript_that_begins_after_a_cd_has_the_sessions_folder() {
    let scratch = Scratch::new();
    let notes = scratch.path("my notes").display().to_string();
    let slug = notes.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    assert_eq!(work_in(&scratch, &slug, &["my notes/2027"]).project, Some(notes));
}

#[test]
fn codex_gives_the_branch_and_the_origin_and_never_the_credentials() {
    let (scratch, at) = (Scratch::new(), "2026-12-11T14:40:00Z");
    let header =
        json!({"id": "t", "cwd": "/gone", "git": {"branch": "fix", "repository_url": URL}});
    let count = json!({"type": "token_count", "info": {"last_token_usage": {"input_tokens": 5}}});
    let records = [("session_meta", header), ("event_msg", count)]
        .map(|(kind, payload)| json!({"timestamp": at, "type": kind, "payload": payload}));
    scratch.write(".codex/sessions/a.jsonl", lines(records));
    let labels = scratch.calls().remove(0).labels;
    assert_eq!(
        (labels.branch.as_deref(), labels.origin.as_deref()),
        (Some("fix"), Some("example.com/acme/shop"))
    );
    let sessions = scratch.read();
    assert!(
        sessions.positions().all(|(_, it)| !String::from_utf8_lossy(&it.state).contains("s3cret"))
    );
}

#[test]
fn a_body_in_geminis_note_is_no_project() {
    let chat = r#"{"sessionId": "s", "messages": [
        {"id": "a", "type": "gemini", "timestamp": "2026-12-20T12:00:00Z", "tokens": {"input": 9}}]}"#;
    for (note, expected) in [("/src/shop".to_owned(), Some("/src/shop")), ("x".repeat(1_025), None)]
    {
        let home = Scratch::new();
        home.write(".gemini/tmp/p/chats/session-1.json", chat);
        home.write(".gemini/tmp/p/.project_root", note);
        assert_eq!(home.calls()[0].labels.project.as_deref(), expected);
    }
}
