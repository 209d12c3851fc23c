//! Which price a call gets.

use stepfeed_call::CallKind;
use stepfeed_insight::{Prices, Tracker};

use crate::session::{SONNET, Session, text};

fn cost_with(prices: &Prices, session: &Session) -> Option<f64> {
    Tracker::default().push(prices, session.calls.last()?).cost.map(|usd| usd.dollars())
}

/// The price of a million uncached tokens, from a prompt of 100,000.
fn input_price(prices: &Prices, session: Session) -> Option<f64> {
    cost_with(prices, &session.reads(0, 100_000)).map(|cost| (cost * 1e7).round() / 1e6)
}

fn listed(session: Session) -> Option<f64> {
    input_price(&Prices::default(), session)
}

#[test]
fn a_long_prompt_is_repriced_whole() {
    let cost = |input| cost_with(&Prices::default(), &Session::on(SONNET).reads(0, input));
    assert_eq!([cost(200_000), cost(200_001)], [Some(0.6), Some(1.200_006)]);
}

#[test]
fn a_step_has_the_price_of_its_day() {
    // A promotion ended with November 2026.
    let december_ms = 1_796_083_200_000;
    assert_eq!(listed(Session::on("gpt-5.6-sol").at(december_ms - 1)), Some(4.0));
    assert_eq!(listed(Session::on("gpt-5.6-sol").at(december_ms)), Some(5.0));
}

#[test]
fn the_tier_served_counts_before_the_one_asked_for() {
    let tiers = |model, served: Option<&str>| {
        listed(Session::on(model).label(|labels| {
            labels.service_tier_applied = text("fast");
            labels.service_tier_served = served.and_then(text);
        }))
    };
    assert_eq!(tiers("gpt-5.6-sol", None), Some(10.0));
    assert_eq!(tiers("gpt-5.6-sol", Some("default")), Some(5.0));
    assert_eq!(tiers("claude-opus-5-5", Some("standard")), Some(8.0));
}

#[test]
fn routes_options_and_gateways_do_not_hide_a_model() {
    for model in
        ["anthropic/claude-sonnet-4.5", "Claude-Sonnet-4-5[1m]", "claude-sonnet-4-5-20250929"]
    {
        for provider in ["my-gateway", "openai", "anthropic"] {
            let session = Session::on(model).label(|labels| labels.provider = text(provider));
            assert_eq!(listed(session), Some(3.0), "{model} at {provider}");
        }
    }
    assert_eq!(listed(Session::on("global.anthropic.claude-sonnet-4-5-20250929-v1:0")), Some(3.0));
}

#[test]
fn an_unknown_or_local_model_has_the_agents_cost_or_none() {
    assert_eq!(listed(Session::on("house")), None);
    assert_eq!(listed(Session::on("gpt-oss-20b").label(|it| it.provider = text("ollama"))), None);
    let recorded = |model, kind| {
        let session = Session::on(model).reads(0, 100_000);
        let session = session.amend(|call| (call.cost_usd, call.kind) = (Some(0.25), kind));
        cost_with(&Prices::default(), &session)
    };
    assert_eq!(recorded("house", CallKind::Turn), Some(0.25));
    assert_eq!(recorded(SONNET, CallKind::Turn), Some(0.3));
    assert_eq!(recorded(SONNET, CallKind::CostOnly), Some(0.25));
}

#[test]
fn a_free_route_is_not_charged_its_makers_price() {
    assert!(listed(Session::on("google/gemini-2.5-pro-exp-03-25")) > Some(0.0));
    assert!(listed(Session::on("google/gemini-2.5-pro-exp-03-25:free")) <= Some(0.0));
}

fn at(provider: &str, model: &str) -> Session {
    Session::on(model).label(|labels| labels.provider = text(provider))
}

/// The cost of the last call, as a table shows it.
fn shown(session: &Session) -> String {
    Tracker::default().push(&Prices::default(), &session.calls[0]).amount().to_string()
}

#[test]
fn a_model_is_priced_as_gateways_and_plans_name_it() {
    for (provider, model, expected) in [
        ("opencode", "kimi-k2.5-free", Some(0.0)),
        ("opencode-go", "claude-sonnet-4-5-free", Some(0.0)),
        ("my-gateway", "claude-sonnet-4-5-free", None),
        ("lm-studio", "deepseek-r1-distill-qwen-7b", None),
        ("llama-cpp", "gpt-oss-20b", None),
        ("MLX", "gpt-oss-20b", None),
        ("local", "gpt-oss-20b", None),
        ("litellm", "ollama_chat/gpt-oss-20b", None),
        ("zai-coding-plan", "glm-4.7", Some(0.6)),
        ("openrouter", "openai/gpt-5.5:online", Some(5.0)),
        ("openrouter", "openai/gpt-5.5:exacto:online", Some(5.0)),
        ("openai", "gpt-5.5-20260423", Some(5.0)),
        ("amazon-bedrock", "us.anthropic.claude-opus-5-5[1m]", Some(4.4)),
        ("litellm", "bedrock/us.anthropic.claude-opus-5-5", Some(4.4)),
        ("litellm", "bedrock/global.anthropic.claude-opus-5-5", Some(4.0)),
        ("bedrock", "claude-opus-5-5", Some(4.0)),
        ("openai", "gpt-5.5-fast", Some(12.5)),
        ("openrouter", "openai/gpt-5.5-fast", Some(12.5)),
        ("anthropic", "claude-opus-4-8-fast", Some(10.0)),
        ("openrouter", "anthropic/claude-opus-4.6-fast", Some(30.0)),
        ("xai", "grok-4-fast", Some(0.2)),
    ] {
        assert_eq!(listed(at(provider, model)), expected, "{model} at {provider}");
    }
}

