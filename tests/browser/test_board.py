import re

from playwright.sync_api import expect

from tests.browser.player import PHONE, Line, pair
from tests.clients import TERMS

NO_WAIT = "UPDATE scenarios_scenario SET messages_before_proposal = 0"


def agree_on_sydney(ann, ben):
    ann.say("How about Sydney?")
    expect(ann.row("Workplace")).to_contain_text("You put forward Sydney")
    expect(ben.row("Workplace")).to_contain_text("Your partner put forward Sydney")
    ben.say("ok")
    for player in (ann, ben):
        expect(player.row("Workplace").locator(".board-value")).to_have_text("Sydney")


def test_a_row_links_to_its_messages_and_can_be_corrected_and_copied(server, new_player):
    ann, ben = new_player(), new_player(PHONE)
    pair(ann, ben)
    expect(ann.button("Copy to my proposal")).to_be_disabled()
    agree_on_sydney(ann, ben)
    for _ in range(14):
        ann.say("hello")
    expect(ben.messages).to_have_count(16)
    expect(ben.news.get_by_text("Board:")).to_contain_text(["Workplace is agreed, Sydney"])

    ben.button("Overview").click()
    ben.page.get_by_role("link", name="See where it was agreed").click()
    expect(ben.page.locator(".cited .bubble")).to_have_text(["How about Sydney?", "ok"])
    expect(ben.page.locator("#event-1")).to_be_focused()
    expect(ben.page.locator("#event-2")).to_be_in_viewport(ratio=1)
    ben.check_page()

    second_tab = new_player()
    second_tab.page.goto(ben.page.url)
    ben.button("Overview").click()
    ben.correct("Salary", "99")
    expect(ben.page.get_by_role("dialog")).to_be_visible()
    ben.check_page()
    ben.button("Cancel").click()
    ben.correct("Salary", "41")
    expect(ben.button("Correct Salary")).to_be_focused()
    expect(ben.news).to_contain_text("Salary is agreed, 41 dollars an hour, by your correction")
    ben.button("Correct Workplace").click()
    ben.button("Not agreed").click()
    expect(second_tab.row("Workplace")).to_contain_text("OpenYour correction. The model: Sydney.")
    ben.page.reload()
    ben.button("Overview").click()
    expect(ben.page.locator(".agreed .board-value")).to_have_text(["41 dollars an hour"])
    ben.check_page()
    ben.press("Undo (Workplace)")
    expect(ben.page.locator(".agreed .board-value")).to_have_text(["41 dollars an hour", "Sydney"])
    expect(ben.button("Correct Workplace")).to_be_focused()
    expect(ann.page.locator(".agreed .board-value")).to_have_text(["Sydney"])

    ben.button("Copy to my proposal").click()
    expect(ben.page.get_by_role("spinbutton", name="Salary")).to_have_value("41")
    expect(ben.page.get_by_role("radio", name="Sydney")).to_be_checked()

    ann.say("How about a salary of 30?")
    second_tab.say("ok")
    expect(second_tab.row("Salary")).to_contain_text("30 dollars an hourSee where it was agreed")


def test_both_sides_are_told_when_a_proposal_differs_and_neither_is_held_back(server, new_player):
    server.sql(NO_WAIT)
    ann, ben = new_player(), new_player(PHONE)
    line = Line(ben.page)
    pair(ann, ben)
    agree_on_sydney(ann, ben)
    ann.choose(TERMS | {"Workplace": "Tokyo"})
    differs = re.compile("Differs from what the chat agreed.*Workplace: Tokyo, not Sydney")
    expect(ann.button("Propose")).to_have_accessible_description(differs)
    ann.button("Use the agreed values").click()
    expect(ann.page.locator("#draft-notice")).to_be_hidden()
    ann.choose({"Workplace": "Tokyo"})
    expect(ann.page.locator("#draft-notice")).to_be_in_viewport(ratio=1)
    ann.check_page()

    # As if the proposal itself changed the reading.
    overturning = {"agreed": {"Workplace": "Tokyo"}, "overturned": {"Workplace": "Sydney"}}
    line.down = lambda frame: frame | overturning if frame["type"] == "reading" else frame
    ann.button("Propose").click()
    expect(ben.row("Workplace")).to_contain_text("Before a proposal: Sydney")
    expect(ben.page.locator("#their-differences")).to_be_in_viewport(ratio=1)
    expect(ben.button("Accept")).to_have_accessible_description(differs)
    expect(ben.news).to_contain_text(differs)
    ben.check_page()
    ben.button("Accept").click()
    expect(ann.ending).to_contain_text("You have a deal")
    expect(ann.button("Correct Salary")).to_be_hidden()


def test_a_seat_without_a_board_is_told_nothing_and_a_missing_board_says_so(server, new_player):
    server.sql(NO_WAIT)
    ann, ben = new_player(), new_player()
    line = Line(ann.page)
    pair(ann, ben)
    agree_on_sydney(ann, ben)
    token = ben.page.url.split("/")[-2]
    [(participant,)] = server.sql("SELECT id FROM play_participant WHERE token = ?", token)
    server.sql("UPDATE play_seat SET aids = json_array('risk') WHERE participant_id = ?", participant)
    ben.page.reload()
    missing = {
        "has_board": False,
        "agreed": {},
        "breakdown": None,
        "recent_risks": [],
        "unread": "No English.",
    }
    ann.choose(TERMS)
    line.down = lambda frame: frame | missing if frame["type"] == "reading" else frame
    ann.button("Propose").click()

    expect(ann.page.get_by_text("The board is unavailable, so")).to_be_visible()
    expect(ann.page.locator("#board-count")).to_have_text("Unavailable")
    expect(ann.page.locator("#board-rows")).to_be_hidden()
    expect(ann.page.locator("#risk-words")).to_have_text("Unavailable")
    expect(ann.page.locator("#not-read")).to_contain_text("No English.")
    ann.check_page()
    expect(ben.their_proposal).to_be_visible()
    expect(ben.page.locator("#board:visible, .differences:visible")).to_have_count(0)
