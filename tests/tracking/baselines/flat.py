"""A made-up scenario, with chats so regular that a tiny T5 learns them in seconds."""

from tracking.dialogue import Dialogue, Scenario, Turn

SCENARIO = Scenario.model_validate(
    {
        "roles": ["Landlord", "Tenant"],
        "issues": [
            {"name": "Rent", "min": 900, "max": 1200, "step": 100},
            {"name": "Wall colour", "options": [{"name": "Red"}, {"name": "Crème; matt"}, {"name": "None"}]},
        ],
    }
)


def chat(number: int) -> Dialogue:
    agreed = {"Wall colour": "Red"} if number % 2 else {}
    turns = [
        Turn(speaker="Landlord", text="red walls", agreed={}),
        Turn(speaker="Tenant", text="gladly" if agreed else "never", agreed=agreed),
        Turn(speaker="Landlord", text="goodbye", agreed=agreed),
    ]
    return Dialogue(id=number, scenario=SCENARIO, turns=turns)
