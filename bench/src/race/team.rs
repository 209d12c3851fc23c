//! Times export, import, push and pull on a team's year.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use comfy_table::{Table, presets};
use serde_json::Value;
use stepfeed_bench::corpus::{self, Agent, Spec};

use super::find_stepfeed;
use super::process::Program;

const AGENTS: [Agent; 3] = [Agent::ClaudeCode, Agent::Codex, Agent::Pi];

/// What the team's timing takes.
#[derive(Debug, Args)]
pub(crate) struct TeamArgs {
    /// The number of people
    #[arg(long, default_value = "40")]
    people: NonZeroUsize,
    /// The number of calls of them all, over a year
    #[arg(long, default_value_t = 10_000_000)]
    calls: usize,
    /// An empty ClickHouse database, as in http://127.0.0.1:8123/bench [default: no push or pull]
    #[arg(long)]
    url: Option<String>,
    /// The stepfeed binary [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    stepfeed: Option<PathBuf>,
}

/// Runs stepfeed in a scratch home, and keeps the figures of each job.
struct Runs {
    program: Program,
    jobs: BTreeMap<(u8, &'static str), Job>,
}

#[derive(Default)]
struct Job {
    times: Vec<Duration>,
    calls: usize,
    peak_bytes: Option<u64>,
}

pub(crate) fn team(args: &TeamArgs) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, path) = (scratch.path(), find_stepfeed(args.stepfeed.as_deref())?);
    let env = vec![("HOME", folder.into())];
    let program = Program { path, args: Vec::new(), env, input: None, scratch: folder.to_owned() };
    let mut runs = Runs { program, jobs: BTreeMap::new() };
    let (each, url) = (args.calls / args.people, args.url.as_deref());
    let all = each * args.people.get();

    // One person's files at a time, since all of them would take tens of gigabytes.
    for (person, agent) in (0..args.people.get() as u64).zip(AGENTS.into_iter().cycle()) {
        let spec = Spec { seed: person + 1, body_scale: 0.0, days: 365, ..Spec::new(agent, each) };
        corpus::generate(&spec, &folder.join("person/home"))?;
        let own = "--home person/home --db person/store.db";
        runs.program(&format!("daily {own}")).time()?;
        let own = format!("{own} --tag user=p{person}");
        runs.measure((0, "export, each person"), each, &format!("export {own}"))?;
        fs::rename(folder.join("stdout"), folder.join("person/export"))?;
        runs.measure((1, "import, each person"), each, "import person/export --db imported.db")?;
        if let Some(url) = url {
            runs.measure((2, "push, each person"), each, &format!("push {url} {own}"))?;
            runs.measure((3, "push with nothing new"), 0, &format!("push {url} {own}"))?;
        }
        fs::remove_dir_all(folder.join("person"))?;
    }
    if let Some(url) = url {
        runs.measure((4, "pull, the team"), all, &format!("pull {url} --db pulled.db"))?;
        runs.check_steps("pulled.db", all)?;
    }
    runs.check_steps("imported.db", all)?;
    runs.measure((6, "export, the team"), all, "export --db imported.db")?;
    writeln!(io::stdout(), "{all} calls of {} people\n\n{}", args.people, runs.table())?;
    Ok(())
}

impl Runs {
    fn program(&self, words: &str) -> Program {
        words.split(' ').fold(self.program.clone(), Program::arg)
    }

    fn measure(&mut self, name: (u8, &'static str), calls: usize, words: &str) -> Result<()> {
        let (time, peak_bytes) = self.program(words).time_and_peak().context(name.1)?;
        let job = self.jobs.entry(name).or_default();
        job.times.push(time);
        (job.calls, job.peak_bytes) = (job.calls + calls, job.peak_bytes.max(peak_bytes));
        Ok(())
    }

    fn check_steps(&mut self, store: &str, expected: usize) -> Result<()> {
        let words = format!("monthly --by tag:user --format json --db {store}");
        self.measure((5, "monthly by person"), expected, &words)?;
        let rows: Vec<Value> = serde_json::from_reader(self.program.last_output()?)?;
        let steps: u64 = rows.iter().filter_map(|row| row["steps"].as_u64()).sum();
        ensure!(steps == expected as u64, "{store} has {steps} steps, and not {expected}");
        Ok(())
    }

    fn table(&mut self) -> Table {
        let mut table = Table::new();
        table.load_style(presets::ASCII_MARKDOWN);
        table.set_header(["Job", "Median time", "Calls a second", "Peak memory"]);
        for ((_, name), Job { times, calls, peak_bytes }) in &mut self.jobs {
            times.sort_unstable();
            let rate = *calls as f64 / times.iter().sum::<Duration>().as_secs_f64();
            table.add_row([
                (*name).to_owned(),
                format!("{:.1?}", times[times.len() / 2]),
                if *calls == 0 { String::new() } else { format!("{rate:.0}") },
                peak_bytes.map(|bytes| format!("{} MB", bytes / 1_000_000)).unwrap_or_default(),
            ]);
        }
        table
    }
}
