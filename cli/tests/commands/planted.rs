//! On generated stores, every planted break is found with its cause, and no other.

use std::collections::BTreeSet;

use stepfeed_bench::corpus::{self, Agent, Break, Spec};

use crate::home::Home;

#[test]
fn every_agents_planted_breaks_are_found_and_none_is_invented() {
    let described = |it: &Break| (it.occurred_at_ms, it.session.clone(), it.cause, it.lost_tokens);
    for agent in Agent::all() {
        let home = Home::empty();
        let spec = Spec { body_scale: 0.0, break_share: 0.5, ..Spec::new(agent, 2000) };
        let truth = corpus::generate(&spec, &home.path("")).unwrap();
        let found: Vec<Break> = serde_json::from_value(home.json("breaks")).unwrap();

        let [planted, found]: [BTreeSet<_>; 2] =
            [truth.breaks, found].map(|it| it.iter().map(described).collect());
        let missed: Vec<_> = planted.difference(&found).collect();
        let invented: Vec<_> = found.difference(&planted).collect();
        assert!(planted.len() > 50, "{agent:?}");
        assert_eq!((missed, invented), (vec![], vec![]), "{agent:?}");
    }
}
