//! The layouts of the agents' stores, and what each one's records can show.

use std::fmt;
use std::path::Path;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::models::{self, Model};

/// An agent whose store can be generated, in one of its layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    /// Claude Code 2.1.
    ClaudeCode,
    /// Cline's sessions, as its CLI 3.0 writes them.
    Cline,
    /// Cline's classic tasks, as its extension 3.82 writes them.
    ClineClassic,
    /// Codex CLI 0.177.
    Codex,
    /// Codex CLI 0.118, as most published rollouts are: counts and output are written twice.
    CodexOld,
    /// GitHub Copilot CLI 1.0.102.
    Copilot,
    /// Gemini CLI 0.72.
    Gemini,
    /// Goose, with schema 15.
    Goose,
    /// Kilo Code 7.7, with its SQLite database.
    Kilo,
    /// Kilo Code 5, whose tasks are Roo Code's.
    KiloClassic,
    /// Kimi Code CLI 2.11.
    Kimi,
    /// omp 18.
    Omp,
    /// OpenClaw 2026.9, with its SQLite database.
    Openclaw,
    /// OpenClaw 2026.6, with a file for each session.
    OpenclawFiles,
    /// opencode 1.19, with its SQLite database.
    Opencode,
    /// pi 1.11.
    Pi,
    /// Qwen Code 0.24.
    Qwen,
    /// Roo Code 3.28, whose records hold each request's text.
    RooCode,
    /// Zoo Code 3.78.
    ZooCode,
}

/// What a layout's records can show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shows {
    Subagents,
    /// A subagent's calls lie among its parent's, with nothing between them.
    BareSubagents,
    WriteLifetime,
    Effort,
    Tier,
    /// The agent's version and the provider's reason for a miss, with each call.
    Diagnostics,
    /// Times in whole seconds only.
    Seconds,
}

struct Layout {
    harness: &'static str,
    store: &'static str,
    usage_file_suffix: &'static str,
    models: &'static [Model],
    shows: &'static [Shows],
    /// What ccusage and tokscale call it. Empty if that tool cannot read it, or takes minutes.
    rivals: [&'static str; 2],
}

impl Agent {
    /// Every layout.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The name that a step's `harness` has.
    pub fn harness(self) -> &'static str {
        self.layout().harness
    }

    /// The store's folder, relative to the home.
    pub fn store(self) -> &'static Path {
        Path::new(self.layout().store)
    }

    /// How the names of the files with token counts end. The store's other files are side files.
    pub fn usage_file_suffix(self) -> &'static str {
        self.layout().usage_file_suffix
    }

    /// What ccusage and tokscale call it, if they can read it.
    pub fn names_in_rivals(self) -> [Option<&'static str>; 2] {
        self.layout().rivals.map(|name| Some(name).filter(|name| !name.is_empty()))
    }

    pub(super) fn models(self) -> &'static [Model] {
        self.layout().models
    }

    pub(super) fn shows(self, what: Shows) -> bool {
        self.layout().shows.contains(&what)
    }

    // On the OpenAI side, tasks cannot tell a miss from an unreported count, and Cline and Goose
    // keep no reasoning. Qwen keeps no cache writes.
    #[rustfmt::skip]
    fn layout(self) -> Layout {
        use Shows::*;
        use models::{ANTHROPIC, GOOGLE, MIXED, MOONSHOT, OPENAI, WITHOUT_WRITES};
        const TASK: &str = "ui_messages.json";
        macro_rules! tasks_of {
            ($extension:literal) => { concat!(".config/Code/User/globalStorage/", $extension, "/tasks") };
        }
        let (harness, store, usage_file_suffix, models, shows, rivals): (_, _, _, _, &[_], _) = match self {
            Self::ClaudeCode => ("claude-code", ".claude/projects", ".jsonl", ANTHROPIC,
                &[Subagents, WriteLifetime, Effort, Tier, Diagnostics], ["claude", "claude"]),
            Self::Cline => ("cline", ".cline/data/sessions", ".messages.json", ANTHROPIC,
                &[Subagents], ["", "cline"]),
            Self::ClineClassic => ("cline", tasks_of!("saoudrizwan.claude-dev"), TASK, ANTHROPIC,
                &[], ["", "cline"]),
            Self::Codex => ("codex", ".codex/sessions", ".jsonl", OPENAI,
                &[Subagents, Tier], ["codex", "codex"]),
            Self::CodexOld => ("codex", ".codex/sessions", ".jsonl", OPENAI,
                &[Subagents], ["codex", "codex"]),
            Self::Copilot => ("copilot", ".copilot", ".db", MIXED,
                &[Subagents, BareSubagents, Effort], ["copilot", ""]),
            Self::Gemini => ("gemini", ".gemini/tmp", ".jsonl", GOOGLE,
                &[Subagents], ["gemini", "gemini"]),
            Self::Goose => ("goose", ".local/share/goose/sessions", ".db", ANTHROPIC,
                &[Subagents, Seconds], ["goose", "goose"]),
            Self::Kilo => ("kilo", ".local/share/kilo", ".db", MIXED,
                &[Subagents, Effort], ["kilo", "kilo"]),
            Self::KiloClassic => ("kilo", tasks_of!("kilocode.kilo-code"), TASK, ANTHROPIC,
                &[], ["", "kilocode"]),
            Self::Kimi => ("kimi", ".kimi-code/sessions", ".jsonl", MOONSHOT,
                &[Subagents], ["kimi", "kimi"]),
            Self::Omp => ("omp", ".omp/agent/sessions", ".jsonl", MIXED,
                &[Subagents, WriteLifetime, Effort], ["pi", "omp"]),
            Self::Openclaw => ("openclaw", ".openclaw/agents", ".sqlite", MIXED,
                &[Subagents, WriteLifetime, Effort], ["", "openclaw"]),
            Self::OpenclawFiles => ("openclaw", ".openclaw/agents", ".jsonl", MIXED,
                &[WriteLifetime, Effort], ["openclaw", "openclaw"]),
            Self::Opencode => ("opencode", ".local/share/opencode", ".db", MIXED,
                &[Subagents, Effort], ["opencode", "opencode"]),
            Self::Pi => ("pi", ".pi/agent/sessions", ".jsonl", MIXED,
                &[WriteLifetime, Effort], ["pi", "pi"]),
            Self::Qwen => ("qwen", ".qwen/projects", ".jsonl", WITHOUT_WRITES,
                &[Subagents, BareSubagents], ["qwen", "qwen"]),
            Self::RooCode => ("roo-code", tasks_of!("rooveterinaryinc.roo-cline"), TASK, ANTHROPIC,
                &[Subagents], ["", "roocode"]),
            Self::ZooCode => ("zoo-code", tasks_of!("zoocodeorganization.zoo-code"), TASK, ANTHROPIC,
                &[Subagents], ["", ""]),
        };
        Layout { harness, store, usage_file_suffix, models, shows, rivals }
    }
}

/// The name on the command line.
impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().unwrap_or_default().get_name())
    }
}
