//! The one ordered table of rules. A break gets the cause of the first that fits.
//!
//! An event is a cause only where it is known to change the prefix, or a digest beside it changed.
//! `docs/breaks.md` has the evidence for each rule.

use stepfeed_call::Event;

use super::Agents::{self, All, Before, Except, Only};
use super::evidence::{self, change, idle, read, sizes};
use super::{CLAUDE_CODE, CODEX, Facts, OPENCODE, Place, ROO};
use crate::policy::Family;
use crate::{Cause, Part};

struct Rule {
    /// `None` stands for whichever cause the provider names.
    cause: Option<Cause>,
    agents: Agents,
    fits: fn(&Facts) -> bool,
    evidence: Evidence,
}

enum Evidence {
    /// These words, and then how much was read.
    Says(&'static str),
    Shows(fn(&Facts) -> String),
}
use Evidence::{Says, Shows};

const fn rule(cause: Cause, agents: Agents, fits: fn(&Facts) -> bool, evidence: Evidence) -> Rule {
    Rule { cause: Some(cause), agents, fits, evidence }
}

/// These send a new instruction, skill, mode or folder as one more message.
const APPENDERS: &[&str] = &["claude-code", "codex", "kimi"];
/// These record enough that a new turn with no event is known to have changed nothing.
const THOROUGH_RECORDERS: &[&str] = &["codex", "kimi", "pi", "omp"];
/// Until this version, Claude Code turned thinking off for a skill's turn, and on again after it.
pub(crate) const STEADY_THINKING: [u32; 3] = [2, 1, 38];

#[rustfmt::skip]
static RULES: [Rule; 39] = [
    rule(Cause::Compacted, All, |it| it.compacted, Shows(sizes)),

    // A cache that was cold anyway, whatever else changed.
    rule(Cause::Expired, All, Facts::was_surely_cold, Shows(idle)),
    rule(Cause::Expired, All, |it| it.stands_alone,
        Says("a compaction found the conversation's cache cold")),

    // What selects the cache. A mode can bring its own model, and its record can name the wrong one.
    rule(Cause::ModeChanged, Only(ROO), |it| it.saw(Event::ModeChanged) && it.lost_conversation(),
        Says("each mode has its own system prompt")),
    rule(Cause::ModelChanged, All, |it| it.model_change().is_some(),
        Shows(|it| change(it.model_change()))),
    rule(Cause::ModelChanged, All, Facts::account_changed, Says("another account served it")),
    rule(Cause::ModelChanged, All, |it| it.saw(Event::RouteChanged),
        Says("the router chose another model or provider")),
    rule(Cause::SettingsChanged, All, |it| it.tier_change().is_some(),
        Shows(|it| change(it.tier_change()))),

    // Where changes are known to keep the cache, they do not stand in the way of a miss.
    rule(Cause::ProviderMiss, Only(&["claude-code", "codex", "pi"]), missed_despite_appended_changes,
        Shows(recovery)),

    rule(Cause::SkillLoaded, Only(CLAUDE_CODE),
        |it| it.saw(Event::SkillUsed) && it.effort_change().is_some(),
        Shows(|it| format!("the skill sets {}", change(it.effort_change())))),
    rule(Cause::SettingsChanged, All, |it| it.effort_change().is_some(),
        Shows(|it| change(it.effort_change()))),
    rule(Cause::AgentUpgraded, All, |it| it.version_change().is_some() && !it.is_unchanged(),
        Shows(|it| change(it.version_change()))),

    // The place where the read stopped outranks events, which may only have preceded the break.
    rule(Cause::ReasoningDropped, All, |it| {
            let has_changed_earlier = it.start_changed() && it.lost_conversation()
                || Only(OPENCODE).include(&it.now) && (it.has_planned || it.saw(Event::ModeChanged));
            it.read_up_to_reasoning() && !has_changed_earlier
        },
        Says("a new turn, and the read stops where the last turn's reasoning began")),

    // Events that change the tools or the system prompt.
    rule(Cause::ModeChanged, Except(APPENDERS), |it| it.saw(Event::ModeChanged),
        Says("another mode or agent")),
    rule(Cause::ModeChanged, All, |it| it.saw(Event::ModeChanged) && it.start_changed(),
        Says("another mode, with its own tools or system prompt")),
    rule(Cause::ModeChanged, Only(CODEX), |it| lost_all_after(it, Event::SandboxChanged),
        Says("another sandbox, which decides how tools are declared")),
    rule(Cause::ToolsLoaded, All,
        |it| it.saw(Event::ToolsLoaded) && (it.now.tools_digest.is_none() || it.changed(Part::Tools)),
        Says("a search loaded deferred tools")),
    rule(Cause::McpChanged, All, |it| {
            let is_known_to = Except(&["claude-code", "kimi"]).include(&it.now);
            it.saw(Event::McpChanged) && (it.changed(Part::Tools) || is_known_to && it.lost_conversation())
        },
        Says("an MCP server came or went")),
    rule(Cause::InstructionsChanged, All, |it| rewrote_system(it, Event::InstructionsChanged),
        Says("an instruction file changed")),
    rule(Cause::SkillLoaded, All, |it| rewrote_system(it, Event::SkillsChanged),
        Says("the system prompt lists other skills")),
    rule(Cause::FolderChanged, All, |it| rewrote_system(it, Event::FolderChanged),
        Says("the system prompt names another folder")),
    rule(Cause::DateChanged, Only(&["opencode"]), |it| {
            let dates_system_prompt = it.now.release().is_none_or(|release| release < [2, 0, 0]);
            dates_system_prompt && it.passed_midnight && it.lost_conversation()
        },
        Says("midnight passed, and the system prompt holds the date")),
    rule(Cause::SettingsChanged, All,
        |it| it.saw(Event::SettingsChanged) && (!it.best_effort || it.lost_conversation()),
        Says("a setting of the request changed")),
    rule(Cause::Resumed, All, |it| {
            let is_known_to = Only(CLAUDE_CODE).include(&it.now) && !it.is_unchanged();
            it.saw(Event::Resumed) && (is_known_to || it.start_changed())
        },
        Says("the agent was started again")),
    rule(Cause::FolderChanged, Only(CLAUDE_CODE),
        |it| it.saw_last_turn(Event::FolderChanged) && it.lost_conversation() && !it.is_unchanged(),
        Says("the last turn entered or left a worktree")),
    rule(Cause::ToolsChanged, All, |it| it.changed(Part::Tools), Says("the tools differ")),
    rule(Cause::SystemChanged, All, |it| it.changed(Part::System), Says("the system prompt differs")),

    // Events that change the history.
    rule(Cause::HistoryPruned, All, |it| it.saw(Event::HistoryPruned),
        Shows(|it| format!("old messages were cut or masked; {}", sizes(it)))),
    rule(Cause::ModeChanged, Only(OPENCODE), loses_turn_to_plan_reminder,
        Says("the plan agent's reminder left the last turn")),
    rule(Cause::SettingsChanged, Before(CLAUDE_CODE, STEADY_THINKING),
        |it| it.saw_last_turn(Event::PlanHandedOver) && !it.saw(Event::SkillUsed),
        Says("thinking came back after a plan's turn")),
    rule(Cause::SkillLoaded, Before(CLAUDE_CODE, STEADY_THINKING),
        |it| it.saw(Event::SkillUsed) || it.saw_last_turn(Event::SkillUsed),
        Says("this version switches thinking around a skill or command")),
    rule(Cause::ReasoningDropped, All, |it| it.shrank_by_reasoning() || it.read_up_to_reasoning(),
        Shows(|it| format!("a new turn, without the last one's reasoning; {}", sizes(it)))),
    // Claude Code's prompt also shrinks at a resume, which need not leave a record.
    rule(Cause::HistoryPruned, All, |it| {
            let may_be_resume = Only(CLAUDE_CODE).include(&it.now) && it.place != Place::MidTurn;
            let may_be_other = may_be_resume || may_hide_compaction(it);
            it.shrank_by_pruning() && !may_be_other && !it.was_probably_cold()
        },
        Shows(|it| format!("{}, with no compaction", sizes(it)))),
    rule(Cause::MessagesChanged, All, |it| it.changed(Part::Messages), Says("earlier messages differ")),
    Rule { cause: None, agents: All, fits: |it| it.stated().is_some(), evidence: Shows(read) },

    // Nothing is known to have changed.
    rule(Cause::Expired, All, |it| it.was_probably_cold() && !it.old_entry_lived(), Shows(idle)),
    rule(Cause::LookbackExceeded, All,
        |it| it.saw(Event::ManyBlocks) && it.model.family == Family::Claude && !it.old_entry_lived(),
        Says("one step added more blocks than the cache searches back over")),
    rule(Cause::ProviderMiss, All, missed_with_no_change, Shows(recovery)),
    rule(Cause::Unexplained, All, |_| true, Shows(evidence::doubts)),
];

fn lost_all_after(facts: &Facts, event: Event) -> bool {
    facts.saw(event) && facts.lost_conversation()
}

/// Cline keeps only a session's latest compaction, and Qwen Code none of a subagent's.
fn may_hide_compaction(Facts { now, .. }: &Facts) -> bool {
    now.harness == "cline" || now.harness == "qwen" && now.parent_session.is_some()
}

fn rewrote_system(facts: &Facts, event: Event) -> bool {
    facts.saw(event) && facts.changed(Part::System)
        || Except(APPENDERS).include(&facts.now) && lost_all_after(facts, event)
}

/// Once its plan agent was used, opencode moves a reminder to each newest message of the user's.
pub(crate) fn loses_turn_to_plan_reminder(facts: &Facts) -> bool {
    facts.place == Place::TurnStart
        && facts.has_planned
        && !facts.saw(Event::ModeChanged)
        && (1..=facts.last_turn.first_prompt).contains(&facts.read)
}

fn missed_despite_appended_changes(facts: &Facts) -> bool {
    let is_known_to_keep_cache = || {
        Only(CODEX).include(&facts.now)
            && !facts.start_changed()
            && !facts.saw(Event::SettingsChanged)
    };
    facts.model.takes_appended_changes()
        && facts.stated().is_none()
        && (facts.old_entry_lived() || facts.missed_by_chance() && is_known_to_keep_cache())
}

fn missed_with_no_change(facts: &Facts) -> bool {
    let would_show_change = facts.place != Place::TurnStart
        || Only(THOROUGH_RECORDERS).include(&facts.now)
        || facts.now.system_digest.is_some();
    let is_proven = facts.old_entry_lived() || facts.is_unchanged() && !facts.missed_before;
    (is_proven || facts.missed_by_chance() && would_show_change)
        && !facts.saw(Event::RequestChanged)
}

fn recovery(facts: &Facts) -> String {
    let proof = if facts.old_entry_lived() {
        "the next step read the entry from before"
    } else if facts.is_unchanged() {
        "the request had only grown"
    } else {
        "no change is recorded, and the next step hit again"
    };
    format!("{}; {proof}", read(facts))
}

/// The rule that fits a break, with the facts that it was applied to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub(crate) facts: Facts,
    rule: usize,
}

