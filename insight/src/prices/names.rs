//! Models and providers as agents, gateways and plans name them. All names are in lower case.

/// Names that agents use for a model that the catalogue knows by another.
const MODEL_ALIASES: [(&str, &str); 1] = [("k3", "kimi-k3")];
/// What a gateway lets a caller put after a model's name, to steer a request that costs the same.
const ROUTING_OPTIONS: [&str; 7] =
    [":online", ":exacto", ":nitro", ":floor", ":thinking", ":extended", ":beta"];
/// Programs that run a model on the user's own machine, without the punctuation in their names.
const LOCAL_PROVIDERS: [&str; 12] = [
    "ollama",
    "lmstudio",
    "llamacpp",
    "llamaserver",
    "llamaswap",
    "vllm",
    "mlx",
    "mlxlm",
    "omlx",
    "local",
    "localhost",
    "oss",
];

/// A model's name without a route before it (`anthropic/`) or an option after it (`[1m]`).
pub(crate) fn bare_name(model: &str) -> &str {
    without_options(model.rsplit_once('/').map_or(model, |(_, name)| name))
}

pub(super) fn without_options(model: &str) -> &str {
    let mut name = model.split_once('[').map_or(model, |(name, _)| name);
    while let Some(shorter) = ROUTING_OPTIONS.iter().find_map(|option| name.strip_suffix(option)) {
        name = shorter;
    }
    name
}

/// The name by which a model's maker knows it.
pub(super) fn makers_name(model: &str) -> &str {
    let bare = bare_name(model);
    let name = bare.split_once("anthropic.").map_or(bare, |(_, name)| {
        // Bedrock adds a revision, as in `-v1:0`.
        name.rsplit_once("-v").map_or(name, |(name, _)| name)
    });
    MODEL_ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name)
}

/// Whether a name is one of Bedrock's ids for Claude, such as `us.anthropic.claude-opus-5-5`.
pub(super) fn is_bedrock_id(model: &str) -> bool {
    model.contains("anthropic.")
}

/// The provider whose price list a plan draws on.
pub(super) fn seller(provider: &str) -> &str {
    match provider.trim_end_matches("-plan").trim_end_matches("-coding") {
        "z-ai" | "z.ai" => "zai",
        name => name,
    }
}

/// Whether the provider, or the route that a proxy took, is the user's own machine.
pub(super) fn is_local(provider: Option<&str>, model: &str) -> bool {
    let route = model.split_once('/').map(|(route, _)| route);
    provider.into_iter().chain(route).any(|name| {
        let name = name.trim_end_matches("_chat").replace(['-', '_', '.', ' '], "");
        let runner = name.strip_prefix("local").or(name.strip_suffix("local"));
        [Some(&*name), runner].into_iter().flatten().any(|it| LOCAL_PROVIDERS.contains(&it))
    })
}
