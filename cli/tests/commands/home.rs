//! A scratch home with a store of its own, and the command run in it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use stepfeed_feed::Feed;
use stepfeed_harnesses::Call;
use stepfeed_insight::demo;
use tempfile::TempDir;

pub(crate) const STEPFEED: &str = env!("CARGO_BIN_EXE_stepfeed");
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

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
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

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A program that has this as its folder and as the user's home, and no other environment.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.0.path());
        command.envs(["HOME", "USERPROFILE", "APPDATA"].map(|name| (name, self.0.path())));
        command
    }

    /// Runs the command with these words alone.
    pub(crate) fn run_bare(&self, words: &str, variables: &[(&str, &str)]) -> Outcome {
        let mut command = self.command(STEPFEED);
        Outcome::of(command.envs(variables.iter().copied()).args(words.split_whitespace()))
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
