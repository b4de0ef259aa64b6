"""Scenarios for the tests. No corpus has any but JOB's vocabulary."""

from tracking import Dialogue, Scenario, Turn


def options(name, *names, aliases=()):
    listed = [{"name": n} if isinstance(n, str) else {"name": n[0], "aliases": n[1:]} for n in names]
    return {"name": name, "options": listed, "aliases": aliases}


def numbers(name, low, high, step=1, unit="", aliases=()):
    return {"name": name, "min": low, "max": high, "step": step, "unit": unit, "aliases": aliases}


def scenario(*issues, roles=("a", "b")):
    return Scenario.model_validate({"roles": roles, "issues": issues})


def dialogue(scenario, *moves):
    """A move is "a: some text", ("a", terms) for a proposal, or ("a", None) for a rejection."""
    turns = []
    for move in moves:
        if isinstance(move, str):
            speaker, _, text = move.partition(": ")
            turns.append(Turn(speaker=speaker, text=text))
        else:
            turns.append(Turn(speaker=move[0], proposal=move[1], reject=move[1] is None))
    return Dialogue(id="test", scenario=scenario, turns=turns)


JOB = scenario(
    numbers("Salary", 20, 50, unit="dollars an hour", aliases=["pay"]),
    options("Position", "Engineer", "Manager", "Designer", "Sales"),
    numbers("Weekly holiday", 2, 6, unit="days", aliases=["days off"]),
    options("Workplace", "Tokyo", "Seoul", "Beijing", ("Sydney", "Australia"), aliases=["city"]),
    options("Company", "Google", "Amazon", ("Facebook", "FB"), "Apple"),
)
CAR = scenario(
    numbers("Price", 8000, 18000, 1, "dollars"),
    numbers("Warranty", 0, 36, 6, "months"),
    numbers("Interest rate", 1.5, 6, 0.25, "%", aliases=["APR"]),
    options("Winter tyres", "Included", "Not included"),
    options("Colour", "Midnight blue", "Racing red", "Any"),
    options("Handover", "Pick up at the dealership", "Home delivery"),
)
WEDDING = scenario(
    numbers("Fee", 2000, 6000, 50, "euros"),
    numbers("Deposit", 500, 3000, 50, "euros"),
    numbers("Guests", 40, 200, 10, "people"),
    options("Month", "May", "June", "September"),
    options("Live band", "Yes", "No"),
    options("Bar", "None", "Cash bar", "Open bar"),
    options("Menu", "Basic", "Standard", "Premium"),
)
SUPPLY = scenario(
    numbers("Unit price", 0.5, 2, 0.05, "pounds"),
    numbers("Order size", 1000, 20000, 500, "units"),
    numbers("Lead time", 7, 42, 1, "days"),
    options("Contract length", "6 months", "1 year", "2 years"),
    options("Payment terms", "Net 30", "Net 60", "Upfront"),
    options("Exclusivity", "Exclusive", "Non-exclusive"),
    numbers("Budget", 50, 150, 5, "thousand dollars"),
)
ABROAD = scenario(
    options("Ort", "Zürich", "São Paulo", "St. Gallen"),
    options("勤務地", "東京", "大阪"),
    options("Город", "Москва", "Казань"),
    options("Language", "C", "C++", "C#"),
    numbers("Température", -10, 10, 0.5, "degrees"),
)
CAMP = scenario(
    {"name": "Water", "split": 3}, {"name": "Firewood", "split": 3}, {"name": "Coins", "split": 100}
)
ALL = [JOB, CAR, WEDDING, SUPPLY, ABROAD, CAMP]
