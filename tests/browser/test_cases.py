"""Cases on scales of their own, in the browser. The chats are model-written."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from negotiation.play.frames import public_scenario
from negotiation.rules.formatting import money
from negotiation.rules.preferences import public_preferences
from negotiation.rules.scenario import draw_preferences
from negotiation.rules.scoring import pay, score
from tests.browser.player import PHONE, pair
from tests.clients import TERMS
from tests.strategies import cases, deals, ready, scenarios, seeds

WORTH = """async (games) => {
  const {Scoring} = await import("/static/web/js/scoring.js");
  return JSON.parse(games).map(([scenario, preferences, terms]) => {
    const scoring = new Scoring(scenario, preferences);
    const score = scoring.score(terms);
    return [scoring.figure(score), scoring.grade(score), scoring.pay(score)];
  });
}"""
STALL = {
    "name": "Market stall",
    "story": "You share **one** stall.",
    "unit": "$",
    "roles": [
        {
            "name": name,
            "brief": f"Limit: **{{{{Rent}}}}** <b>\n\n|{' Wednesday |' * 9}\n|{'-|' * 9}\n|{' 1 |' * 9}",
            "no_deal_score": 100,
            "points": {"Rent": {"limit": limit}, "Shelves": each, "Hours": {"4": -60, "7": 90, "12": 0}},
        }
        for name, limit, each in (("owner", 1000, 25), ("trader", 1500, 40))
    ],
    "issues": [
        {"name": "Rent", "min": 200, "max": 5000, "step": 10, "unit": "$"}
        | {"wants_more": "owner", "hide_range": True},
        {"name": "Shelves", "split": 3},
        {"name": "Hours", "min": 4, "max": 12},
    ],
    "limits": {"messages_before_proposal": 0},
    "pay": {"threshold": 0, "per_point": "0.001"},
}
INSTALL = f"""
from negotiation.rules.scenario import Scenario
from negotiation.scenarios.models import store_scenario
from negotiation.studies.models import Study
Study.objects.update(scenario=store_scenario(Scenario.model_validate({STALL!r})))
"""


def test_the_page_scores_grades_and_pays_as_the_server_does(server, new_player):
    games, expected = [], []
    ready_cases = st.sampled_from([ready(name) for name in ("analyst-offer", "garden-surplus", "used-piano")])

    @settings(max_examples=200)
    @given(cases() | ready_cases | scenarios(), seeds, st.data())
    def collect(scenario, seed, data):
        terms = data.draw(deals(scenario))
        for role in scenario.role_names:
            own = draw_preferences(scenario, role, seed)
            grades = [{"from": low, "name": name} for low, name in scenario.grades(role, own)]
            games.append([public_scenario(scenario) | {"grades": grades}, public_preferences(own), terms])
            points = score(scenario.issues, own, terms)
            shown = scenario.shown_with_unit(points) if scenario.unit == "$" else scenario.shown(points)
            paid = money(pay(scenario.pay, points), scenario.pay.currency)
            expected.append([shown, scenario.grade(role, own, points), paid])

    collect()
    page = new_player().page
    page.goto("/")
    assert page.evaluate(WORTH, json.dumps(games)) == expected


def test_a_hidden_price_a_split_and_a_curve_are_played_to_a_deal_below_no_deal(server, new_player):
    server.shell(INSTALL)
    ann, ben = new_player(PHONE), new_player(PHONE)
    pair(ann, ben)
    owner, trader = (ann, ben) if "owner" in ann.text("game-heading") else (ben, ann)
    expect(owner.page.locator("#transcript .markdown p")).to_have_text("Limit: 1,000 <b>")
    expect(owner.page.locator(".opening")).to_contain_text("With no deal you score $100.")
    owner.check_page()

    owner.button("Proposal").click()
    rent = owner.page.get_by_role("spinbutton", name="Rent")
    expect(rent).to_have_value("")
    expect(owner.page.get_by_role("slider")).to_have_count(2)
    expect(owner.button("Propose")).to_be_disabled()
    expect(owner.page.locator(".peak")).to_have_text("7 ($90, your best)")
    expect(owner.page.locator("#propose-hint")).to_have_text("Choose a value for Rent and 2 other issues.")
    for slider in owner.page.get_by_role("slider").all():
        expect(slider).to_have_attribute("aria-valuetext", "Not chosen")
    owner.page.get_by_role("slider", name="Hours").click()  # In the middle, where it moves nothing.
    expect(owner.page.get_by_role("spinbutton", name="Hours")).to_have_value("8")
    owner.button("Shelves: one more for you").click()
    rent.fill("20,000")
    owner.button("Propose").click()
    expect(owner.page.locator("#issue-0-refusal")).to_contain_text("this case rules it out")
    owner.check_page()
    owner.choose({"Rent": 1600, "Hours": 5})
    owner.button("Shelves: one more for you").click()
    expect(owner.page.locator("#draft-score")).to_have_text("$640")  # 600 + 2 * 25 - 10
    expect(owner.page.locator(".issue-points").first).to_have_text("Score: $600")
    owner.button("Propose").click()
    expect(owner.page.locator("#propose-hint")).to_have_text("These terms are waiting for an answer.")

    dialog = trader.page.get_by_role("dialog")
    expect(trader.page.locator("#their-terms dd")).to_have_text(["$1,600", "you get 1, they get 2", "5"])
    trader.button("Accept").dblclick()
    expect(dialog).to_contain_text("With these terms you score \u2212$70. With no deal you score $100.")
    owner.choose({"Rent": 1700})
    owner.button("Propose").click()
    expect(dialog).to_be_hidden()

    trader.button("Overview").click()
    expect(trader.row("Shelves")).to_contain_text("Your partner put forward: you get 1, they get 2")
    trader.correct("Shelves", "you get 1, they get 2")
    expect(trader.row("Shelves").locator(".board-value")).to_have_text("you get 1, they get 2")
    trader.button("Review").click()
    expect(trader.page.locator("#their-differences")).not_to_contain_text("Shelves")
    trader.button("Accept").click()
    trader.button("Accept anyway").click()
    for player, result in (
        (owner, ["$740", "Better than no deal"]),
        (trader, ["\u2212$170", "Worse than no deal"]),
    ):
        expect(player.ending).to_contain_text("You have a deal")
        assert [player.text(f"final-{part}") for part in ("score", "grade")] == result
    assert dict(server.sql("SELECT role, score FROM play_seat")) == {"owner": 740, "trader": -170}


def test_with_the_switches_off_there_is_no_grade_hint_or_dialog(server, new_player):
    server.sql("UPDATE scenarios_scenario SET first_no_deal_score = 100, second_no_deal_score = 100")
    server.sql("UPDATE scenarios_scenario SET messages_before_proposal = 0")
    ann, ben = new_player(), new_player()
    pair(ann, ben)
    ann.choose(TERMS)
    expect(ann.page.locator("#propose-hint")).to_contain_text("With no deal you would score more")
    server.sql("UPDATE play_game SET shows_grades = false, warns_below_no_deal = false")
    for player in (ann, ben):
        player.page.reload()
    expect(ann.page.locator("#propose-hint")).to_have_text("If it is accepted, it is the deal.")
    ann.button("Propose").click()
    expect(ben.their_proposal).to_be_visible()
    expect(ben.page.locator("#their-caution")).to_be_hidden()
    ben.button("Accept").click()
    expect(ben.ending).to_contain_text("You have a deal")
    assert [ben.text(f"{part}-grade") for part in ("draft", "their", "final")] == ["", "", ""]
