"""Prints the installed genai-prices catalogue in the form that `stepfeed-insight` builds in.

The first block names the source. Then comes a block for each provider: a line of JSON for the
provider, and a line `NEEDLES<TAB>RULE<TAB>TABLES` for each model. A name can match the rule only if
it holds one of the needles, so that a reader decodes a handful of lines and not the whole file.
`price_tables.py` describes the tables.
"""

import dataclasses
import json
import re
from importlib.metadata import version
from typing import Any

from genai_prices.data import providers
from genai_prices.types import ModelInfo, Provider

from price_tables import UnknownRuleError, is_priced_by_token, tables

Rule = dict[str, Any]


def rule(clause: Any) -> Rule:
    """A rule for names, as JSON. Its texts are in lower case."""
    (field,) = dataclasses.fields(clause)
    kind, operand = field.name.rstrip("_"), getattr(clause, field.name)
    if kind in ("or", "and"):
        return {kind: [rule(part) for part in operand]}
    if kind in ("equals", "starts_with", "ends_with", "contains"):
        return {kind: operand.lower()}
    if kind == "regex":
        # Compiling Unicode's digits would be most of the cost of a look-up. Classes are kept.
        return {kind: re.sub(r"(\[[^]]*])|\\d", lambda found: found[1] or "[0-9]", operand)}
    raise UnknownRuleError(f"a name is matched by {kind!r}")


def literal_start(pattern: str) -> str:
    """The text that every match of a regular expression starts with."""
    outside_groups = pattern
    while (shorter := re.sub(r"\([^()]*\)", "", outside_groups)) != outside_groups:
        outside_groups = shorter
    start = re.match(r"\^?((?:(?:[\w/:-]|\\\.)(?![?*{]))*)", pattern)
    return start[1].replace("\\", "") if start and "|" not in outside_groups else ""


def needles(names: Rule) -> set[str]:
    """Texts of which a matching name holds at least one."""
    ((kind, operand),) = names.items()
    if kind == "or":
        found = {needle for part in operand for needle in needles(part)}
        return {one for one in found if not any(other in one for other in found - {one})}
    if kind == "and":
        return max(map(needles, operand), key=lambda found: min(map(len, found)))
    return {literal_start(operand).lower() if kind == "regex" else operand}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def line(provider: Provider, model: ModelInfo) -> str:
    try:
        names = rule(model.match)
        return "\t".join(["|".join(sorted(needles(names))), compact(names), compact(tables(model))])
    except UnknownRuleError as error:
        raise SystemExit(f"{provider.id}/{model.id}: {error}, which is not handled") from error


def block(provider: Provider) -> str:
    rules = {"aliases": provider.provider_match, "makes": provider.model_match}
    head = {"id": provider.id} | {key: rule(clause) for key, clause in rules.items() if clause}
    models = filter(is_priced_by_token, provider.models)
    return "\n".join([compact(head), *(line(provider, model) for model in models)])


if __name__ == "__main__":
    print(f"genai-prices {version('genai-prices')}", *map(block, providers), sep="\n\n")
