//! Every known agent has what the others have.

use std::collections::BTreeSet;

use stepfeed_harnesses::{Home, KNOWN_AGENTS, Stores};

use crate::support::cases;

fn known() -> BTreeSet<&'static str> {
    KNOWN_AGENTS.iter().map(|agent| agent.harness).collect()
}

#[test]
fn each_has_a_place_and_each_place_has_a_known_agent() {
    let stores = Stores::discover(&Home::at("/nowhere"));
    assert_eq!(BTreeSet::from_iter(stores.roots().iter().filter_map(|it| it.harness())), known());
}

#[test]
fn each_has_a_case() {
    let cases = cases();
    let steps = cases.iter().flat_map(|case| &case.steps);
    assert_eq!(BTreeSet::from_iter(steps.map(|step| step["harness"].as_str().unwrap())), known());
}

#[test]
fn each_has_its_rows_in_the_manual() {
    let manual = include_str!("../../../docs/agents.md");
    let first_cells = manual.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let rows_about = |text: &str| first_cells.clone().filter(|cell| cell.contains(text)).count();
    for agent in KNOWN_AGENTS {
        assert!(rows_about(&format!("`{}`", agent.harness)) > 0, "{}", agent.name);
        assert!(rows_about(agent.name) >= 2, "{}", agent.name);
    }
}
