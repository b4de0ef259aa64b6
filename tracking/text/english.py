"""What the mention finder knows of English words."""

from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIVES = words("no not none without non never nothing excluded false forbidden banned denied prohibited")

POLAR = NEGATIVES | words(
    "yes true with included include includes allowed permitted provided offered required granted covered"
)
"""Words that say whether a thing is had, not what it is."""

FUNCTION_WORDS = POLAR | words("""
    a an the this that these those some any all both each every either neither other another such same
    i me my mine you your yours we us our ours they them their it its he she him her his one ones
    am is are was were be been being do does did done have has had having will would can could shall
    should may might must and or but so if then than as because though although while unless until since
    of to in on at by for from into onto over under up down out off about around per via within after
    before between through what which who where when why how there here too very just only also still
    even more most less least much many few now lets please ok okay
""")

COMMON = FUNCTION_WORDS | words("""
    able accept acceptable add agree agreed agreement always amount answer anything anywhere apply ask
    available back bad base basic best better big bit bottom bring call care case chance change check
    choice close come comes company consider cool cost costs cover current custom day days deal depends
    different early easy else end enough everything exactly extra fair far feel feels final find fine
    first fit fits five fixed flexible free full get gets give gives glad go goes going good got great
    half happy hard hear hello help helps hey hi high higher hold home hope hour hours idea important
    interest interested issue issues keep kind know large last late later leave left let level light
    like limited line little live long look looks lot love low lower main make makes manage managed
    matter matters max maximum maybe mean means medium meet middle min mind minimum minute minutes money
    month months move near need needs never new next nice normal number offer offers often old open
    option options own paid part partial pay pays people perfect perhaps person pick place plan plus
    point points possible prefer pretty proposal put quite rather ready real really regular rest right
    said say says second see seem seems send set share short side simple small something soon sorry
    soul sound sounds split standard start stay stays stick suits sure take takes talk team term terms
    thank thanks thing things think third time times today top total try type understand use used value
    want wants way week weeks well whole willing wish work worked working works worth yeah year years
""")
"""Words of everyday bargaining. One of these is never a typo, and names an option only with support."""

MONTHS = words("january february march april may june july august september october november december")

_SAME = {
    word: group[0]
    for group in map(
        str.split,
        [
            "fast quick quickly quicker rapid rapidly speedy accelerated swift",
            "slow gradual gradually",
            "remote remotely wfh",
            "annual annually yearly",
            "1 one single first",
            "and & +",
            "dollar dollars $ usd cad aud nzd buck bucks",
            "euro euros € eur",
            "pound pounds £ gbp quid",
            "yen ¥ jpy",
            "rupee rupees ₹ inr",
            "franc francs chf",
            "cent cents pence penny",
            "percent % pct",
            "metre meter m",
            "centimetre centimeter cm",
            "kilometre kilometer km kms",
            "kilogram kilo kg kgs",
            "tonne ton",
            "litre liter",
            "foot feet ft",
            "decibel db",
            "evening",
            "evenly",
            "hourly",
            "daily",
            "nightly",
            "weekly",
            "monthly",
            "monday mon",
            "tuesday tue tues",
            "wednesday wed weds",
            "thursday thu thur thurs",
            "friday fri",
            "saturday sat",
            "sunday sun",
            "minute minutes min mins",
            "hour hours hr hrs h",
            "day days",
            "week weeks wk wks",
            "month months mo mos mth mths",
            "year years yr yrs annum",
            *(f"{name} {name[:3]}" for name in MONTHS if name not in ("may", "september")),
            "september sep sept",
        ],
    )
    for word in group
}
_SUFFIXES = ("ation", "iture", "ment", "ity", "ing", "ion", "ial", "ish", "ed", "er", "ly", "y", "e")
_SHORTEST_STEM = 4


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """A key that a word shares with its inflections: manager, managers, management, managerial."""
    if word in _SAME:
        return _SAME[word]
    if word[:-2].isdigit() and word[-2:] in ("st", "nd", "rd", "th"):
        return word[:-2]
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    if word.endswith("ies") and len(word) > _SHORTEST_STEM:
        word = word[:-3] + "y"
    elif word.endswith(("xes", "ches", "shes", "sses")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith("ss") and len(word) > 3:
        word = word[:-1]
    if word in COMMON or word in _SAME:  # "I can manage" is not about a manager
        return _SAME.get(word, word)
    if len(word) == 6 and word.endswith("ing") and word[2] in "wxy":  # "mowing"
        return word[:3]
    whole = word
    for _ in range(3):
        suffix = next((s for s in _SUFFIXES if word.endswith(s) and len(word) - len(s) >= _SHORTEST_STEM), "")
        word = word.removesuffix(suffix)
    if word != whole and word[-1] == word[-2] and word[-1] not in "lsfz":  # "shipping"
        return word[:-1]
    if word != whole and word[-1] == "s" != word[-2]:  # "bonuses", since "bonus" loses its s
        return word[:-1]
    return word
