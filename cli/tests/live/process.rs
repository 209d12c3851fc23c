//! A scratch home with an agent at work in it, and processes whose lines are read as they come.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use tempfile::TempDir;

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// The first value that `look` gives.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = look() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, below: &str) -> PathBuf {
        self.0.path().join(below)
    }

    /// Appends a Claude Code step that wrote `written` tokens to the cache, for an hour.
    pub(crate) fn step(&self, session: &str, id: &str, minutes_ago: i64, read: u64, written: u64) {
        self.step_in(&format!("/src/{session}"), session, id, minutes_ago, read, written);
    }

    /// The same, in a folder that is not named after the session.
    pub(crate) fn step_in(
        &self,
        cwd: &str,
        session: &str,
        id: &str,
        minutes_ago: i64,
        read: u64,
        written: u64,
    ) {
        let usage = json!({
            "input_tokens": 3, "output_tokens": 50, "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_1h_input_tokens": written, "ephemeral_5m_input_tokens": 0},
        });
        let record = json!({
            "type": "assistant", "sessionId": session, "cwd": cwd,
            "timestamp": Timestamp::now().as_millisecond() - minutes_ago * 60_000,
            "message": {"id": id, "model": "claude-sonnet-4-5", "usage": usage},
        });
        let folder = self.path(".claude/projects/p");
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("{session}.jsonl"));
        let mut file = File::options().append(true).create(true).open(path).unwrap();
        file.write_all(format!("{record}\n").as_bytes()).unwrap();
    }

    /// A program whose home and working folder this is.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.0.path()).current_dir(&self.0);
        command
    }

    /// Saves what a command writes as HTML, and gives the file's URL.
    pub(crate) fn save(&self, args: &str) -> String {
        let path = self.path(&format!("{}.html", args.replace(' ', "-")));
        fs::write(&path, self.stepfeed(&format!("{args} --format html")).out.rest().join("\n"))
            .unwrap();
        format!("file://{}", path.display())
    }

    pub(crate) fn stepfeed(&self, args: &str) -> Process {
        Process::start(self.command(env!("CARGO_BIN_EXE_stepfeed")).args(args.split(' ')))
    }
}

pub(crate) struct Process {
    child: Child,
    pub out: Lines,
    pub err: Lines,
}

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.process_group(0).spawn().unwrap();
        let (out, err) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, out: Lines::of(out), err: Lines::of(err) }
    }

    /// Signals the process and its children.
    pub(crate) fn signal(&mut self, name: &str) -> &mut Self {
        let kill = format!("kill -s {name} -- -{}", self.child.id());
        Command::new("sh").args(["-c", &kill]).output().unwrap();
        self
    }

    /// Waits for the end, and returns the exit status and the rest of stderr.
    pub(crate) fn ending(&mut self) -> (Option<i32>, String) {
        let errors = self.err.rest().join("\n");
        (self.child.wait().unwrap().code(), errors)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal("KILL").child.wait().unwrap();
        }
    }
}

pub(crate) struct Lines(Receiver<String>);

impl Lines {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        let pass_on = move |line| sender.send(line).ok();
        std::thread::spawn(|| {
            BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(pass_on)
        });
        Self(lines)
    }

    #[track_caller]
    pub(crate) fn line(&self) -> String {
        self.0.recv_timeout(PATIENCE).unwrap()
    }

    pub(crate) fn rest(&self) -> Vec<String> {
        let next = || match self.0.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => panic!("the output does not end"),
            line => line.ok(),
        };
        std::iter::from_fn(next).collect()
    }
}
