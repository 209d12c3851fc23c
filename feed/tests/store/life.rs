//! A store's whole life, against the naive rules: a call that a scan has seen stays until it is
//! forgotten and never after, it has the counts last seen, and what was known of it stays known.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use serde_json::json;
use stepfeed_contract::{LatestRows, ReadRequest};

use crate::support::{Scratch, T0, lines, response, rows, without_cursors, zoo_task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agent {
    ClaudeCode,
    Codex,
    Zoo,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Append(Agent),
    /// Takes some calls out of the file, from this index on.
    Trim(Agent, usize, usize),
    /// Gives a call of the Zoo task another output count, in its file.
    Recount(usize),
    Move(Agent),
    Delete(Agent),
    /// Writes the Zoo task's side file, or deletes it.
    SideFile(Option<u8>),
    /// Forgets the calls whose numbers leave this remainder by three.
    Forget(u64),
    Scan,
    Rescan,
}

fn action() -> impl Strategy<Value = Action> {
    let agent = || prop::sample::select(&[Agent::ClaudeCode, Agent::Codex, Agent::Zoo][..]);
    prop_oneof![
        8 => agent().prop_map(Action::Append),
        3 => (agent(), 0..3_usize, 1..3_usize).prop_map(|(it, at, count)| Action::Trim(it, at, count)),
        1 => (0..3_usize).prop_map(Action::Recount),
        2 => agent().prop_map(Action::Move),
        1 => agent().prop_map(Action::Delete),
        2 => prop::option::of(0..3_u8).prop_map(Action::SideFile),
        1 => (0..3_u64).prop_map(Action::Forget),
        6 => Just(Action::Scan),
        3 => Just(Action::Rescan),
    ]
}

/// One agent's file: each call's number and output, and which of two places it is in.
#[derive(Default)]
struct File {
    calls: Vec<(u64, u64)>,
    is_moved: bool,
}

impl File {
    fn folder(&self, agent: Agent) -> String {
        let [first, second] = match agent {
            Agent::ClaudeCode => [".claude/projects/shop", ".claude/projects/moved"],
            Agent::Codex => [".codex/sessions", ".codex/archived_sessions"],
            Agent::Zoo => [".vscode-server/data", ".cursor-server/data"],
        };
        let task = "/User/globalStorage/zoocodeorganization.zoo-code/tasks/t1";
        [if self.is_moved { second } else { first }, if agent == Agent::Zoo { task } else { "" }]
            .concat()
    }

    fn write(&self, agent: Agent, scratch: &Scratch) {
        let calls = self.calls.iter().copied();
        let (name, content) = match agent {
            Agent::ClaudeCode => ("s1.jsonl", lines(calls.map(|(number, _)| response(number)))),
            Agent::Codex => {
                let header =
                    json!({"timestamp": T0, "type": "session_meta", "payload": {"id": "t"}});
                let counts = calls.map(|(number, output)| {
                    let usage = |input| json!({"input_tokens": input, "output_tokens": output});
                    let info = json!({"last_token_usage": usage(9), "total_token_usage": usage(9 * number)});
                    let payload = json!({"type": "token_count", "info": info});
                    json!({"timestamp": T0 + number * 1_000, "type": "event_msg", "payload": payload})
                });
                ("rollout-t.jsonl", lines([header].into_iter().chain(counts)))
            }
            Agent::Zoo => {
                let requests =
                    Vec::from_iter(calls.map(|(number, output)| (number * 1_000, output)));
                ("ui_messages.json", zoo_task(&requests))
            }
        };
        scratch.write(format!("{}/{name}", self.folder(agent)), content);
    }
}

#[derive(Default)]
struct Model {
    files: BTreeMap<Agent, File>,
    workspace: Option<String>,
    last_number: u64,
    /// By number: the output, and for Zoo the project.
    history: BTreeMap<u64, (u64, Option<String>)>,
    forgotten: BTreeSet<u64>,
}

impl Model {
    fn apply(&mut self, action: Action, scratch: &Scratch) {
        match action {
            Action::Append(agent) => {
                self.last_number += 1;
                let call = (self.last_number, 50);
                self.edit(agent, scratch, |calls| calls.push(call));
            }
            Action::Trim(agent, at, count) => self.edit(agent, scratch, |calls| {
                calls.drain(at.min(calls.len())..(at + count).min(calls.len()));
            }),
            Action::Recount(at) => {
                self.edit(Agent::Zoo, scratch, |calls| {
                    calls.get_mut(at).into_iter().for_each(|it| it.1 -= 1)
                });
            }
            Action::Move(agent) => {
                let file = self.files.entry(agent).or_default();
                let from = scratch.path(file.folder(agent));
                file.is_moved ^= true;
                let to = scratch.path(file.folder(agent));
                fs::create_dir_all(to.parent().unwrap()).unwrap();
                _ = fs::rename(from, to);
            }
            Action::Delete(agent) => {
                let file = self.files.entry(agent).or_default();
                file.calls.clear();
                _ = fs::remove_dir_all(scratch.path(file.folder(agent)));
                self.workspace.take_if(|_| agent == Agent::Zoo);
            }
            Action::SideFile(project) => {
                let item = self.files.entry(Agent::Zoo).or_default().folder(Agent::Zoo)
                    + "/history_item.json";
                self.workspace = project.map(|it| format!("/src/project-{it}"));
                match &self.workspace {
                    Some(workspace) => {
                        scratch.write(item, json!({"workspace": workspace}).to_string())
                    }
                    None => _ = fs::remove_file(scratch.path(item)),
                }
            }
            Action::Forget(remainder) => {
                let gone = self.history.extract_if(.., |number, _| number % 3 == remainder);
                let gone = Vec::from_iter(gone.map(|(number, _)| number));
                let count =
                    scratch.feed.forget(|call| number(call.occurred_at_ms) % 3 == remainder);
                assert_eq!(count.unwrap(), gone.len() as u64);
                self.forgotten.extend(gone);
            }
            Action::Scan => self.scan(scratch),
            Action::Rescan => {
                scratch.feed.reset_positions().unwrap();
                self.scan(scratch);
            }
        }
    }

    fn scan(&mut self, scratch: &Scratch) {
        scratch.scan();
        for (&agent, file) in &self.files {
            for &(number, output) in file.calls.iter().filter(|it| !self.forgotten.contains(&it.0))
            {
                let known = self.history.entry(number).or_default();
                let project = self.workspace.clone().filter(|_| agent == Agent::Zoo);
                *known = (output, project.or(known.1.take()));
            }
        }
    }

    fn edit(&mut self, agent: Agent, scratch: &Scratch, edit: impl FnOnce(&mut Vec<(u64, u64)>)) {
        let file = self.files.entry(agent).or_default();
        edit(&mut file.calls);
        file.write(agent, scratch);
    }
}

fn number(at_ms: u64) -> u64 {
    (at_ms - T0) / 1_000
}

fn stored(scratch: &Scratch) -> Vec<(u64, (u64, Option<String>))> {
    let sessions = scratch.feed.list_sessions().unwrap();
    let calls =
        sessions.iter().flat_map(|it| scratch.feed.calls(&it.harness, &it.session).unwrap());
    let mut stored = Vec::from_iter(calls.map(|call| {
        let project = call.labels.project.clone().filter(|_| call.labels.harness == "zoo-code");
        (number(call.occurred_at_ms), (call.tokens.output.unwrap(), project))
    }));
    stored.sort();
    stored
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, failure_persistence: None, max_shrink_iters: 400,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_store_and_its_follower_hold_what_the_naive_rules_say(actions in prop::collection::vec(action(), 10..50)) {
        let (scratch, mut model) = (Scratch::new(), Model::default());
        let (mut followed, mut after) = (LatestRows::default(), None);
        for action in actions {
            model.apply(action, &scratch);
            prop_assert_eq!(stored(&scratch), Vec::from_iter(model.history.clone()));

            let read = |after| scratch.feed.read(&ReadRequest { after, ..ReadRequest::default() });
            let page = read(after).unwrap_or_else(|_| {
                followed = LatestRows::default();
                read(None).unwrap()
            });
            followed.extend(without_cursors(page.rows));
            after = Some(page.through);
            prop_assert!(followed == LatestRows::from_iter(without_cursors(rows(&scratch.feed))));
        }
    }
}
