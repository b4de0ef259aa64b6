"""A-Lev spans: a domain prefix, then the fewest edits that turn one state into the next."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from tracking.dialogue import Issue, Scenario, Value
from tracking.errors import TrackingError
from tracking.values import place_of, value_at

Agreed = dict[str, Value]
Edits = Mapping[str, Value | None]
"""None deletes an issue."""

NEGOTIATION = "negotiation"
MULTIWOZ = "booking"
_DELETE = "NULL"


def difference(before: Agreed, after: Agreed) -> Edits:
    return {issue: after.get(issue) for issue in before | after if before.get(issue) != after.get(issue)}


def write(domain: str, edits: Edits) -> str:
    """Such as "negotiation salary = 90,000; working hours = NULL". A state is written the same way."""
    pairs = (f"{spell(issue)} = {spell(edits[issue])}" for issue in sorted(edits))
    return f"{domain} {'; '.join(pairs)}".strip()


def apply(span: str, before: Agreed, scenario: Scenario) -> Agreed:
    """The state after the span. If any of it is malformed or not allowed, the state is as it was."""
    domain, _, body = span.strip().partition(" ")
    if domain != NEGOTIATION or not body:
        return dict(before)
    issues = {_key(issue.name): issue for issue in scenario.issues}
    after = dict(before)
    for edit in body.split(";"):
        name, _, text = edit.partition("=")
        if (issue := issues.get(_key(name))) is None:
            return dict(before)
        if text.strip() == _DELETE:
            after.pop(issue.name, None)
        elif (value := _value(issue, text)) is not None:
            after[issue.name] = value
        else:
            return dict(before)
    return after


def spell(value: Value | None) -> str:
    """A name or a value, in characters that T5's vocabulary has and that no span uses as a separator."""
    if value is None:
        return _DELETE
    if not isinstance(value, str):
        return f"{value:,}"
    plain = unicodedata.normalize("NFKD", value).encode("ascii", "ignore").decode().lower()
    return " ".join(re.findall(r"[a-z0-9.,:%$&+#'/-]+", plain))


def check_spelling(scenario: Scenario) -> None:
    _check_distinct(issue.name for issue in scenario.issues)
    for issue in scenario.issues:
        _check_distinct(option.name for option in issue.options)


def _check_distinct(names: Iterable[str]) -> None:
    seen = {""}
    for name in names:
        if _key(name) in seen:
            raise TrackingError(
                f"T5 cannot tell {name!r} from other names: it spells in Latin letters and digits, "
                "without case or accents. Rename it."
            )
        seen.add(_key(name))


def _key(name: str) -> str:
    return spell(name).replace(" ", "")


def _value(issue: Issue, text: str) -> Value | None:
    if issue.options:
        return next((option.name for option in issue.options if _key(option.name) == _key(text)), None)
    place = place_of(issue, text.replace(",", "").replace(" ", ""))
    return None if place is None else value_at(issue, place)
