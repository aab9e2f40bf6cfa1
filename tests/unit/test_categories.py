import pytest

from monitor.categories import key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (" Rent ", "RENT"),
        (36, "36.0"),
        ("36,00", "36.000"),
        ("é", "e\u0301"),
        ("ß", "SS"),
        (" ", ""),
    ],
)
def test_one_category(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("07", "7"), ("36.5", "36"), ("1,000", "1"), ("-1", "1"), ("NA", "")]
)
def test_two_categories(one, other):
    assert key(one) != key(other)


def test_doubled_and_no_break_spaces_do_not_make_a_new_category():
    spellings = ["home improvement", "home  improvement", "Home\u00a0improvement "]
    assert {key(spelling) for spelling in spellings} == {"home improvement"}
