//! What a user can do about each cause, in each agent. A break gets the first lever that fits.

use stepfeed_call::{Event, Labels, Release};

use crate::Cause;
use crate::diagnosis::Agents::{self, All, Before, Only};
use crate::diagnosis::{
    CLAUDE_CODE, CODEX, Facts, OPENCODE, PI, Place, ROO, STEADY_THINKING,
    loses_turn_to_plan_reminder,
};

/// What following a piece of advice costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// Nothing: the break would not have happened.
    Free,
    /// A compaction while the cache is warm, and a small prompt that is paid for after it.
    CompactFirst,
    /// Reading, on every later step, what would have been pruned.
    KeepHistory,
    /// Nothing. This version and later ones do not have the fault.
    Upgrade(Release),
    /// There is nothing for the user to change.
    NotYours,
}
use Remedy::{CompactFirst, Free, KeepHistory, NotYours, Upgrade};

#[derive(Debug)]
pub(crate) struct Lever {
    cause: Cause,
    agents: Agents,
    when: fn(&Facts) -> bool,
    pub(crate) remedy: Remedy,
    pub(crate) text: &'static str,
}

const fn lever(cause: Cause, agents: Agents, remedy: Remedy, text: &'static str) -> Lever {
    Lever { cause, agents, when: |_| true, remedy, text }
}

const fn only_if(when: fn(&Facts) -> bool, mut lever: Lever) -> Lever {
    lever.when = when;
    lever
}

const fn fixed_in(cause: Cause, release: Release) -> Lever {
    let text = "Run `claude update`: later versions of Claude Code keep the cache here.";
    lever(cause, Before(CLAUDE_CODE, release), Upgrade(release), text)
}

/// The oldest Claude Code that was seen to keep its cache over a resume, a search and a worktree.
const STEADY_PREFIX: Release = [2, 1, 358];
/// From this Claude Code on, a new turn hardly ever misses for no recorded reason.
const STEADY_TURNS: Release = [2, 1, 90];
const WITH_COMPACT_COMMAND: &[&str] =
    &["claude-code", "codex", "kimi", "opencode", "kilo", "pi", "omp", "openclaw", "copilot"];

#[rustfmt::skip]
static LEVERS: [Lever; 45] = [
    lever(Cause::Compacted, All, NotYours, "Nothing to fix: one rewrite makes later steps cheaper."),

    only_if(|it| it.is_summary, lever(Cause::Expired, All, Free,
        "Compact before a long pause, not after it: a cold compaction pays for the whole prompt.")),
    only_if(|it| it.place == Place::MidTurn, lever(Cause::Expired, All, NotYours,
        "The cache ran out in mid-turn, while a tool ran or waited for approval.")),
    lever(Cause::Expired, Only(WITH_COMPACT_COMMAND), CompactFirst,
        "Run /compact before you leave a long session for longer than its cache lives."),
    lever(Cause::Expired, Only(&["gemini", "qwen"]), CompactFirst,
        "Run /compress before you leave a long session for longer than its cache lives."),
    lever(Cause::Expired, All, CompactFirst,
        "Condense a long session before you leave it for longer than its cache lives."),

    lever(Cause::ModelChanged, Only(CLAUDE_CODE), CompactFirst,
        "Run /compact before /model in a long session. With `opusplan`, each plan toggle is a switch."),
    lever(Cause::ModelChanged, All, CompactFirst,
        "Compact a long session before you switch its model or account."),

    only_if(|it| it.saw_last_turn(Event::PlanHandedOver),
        fixed_in(Cause::SettingsChanged, STEADY_THINKING)),
    lever(Cause::SettingsChanged, Only(CLAUDE_CODE), Free,
        "Set /effort, /fast and thinking before the first message, and leave them."),
    lever(Cause::SettingsChanged, Only(CODEX), Free,
        "Set the effort (/model, or `model_reasoning_effort`) and /fast before the first message."),
    lever(Cause::SettingsChanged, Only(OPENCODE), Free,
        "Choose the model's variant before the first message, and leave it."),
    lever(Cause::SettingsChanged, All, Free,
        "Choose the thinking level and speed before the first message, and leave them."),

    lever(Cause::AgentUpgraded, Only(CLAUDE_CODE), Free,
        "Do not resume a long session after an update; DISABLE_AUTOUPDATER=1 lets you pick the time."),
    lever(Cause::AgentUpgraded, All, Free, "Finish long sessions before you upgrade the agent."),

    fixed_in(Cause::Resumed, STEADY_PREFIX),
    lever(Cause::Resumed, All, Free, "Resume with the flags and tools that the session began with."),

    fixed_in(Cause::ToolsLoaded, STEADY_PREFIX),
    lever(Cause::ToolsLoaded, All, Free, "Have deferred tools loaded early, while the prompt is small."),

    lever(Cause::McpChanged, Only(CLAUDE_CODE), Free,
        "Leave MCP tools deferred: no `alwaysLoad`, and ENABLE_TOOL_SEARCH=true behind a custom base URL."),
    lever(Cause::McpChanged, All, Free, "Add and remove MCP servers between sessions."),

    fixed_in(Cause::SkillLoaded, STEADY_THINKING),
    lever(Cause::SkillLoaded, Only(CLAUDE_CODE), Free,
        "Take `effort:` out of the front matter of skills that you use in long sessions."),
    lever(Cause::SkillLoaded, All, Free, "Install skills between sessions."),

    lever(Cause::InstructionsChanged, Only(OPENCODE), Free,
        "Edit AGENTS.md at the end of a session: it is read again on every step."),
    lever(Cause::InstructionsChanged, All, Free, "Edit instruction files between sessions."),

    only_if(|it| loses_turn_to_plan_reminder(it) && it.read_up_to_reasoning(),
        lever(Cause::ModeChanged, Only(OPENCODE), NotYours,
            "Without the plan agent's reminder, this model would lose the turn with its reasoning.")),
    only_if(loses_turn_to_plan_reminder, lever(Cause::ModeChanged, Only(OPENCODE), Free,
        "Plan in a session of its own, and build in a /new one.")),
    lever(Cause::ModeChanged, Only(CODEX), Free,
        "Choose the sandbox when you start (`--sandbox`, or `sandbox_mode`), and leave it."),
    lever(Cause::ModeChanged, Only(ROO), CompactFirst,
        "Condense a long task before you switch its mode, or start a new task in that mode."),
    lever(Cause::ModeChanged, All, CompactFirst, "Compact a long session before you switch its mode."),

    lever(Cause::ReasoningDropped, All, NotYours,
        "This model forgets its reasoning at each new turn. GPT-5.6, Opus 4.5, Sonnet 4.6 and later keep it."),

    lever(Cause::HistoryPruned, Only(OPENCODE), KeepHistory, "Set `compaction.prune` to false."),
    lever(Cause::HistoryPruned, Only(&["omp"]), KeepHistory,
        "Set `compaction.supersedeReads` and `compaction.dropUseless` to false."),
    lever(Cause::HistoryPruned, Only(&["openclaw"]), KeepHistory,
        "Set `agents.defaults.contextPruning.mode` to \"off\"."),
    lever(Cause::HistoryPruned, Only(PI), KeepHistory, "Turn off the extension that prunes the context."),
    lever(Cause::HistoryPruned, All, NotYours, "Old messages were cut to make room."),

    lever(Cause::DateChanged, All, NotYours, "The agent puts the date in its system prompt."),
    fixed_in(Cause::FolderChanged, STEADY_PREFIX),
    lever(Cause::FolderChanged, All, Free, "Start a session in the folder that it will work in."),
    lever(Cause::LookbackExceeded, All, NotYours, "The agent sets too few cache breakpoints for a long reply."),
    lever(Cause::ToolsChanged, All, Free, "Keep the tools, and their order, the same for a whole session."),
    lever(Cause::SystemChanged, All, Free, "Keep times and other changing text out of the system prompt."),
    lever(Cause::MessagesChanged, All, Free, "Look for a hook or plugin that rewrites earlier messages."),
    only_if(|it| it.place == Place::TurnStart, fixed_in(Cause::Unexplained, STEADY_TURNS)),
];

