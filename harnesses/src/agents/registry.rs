//! The one list of agents. Discovery, recognition, filters, tests and benchmarks all go by it.

use super::Agent;

/// An agent that there is a reader for.
#[derive(Debug)]
pub struct KnownAgent {
    /// The `harness` of its calls.
    pub harness: &'static str,
    /// What its makers call it.
    pub name: &'static str,
    readers: &'static [&'static dyn Agent],
}

macro_rules! known_agents {
    ($($harness:literal, $name:literal, $feature:literal => [$($reader:expr),*];)*) => {
        &[$(KnownAgent {
            harness: $harness,
            name: $name,
            readers: &[$(#[cfg(feature = $feature)] &$reader),*],
        }),*]
    };
}

/// Every agent, whether or not its cargo feature is on, ordered by `harness`.
///
/// ```
/// assert!(stepfeed_harnesses::KNOWN_AGENTS.iter().any(|agent| agent.harness == "codex"));
/// ```
// Of two equal claims to a file the earlier wins, so a fork must come before the agent whose
// records it shares. One with no reader of its own is found by that agent's.
pub const KNOWN_AGENTS: &[KnownAgent] = known_agents! {
    "claude-code", "Claude Code", "claude-code" =>
        [super::claude_code::ClaudeCode::Command, super::claude_code::ClaudeCode::Desktop];
    "cline", "Cline", "cline" => [super::cline::ClineSessions, super::cline::ClineTasks];
    "codex", "Codex", "codex" => [super::codex::Codex];
    "copilot", "Copilot CLI", "copilot" => [super::copilot::Copilot];
    "gemini", "Gemini CLI", "gemini" => [super::gemini::Gemini];
    "goose", "Goose", "goose" => [super::goose::Goose];
    "kilo", "Kilo Code", "kilo" => [super::kilo::KiloDatabase, super::kilo::KiloTasks];
    "kimi", "Kimi", "kimi" => [super::kimi::KimiCli, super::kimi::KimiCode];
    "omp", "omp", "pi" => [];
    "openclaw", "OpenClaw", "openclaw" => [super::openclaw::OpenClaw];
    "opencode", "opencode", "opencode" => [super::opencode::Opencode];
    "pi", "pi", "pi" => [super::pi::Pi];
    "qwen", "Qwen Code", "qwen" => [super::qwen::Qwen];
    "roo-code", "Roo Code", "zoo-code" => [];
    "zoo-code", "Zoo Code", "zoo-code" => [super::zoo_code::ZooCode];
};

/// The `harness` of each of [`KNOWN_AGENTS`].
pub const HARNESSES: &[&str] = &{
    let (mut harnesses, mut index) = ([""; KNOWN_AGENTS.len()], 0);
    while index < harnesses.len() {
        harnesses[index] = KNOWN_AGENTS[index].harness;
        index += 1;
    }
    harnesses
};

/// The readers that are built.
pub(crate) fn readers() -> impl Iterator<Item = &'static dyn Agent> {
    KNOWN_AGENTS.iter().flat_map(|agent| agent.readers).copied()
}
