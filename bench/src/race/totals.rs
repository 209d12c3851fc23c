//! Compares what an entrant counted with what is in the corpus.

use std::fmt;
use std::io::Read;

use anyhow::{Context, Result};
use serde_json::Value;
use stepfeed_bench::corpus::Totals;
use stepfeed_contract::StepRow;

/// How an entrant's run turned out.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Check {
    NotMade,
    Exact,
    /// It saw every token, but files some under another class.
    Reclassed(&'static str),
    Wrong(String),
    Failed(String),
}

impl Check {
    pub(super) fn is_bad(&self) -> bool {
        matches!(self, Self::Wrong(_) | Self::Failed(_))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotMade => Ok(()),
            Self::Exact => f.write_str("exact"),
            Self::Reclassed(how) => f.write_str(how),
            Self::Wrong(how) => write!(f, "WRONG: {how}"),
            Self::Failed(why) => write!(f, "FAILED: {why}"),
        }
    }
}

/// Checks the output of `stepfeed steps --format ndjson`, which must be right in every class.
pub(super) fn check_steps(output: impl Read, known: Totals) -> Result<Check> {
    let mut counted = Totals::default();
    for row in serde_json::Deserializer::from_reader(output).into_iter::<StepRow>() {
        let row = row.context("cannot read stepfeed's steps")?;
        counted.extend([Totals {
            calls: 1,
            input: row.input.unwrap_or(0),
            cache_read: row.cache_read.unwrap_or(0),
            cache_write: row.cache_write.unwrap_or(0),
            output: row.output.unwrap_or(0),
            reasoning: row.reasoning.unwrap_or(0),
        }]);
    }
    Ok(compare(counted, known))
}

/// Checks the output of `ccusage AGENT daily --json`, which does not say how many calls it saw.
pub(super) fn check_ccusage(output: impl Read, known: Totals) -> Result<Check> {
    let report: Value = serde_json::from_reader(output)?;
    let names = ["inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens"];
    check_rival(&report["totals"], names, known.calls, known)
}

/// Checks the output of `tokscale --json`.
pub(super) fn check_tokscale(output: impl Read, known: Totals) -> Result<Check> {
    let report: Value = serde_json::from_reader(output)?;
    let names = ["totalInput", "totalCacheRead", "totalCacheWrite", "totalOutput"];
    check_rival(&report, names, count(&report, "totalMessages")?, known)
}

fn check_rival(report: &Value, names: [&str; 4], calls: u64, known: Totals) -> Result<Check> {
    let [input, cache_read, cache_write, output] = names.map(|name| count(report, name));
    let (input, cache_read, cache_write, output) = (input?, cache_read?, cache_write?, output?);
    let counted = Totals { calls, input, cache_read, cache_write, output, ..known };

    let no_reasoning = Totals { output: known.output.saturating_sub(known.reasoning), ..known };
    let input = known.input.saturating_add(known.cache_write);
    let no_writes = Totals { input, cache_write: 0, ..no_reasoning };
    Ok(match compare(counted, known) {
        Check::Wrong(_) if counted == no_reasoning => Check::Reclassed("reasoning apart"),
        Check::Wrong(_) if counted == no_writes => {
            Check::Reclassed("reasoning apart, writes as input")
        }
        check => check,
    })
}

fn count(report: &Value, name: &str) -> Result<u64> {
    report[name].as_u64().with_context(|| format!("its report has no {name}"))
}

fn compare(counted: Totals, known: Totals) -> Check {
    let classes = [
        ("calls", counted.calls, known.calls),
        ("input", counted.input, known.input),
        ("cache_read", counted.cache_read, known.cache_read),
        ("cache_write", counted.cache_write, known.cache_write),
        ("output", counted.output, known.output),
        ("reasoning", counted.reasoning, known.reasoning),
    ];
    let differences: Vec<_> = classes
        .into_iter()
        .filter(|(_, counted, known)| counted != known)
        .map(|(class, counted, known)| {
            format!("{class} {:+}", i128::from(counted) - i128::from(known))
        })
        .collect();
    if differences.is_empty() { Check::Exact } else { Check::Wrong(differences.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: Totals =
        Totals { calls: 2, input: 10, cache_read: 200, cache_write: 30, output: 9, reasoning: 4 };

    fn tokscale(input: u64, write: u64, output: u64) -> Check {
        let report = serde_json::json!({
            "totalInput": input, "totalCacheRead": 200, "totalCacheWrite": write,
            "totalOutput": output, "totalMessages": 2,
        });
        check_tokscale(report.to_string().as_bytes(), KNOWN).unwrap()
    }

    #[test]
    fn a_rival_may_class_tokens_otherwise_but_not_lose_any() {
        assert_eq!(tokscale(10, 30, 9), Check::Exact);
        assert_eq!(tokscale(10, 30, 5), Check::Reclassed("reasoning apart"));
        assert_eq!(tokscale(40, 0, 5), Check::Reclassed("reasoning apart, writes as input"));
        assert_eq!(tokscale(11, 30, 5), Check::Wrong("input +1, output -4".to_owned()));
    }

    #[test]
    fn a_report_without_totals_is_an_error() {
        assert!(check_ccusage(&b"{\"totals\":null}"[..], KNOWN).is_err());
    }

    #[test]
    fn stepfeed_must_be_right_in_every_class() {
        let step = r#""cursor":"c","harness":"pi","source":"file","step_ref":"a","session":"s""#;
        let verdict = r#""occurred_at_ms":1,"prompt":1,"verdict":"stable","prompt_dropped":false"#;
        let row = |counts: &str| format!("{{{step},{verdict},{counts}}}");
        let first = &row(r#""input":4,"cache_write":30,"output":3"#);
        let second = &row(r#""input":6,"cache_read":200,"output":6,"reasoning":4"#);
        let check = |rows: &[&str]| check_steps(rows.join("\n").as_bytes(), KNOWN).unwrap();
        assert_eq!(check(&[first, second]), Check::Exact);
        let missing = "calls -1, input -4, cache_write -30, output -3";
        assert_eq!(check(&[second]), Check::Wrong(missing.to_owned()));
    }
}
