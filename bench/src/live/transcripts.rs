//! Appends Claude Code steps with one write, as the agent does. The corpus rewrites whole files.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

pub(super) struct Transcripts {
    projects: PathBuf,
    steps: u64,
}

impl Transcripts {
    pub(super) fn new(home: &Path) -> Self {
        Self { projects: home.join(".claude/projects"), steps: 0 }
    }

    /// Adds steps, a second apart and up to now, to `PROJECT/SESSION`. Says when the write began.
    pub(super) fn write(&mut self, session: &str, count: i64) -> Result<Instant> {
        let now_ms = Timestamp::now().as_millisecond();
        let mut lines = String::new();
        for seconds_ago in (0..count).rev() {
            self.steps += 1;
            let usage = json!({
                "input_tokens": 3, "output_tokens": 200,
                "cache_read_input_tokens": 50_000, "cache_creation_input_tokens": 500,
            });
            let record = json!({
                "type": "assistant", "isSidechain": false, "sessionId": session.rsplit('/').next(),
                "timestamp": Timestamp::from_millisecond(now_ms - seconds_ago * 1_000)?.to_string(),
                "message": {"id": self.last_step_ref(), "model": "claude-sonnet-4-5", "usage": usage},
            });
            lines += &format!("{record}\n");
        }

        let (path, started) = (self.projects.join(format!("{session}.jsonl")), Instant::now());
        path.parent().map(fs::create_dir_all).transpose()?;
        File::options().append(true).create(true).open(path)?.write_all(lines.as_bytes())?;
        Ok(started)
    }

    pub(super) fn last_step_ref(&self) -> String {
        format!("msg_live_{:019}", self.steps)
    }
}