/// The lever for a break, or with no facts the one that suits any agent.
pub(crate) fn find(cause: &Cause, facts: Option<&Facts>) -> &'static Lever {
    static MISS: Lever =
        lever(Cause::ProviderMiss, All, NotYours, "The provider missed, with no recorded change.");
    static UNKNOWN: Lever = lever(Cause::Unexplained, All, NotYours, "The records do not say why.");
    static UNFAMILIAR: Lever = lever(
        Cause::Unexplained,
        All,
        NotYours,
        "Look this reason up in the provider's caching guide.",
    );

    let mut levers = LEVERS.iter().filter(|lever| lever.cause == *cause);
    let found = match facts {
        Some(facts) => levers.find(|lever| lever.agents.include(&facts.now) && (lever.when)(facts)),
        None => levers.rfind(|lever| matches!(lever.agents, All)),
    };
    found.unwrap_or(match cause {
        Cause::ProviderMiss => &MISS,
        Cause::Other(_) => &UNFAMILIAR,
        _ => &UNKNOWN,
    })
}

impl Cause {
    /// What to do about it in any agent, in one line. A break has the advice for its own agent.
    pub fn advice(&self) -> &'static str {
        find(self, None).text
    }
}

/// Claude Code's setting is not for its subagents.
pub(crate) fn sets_lifetime_of(session: &Labels) -> bool {
    session.parent_session.is_none() || !Only(CLAUDE_CODE).include(session)
}

/// How to ask an agent for a cache that lives an hour, and for one that lives five minutes.
pub(crate) fn lifetime_settings(harness: &str) -> Option<[&'static str; 2]> {
    Some(match harness {
        "claude-code" => [
            "For a 1-hour cache, set `promptCacheTtl` to \"1h\" in settings.json, or ENABLE_PROMPT_CACHING_1H=1.",
            "For a 5-minute cache, set `promptCacheTtl` to \"5m\" in settings.json, or FORCE_PROMPT_CACHING_5M=1.",
        ],
        "pi" => [
            "Set PI_CACHE_RETENTION=long for a 1-hour cache.",
            "Unset PI_CACHE_RETENTION for a 5-minute cache.",
        ],
        "omp" => [
            "Set `providers.cacheRetention` to \"long\" for a 1-hour cache.",
            "Set `providers.cacheRetention` to \"short\" for a 5-minute cache.",
        ],
        "openclaw" => [
            "Set the model's `params.cacheRetention` to \"long\" for a 1-hour cache.",
            "Set the model's `params.cacheRetention` to \"short\" for a 5-minute cache.",
        ],
        _ => return None,
    })
}
