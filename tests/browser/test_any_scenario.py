import json
import re

from playwright.sync_api import expect

from tests.browser.player import PHONE, pair

MARKUP = "<marquee>Tom &amp; Co</marquee>"
LONG = "Donaudampfschifffahrtsgesellschaftskapitänsanwärterausbildungsvergütung"
ROLES = ["<marquee>host</marquee>", "ضيف"]


def options(*names):
    return [{"name": name} for name in names]


SCENARIO = {
    "name": f"{MARKUP} fair",
    "story": f"{MARKUP} {LONG}",
    "roles": [{"name": role, "brief": f"{MARKUP} {LONG}", "no_deal_score": 100} for role in ROLES],
    "issues": [
        {"name": "__proto__", "options": options("__proto__", "constructor"), "depends_on": MARKUP},
        {"name": MARKUP, "options": options(MARKUP, LONG), "depends_on": "場所"},
        {"name": "場所", "options": options("東京", "القاهرة")},
        {"name": LONG, "min": -0.3, "max": 999.7, "step": 0.1, "unit": LONG, "wants_more": ROLES[0]},
        *({"name": f"Clause {n}", "options": options("In", "Out")} for n in range(46)),
    ],
    "limits": {"messages_before_proposal": 0, "proposals_per_player": 1, "game_seconds": 610},
    "pay": {"currency": "CHF", "base": "1.50", "threshold": 0, "per_point": "0.125"},
}
INSTALL = f"""
from negotiation.rules.scenario import Scenario
from negotiation.scenarios.models import store_scenario
from negotiation.studies.models import Study
Study.objects.update(scenario=store_scenario(Scenario.model_validate({SCENARIO!r})))
Study.objects.create(slug="paid", name="Paid", scenario=Study.objects.get().scenario, state="open")
"""


def test_awkward_names_markup_decimals_and_chained_issues(server, new_player):
    server.shell(INSTALL)
    ann, ben = new_player(), new_player(PHONE)
    ben.page.goto("/join/paid/")
    while not ben.page.locator("#start").count():
        with ben.page.expect_navigation():
            ben.page.locator("form .primary").click()
    for fact in (MARKUP, "-0.3 to 999.7", "610 seconds", "CHF 0.125"):
        expect(ben.page.locator("#instructions")).to_contain_text(fact)
    ben.check_page()
    pair(ann, ben)

    ben.button("Overview").click()
    for issue, value in (("__proto__", "__proto__"), (MARKUP, MARKUP), (LONG, "0.3")):
        ben.correct(issue, value)
    expect(ben.page.locator(".agreed .board-value")).to_have_text(["__proto__", MARKUP, f"0.3 {LONG}"])
    ben.check_page()
    ben.page.locator("#show-chat").click()
    ann.say(f"{MARKUP} {LONG * 5}")
    expect(ben.messages).to_have_text([f"{MARKUP} {LONG * 5}"])

    ann.choose({"__proto__": "constructor", MARKUP: LONG, "場所": "القاهرة"})
    ann.page.get_by_role("radio", name=re.compile(r"^In ")).evaluate_all(
        "all => all.forEach(one => one.click())"
    )
    slider = ann.page.get_by_role("slider")
    for key in ("Home", *["ArrowRight"] * 6):
        slider.press(key)
    expect(ann.page.get_by_role("spinbutton")).to_have_value("0.3")
    expect(ann.page.locator("#propose-hint")).to_contain_text("With no deal you would score more")
    promised = [ann.text(f"draft-{part}") for part in ("score", "grade", "pay")]
    ann.button("Propose").click()
    ann.button("Propose anyway").click()
    expect(ann.page.locator("#propose-hint")).to_have_text("You have made all your proposals.")
    expect(ben.their_proposal).to_be_in_viewport(ratio=1)
    expect(ben.page.get_by_text("Scroll the terms to see all 50 issues.")).to_be_visible()
    ben.check_page()

    ben.button("Edit a copy").click()
    ben.button("Propose").click()
    ben.button("Propose anyway").click()
    ann.button("Reject").click()
    ben.button("Review").click()
    expect(ben.their_proposal).to_contain_text("rejecting this one ends the game")
    ben.button("Reject").click()
    ben.button("Keep negotiating").click()
    ben.button("Accept").click()
    ben.button("Accept anyway").click()

    expect(ann.ending).to_contain_text("You have a deal")
    assert [ann.text(f"final-{part}") for part in ("score", "grade", "pay")] == promised
    terms = json.loads(server.sql("SELECT terms FROM play_game")[0][0])
    assert (terms["__proto__"], terms[LONG]) == ("constructor", 0.3)
    for player in (ann, ben):
        expect(player.page.locator("marquee")).to_have_count(0)
    ben.check_page()
