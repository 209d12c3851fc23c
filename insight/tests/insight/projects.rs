//! Which project a folder belongs to when `.git` cannot tell any more.

use std::sync::Arc;

use stepfeed_insight::{Call, Labels, ProjectNames, Projects, SessionInfo};

/// A session of one call for each of `FOLDER`, `FOLDER on BRANCH`, `FOLDER from ORIGIN`,
/// `FOLDER repository` and `FOLDER plain`; the last two as `.git` showed them.
fn call(index: usize, words: &str) -> Call {
    let mut labels = Labels::new("pi", index.to_string());
    let words: Vec<_> = words.split(' ').collect();
    labels.project = Some(words[0].into());
    match words[1..] {
        ["on", branch] => labels.branch = Some(branch.into()),
        ["from", origin] => labels.origin = Some(origin.into()),
        [kind] => labels.is_repository = Some(kind == "repository"),
        _ => {}
    }
    Call { occurred_at_ms: index as u64, labels: Arc::new(labels), ..Call::default() }
}

#[track_caller]
fn check(expected: &[(&str, &str)]) {
    let sessions = expected.iter().enumerate().map(|(index, (words, _))| [call(index, words)]);
    let sessions: Vec<_> = sessions.collect();
    let infos: Vec<_> = sessions.iter().filter_map(|calls| SessionInfo::of(calls)).collect();
    for projects in [Projects::of(&infos), Projects::of(infos.iter().rev())] {
        for (calls, (words, project)) in sessions.iter().zip(expected) {
            let found = projects.assign(calls)[0].labels.project.clone();
            assert_eq!(found.as_deref(), Some(*project), "{words}");
        }
    }
}

#[test]
fn deleted_worktrees_belong_to_their_repository() {
    let folders = [
        "/home/dev/orchard/",
        "/home/dev/orchard/.claude/worktrees/calm-pear",
        "/home/dev/orchard/.worktrees/fix/1/src",
        "/home/dev/orchard/worktrees/fix",
        "/home/dev/orchard.worktrees/fix",
        "/home/dev/.codex/worktrees/4f2a/orchard/api",
        "/home/dev/.t3/worktrees/orchard/t3code-0a1b",
        "/home/dev/.cursor/worktrees/orchard/abc",
        "/home/dev/.claude-worktrees/orchard/calm-pear",
        "/home/dev/conductor/workspaces/orchard/lima",
    ];
    check(&folders.map(|folder| (folder, "/home/dev/orchard")));
    check(&[
        ("c:/Users/dev/orchard/.worktrees/fix", r"C:\Users\dev\orchard"),
        (r"C:\Users\dev\.codex\worktrees\4f2a\orchard", r"C:\Users\dev\orchard"),
    ]);
}

#[test]
fn worktrees_stay_together_and_apart_if_their_repository_is_in_doubt() {
    check(&[
        ("/home/dev/work/api", "/home/dev/work/api"),
        ("/home/dev/oss/api from example.com/oss/api", "/home/dev/oss/api"),
        ("/home/dev/.codex/worktrees/1/api", "/home/dev/.codex/worktrees/api"),
        ("/home/dev/.codex/worktrees/2/api", "/home/dev/.codex/worktrees/api"),
        ("/home/dev/.codex/worktrees/3/api from example.com/oss/api", "/home/dev/oss/api"),
        ("/home/other/shop", "/home/other/shop"),
        ("/home/dev/.t3/worktrees/shop/a", "/home/dev/.t3/worktrees/shop"),
    ]);
}

#[test]
fn a_subfolder_belongs_to_a_repository_and_not_to_a_folder_of_repositories() {
    check(&[
        ("/home/dev on dotfiles", "/home/dev"),
        ("/home/dev/src on main", "/home/dev/src"),
        ("/home/dev/src/shop on main", "/home/dev/src/shop"),
        ("/home/dev/src/shop/api/1", "/home/dev/src/shop"),
        ("/home/dev/src/shop/vendor/lib repository", "/home/dev/src/shop/vendor/lib"),
        ("/home/dev/src/shop-2", "/home/dev/src/shop-2"),
        ("/home/dev/src/shop-2/docs", "/home/dev/src/shop-2"),
        ("/workspace/.worktrees/fix", "/workspace"),
        ("/workspace/api", "/workspace"),
        ("/home/dev/code/.claude/worktrees/fix", "/home/dev/code"),
        ("/home/dev/clients", "/home/dev/clients"),
        ("/home/dev/clients/acme on main", "/home/dev/clients/acme"),
        ("/home/dev/notes plain", "/home/dev/notes"),
        ("/home/dev/notes/deleted", "/home/dev/notes/deleted"),
    ]);
}

#[test]
fn clones_of_one_origin_are_one_project_and_two_origins_are_two() {
    check(&[
        ("/home/dev/shop from example.com/acme/shop", "/home/dev/shop"),
        ("/Users/dev/store from example.com/acme/shop", "/home/dev/shop"),
        ("/Users/dev/store/api", "/home/dev/shop"),
        ("/app from example.com/acme/one", "example.com/acme/one"),
        ("/app from example.com/acme/two", "example.com/acme/two"),
    ]);
}

#[test]
fn a_session_has_one_project() {
    let session = [call(0, "/src/shop"), call(0, "/src/shop/.worktrees/fix")];
    let calls = Projects::default().assign(&session);
    assert!(calls.iter().all(|call| call.labels.project.as_deref() == Some("/src/shop")));
}

#[test]
fn a_name_is_as_long_as_it_takes() {
    let projects = ["/api", "/a/x/api", "/b/x/api", "/b/y/api", "/shop", "/shop", "/"];
    let names = ProjectNames::among(projects);
    let expected = ["/api", "a/x/api", "b/x/api", "y/api", "shop", "shop", "/"];
    assert_eq!(projects.map(|project| names.get(project)), expected);
}

#[test]
fn an_imported_folder_joins_the_project_at_its_place_in_this_home() {
    check(&[
        ("/home/dev/src/shop on main", "/home/dev/src/shop"),
        ("~/src/shop/api", "/home/dev/src/shop"),
        (r"~\src\shop", "/home/dev/src/shop"),
        ("~/.codex/worktrees/4f2a/shop", "/home/dev/src/shop"),
        ("~/src/blog", "~/src/blog"),
        ("/home/dev/api from a.example/dev/api", "/home/dev/api"),
        ("~/api from a.example/bo/api", "~/api"),
    ]);
}
