//! Who takes part, and the command line of each.

use std::ffi::OsString;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use stepfeed_bench::corpus::Agent;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::existing;
use super::process::Program;

const CCUSAGE: &str = "node_modules/@ccusage/ccusage-linux-x64/bin/ccusage";
const TOKSCALE: &str = "node_modules/@tokscale/cli-linux-x64-gnu/bin/tokscale";

/// A kind of entrant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Floor,
    Stepfeed,
    Ccusage,
    Tokscale,
}

/// A command to time.
#[derive(Clone, Debug)]
pub(super) struct Entrant {
    pub tool: Tool,
    pub name: String,
    pub program: Program,
    /// The folder in which it keeps what makes a repeat run faster.
    pub cache: Option<PathBuf>,
}

impl Entrant {
    /// Empties its cache, so that its next run is a first one.
    pub(super) fn forget(&self) -> Result<()> {
        let Some(folder) = &self.cache else { return Ok(()) };
        fs::create_dir_all(folder)
            .and_then(|()| fs::remove_dir_all(folder))
            .and_then(|()| fs::create_dir(folder))
            .with_context(|| format!("cannot empty {}", folder.display()))
    }
}

/// One corpus, with a scratch folder for stepfeed's store and everyone's output.
#[derive(Debug)]
pub(super) struct Track {
    pub agent: Agent,
    pub home: PathBuf,
    stepfeed: PathBuf,
    scratch: TempDir,
}

impl Track {
    pub(super) fn new(agent: Agent, home: PathBuf, stepfeed: PathBuf) -> Result<Self> {
        // On the corpus's disk: the system's temporary folder may be in memory.
        let scratch = TempDir::with_prefix_in(".race-", &home)?;
        Ok(Self { agent, home, stepfeed, scratch })
    }

    pub(super) fn floor(&self) -> Result<Entrant> {
        let program = self.program(env::current_exe()?, &["floor", &self.agent.to_string()]);
        let (name, program) = ("only reading".to_owned(), program.arg(&self.home));
        Ok(Entrant { tool: Tool::Floor, name, program, cache: None })
    }

    pub(super) fn stepfeed(&self, words: &[&str]) -> Entrant {
        Entrant {
            tool: Tool::Stepfeed,
            name: format!(
                "stepfeed {}",
                words.join(" ").split(" --format").next().unwrap_or_default()
            ),
            program: self.stepfeed_on(&self.home, words),
            cache: Some(self.store_folder()),
        }
    }

    /// `statusline` for the latest session, as Claude Code runs it. The store must be filled.
    pub(super) fn statusline(&self) -> Result<Entrant> {
        let status = self.stepfeed(&["status", "--format", "json"]).program;
        status.time()?;
        let latest: Value = serde_json::from_reader(status.last_output()?)?;
        let name = format!("{}.jsonl", latest["session"].as_str().unwrap_or_default());
        let mut files = WalkDir::new(self.home.join(self.agent.store())).into_iter().flatten();
        let transcript = files.find(|file| *file.file_name() == *name).context("no transcript")?;

        let (mut entrant, input) =
            (self.stepfeed(&["statusline"]), self.scratch.path().join("stdin"));
        let json = json!({"session_id": latest["session"], "transcript_path": transcript.path()});
        fs::write(entrant.program.input.insert(input), json.to_string())?;
        Ok(entrant)
    }

    /// The rows in stepfeed's store. The home is an empty one, so that listing them adds none.
    pub(super) fn stored_steps(&self) -> Result<impl BufRead> {
        let empty = self.scratch.path().join("empty");
        fs::create_dir_all(&empty)?;
        let program = self.stepfeed_on(&empty, &["steps", "--format", "ndjson"]);
        program.time()?;
        program.last_output()
    }

    /// The rivals that can read this agent's store, from the folder in which npm installed them.
    pub(super) fn rivals(&self, folder: &Path) -> Result<Vec<Entrant>> {
        let [ccusage, tokscale] = self.agent.names_in_rivals();
        self.rivals_with(folder, ccusage.map(|it| vec![it]), tokscale.map(|it| vec!["-c", it]))
    }

    /// The rivals for which there are arguments that say what to read.
    pub(super) fn rivals_with(
        &self,
        folder: &Path,
        ccusage: Option<Vec<&str>>,
        tokscale: Option<Vec<&str>>,
    ) -> Result<Vec<Entrant>> {
        let mut rivals = Vec::new();
        if let Some(agent) = ccusage {
            let words = [&agent[..], &["daily", "--json", "--offline"]].concat();
            let mut program = self.program(existing(&folder.join(CCUSAGE))?, &words);
            if self.agent == Agent::Omp {
                program = program.arg("--pi-path").arg(self.home.join(self.agent.store()));
            }
            let name = "ccusage".to_owned();
            rivals.push(Entrant { tool: Tool::Ccusage, name, program, cache: None });
        }
        if let Some(agent) = tokscale {
            let words = [&["--json", "--no-spinner"], &agent[..]].concat();
            let mut program = self.program(existing(&folder.join(TOKSCALE))?, &words);
            program.env.push(("TOKSCALE_PRICING_CACHE_ONLY", "1".into()));
            let (name, cache) = ("tokscale".to_owned(), Some(self.home.join(".config/tokscale")));
            rivals.push(Entrant { tool: Tool::Tokscale, name, program, cache });
        }
        Ok(rivals)
    }

    fn store_folder(&self) -> PathBuf {
        self.scratch.path().join("store")
    }

    fn stepfeed_on(&self, home: &Path, words: &[&str]) -> Program {
        let program = self.program(self.stepfeed.clone(), words).arg("--home").arg(home);
        program.arg("--db").arg(self.store_folder().join("steps.db"))
    }

    fn program(&self, path: PathBuf, words: &[&str]) -> Program {
        Program {
            path,
            args: words.iter().map(OsString::from).collect(),
            env: vec![("HOME", self.home.clone().into()), ("TZ", "UTC".into())],
            input: None,
            scratch: self.scratch.path().to_owned(),
        }
    }
}
