//! Corpora are reproducible, well-formed, and hold what their truth says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use stepfeed_bench::corpus::{self, Agent, Cause, Error, Spec, Truth};
use stepfeed_harnesses::{Home, ReadOptions, Sessions, Stores};
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

fn small(agent: Agent, calls: usize) -> Spec {
    Spec { body_scale: 0.0, break_share: 0.6, ..Spec::new(agent, calls) }
}

fn generated(spec: &Spec) -> (TempDir, Truth) {
    let home = tempdir().unwrap();
    let truth = corpus::generate(spec, home.path()).unwrap();
    (home, truth)
}

fn files(agent: Agent, home: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(home.join(agent.store())).into_iter().map(|e| e.unwrap().into_path());
    paths
        .filter(|path| path.is_file())
        .map(|path| (path.strip_prefix(home).unwrap().to_owned(), fs::read(&path).unwrap()))
        .collect()
}

#[test]
fn every_known_agent_has_a_layout_that_reads_as_its_truth_before_and_after_a_new_call() {
    let known = stepfeed_harnesses::KNOWN_AGENTS.iter().map(|agent| agent.harness);
    assert_eq!(BTreeSet::from_iter(Agent::all().map(Agent::harness)), known.collect());
    for agent in Agent::all() {
        let (home, truth) =
            generated(&Spec { body_scale: 0.3, calls_per_session: 8, ..small(agent, 80) });
        let (stores, mut sessions) =
            (Stores::discover(&Home::at(home.path())), Sessions::default());
        let mut check = |truth: Truth| {
            sessions.update(&stores, ReadOptions::default());
            let steps: Vec<_> = sessions.iter().flatten().filter(|call| call.is_step()).collect();
            assert!(steps.iter().all(|call| call.labels.harness == agent.harness()), "{agent}");
            let read: u64 = steps.iter().filter_map(|call| call.tokens.cache_read).sum();
            let found = (sessions.iter().count(), steps.len() as u64, read);
            assert_eq!(
                found,
                (truth.sessions, truth.totals.calls, truth.totals.cache_read),
                "{agent}"
            );
        };
        check(truth);
        check(corpus::append_call(home.path()).unwrap());
    }
}

#[test]
fn a_seed_decides_every_byte() {
    for agent in Agent::all() {
        let [first, again, other] = [1, 1, 2].map(|seed| {
            let spec = Spec { seed, body_scale: 0.1, calls_per_session: 8, ..small(agent, 60) };
            files(agent, generated(&spec).0.path())
        });
        assert!(first == again, "{agent}");
        assert!(first != other, "{agent}");
    }
}

#[test]
fn full_sized_records_are_json_with_escapes() {
    for agent in Agent::all().filter(|agent| agent.usage_file_suffix().contains(".json")) {
        let (home, _) = generated(&Spec::new(agent, 60));
        let mut all = String::new();
        for (path, bytes) in files(agent, home.path()) {
            let text = String::from_utf8(bytes).unwrap();
            if path.extension().is_some() {
                let mut records = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
                assert!(records.all(|record| record.is_ok()), "{path:?}");
            }
            all += &text;
        }
        for escape in [r"\n", r#"\""#, r"\\", r"\u001b", "→"] {
            assert!(all.contains(escape), "{agent} lacks {escape}");
        }
    }
}

#[test]
fn the_size_of_bodies_changes_no_answer() {
    let (_, empty) = generated(&small(Agent::Pi, 300));
    let (_, full) = generated(&Spec { body_scale: 1.0, ..small(Agent::Pi, 300) });
    assert_eq!((empty.totals, empty.breaks), (full.totals, full.breaks));
}

#[test]
fn any_shape_has_exactly_its_calls_and_sessions() {
    for (calls, calls_per_session, sessions) in [(1, 65, 1), (650, 65, 10), (41, 2, 21), (9, 1, 9)]
    {
        let (home, truth) = generated(&Spec { calls_per_session, ..small(Agent::Codex, calls) });
        assert_eq!((truth.totals.calls, truth.sessions), (calls as u64, sessions));
        assert_eq!(files(Agent::Codex, home.path()).len(), sessions);
    }
}

