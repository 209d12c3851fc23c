//! The agents, and what each one's records can show.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::models::{self, Model};

/// An agent whose store can be generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    /// Claude Code 2.1.
    ClaudeCode,
    /// Codex CLI 0.177.
    Codex,
    /// opencode 1.19, with its SQLite database.
    Opencode,
    /// Gemini CLI 0.72.
    Gemini,
    /// Kimi Code CLI 2.11.
    Kimi,
    /// pi 1.11.
    Pi,
    /// omp 18.
    Omp,
    /// Roo Code 3.28, whose records hold each request's text.
    RooCode,
    /// Zoo Code 3.78.
    ZooCode,
}

impl Agent {
    /// Every agent.
    pub const ALL: [Self; 9] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Opencode,
        Self::Gemini,
        Self::Kimi,
        Self::Pi,
        Self::Omp,
        Self::RooCode,
        Self::ZooCode,
    ];

    /// The name that a step's `harness` has.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
            Self::Kimi => "kimi",
            Self::Pi => "pi",
            Self::Omp => "omp",
            Self::RooCode => "roo-code",
            Self::ZooCode => "zoo-code",
        }
    }

    /// The store's folder, relative to the home.
    pub fn store(self) -> &'static Path {
        Path::new(match self {
            Self::ClaudeCode => ".claude/projects",
            Self::Codex => ".codex/sessions",
            Self::Opencode => ".local/share/opencode",
            Self::Gemini => ".gemini/tmp",
            Self::Kimi => ".kimi-code/sessions",
            Self::Pi => ".pi/agent/sessions",
            Self::Omp => ".omp/agent/sessions",
            Self::RooCode => ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks",
            Self::ZooCode => ".config/Code/User/globalStorage/zoocodeorganization.zoo-code/tasks",
        })
    }

    /// How the names of the files with token counts end. The store's other files are side files.
    pub fn usage_file_suffix(self) -> &'static str {
        match self {
            Self::Opencode => ".db",
            Self::RooCode | Self::ZooCode => "ui_messages.json",
            _ => ".jsonl",
        }
    }

    pub(super) fn models(self) -> &'static [Model] {
        match self {
            // On the OpenAI side, Roo and Zoo cannot tell a miss from an unreported count.
            Self::ClaudeCode | Self::RooCode | Self::ZooCode => models::ANTHROPIC,
            Self::Codex => models::OPENAI,
            Self::Gemini => models::GOOGLE,
            Self::Kimi => models::MOONSHOT,
            Self::Opencode | Self::Pi | Self::Omp => models::MIXED,
        }
    }

    pub(super) fn has_subagents(self) -> bool {
        self != Self::Pi
    }

    pub(super) fn records_write_lifetime(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Pi | Self::Omp)
    }

    pub(super) fn records_effort(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Opencode | Self::Pi | Self::Omp)
    }

    pub(super) fn records_tier(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex)
    }

    /// Whether each call has the agent's version, and the provider's reason for a miss.
    pub(super) fn records_diagnostics(self) -> bool {
        self == Self::ClaudeCode
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
