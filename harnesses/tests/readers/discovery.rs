//! Where stores are looked for.

use std::path::Path;

use stepfeed_harnesses::{Home, ReadError, Stores};

use crate::scratch::{Scratch, read, rows};
use crate::support::{Files, case, responses};

#[test]
fn a_variable_moves_an_agents_store() {
    for (name, folder, variable, value) in [
        ("claude-code-v1-0", ".claude", "CLAUDE_CONFIG_DIR", "~/moved"),
        ("cline-fork", ".cline", "CLINE_DIR", "~/moved"),
        ("cline-fork", ".cline/data", "CLINE_DATA_DIR", "~/moved"),
        ("cline-fork", ".cline/data/sessions", "CLINE_SESSION_DATA_DIR", "~/moved"),
        ("copilot-subagent", ".copilot", "COPILOT_HOME", "~/moved"),
        ("goose-ledger", ".local/share", "XDG_DATA_HOME", "~/moved"),
        ("kilo-early", ".local/share", "XDG_DATA_HOME", "~/moved"),
        ("openclaw-gateway", ".openclaw", "OPENCLAW_STATE_DIR", "~/moved"),
        ("openclaw-relayed", "", "OPENCLAW_HOME", "~/moved"),
        ("qwen-fork", ".qwen", "QWEN_HOME", "~/moved"),
        ("qwen-fork", ".qwen", "QWEN_RUNTIME_DIR", "~/moved"),
        ("codex-archived", ".codex", "CODEX_HOME", "~/moved"),
        ("gemini-subagent", "", "GEMINI_CLI_HOME", "~/moved"),
        ("kimi-py-subagent", ".kimi", "KIMI_SHARE_DIR", "~/moved"),
        ("kimi-code-early", ".kimi-code", "KIMI_CODE_HOME", "~/moved"),
        ("opencode-v2-fork", ".local/share", "XDG_DATA_HOME", "~/moved"),
        ("opencode-v2-fork", ".local/share/opencode", "OPENCODE_DB", "../../../moved/opencode.db"),
        ("pi-fork", ".pi/agent", "PI_CODING_AGENT_DIR", "~/moved"),
        ("pi-fork", ".pi/agent/sessions", "PI_CODING_AGENT_SESSION_DIR", "~/moved"),
        ("omp-subagent-fork", ".omp", "PI_CONFIG_DIR", "moved"),
    ] {
        let case = case(name);
        let moved = |path: &Path| Path::new("moved").join(path.strip_prefix(folder).unwrap());
        let files: Files =
            case.files.into_iter().map(|(path, bytes)| (moved(&path), bytes)).collect();
        let scratch = Scratch::with(&files);
        scratch.write(".local/share/opencode/log", "");
        assert_eq!(scratch.rows(), [], "{variable}");

        let home = Home::at(scratch.path("")).with_variables([(variable, value)]);
        assert_eq!(rows(&read(&Stores::discover(&home))).len(), case.steps.len(), "{variable}");
    }
}

#[test]
fn a_change_leads_to_its_source() {
    for (name, changed, source) in [
        ("opencode-live-wal", "opencode.db-wal", "opencode.db"),
        ("zoo-cli-condense", "history_item.json", "ui_messages.json"),
        ("pi-compaction", ".jsonl", ".jsonl"),
    ] {
        let files = case(name).files;
        let scratch = Scratch::with(&files);
        let path = |end| {
            scratch.path(files.keys().find(|it| it.to_str().unwrap().ends_with(end)).unwrap())
        };
        let found = scratch.stores().find_changed(&[path(changed)]);
        assert_eq!(Vec::from_iter(found.sources.into_iter().map(|it| it.path)), [path(source)]);
    }
}

#[test]
fn a_named_path_that_holds_nothing_known_is_refused() {
    let scratch = Scratch::new();
    scratch.write("notes/a.json", r#"{"hello": 1}"#);
    scratch.write("renamed.txt", responses([1]));
    let paths = ["missing", "notes", "notes/a.json", "renamed.txt"].map(|it| scratch.path(it));
    let sessions = read(&Stores::named(paths));
    let reasons: Vec<_> = sessions.refused().iter().map(|it| &it.reason).collect();
    assert!(matches!(
        reasons[..],
        [ReadError::Io(_), ReadError::UnknownFormat, ReadError::UnknownFormat]
    ));
    assert_eq!(rows(&sessions).len(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_loops_and_pipes_do_not_hang() {
    let scratch = Scratch::new();
    scratch.write(".claude/projects/shop/s1.jsonl", responses([1]));
    scratch.write("elsewhere/s2.jsonl", responses([2]));
    for (link, target) in [
        (".claude/projects/linked", "elsewhere"),
        (".claude/projects/shop/up", ".claude/projects"),
        (".claude/projects/shop/home", ""),
        ("elsewhere/back", ".claude/projects/shop"),
        (".claude/projects/shop/self.jsonl", ".claude/projects/shop/self.jsonl"),
    ] {
        std::os::unix::fs::symlink(scratch.path(target), scratch.path(link)).unwrap();
    }
    let pipe = scratch.path(".claude/projects/shop/pipe.jsonl");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());

    assert_eq!(scratch.refs(), ["m1", "m2"]);
    let sessions = scratch.read();
    let refused = sessions.refused();
    assert!(refused.iter().any(|it| it.path == pipe && matches!(it.reason, ReadError::NotAFile)));
}