impl Diagnosis {
    pub(crate) fn of(facts: Facts) -> Self {
        let fits = |rule: &Rule| rule.agents.include(&facts.now) && (rule.fits)(&facts);
        Self { rule: RULES.iter().position(fits).unwrap_or(RULES.len() - 1), facts }
    }

    pub(crate) fn cause(&self) -> Cause {
        let cause = RULES[self.rule].cause.clone();
        cause.or_else(|| self.facts.stated()).unwrap_or(Cause::Unexplained)
    }

    pub(crate) fn is_stated(&self) -> bool {
        self.facts.stated() == Some(self.cause())
    }

    /// The part that the provider names, or else the first that differs in the prompt's order.
    pub(crate) fn changed(&self) -> Option<Part> {
        match self.facts.stated() {
            Some(Cause::ToolsChanged) => Some(Part::Tools),
            Some(Cause::SystemChanged) => Some(Part::System),
            Some(Cause::MessagesChanged) => Some(Part::Messages),
            _ if self.facts.model_change().is_some() => Some(Part::Settings),
            // Any other change was sent as one more message, since the read got this far.
            _ if self.cause() == Cause::ReasoningDropped => None,
            _ => [Part::Tools, Part::System, Part::Settings, Part::Messages]
                .into_iter()
                .find(|&part| self.facts.changed(part)),
        }
    }

    pub(crate) fn evidence(&self) -> String {
        match RULES[self.rule].evidence {
            _ if self.is_stated() && self.facts.model_change().is_none() => {
                format!("the provider says so; {}", read(&self.facts))
            }
            Says(words) => format!("{words}; {}", read(&self.facts)),
            Shows(words) => words(&self.facts),
        }
    }

    /// Whether the records show no change that would have broken a warm cache too.
    pub(crate) fn would_have_held(&self) -> bool {
        let warm = Self::of(Facts { idle_ms: 0, ..self.facts.clone() });
        matches!(warm.cause(), Cause::Unexplained | Cause::ProviderMiss)
    }
}
