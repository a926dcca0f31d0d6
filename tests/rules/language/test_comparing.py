from datetime import date

import pytest

from rules.language.comparing import compare

TODAY = date(2027, 3, 1)


@pytest.mark.parametrize(
    ("found", "op", "wanted", "kind", "holds"),
    [
        ("1000.00", "gte", "1000", "money", True),
        ("999.99", "gte", 1000, "money", False),
        ("0.00", "empty", None, "money", False),
        (None, "lt", "5", "money", False),
        (None, "ne", "5", "money", True),
        (" ", "not_empty", None, "text", False),
        ("Straße", "eq", "STRASSE", "text", True),
        ("New roof", "contains", "ROOF", "text", True),
        ("10", "eq", "10.0", "text", False),
        ("North", "in", ["south", "north"], "choice", True),
        ("2027-02-28", "lt", "today", "date", True),
        ("2027-03-08", "lte", "today+7", "date", True),
        ("2027-02-28", "eq", "today - 1", "date", True),
        (None, "eq", False, "boolean", True),
        (True, "ne", "no", "boolean", True),
        ("North", "not_in", ["south", "north"], "choice", False),
        (None, "not_in", ["south"], "choice", True),
        ("New roof", "not_contains", "ROOF", "text", False),
        ("", "not_contains", "roof", "text", True),
        ("New roof", "starts_with", "new", "text", True),
        ("New roof", "ends_with", "new", "text", False),
        (None, "ends_with", "new", "text", False),
        ("10.00", "between", ["10", 20], "money", True),
        ("20.01", "between", ["10", 20], "money", False),
        (None, "between", ["0", 20], "money", False),
        ("2027-03-08", "between", ["today", "today+7"], "date", True),
        # Without a definition
        (80331, "starts_with", 80, "", True),
        ("9", "between", ["8", "10"], "", True),
        ("01067", "not_in", ["1067"], "", True),
        (["a", "b"], "not_contains", "B", "", False),
        (9, "lt", "10", "", True),
        ("9", "lt", "10", "", True),
        (0.1, "eq", "0.10", "", True),
        ("01067", "eq", "1067", "", False),
        ("2027-10-01", "gt", "2027-09-30", "", True),
        (True, "eq", "true", "", True),
        (True, "eq", 1, "", False),
        (False, "not_empty", None, "", True),
        ("many", "ne", 5, "", True),
        (12345, "contains", 234, "", True),
        (["a", "b"], "contains", "B", "", True),
    ],
)
def test_comparing(found, op, wanted, kind, holds):
    assert compare(found, op, wanted, kind, TODAY) is holds


@pytest.mark.parametrize(
    ("found", "wanted", "kind"),
    [("many", 5, ""), ("2027-03-01", 5, ""), ("NaN", 5, "number"), ({"a": 1}, 5, "")],
)
def test_unlike_values_are_neither_more_nor_less(found, wanted, kind):
    with pytest.raises(ValueError):
        compare(found, "gt", wanted, kind, TODAY)
