//! A running `stepfeed serve`, and what Linux says that it uses.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

pub(super) struct Served {
    child: Child,
    pub url: String,
}

impl Served {
    pub(super) fn start(stepfeed: &Path, home: &Path, db: &Path) -> Result<Self> {
        let mut command = Command::new(stepfeed);
        command.args(["serve", "--listen", "0", "--home"]).arg(home).arg("--db").arg(db);
        let child = command.env_clear().env("HOME", home).stdout(Stdio::piped()).spawn()?;
        let mut served = Self { child, url: String::new() };
        let mut line = String::new();
        BufReader::new(served.child.stdout.take().context("no output")?).read_line(&mut line)?;
        served.url = line.split_whitespace().last().context("the server did not start")?.into();
        Ok(served)
    }

    /// Its processor time while `work` runs. Only threads that have nothing to do ever end.
    pub(super) fn cpu_during(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let before = self.thread_times()?;
        work()?;
        let spent = |(id, ns): (OsString, u64)| ns.saturating_sub(*before.get(&id).unwrap_or(&0));
        Ok(Duration::from_nanos(self.thread_times()?.into_iter().map(spent).sum()))
    }

    pub(super) fn resident_bytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let resident = status.split_once("VmRSS:").and_then(|(_, rest)| first_number(rest));
        Ok(resident.context("no resident size")? * 1024)
    }

    /// In nanoseconds, where the figure for the whole process has hundredths of a second.
    fn thread_times(&self) -> Result<HashMap<OsString, u64>> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()));
        let time = |thread: fs::DirEntry| {
            let figures = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            Some((thread.file_name(), first_number(&figures)?))
        };
        Ok(threads.context("this needs Linux's /proc")?.flatten().filter_map(time).collect())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(super) fn load_average() -> Result<String> {
    Ok(Vec::from_iter(fs::read_to_string("/proc/loadavg")?.split(' ').take(3)).join(" "))
}

fn first_number(text: &str) -> Option<u64> {
    text.split_whitespace().next()?.parse().ok()
}
