//! The JSON that Claude Code gives its status line on stdin.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use stepfeed_insight::{OpenWindow, RateWindow};

/// Claude Code writes about 2 kB, at once.
const MAX_BYTES: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Input {
    pub session: String,
    pub transcript: Option<PathBuf>,
    /// The plan's limits, which transcripts do not hold.
    pub windows: Vec<OpenWindow>,
}

impl Input {
    pub(super) fn read() -> Result<Self> {
        ensure!(
            !io::stdin().is_terminal(),
            "statusline takes Claude Code's JSON on stdin; in a terminal, try `stepfeed status`"
        );
        // A pipe that stays open and silent must not hold the status line up.
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(first_value()))?;
        let value = receiver.recv_timeout(PATIENCE).ok().context("no whole JSON came on stdin")?;
        Self::from_json(&value.context("stdin is not Claude Code's JSON")?)
    }

    fn from_json(json: &Value) -> Result<Self> {
        let text = |name| json[name].as_str().filter(|text| !text.is_empty());
        let transcript = text("transcript_path").map(PathBuf::from);
        // A transcript is named for its session.
        let session = text("session_id").or_else(|| transcript.as_ref()?.file_stem()?.to_str());
        let session = session.context("the JSON on stdin has no session_id")?.to_owned();
        let window = |(name, minutes): (&str, u32)| {
            let figure = |member| json["rate_limits"][name][member].as_f64();
            let resets_at_ms = (figure("resets_at")? * 1000.0) as u64;
            Some(OpenWindow {
                minutes,
                resets_at_ms,
                used_percent: Some(figure("used_percentage")?),
            })
        };
        let windows = [("five_hour", RateWindow::FIVE_HOURS), ("seven_day", RateWindow::WEEK)];
        Ok(Self { session, transcript, windows: windows.into_iter().filter_map(window).collect() })
    }
}

/// Reads up to the end of one value, and not up to the end of the input, which may never come.
fn first_value() -> Result<Value> {
    let mut stdin = io::stdin().lock();
    // PowerShell starts what it pipes with a byte order mark.
    if stdin.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        stdin.consume('\u{feff}'.len_utf8());
    }
    let mut limited = stdin.take(MAX_BYTES);
    let value = Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut limited));
    ensure!(limited.limit() > 0, "it is longer than 1 MiB");
    Ok(value?)
}
