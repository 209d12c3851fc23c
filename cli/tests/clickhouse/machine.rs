//! A user's machine: a scratch home, whose store is the default one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use stepfeed_bench::corpus::{self, Agent, Spec};
use tempfile::TempDir;

use crate::server::Server;

pub(crate) struct Machine {
    home: TempDir,
    pub(crate) variables: Vec<(&'static str, String)>,
}

impl Machine {
    pub(crate) fn empty() -> Self {
        Self { home: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// With the readers' cases, or with each `*/home` below `STEPFEED_TEST_HOMES`.
    pub(crate) fn with_cases() -> Self {
        let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../harnesses/tests/cases");
        let cases = PathBuf::from(std::env::var_os("STEPFEED_TEST_HOMES").unwrap_or(own.into()));
        let homes = cases.read_dir().unwrap().map(|entry| entry.unwrap().path().join("home"));
        let machine = Self::empty();
        machine.configure(&format!(
            "homes = {}",
            json!(Vec::from_iter(homes.filter(|it| it.is_dir())))
        ));
        machine
    }

    pub(crate) fn with_calls(calls: usize) -> Self {
        let machine = Self::empty();
        let spec = Spec { body_scale: 0.0, calls, ..Spec::new(Agent::Pi, 1) };
        corpus::generate(&spec, machine.home.path()).unwrap();
        machine
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn configure(&self, settings: &str) {
        fs::create_dir_all(self.path(".config/stepfeed")).unwrap();
        fs::write(self.path(".config/stepfeed/config.toml"), settings).unwrap();
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stepfeed"));
        command
            .env_clear()
            .env("HOME", self.home.path())
            .env("TZ", "UTC")
            .envs(self.variables.clone());
        command.current_dir(self.home.path()).args(words.split_whitespace());
        command
    }

    #[track_caller]
    fn output(&self, words: &str, code: i32) -> [String; 2] {
        let output = self.command(words).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(code), "{words}: {}", texts[1]);
        texts
    }

    #[track_caller]
    pub(crate) fn run(&self, words: &str) -> String {
        let [stdout, _] = self.output(words, 0);
        stdout
    }

    /// Checks that the command fails with these words in its message, and returns that.
    #[track_caller]
    pub(crate) fn fails(&self, words: &str, expected: &str) -> String {
        let [_, stderr] = self.output(words, 1);
        assert!(stderr.contains(expected) && stderr.lines().count() == 1, "{stderr}");
        stderr
    }

    pub(crate) fn rows(&self, words: &str) -> Vec<Value> {
        let lines = self.run(&format!("{words} --format ndjson"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks that the reports are equal, but for the home's name, what could not be read, and
    /// what depends on the time of asking.
    #[track_caller]
    pub(crate) fn assert_reports_as(&self, original: &Self) {
        for report in ["daily", "sessions", "breaks", "limits"] {
            let [ours, theirs] =
                [self, original].map(|it| Vec::from_iter(it.rows(report).iter().map(comparable)));
            assert_eq!(ours.len(), theirs.len(), "{report}");
            ours.iter()
                .zip(&theirs)
                .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{report}"));
        }
    }

    /// Checks the view's sums against the daily report's.
    #[track_caller]
    pub(crate) fn assert_sums_of(&self, server: &Server) {
        let sums = server.rows(
            "SELECT toDate(occurred_at) AS day, count(prompt) AS steps, sum(input) AS input_, \
            sum(cache_read) AS cache_read_, sum(cache_write) AS cache_write_, sum(output) AS output_, \
            sum(cost_usd) AS cost_usd_, countIf(cause != '') AS breaks, \
            sum(lost_tokens) AS lost_tokens_, sum(wasted_usd) AS wasted_usd_ \
            FROM stepfeed_calls WHERE kind != 'limit_hit' GROUP BY day ORDER BY day",
        );
        let days = self.rows("daily");
        assert_eq!(sums.len(), days.len());
        for (sums, day) in sums.iter().zip(&days) {
            for (name, sum) in sums.as_object().unwrap().iter().filter(|(name, _)| *name != "day") {
                let [sum, expected] =
                    [sum, &day[name.trim_end_matches('_')]].map(|it| it.as_f64().unwrap_or(0.0));
                assert!((sum - expected).abs() < 1e-7, "{name}: {sums} and {day}");
            }
        }
    }
}

fn comparable(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let is_local = |name: &str| {
                matches!(name, "partial" | "cost_per_hour_usd" | "full_at_ms")
                    || name.starts_with("projected_")
            };
            let kept = members.iter().filter(|(name, _)| !is_local(name));
            kept.map(|(name, value)| (name.clone(), comparable(value))).collect()
        }
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::String(path) if path.starts_with("/home/") || path.starts_with("/Users/") => {
            json!(Path::new("~").iter().chain(Path::new(path).iter().skip(3)).collect::<PathBuf>())
        }
        other => other.clone(),
    }
}
