//! A scratch home with a store of its own, and the command run in it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use stepfeed_feed::Feed;
use stepfeed_harnesses::Call;
use stepfeed_insight::demo;
use tempfile::TempDir;

/// 2026-12-20 12:00 UTC.
pub(crate) const NOW_MS: u64 = 1_797_768_000_000;
/// Every report, as it runs on the sample.
pub(crate) const REPORTS: [&str; 9] = [
    "report",
    "breaks",
    "sessions",
    "session 7c41",
    "daily",
    "weekly --by model",
    "monthly --by project",
    "daily --by harness",
    "status",
];

/// The reports that are tables.
pub(crate) fn tables() -> impl Iterator<Item = &'static str> {
    REPORTS.into_iter().filter(|&words| words != "status")
}

pub(crate) struct Home(TempDir);

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Home {
    pub(crate) fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The sample as of [`NOW_MS`], so that its dates and prices never move.
    pub(crate) fn sample() -> Self {
        Self::sample_with(|_| {})
    }

    pub(crate) fn sample_with(change: impl FnMut(&mut Call)) -> Self {
        let (home, mut calls) = (Self::empty(), demo::sessions(NOW_MS).concat());
        calls.iter_mut().for_each(change);
        Feed::open(home.path("store.db")).unwrap().insert(calls).unwrap();
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs the command with these words alone, and this as the user's home.
    pub(crate) fn run_bare(&self, words: &str, variables: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stepfeed"));
        command.env_clear().current_dir(self.0.path()).envs(variables.iter().copied());
        for name in ["HOME", "USERPROFILE", "APPDATA"] {
            command.env(name, self.0.path());
        }
        let output = command.args(words.split_whitespace()).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { code: output.status.code(), stdout, stderr }
    }

    pub(crate) fn run(&self, words: &str) -> Outcome {
        self.run_bare(&format!("{words} --home . --db store.db --timezone UTC"), &[])
    }

    /// The output of a run that succeeds without a warning.
    #[track_caller]
    pub(crate) fn stdout(&self, words: &str) -> String {
        let Outcome { code, stdout, stderr } = self.run(words);
        assert_eq!((code, stderr.as_str()), (Some(0), ""), "{words}");
        stdout
    }

    pub(crate) fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{words} --format json"))).unwrap()
    }

    pub(crate) fn rows(&self, words: &str) -> Vec<Value> {
        let lines = self.stdout(&format!("{words} --format ndjson"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