#[test]
fn a_tier_costs_the_same_multiple_before_the_data_first_notes_it() {
    let (august_ms, september_ms) = (1_785_542_400_000, 1_789_635_600_000);
    let fast = |model, at_ms| {
        listed(Session::on(model).at(at_ms).label(|it| it.service_tier_applied = text("priority")))
    };
    assert_eq!(fast("gpt-5.5", september_ms), Some(12.5));
    assert_eq!(fast("gpt-5.6-terra", september_ms), Some(4.0));
    // Its standard price fell from $5 to $4 between the two.
    assert_eq!(
        [august_ms, september_ms].map(|ms| fast("gpt-5.6-sol", ms)),
        [Some(10.0), Some(8.0)]
    );
}

#[test]
fn a_price_that_is_known_to_be_too_low_is_shown_as_at_least() {
    let tier = |model, tier| {
        shown(
            &Session::on(model).label(|it| it.service_tier_applied = text(tier)).reads(0, 100_000),
        )
    };
    assert_eq!(tier("gpt-5.5", "auto"), "$0.50");
    assert_eq!(tier("gpt-5.5", "ultrafast"), "$0.50+");
    assert_eq!(tier("claude-opus-4-6", "fast"), "$0.50+");
    assert_eq!(tier("claude-opus-4-6", "flex"), "$0.25+");
    assert_eq!(shown(&Session::on("claude-opus-4-6-fast").reads(0, 100_000)), "$0.50+");
}

#[test]
fn a_one_hour_write_costs_twice_claudes_input_wherever_it_is_sold() {
    let written = |session: Session| {
        shown(&session.reads(0, 0).amend(|call| {
            (call.tokens.cache_write, call.tokens.cache_write_1h) = (Some(100_000), Some(100_000));
        }))
    };
    assert_eq!(written(at("openrouter", "anthropic/claude-sonnet-4.5")), "$0.60");
    assert_eq!(written(at("github-copilot", "claude-sonnet-4.6")), "$0.60");
    assert_eq!(written(at("openai", "gpt-5.6-terra")), "$0.25+");
}

#[test]
fn waste_is_unpriced_without_a_price_for_reads() {
    let prices = Prices::with_file(OWN.as_bytes()).unwrap();
    let waste = |session: Session| {
        let (session, mut tracker) =
            (session.reads(50_000, 0).reads(0, 50_000), Tracker::default());
        let last = session.calls.iter().map(|call| tracker.push(&prices, call)).last();
        last.unwrap().cache_break.unwrap().waste_label()
    };
    assert_eq!(waste(Session::on("gpt-5.5-pro")), "unpriced");
    assert_eq!(waste(Session::on("house")), "unpriced");
    assert_eq!(waste(at("opencode", "kimi-k2.5-free")), "$0.00");
}

const OWN: &str = r#"{
  "House": {"input_mtok": 1.5, "output_mtok": 4},
  "proxy/claude-sonnet-4-5": {"input_mtok": 2, "output_mtok": 4},
  "sonnet": {"same_as": "claude-sonnet-4-5"}
}"#;

#[test]
fn a_price_file_adds_and_overrides_however_it_was_saved() {
    let windows = format!("\u{feff}{}", OWN.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let by_hand = format!("// Ours\n{}", OWN.replace("1.5", "\"$1.50\"").replace("4}", "4,}"));
    let as_script = OWN.replace("\"input_mtok\"", "input_mtok").replace('"', "'");
    let texts = [OWN, &windows, &by_hand, &as_script].map(str::as_bytes);
    for contents in texts.into_iter().chain([&*utf16]) {
        let prices = Prices::with_file(contents).unwrap();
        let proxied = Session::on(SONNET).label(|labels| labels.provider = text("proxy"));
        let sessions =
            [Session::on("x/house"), proxied, Session::on(SONNET), Session::on("sonnet")];
        assert_eq!(sessions.map(|it| input_price(&prices, it)), [1.5, 2.0, 3.0, 3.0].map(Some));
    }
}

#[test]
fn a_price_file_can_price_an_agents_steps_that_name_no_model() {
    let prices = Prices::with_file(br#"{"pi/unnamed": {"same_as": "claude-sonnet-4-5"}}"#).unwrap();
    let unnamed = || Session::on(SONNET).label(|labels| labels.model = None);
    assert_eq!(input_price(&prices, unnamed()), Some(3.0));
    assert_eq!(input_price(&prices, unnamed().label(|it| it.harness = "kimi".into())), None);
}

#[test]
fn a_faulty_price_file_is_refused_with_the_cause() {
    for (contents, cause) in [
        (r#"{"m": {"input_mtok": 1}}"#, "model \"m\": give both"),
        (r#"{"m": {"input": 1}}"#, "unknown field `input`"),
        (r#"{"m": {"input_mtok": -1.5, "output_mtok": 1}}"#, "-1.5 is not a price"),
        (r#"{"m": {"same_as": "nothing"}}"#, "no built-in price"),
        (r#"{"m": {"same_as": "gpt-5", "input_mtok": 1}}"#, "not both"),
        (r#"{"m": {"same_as": "gpt-5"}, "M": {"same_as": "o3"}}"#, "listed twice"),
        (r#"{"m": {"input_mtok": "NaN", "output_mtok": 1}}"#, "NaN is not a price"),
        (r#"{"m": {"input_mtok": -1, "output_mtok": 1}}"#, "-1 is not a price"),
        (r#"{"m": {"input_mtok": "0,6", "output_mtok": 1}}"#, "a price such as 0.6"),
        ("[]", "an object with a member for each model"),
    ] {
        let message = Prices::with_file(contents.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("line 1"), "{message}");
    }
}
