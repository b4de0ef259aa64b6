import pytest

from tests.tracking.scenarios import CAR, JOB, SUPPLY, WEDDING, numbers, options, scenario
from tracking.mentions.finder import find_mentions
from tracking.mentions.mention import Context
from tracking.mentions.numbers import find_possible_numbers
from tracking.mentions.tokens import tokenize
from tracking.mentions.vocabulary import vocabulary_of
from tracking.values import value_at


def values(scenario, text, **context):
    mentions = find_mentions(vocabulary_of(scenario), tokenize(text), Context(**context))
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


STALL = scenario(
    numbers("Weekly rent", 100, 900, 10),
    numbers("Frontage", 1, 6, 0.25, "m"),
    numbers("Trestles", 0, 24),
    numbers("Sweeps per week", 1, 7),
    numbers("Lease", 1, 60, 1, "days"),
    numbers("Goodwill", 25000, 1000000, 500, "NZD"),
    numbers("Profit share", 0, 100, 5, "%"),
    options("Awning", "Included", "Not included"),
    options("Signage", "Landlord pays", "Trader pays", "Shared"),
    options("Opening", "2 July", "16 July", "30 August"),
    options("Closing time", "5 pm", "6:30 pm", "8 pm"),
    options("Market day", "Tuesday", "Thursday"),
    options("Counter", "Glazed", "Unglazed"),
    roles=("landlord", "trader"),
)


@pytest.mark.parametrize(
    ("text", "issue", "value"),
    [
        *[(text, "Frontage", 3) for text in ("3m", "3 meters", "three metres wide", "300 cm")],
        ("two and a quarter metres", "Frontage", 2.25),
        *[(text, "Trestles", 1) for text in ("one trestle", "a single trestle", "a free trestle")],
        ("4 trestles", "Trestles", 4),
        ("a fourth trestle", "Trestles", 4),
        ("two dozen trestles", "Trestles", 24),
        ("half a dozen trestles", "Trestles", 6),
        *[
            (text, "Trestles", 0)
            for text in ("zero trestles", "I don't want any trestles", "skip the trestles")
        ],
        *[(text, "Sweeps per week", 2) for text in ("twice a week", "2x a week", "two times weekly")],
        ("a fortnight", "Lease", 14),
        *[(text, "Weekly rent", 450) for text in ("four fifty", "450 a week", "$450")],
        ("goodwill of 80", "Goodwill", 80000),
        ("forty and a half grand", "Goodwill", 40500),
        ("half a million", "Goodwill", 500000),
        ("profit share: a quarter", "Profit share", 25),
        *[(text, "Awning", "Not included") for text in ("no awnings", "bring your own awning")],
        ("I'm keeping the awning", "Awning", "Not included"),
        ("that awning is torn, leave it out", "Awning", "Not included"),
        ("unglazed", "Counter", "Unglazed"),
        *[(text, "Opening", "16 July") for text in ("mid-July", "the 16th", "jul 16")],
        ("end of August", "Opening", "30 August"),
        *[(text, "Closing time", "6:30 pm") for text in ("half past six", "6.30pm", "6:30")],
        ("until 8", "Closing time", "8 pm"),
        *[(text, "Market day", "Thursday") for text in ("thurs", "Thursdays")],
        ("my van is an E3", None, None),
    ],
)
def test_other_ways_of_saying_a_value(text, issue, value):
    assert values(STALL, text) == ([(issue, value)] if issue else [])


@pytest.mark.parametrize(
    ("text", "by_landlord", "by_trader"),
    [
        *[(text, "Landlord pays", "Trader pays") for text in ("I'll cover the signage", "signage is on us")],
        *[(text, "Trader pays", "Landlord pays") for text in ("you pay for it", "signage at your expense")],
        *[(text, "Shared", "Shared") for text in ("let's go halves", "we split it", "signage 50/50")],
    ],
)
def test_who_pays_depends_on_who_speaks(text, by_landlord, by_trader):
    signs = scenario(STALL.issues[8], roles=STALL.roles)
    for speaker, expected in enumerate((by_landlord, by_trader)):
        assert values(signs, text, speaker=speaker, topic={0: None}) == [("Signage", expected)]


def test_a_number_that_two_issues_allow():
    assert values(WEDDING, "2500") == []
    assert values(WEDDING, "2500", standing={0: 11}) == [("Fee", 2500)]
    assert values(WEDDING, "5000 and 2500") == [("Fee", 5000), ("Deposit", 2500)]


def test_possible_numbers_cover_every_reading():
    possible = find_possible_numbers(vocabulary_of(STALL), tokenize("three fifty"))
    found = {value_at(STALL.issues[m.issue], m.place) for m in possible}
    assert {350, 3.5, 3, 50, 350000} <= found
