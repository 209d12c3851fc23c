"""The export stops at a kind of condition that its tables cannot express."""

import dataclasses
import unittest
from decimal import Decimal
from typing import Any

from genai_prices.types import ClauseEquals, ConditionalPrice, ModelInfo, ModelPrice, PriceVariant

from price_tables import UnknownRuleError, tables

PRICE = ModelPrice(input_mtok=Decimal(2))


@dataclasses.dataclass
class WeekendConstraint:
    days: str = "Saturday and Sunday"


def model(**members: Any) -> ModelInfo:
    return ModelInfo(id="m", match=ClauseEquals(equals="m"), **members)


class Tables(unittest.TestCase):
    def test_a_plain_price_is_one_row(self) -> None:
        row = ("1970-01-01", 0, 0, [2.0, None, None, None, None])
        self.assertEqual(tables(model(prices=PRICE)), {"standard": [row]})

    def test_an_unknown_constraint_is_refused(self) -> None:
        weekend: Any = WeekendConstraint()
        prices = [ConditionalPrice(prices=PRICE), ConditionalPrice(weekend, prices=PRICE)]
        with self.assertRaisesRegex(UnknownRuleError, "WeekendConstraint"):
            tables(model(prices=prices))

    def test_an_unknown_kind_of_variant_is_refused(self) -> None:
        variants = [PriceVariant(when={"region": "eu"}, prices=PRICE)]
        with self.assertRaisesRegex(UnknownRuleError, "region"):
            tables(model(prices=PRICE, price_variants=variants))
