//! Runs one process, for its time or for its peak memory.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use anyhow::{Context, Result, ensure};

const GNU_TIME: &str = "/usr/bin/time";
/// Set for the copy of this program that runs without a network.
const IS_OFFLINE: &str = "STEPFEED_BENCH_OFFLINE";

/// A command line and its whole environment.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub path: PathBuf,
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, OsString)>,
    /// The file that it reads as stdin, if any.
    pub input: Option<PathBuf>,
    /// Where its output goes.
    pub scratch: PathBuf,
}

impl Program {
    pub(super) fn arg(mut self, arg: impl Into<OsString>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// The time from its start to its exit.
    pub(super) fn time(&self) -> Result<Duration> {
        self.run(&mut Command::new(&self.path))
    }

    /// Its largest resident size. Unknown where there is no GNU time.
    pub(super) fn peak_bytes(&self) -> Result<Option<u64>> {
        Ok(self.time_and_peak()?.1)
    }

    /// Both from one run, for a job that cannot be repeated. The time includes the wrapper's.
    pub(super) fn time_and_peak(&self) -> Result<(Duration, Option<u64>)> {
        if !(cfg!(target_os = "linux") && Path::new(GNU_TIME).exists()) {
            return self.time().map(|time| (time, None));
        }
        let report = self.scratch.join("peak");
        let time =
            self.run(Command::new(GNU_TIME).args(["-f", "%M", "-o"]).arg(&report).arg(&self.path))?;
        let kibibytes: u64 = fs::read_to_string(report)?.trim().parse()?;
        Ok((time, Some(kibibytes * 1024)))
    }

    /// What the latest run printed.
    pub(super) fn last_output(&self) -> Result<BufReader<File>> {
        Ok(BufReader::new(File::open(self.scratch.join("stdout"))?))
    }

    fn run(&self, command: &mut Command) -> Result<Duration> {
        let errors = self.scratch.join("stderr");
        command.args(&self.args).env_clear().envs(self.env.clone()).current_dir(&self.scratch);
        let input = self.input.as_ref().map(File::open).transpose()?;
        command.stdin(input.map_or(Stdio::null(), Stdio::from));
        command.stdout(File::create(self.scratch.join("stdout"))?);
        command.stderr(File::create(&errors)?);
        let start = Instant::now();
        let status =
            command.status().with_context(|| format!("cannot run {}", self.path.display()))?;
        let elapsed = start.elapsed();
        ensure!(status.success(), "{status}: {}", first_line(&errors)?);
        Ok(elapsed)
    }
}

fn first_line(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).lines().next().unwrap_or_default().to_owned())
}

/// Runs this program again in a network namespace of its own, unless it is that copy already.
///
/// Every entrant inherits the namespace, so none can go online and none pays for making it.
pub(super) fn rerun_without_network() -> Result<Option<ExitCode>> {
    if env::var_os(IS_OFFLINE).is_some() {
        return Ok(None);
    }
    let status = Command::new("unshare")
        .args(["--net", "--map-root-user"])
        .arg(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(IS_OFFLINE, "1")
        .status()
        .context("cannot run unshare, which keeps the rivals offline")?;
    Ok(Some(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}
