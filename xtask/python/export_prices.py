"""Prints the installed genai-prices catalogue in the form that `stepfeed-insight` builds in.

The first block names the source. Then comes a block for each provider: a line for the provider,
and a line for each model. A line is `NEEDLES<TAB>JSON`. A name can match the line's rule only if it
holds one of the needles, so that a reader decodes a handful of lines and not the whole catalogue.
"""

import dataclasses
import datetime
import json
import re
from decimal import Decimal
from importlib.metadata import version
from typing import Any

from genai_prices.data import providers
from genai_prices.types import ClauseRegex, ModelInfo, ModelPrice, Provider

TOKEN_PRICES = (
    "input_mtok",
    "cache_read_mtok",
    "cache_write_mtok",
    "cache_write_1h_mtok",
    "output_mtok",
)


def plain(value: Any) -> Any:
    """Turns the package's objects into the JSON that its Rust crate reads."""
    if isinstance(value, ModelPrice):
        prices = {key: getattr(value, key, None) for key in TOKEN_PRICES}
        return plain(prices)
    if isinstance(value, ClauseRegex):
        # Compiling Unicode's digits would be most of the cost of a look-up. Classes are kept.
        ascii_digits = re.sub(r"(\[[^]]*])|\\d", lambda found: found[1] or "[0-9]", value.regex)
        return {"regex": ascii_digits}
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return plain({field.name.rstrip("_"): getattr(value, field.name) for field in fields})
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    return value


def literal_start(pattern: str) -> str:
    """The text that every match of a regular expression starts with."""
    outside_groups = pattern
    while (shorter := re.sub(r"\([^()]*\)", "", outside_groups)) != outside_groups:
        outside_groups = shorter
    start = re.match(r"\^?((?:(?:[\w/:-]|\\\.)(?![?*{]))*)", pattern)
    return start[1].replace("\\", "") if start and "|" not in outside_groups else ""


def needles(rule: dict[str, Any]) -> set[str]:
    """Texts of which a matching name holds at least one, in lower case and without hyphens."""
    ((kind, operand),) = rule.items()
    if kind == "or":
        found = {needle for part in operand for needle in needles(part)}
        return {one for one in found if not any(other in one for other in found - {one})}
    if kind == "and":
        return max(map(needles, operand), key=lambda found: min(map(len, found)))
    text = literal_start(operand) if kind == "regex" else operand
    return {text.lower().replace("-", "")}


def line(rule: dict[str, Any], members: dict[str, Any]) -> str:
    return "|".join(sorted(needles(rule))) + "\t" + json.dumps(members, separators=(",", ":"))


def is_priced_by_token(model: ModelInfo) -> bool:
    """A model without a price for prompt tokens would pass as free, so only free ones may."""
    prices = model.prices[0].prices if isinstance(model.prices, list) else model.prices
    return "input_mtok" in plain(prices) or model.id.endswith("free")


def block(provider: Provider) -> str:
    head = plain(
        {
            "id": provider.id,
            "name": provider.name,
            # The crate compiles this pattern, and stepfeed never looks a provider up by address.
            "api_pattern": "-",
            "model_match": provider.model_match,
            "provider_match": provider.provider_match,
        }
    )
    own_id = {"equals": provider.id}
    lines = [line({"or": [own_id, head.get("provider_match", own_id)]}, head)]
    for model in filter(is_priced_by_token, provider.models):
        keys = ("id", "match", "prices", "price_variants")
        members = plain({key: getattr(model, key) for key in keys})
        lines.append(line(members["match"], members))
    return "\n".join(lines)


if __name__ == "__main__":
    print(f"genai-prices {version('genai-prices')}", *map(block, providers), sep="\n\n")
