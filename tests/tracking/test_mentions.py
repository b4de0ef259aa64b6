import pytest

from tests.tracking.scenarios import CAR, JOB, SUPPLY, WEDDING, numbers, options, scenario
from tracking.mentions.finder import find_mentions
from tracking.mentions.tokens import tokenize
from tracking.mentions.vocabulary import vocabulary_of
from tracking.values import value_at


def values(scenario, text):
    mentions = find_mentions(vocabulary_of(scenario), tokenize(text), {})
    found = [(scenario.issues[m.issue], m.place) for m in mentions if m.place is not None]
    return [(issue.name, value_at(issue, place)) for issue, place in found]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, "60000") for text in ("60,000", "60k", "60 K", "sixty thousand", "60 thousand", "60 000")],
        ("sixty grand", "60000"),
        ("thirty-five", "35"),
        ("1.5 million", "1500000"),
        ("two and a half", "2.5"),
        ("a hundred and ten", "110"),
        ("\N{FULLWIDTH DIGIT FOUR}\N{FULLWIDTH DIGIT ZERO}", "40"),
    ],
)
def test_numbers_are_written_one_way(text, number):
    assert tokenize(text) == [number]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, "Sydney") for text in ("SYDNEY", "sidney", "syndey", "australia", "Sydney's nice")],
        *[(text, "Manager") for text in ("managers", "management", "a managerial job", "manger")],
        *[(text, "Facebook") for text in ("fb", "face book", "facebok")],
        ("engineering", "Engineer"),
        ("bejing", "Beijing"),
    ],
)
def test_options_by_alias_inflection_and_typo(text, value):
    assert [found for _, found in values(JOB, text)] == [value]


@pytest.mark.parametrize(
    "text",
    [
        *("salary", "it saves time", "I will apply", "ample", "amazing", "being", "I can manage", "my soul"),
        *("one moment", "I have 3 kids", "5 years of experience", "2 more days", "see you at 4 pm", "25%"),
    ],
)
def test_false_friends(text):
    assert values(JOB, text) == []


@pytest.mark.parametrize(
    ("scenario", "text", "expected"),
    [
        *[(JOB, text, [("Salary", 40)]) for text in ("$40", "40$", "40/hr", "forty bucks an hour", "40.00")],
        (JOB, "35 and 4", [("Salary", 35), ("Weekly holiday", 4)]),
        (JOB, "a salary of 4", []),
        (JOB, "$5", []),
        (JOB, "25 days", []),
        (JOB, "a 4 day work week", [("Weekly holiday", 3)]),
        (CAR, "for a year", [("Warranty", 12)]),
        (CAR, "a year and a half", [("Warranty", 18)]),
        (CAR, "6% over 6 months", [("Interest rate", 6), ("Warranty", 6)]),
        (SUPPLY, "7 days and 1,000 units", [("Lead time", 7), ("Order size", 1000)]),
        (WEDDING, "deposit: 2000, fee: 2500", [("Deposit", 2000), ("Fee", 2500)]),
    ],
)
def test_numbers_find_their_issue(scenario, text, expected):
    assert values(scenario, text) == expected


def test_an_option_that_two_issues_share_goes_to_the_one_named():
    trip = scenario(options("Origin", "Oslo", "Lima"), options("Destination", "Oslo", "Lima"))
    assert values(trip, "origin Lima, destination Oslo") == [("Origin", "Lima"), ("Destination", "Oslo")]
    assert values(trip, "Oslo") == []


def test_a_date_in_any_order():
    dates = scenario(options("Start", "1 March", "15 March", "1 April"))
    for text in ("15 March", "March 15th", "the 15th of March"):
        assert values(dates, text) == [("Start", "15 March")]


def test_a_fine_scale_gives_exact_values():
    fine = scenario(numbers("Rate", 0, 100, 0.01))
    assert values(fine, "rate 70.07") == [("Rate", 70.07)]
    assert values(fine, "rate 70.075") == []
