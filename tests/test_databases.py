"""The second run may be short only as long as it misses no statement."""

from hypothesis import given, strategies as st

from tests.databases import covering, shape_of

NAMES = st.sampled_from("abcdefgh")
NOTED = st.dictionaries(NAMES, st.tuples(st.integers(0, 9), st.sets(st.integers(0, 9))))


@given(NOTED, st.sets(NAMES))
def test_each_statement_is_run_and_no_further_test_is_needless(noted, chosen):
    def shapes(tests):
        return {shape for test in tests & noted.keys() for shape in noted[test][1]}

    tests = covering(noted, chosen)

    assert tests >= chosen and shapes(tests) == shapes(set(noted))
    assert all(shapes(tests - {test}) < shapes(tests) for test in tests - chosen)


def test_statements_differ_in_all_but_their_values():
    same = [
        (
            "SELECT a FROM t WHERE id IN (1, 22) LIMIT 21",
            "SELECT a FROM t WHERE id IN (%s) LIMIT 1",
        ),
        ("INSERT INTO t VALUES (%s, NULL), (%s, %s)", "INSERT INTO t VALUES (%s, %s)"),
    ]
    others = ["SELECT a FROM t1", "SELECT a FROM t2", "SELECT a FROM t2 ORDER BY a"]

    assert all(shape_of(one) == shape_of(other) for one, other in same)
    assert len({shape_of(statement) for statement in [*others, *dict(same)]}) == 5
