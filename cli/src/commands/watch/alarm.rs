//! Reaching someone who is in another window: the bell, a notification, and their own command.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, bail, ensure};

use super::event::Event;
use crate::output::{Records, note, printable, shortened};

const NOTIFICATION_WIDTH: usize = 200;
/// Events wait here while the command runs, so that a slow one never holds `watch` up.
const QUEUED_EVENTS: usize = 64;
const COMMAND_PATIENCE: Duration = Duration::from_secs(30);
const COMMAND_POLL: Duration = Duration::from_millis(20);

pub(super) struct Alarm {
    is_silent: bool,
    command: Option<SyncSender<Vec<u8>>>,
}

impl Alarm {
    pub(super) fn new(is_silent: bool, command: Option<String>) -> io::Result<Self> {
        let Some(command) = command else { return Ok(Self { is_silent, command: None }) };
        let (sender, events) = sync_channel::<Vec<u8>>(QUEUED_EVENTS);
        thread::Builder::new().spawn(move || {
            let failures = events.into_iter().filter_map(|event| run(&command, &event).err());
            failures.for_each(|error| note(format_args!("warning: --exec: {error}")));
        })?;
        Ok(Self { is_silent, command: Some(sender) })
    }

    pub(super) fn raise(&self, event: &Event, now_ms: u64) -> io::Result<()> {
        if let Some(command) = &self.command {
            let mut json = Vec::new();
            Records::Ndjson(&mut json).write(&event.record(now_ms))?;
            if command.try_send(json).is_err() {
                note("warning: --exec is too far behind, and misses an event");
            }
        }
        if self.is_silent {
            return Ok(());
        }
        let sequence = notification(&event.message(false, now_ms));
        match (io::stderr().is_terminal(), io::stdout().is_terminal()) {
            (true, _) => io::stderr().write_all(sequence.as_bytes()),
            (_, true) => {
                io::stdout().write_all(sequence.as_bytes()).and_then(|()| io::stdout().flush())
            }
            _ => Ok(()),
        }
    }
}

/// A desktop notification by way of the terminal, and then the bell.
fn notification(message: &str) -> String {
    // A control character would end the sequence, and a semicolon would start its next field.
    let text = shortened(&printable(message), NOTIFICATION_WIDTH).replace(';', ",");
    let term = env::var("TERM").unwrap_or_default();
    // Terminals know one of two sequences. Some know both, and would notify twice.
    let takes_777 = env::var_os("VTE_VERSION").is_some() || term.starts_with("rxvt");
    let lead = if takes_777 { "777;notify;stepfeed;" } else { "9;stepfeed: " };
    let sequence = format!("\x1b]{lead}{text}\x07");
    match env::var_os("TMUX") {
        Some(_) => format!("\x1bPtmux;\x1b{sequence}\x1b\\\x07"),
        None => format!("{sequence}\x07"),
    }
}

/// The event goes to the command's stdin, and never near its command line.
fn run(command: &str, event: &[u8]) -> Result<()> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    // Its output must not mix with the records on ours.
    let mut child = Command::new(shell)
        .args([flag, command])
        .stdin(Stdio::piped())
        .stdout(io::stderr())
        .spawn()?;
    // A command need not read its input.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(event));
    let started = Instant::now();
    while started.elapsed() < COMMAND_PATIENCE {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "the command failed ({status})");
            return Ok(());
        }
        thread::sleep(COMMAND_POLL);
    }
    child.kill().and_then(|()| child.wait())?;
    bail!("the command was stopped after {} s", COMMAND_PATIENCE.as_secs())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_end_the_notification() {
        let controls = |text: &str| {
            super::notification(text).replace(|it: char| it != ';' && !it.is_control(), "")
        };
        assert_eq!(controls("a\x07\x1b]0;title\u{9c}\n"), controls("a"));
        assert!(super::notification("cold").ends_with('\x07'));
    }
}
