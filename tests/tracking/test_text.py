"""A message's words, its amounts, what they may refer to, and its language."""

import pytest

from tests.tracking.market import GOODS, MARKET
from tests.tracking.scenarios import ABROAD, ALL, CAMP, CAR, JOB, SUPPLY, numbers, options, scenario
from tracking.readers.disclosures import holding
from tracking.text.language import Language
from tracking.text.links import BLANK, Kind, vocabulary_of
from tracking.text.words import split_words
from tracking.values import count_values, value_at

STALL = scenario(
    numbers("Rent", 100, 2000, 10),
    numbers("Frontage", 1, 6, 0.25, "m"),
    numbers("Trestles", 0, 24),
    numbers("Rate", 0, 100, 0.01),
    numbers("Lease", 1, 60, 1, "days"),
    numbers("Goodwill", 25000, 2000000, 500, "NZD"),
    numbers("Profit share", 0, 100, 5, "%"),
    options("Opening", "2 July", "16 July", "30 August"),
    options("Market day", "Tuesday", "Thursday"),
)


def links(scenario, text, speaker=0):
    return {link for _, own in vocabulary_of(scenario).read(text, speaker) for link in own}


def values(scenario, text, name, speaker=0, kinds=tuple(Kind)):
    return [
        value_at(scenario.issues[row], place, scenario.roles)
        for row, place, kind in sorted(links(scenario, text, speaker))
        if scenario.issues[row].name == name and place != BLANK and kind in kinds
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I CAN'T, that's it", "i can not , that is it"),
        ("ill do it if u dont", "i will do it if you do not"),
        ("thirty-five", "35"),
        ("a hundred and ten", "110"),
        ("that one", "that one"),
        ("\N{FULLWIDTH DIGIT FOUR}\N{FULLWIDTH DIGIT ZERO}/hr", "40 / hr"),
        ("$1,200.50 or 35,5", "$ 1,200.50 or 35,5"),
        ("30-35", "30 - 35"),
        ("nooooo!!!!", "noo ! !"),
        ("👍🏽", "ok"),
        ("Zürich\n東京", "zurich . 東 京"),
        ("\0\ud800", ""),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize(
    ("scenario", "name", "value", "texts"),
    [
        (STALL, "Goodwill", 60000, "60,000|60.000|60k|60 K|sixty thousand|60 thousand|60 000|sixty grand|60"),
        (STALL, "Goodwill", 1500000, "1.5 million|1 500 000|1.5m"),
        (STALL, "Goodwill", 40500, "40.5k|forty and a half grand"),
        (STALL, "Rent", 1200, "1 200|1,200|1.200|1'200|$1200|1.2k|twelve hundred"),
        (STALL, "Rent", 450, "four fifty|450 a week"),
        (STALL, "Rate", 35.5, "35,5|35.5|35,50|35 and a half"),
        (STALL, "Rate", 70.07, "70.07"),
        (STALL, "Frontage", 3, "3m|3 meters|three metres wide|300 cm"),
        (STALL, "Trestles", 1, "one trestle|a single trestle"),
        (STALL, "Trestles", 24, "two dozen trestles"),
        (STALL, "Lease", 14, "a fortnight|2 weeks"),
        (STALL, "Profit share", 25, "a quarter|25%|you keep 75%"),
        (STALL, "Opening", "16 July", "jul 16|July 16th|the 16th"),
        (STALL, "Market day", "Thursday", "thurs|Thursdays"),
        (JOB, "Salary", 40, "$40|40$|40/hr|forty bucks an hour|40.00"),
        (JOB, "Weekly holiday", 2, "2 days off|you work 5 days"),
        (JOB, "Workplace", "Sydney", "SYDNEY|sidney|syndey|australia|Sydney's nice"),
        (JOB, "Position", "Manager", "managers|management|a managerial job|manger"),
        (JOB, "Company", "Facebook", "fb|face book|facebok"),
        (CAR, "Warranty", 12, "for a year"),
        (CAR, "Warranty", 18, "a year and a half"),
        (CAR, "Colour", "Midnight blue", "the blue one"),
        (SUPPLY, "Contract length", "1 year", "a 12 month contract"),
        (SUPPLY, "Budget", 90, "$90k|90,000"),
        (ABROAD, "Température", -5, "-5|minus five"),
        (ABROAD, "勤務地", "東京", "東京はどうですか"),
    ],
)
def test_ways_of_naming_a_value(scenario, name, value, texts):
    assert [text for text in texts.split("|") if value not in values(scenario, text, name)] == []


@pytest.mark.parametrize("scenario", ALL[:-1])
def test_every_value_is_linked_to_its_plain_name(scenario):
    for issue in scenario.issues:
        for place in {0, 1, count_values(issue) // 2, count_values(issue) - 1}:
            value = value_at(issue, place)
            assert value in values(scenario, f"how about {value} {issue.unit or ''}?", issue.name)


@pytest.mark.parametrize("text", ["I will apply", "being", "I can manage", "my soul", "75", "35.5", "an E30"])
def test_everyday_words_and_numbers_that_no_issue_allows_are_not_linked(text):
    assert links(JOB, text) == set()


def test_two_numbers_are_joined_only_if_that_makes_more_sense():
    shop = scenario(numbers("Count", 1, 5), numbers("Price", 100, 900))
    assert (values(shop, "2 300", "Count"), values(shop, "2 300", "Price")) == ([2], [300])
    assert 200 not in values(STALL, "1 200", "Rent")


@pytest.mark.parametrize(("speaker", "me", "you"), [(0, "a", "b"), (1, "b", "a")])
def test_a_number_may_be_either_sides_share(speaker, me, you):
    assert values(CAMP, "2 water", "Water", speaker, [Kind.NUMBER]) == [{me: 2, you: 1}]
    assert values(CAMP, "2 water", "Water", speaker, [Kind.REST]) == [{me: 1, you: 2}]
    assert values(CAMP, "60%", "Coins", speaker, [Kind.NUMBER]) == [{me: 60, you: 40}]
    assert {me: 50, you: 50} in values(CAMP, "half each", "Coins", speaker)
    assert values(CAMP, "4 or 1.5 or half", "Water", speaker) == []
    assert links(CAMP, "wood", speaker) == {(1, BLANK, Kind.NEAR)}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("GOLD or Silks?", {0, 1}),
        ("spcie", {2}),
        ("glod", {0}),
        ("gooold", {0}),
        ("a good, nice price", set()),
    ],
)
def test_resources_are_found_in_any_form(text, named):
    assert {link.issue for link in links(MARKET, text)} == named


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I have gold", (1, None)),
        ("gold for 3 silk", (1, None)),
        ("2 silk for three gold", (3, None)),
        ("a couple of gold", (2, None)),
        ("I only have 2 gold", (2, 2)),
        ("only one", (1, 1)),
        ("yes, 4", (4, None)),
        ("only for 2 silk", (1, None)),
    ],
)
def test_how_much_is_held(text, expected):
    words = vocabulary_of(MARKET).read(text, 0)
    has, lacks = (holding(GOODS[0], 0, stance, words) for stance in ("has", "lacks"))
    assert ((has["low"], has["high"]), (lacks["low"], lacks["high"])) == (expected, (0, 0))


def are_english(*texts):
    language = Language()
    return [language.hear(vocabulary_of(ABROAD).read(text, 0)) for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        "Hola, quiero un sueldo más alto y trabajar menos días a la semana",
        "Das ist mir leider zu wenig, ich möchte mindestens vierzig in der Stunde",
        "Bonjour, je ne peux pas accepter cette offre, elle est beaucoup trop basse",
        "这个价格太高了我不能接受",
    ],
)
def test_another_language_is_noticed_and_outlasts_a_short_reply(text):
    assert are_english(text, "ok", "35") == [False] * 3


def test_slang_typos_and_the_scenarios_own_names_are_english():
    assert all(
        are_english(
            "hiya", "hahaha", "São Paulo?", "Москва", "東京", "nah", "k", "wat abt zurich", "", "gracias"
        )
    )


def test_a_chat_that_turns_to_english_is_read_again():
    spanish = ["Hola, quiero un sueldo más alto y trabajar menos días a la semana"] * 20
    assert are_english(*spanish, "Sorry, I will write in English from now on. What would you like to have?")[
        -1
    ]
