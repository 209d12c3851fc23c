//! Roo Code and Zoo Code note the configured model, which at a switch of mode can differ from the
//! one that served the call. The cost that they record gives that away.

use std::borrow::Cow;
use std::sync::Arc;

use stepfeed_call::{Call, Labels};

use super::{Pricer, Prices};

const HARNESSES: [&str; 2] = ["roo-code", "zoo-code"];
/// Only the rounding of the agent's arithmetic, in dollars.
const TOLERANCE: f64 = 1e-9;

/// Gives a call the previous call's model if it cost exactly what that model would have.
pub(crate) fn with_serving_models<'a>(
    prices: &Prices,
    mut session: Cow<'a, [Call]>,
) -> Cow<'a, [Call]> {
    if !session.first().is_some_and(|call| HARNESSES.contains(&&*call.labels.harness)) {
        return session;
    }
    let (mut pricer, mut previous) = (Pricer::default(), None::<Arc<Labels>>);
    let mut explains_cost = |call: &Call| {
        let listed = pricer.rates(prices, call).map(|rates| rates.cost(&call.tokens).dollars());
        listed.zip(call.cost_usd).is_some_and(|(listed, paid)| (listed - paid).abs() < TOLERANCE)
    };
    for index in 0..session.len() {
        let call = &session[index];
        if call.labels.model.is_none() {
            continue;
        }
        if let Some(before) = previous.filter(|before| before.model != call.labels.model) {
            let (provider, model) = (before.provider.clone(), before.model.clone());
            let labels = Arc::new(Labels { provider, model, ..(*call.labels).clone() });
            let corrected = Call { labels, ..call.clone() };
            if explains_cost(&corrected) && !explains_cost(call) {
                session.to_mut()[index] = corrected;
            }
        }
        previous = Some(session[index].labels.clone());
    }
    session
}
