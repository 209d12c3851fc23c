"""Turns a model's conditional prices into plain tables, one for each service tier.

A row is `[DATE, SECOND, PROMPT, [INPUT, READ, WRITE, WRITE_1H, OUTPUT]]`. It applies from that date,
that second of the UTC day and that size of prompt on, and the last row that applies wins. Rates are
in dollars per million tokens, and null where the data has none.

A condition that the tables cannot express stops the export, so that it is never mispriced.
"""

import dataclasses
import itertools
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from genai_prices.types import (
    ModelInfo,
    ModelPrice,
    PriceVariant,
    StartDateConstraint,
    TieredPrices,
    TimeOfDateConstraint,
)

Rates = list[Decimal | None]
Row = tuple[str, int, int, list[float | None]]

KEYS = ("input_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok", "output_mtok")
# The conditions that name a tier.
TIER_CONDITIONS = {"service_tier", "speed", "processing"}
# Conditions that no agent records.
UNRECORDED_CONDITIONS = {"route", "search_type"}
# Prices per token of what an agent's counts do not tell apart, or do not include.
UNCOUNTED_TOKENS = ("audio", "image", "video", "citation", "reasoning")
KNOWN_MEMBERS = {
    *("id", "match", "name", "description", "context_window", "price_comments", "deprecated"),
    *("prices", "price_variants", "constraint", "when", "base", "tiers", "start", "price"),
    *("start_date", "start_time", "end_time"),
}
EPOCH = date(1970, 1, 1)


class UnknownRuleError(Exception):
    """The data has a kind of rule that the export does not know."""


@dataclasses.dataclass
class Changes:
    """The points at which a model's rates can change."""

    dates: set[date] = dataclasses.field(default_factory=lambda: {EPOCH})
    seconds: set[int] = dataclasses.field(default_factory=lambda: {0})
    prompts: set[int] = dataclasses.field(default_factory=lambda: {0})

    def collect(self, value: object) -> None:
        if isinstance(value, list):
            for item in value:
                self.collect(item)
        elif isinstance(value, ModelPrice):
            for key, price in vars(value).items():
                if key in KEYS:
                    self.collect(price)
                elif key.endswith("_mtok") and not any(it in key for it in UNCOUNTED_TOKENS):
                    raise UnknownRuleError(f"it has the price {key!r}")
        elif dataclasses.is_dataclass(value):
            self.collect_members(value)

    def collect_members(self, value: object) -> None:
        if unknown := set(vars(value)) - KNOWN_MEMBERS:
            raise UnknownRuleError(f"its {type(value).__name__} has {sorted(unknown)}")
        if isinstance(value, StartDateConstraint):
            self.dates.add(value.start_date)
        elif isinstance(value, TimeOfDateConstraint):
            self.seconds |= {utc_second(value.start_time), utc_second(value.end_time)}
        elif isinstance(value, TieredPrices):
            # A tier applies to prompts above its start.
            self.prompts |= {tier.start + 1 for tier in value.tiers}
            self.collect(value.tiers)
        else:
            constraint = getattr(value, "constraint", None)
            if not isinstance(constraint, StartDateConstraint | TimeOfDateConstraint | None):
                raise UnknownRuleError(f"it has a {type(constraint).__name__}")
            self.collect([constraint, getattr(value, "prices", None)])


def utc_second(at: time) -> int:
    utc = datetime.combine(EPOCH, at, at.tzinfo or UTC).astimezone(UTC)
    return 3600 * utc.hour + 60 * utc.minute + utc.second


def is_priced_by_token(model: ModelInfo) -> bool:
    """A model without a price for prompt tokens would pass as free, so only free ones may."""
    prices = model.prices[0].prices if isinstance(model.prices, list) else model.prices
    return getattr(prices, "input_mtok", None) is not None or model.id.endswith("free")


def tiers(model: ModelInfo) -> dict[str, list[PriceVariant]]:
    found: dict[str, list[PriceVariant]] = {}
    for variant in model.price_variants or ():
        if set(variant.when) <= UNRECORDED_CONDITIONS:
            continue
        if len(variant.when) > 1 or not set(variant.when) <= TIER_CONDITIONS:
            raise UnknownRuleError(f"it has a price when {variant.when}")
        (tier,) = variant.when.values()
        found.setdefault(tier, []).append(variant)
    found.pop("default", None)
    return found


def rates(model: ModelInfo, at: datetime, prompt: int, when: dict[str, str]) -> Rates:
    def rate(price: Decimal | TieredPrices | None) -> Decimal | None:
        if not isinstance(price, TieredPrices):
            return price
        reached = [tier for tier in price.tiers if prompt > tier.start]
        return max(reached, key=lambda tier: tier.start).price if reached else price.base

    prices = model.get_prices(at, when)
    return [rate(getattr(prices, key, None)) for key in KEYS]


def tier_rates(model: ModelInfo, at: datetime, prompt: int, tier: list[PriceVariant]) -> Rates:
    """The data dates a tier from when it was first noted. Until then it costs the same multiple."""
    when = {key: value for variant in tier for key, value in variant.when.items()}
    noted_on = min(getattr(variant.constraint, "start_date", EPOCH) for variant in tier)
    if at.date() >= noted_on:
        return rates(model, at, prompt, when)
    noted = datetime.combine(noted_on, at.timetz())
    columns = zip(
        rates(model, at, prompt, {}),
        rates(model, noted, prompt, {}),
        rates(model, noted, prompt, when),
        strict=True,
    )
    return [
        earlier * special / standard if earlier and standard and special else special
        for earlier, standard, special in columns
    ]


def table(model: ModelInfo, tier: list[PriceVariant]) -> list[Row]:
    changes = Changes()
    changes.collect([model, tier])
    rows: list[Row] = []
    previous = None
    for day in sorted(changes.dates):
        points = list(itertools.product(sorted(changes.seconds), sorted(changes.prompts)))
        found = []
        for second, prompt in points:
            at = datetime.combine(day, time(), UTC) + timedelta(seconds=second)
            cell = tier_rates(model, at, prompt, tier) if tier else rates(model, at, prompt, {})
            found.append([None if rate is None else round(float(rate), 6) for rate in cell])
        if found != previous:
            rows += [(str(day), *point, cell) for point, cell in zip(points, found, strict=True)]
        previous = found
    return rows


def tables(model: ModelInfo) -> dict[str, list[Row]]:
    every = {"standard": [], **tiers(model)}
    return {name: table(model, tier) for name, tier in every.items()}
