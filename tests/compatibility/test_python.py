"""A program that was written against a release still finds all that it imports."""

import pytest

from tests.compatibility import python_names
from tests.compatibility.release import RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_every_public_name_is_still_importable_and_takes_the_same_arguments(release):
    assert list(python_names.breaks(release.python_names())) == []


@pytest.mark.parametrize(
    ("then", "complaint"),
    [
        ({"rules.nowhere": {}}, "rules.nowhere is gone"),
        ({"rules.models": {"Nothing": None}}, "rules.models.Nothing is gone"),
        ({"rules.models": {"Rule": {"fly": "self"}}}, "rules.models.Rule.fly is gone"),
        (
            {"rules.models": {"Rule": {"listed": "firm"}}},
            "rules.models.Rule.listed no longer takes (firm)",
        ),
    ],
)
def test_a_lost_name_is_noticed(then, complaint):
    assert list(python_names.breaks(then)) == [complaint]


@pytest.mark.parametrize(
    ("function", "fits"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a=0, b=1, d=3, *, c=2, e=4: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, b, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda b, a=1, *, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_arguments_may_be_added_but_not_lost_renamed_or_demanded(function, fits):
    assert python_names.takes(function, "a, b=, *, c=") == fits
