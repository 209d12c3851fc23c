//! An implementation in another program, driven by JSON lines on its stdin and stdout.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Breakdown, Implementation, Observed, Question};

const MAX_LINE_BYTES: u64 = 16 << 20;
/// After this many timeouts the other vectors fail untried, so that a stuck run still ends soon.
const MAX_TIMEOUTS: u32 = 3;
/// How long to wait for the pipes of an ended adapter to close. A child of its own may hold them.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// An adapter: a program that greets with one line, and then answers each line with one line.
///
/// ```text
/// adapter: {"areas":["maths"]}
/// runner:  {"seq":1,"area":"maths","kind":"pure","operation":"double","input":21}
/// adapter: {"seq":1,"observed":{"result":42}}
/// ```
///
/// One that crashes, hangs or writes anything else fails that vector, and is started again for the
/// next. Its stderr is passed on.
#[derive(Debug)]
pub struct Process {
    command: Command,
    timeout: Duration,
    areas: Option<Vec<String>>,
    running: Option<Running>,
    seq: u64,
    timeouts: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Greeting {
    areas: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    seq: u64,
    observed: Observed,
}

#[derive(Debug, thiserror::Error)]
#[error("the adapter wrote no line within {0:?}")]
struct TimedOut(Duration);

impl Process {
    /// Starts an adapter, and reads its greeting. `timeout` is the longest wait for each line.
    ///
    /// # Errors
    /// If it does not start, or does not greet.
    pub fn start(mut command: Command, timeout: Duration) -> Result<Self, Breakdown> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (running, Greeting { areas }) = Running::start(&mut command, timeout)?;
        Ok(Self { command, timeout, areas, running: Some(running), seq: 0, timeouts: 0 })
    }

    fn ask(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => Running::start(&mut self.command, self.timeout)?.0,
        };
        self.seq += 1;
        let mut request = serde_json::to_value(question)?;
        (request["seq"], request["area"]) = (json!(self.seq), json!(area));
        // If nothing listens any more, the wait for the answer says why.
        _ = running.requests.as_ref().map(|requests| requests.send(format!("{request}\n")));

        let Answer { seq, observed } = running.receive(self.timeout)?;
        if seq != self.seq {
            return Err(format!("the adapter answered request {seq}, not {}", self.seq).into());
        }
        self.running = Some(running);
        Ok(observed)
    }
}

impl Implementation for Process {
    fn covers(&self, area: &str) -> bool {
        self.areas.as_ref().is_none_or(|areas| areas.iter().any(|covered| covered == area))
    }

    fn observe(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown> {
        if self.timeouts == MAX_TIMEOUTS {
            return Err(format!("not tried, after {MAX_TIMEOUTS} timeouts").into());
        }
        self.ask(area, question)
            .inspect_err(|error| self.timeouts += u32::from(error.is::<TimedOut>()))
    }

    fn finish(&mut self) -> Result<(), Breakdown> {
        let Some(mut running) = self.running.take() else { return Ok(()) };
        running.requests = None;
        let status = running.exit_status(self.timeout);
        if running.lines.recv_timeout(PIPE_CLOSE_TIMEOUT).is_ok() {
            return Err("the adapter wrote a line that answers no request".into());
        }
        match status {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(format!("the adapter ended with {status}").into()),
            None => Err("the adapter did not end with its input".into()),
        }
    }
}

/// A child, with a thread for each pipe so that none of them can block the runner.
#[derive(Debug)]
struct Running {
    child: Child,
    /// `None` closes the child's stdin.
    requests: Option<Sender<String>>,
    lines: Receiver<Vec<u8>>,
    stderr: JoinHandle<io::Result<u64>>,
}

impl Running {
    fn start(command: &mut Command, timeout: Duration) -> Result<(Self, Greeting), Breakdown> {
        let mut child = command.spawn().map_err(|error| {
            format!("cannot start {}: {error}", command.get_program().display())
        })?;
        let ((mut stdin, stdout), mut stderr) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .zip(child.stderr.take())
            .ok_or("no pipes")?;
        let (requests, to_write) = mpsc::channel::<String>();
        let (read, lines) = mpsc::sync_channel(0);
        thread::spawn(move || {
            to_write.iter().try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        thread::spawn(move || forward_lines(stdout, &read));
        // Were stderr inherited, a stuck grandchild would keep it open after the runner has ended.
        let stderr = thread::spawn(move || io::copy(&mut stderr, &mut io::stderr()));

        let mut running = Self { child, requests: Some(requests), lines, stderr };
        let greeting = running.receive(timeout)?;
        Ok((running, greeting))
    }

    fn receive<T: DeserializeOwned>(&mut self, timeout: Duration) -> Result<T, Breakdown> {
        let line = match self.lines.recv_timeout(timeout) {
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => return Err(TimedOut(timeout).into()),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.exit_status(timeout).ok_or(TimedOut(timeout))?;
                return Err(format!("the adapter ended early, with {status}").into());
            }
        };
        // By way of a map, because a struct alone would decode from an array too.
        serde_json::from_slice::<Observed>(&line).and_then(T::deserialize).map_err(|error| {
            let start: String =
                String::from_utf8_lossy(&line).trim_end().chars().take(80).collect();
            format!("the adapter wrote {start:?}, which is not in the protocol: {error}").into()
        })
    }

    fn exit_status(&mut self, timeout: Duration) -> Option<ExitStatus> {
        poll(timeout, || self.child.try_wait().ok().flatten())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        poll(PIPE_CLOSE_TIMEOUT, || self.stderr.is_finished().then_some(()));
    }
}

fn forward_lines(stdout: ChildStdout, lines: &SyncSender<Vec<u8>>) -> Option<()> {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let read = stdout.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        read.ok().filter(|&length| length > 0)?;
        lines.send(line).ok()?;
    }
}

fn poll<T>(timeout: Duration, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let value = ready();
        if value.is_some() || start.elapsed() >= timeout {
            return value;
        }
        thread::sleep(Duration::from_millis(2));
    }
}