#[test]
fn appending_grows_one_file_and_keeps_its_bytes() {
    for agent in [Agent::ClaudeCode, Agent::Codex, Agent::Gemini, Agent::Kimi, Agent::Pi] {
        let (home, mut truth) = generated(&Spec { body_scale: 0.1, ..small(agent, 140) });
        for _ in 0..3 {
            let before = files(agent, home.path());
            let grown = corpus::append_call(home.path()).unwrap();
            let mut after = files(agent, home.path());
            after.retain(|path, bytes| {
                path.extension() == Some("jsonl".as_ref()) && *bytes != before[path]
            });
            assert_eq!(after.len(), 1, "{agent}");
            assert!(after.iter().all(|(path, bytes)| bytes.starts_with(&before[path])));
            assert_eq!(grown.totals.calls, truth.totals.calls + 1);
            assert_eq!(grown.breaks, truth.breaks);
            assert_eq!(Truth::load(home.path()).unwrap(), grown);
            truth = grown;
        }
    }
}

#[test]
fn every_cause_is_planted_where_the_records_can_show_it() {
    use Cause::*;
    for agent in Agent::all() {
        let own: &[Cause] = match agent {
            Agent::ClaudeCode => {
                &[ToolsChanged, SystemChanged, MessagesChanged, SettingsChanged, AgentUpgraded]
            }
            Agent::Codex
            | Agent::Copilot
            | Agent::Kilo
            | Agent::Omp
            | Agent::Openclaw
            | Agent::OpenclawFiles
            | Agent::Opencode
            | Agent::Pi => &[SettingsChanged, ProviderMiss, ReasoningDropped],
            Agent::Gemini => &[ProviderMiss],
            Agent::CodexOld | Agent::Qwen => &[ProviderMiss, ReasoningDropped],
            _ => &[],
        };
        let expected = [Compacted, ModelChanged, Expired, Unexplained].iter().chain(own).copied();
        let (_, truth) = generated(&small(agent, 2000));
        let planted: BTreeSet<_> = truth.breaks.iter().map(|planted| planted.cause).collect();
        assert_eq!(planted, expected.collect(), "{agent}");
    }
}

/// pi's records are the plainest, and its sessions use both kinds of cache.
#[test]
fn the_breaks_are_the_losses_above_2048_tokens_and_5_percent() {
    let (home, truth) = generated(&small(Agent::Pi, 4000));
    let mut found = BTreeSet::new();
    for bytes in files(Agent::Pi, home.path()).into_values() {
        let mut entries =
            serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>().map(Result::unwrap);
        let session = entries.next().unwrap()["id"].as_str().unwrap().to_owned();
        let mut reusable = 0;
        for entry in entries.filter(|entry| entry["message"]["role"] == "assistant") {
            let [input, read, write] = ["input", "cacheRead", "cacheWrite"]
                .map(|class| entry["message"]["usage"][class].as_u64().unwrap());
            let lost = reusable.min(input + read + write) - read;
            if lost > 2048 && lost * 20 > reusable {
                let at: jiff::Timestamp = entry["timestamp"].as_str().unwrap().parse().unwrap();
                found.insert((session.clone(), at.as_millisecond().cast_unsigned(), lost));
            }
            reusable = if write > 0 { read + write } else { input + read };
        }
    }
    let planted = truth.breaks.into_iter().map(|b| (b.session, b.occurred_at_ms, b.lost_tokens));
    assert_eq!(found, planted.collect());
}

#[test]
fn a_folder_that_holds_anything_is_left_alone() {
    let home = tempdir().unwrap();
    fs::write(home.path().join(".profile"), "").unwrap();
    let refusal = corpus::generate(&small(Agent::Pi, 1), home.path());
    assert!(matches!(refusal, Err(Error::NotEmpty(_))));
    assert!(matches!(corpus::append_call(home.path()), Err(Error::NotACorpus(..))));
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
}

#[test]
fn a_spec_out_of_range_is_refused() {
    let good = || small(Agent::Pi, 10);
    for spec in [
        Spec { calls: 0, ..good() },
        Spec { calls_per_session: 0, ..good() },
        Spec { body_scale: f64::NAN, ..good() },
        Spec { break_share: 1.5, ..good() },
        Spec { end_ms: 0, ..good() },
        Spec { days: 0, ..good() },
    ] {
        let refusal = corpus::generate(&spec, tempdir().unwrap().path());
        assert!(matches!(refusal, Err(Error::Spec(_))), "{spec:?}");
    }
}
