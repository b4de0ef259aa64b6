"""A made-up scenario with resources, and its labels."""

from tracking import Scenario

GOODS = ("gold", "silk", "spice")
MARKET = Scenario(roles=("ana", "bob", "cho"), resources=GOODS)


def holds(name, low, high):
    return {"issue": name, "kind": "holds", "low": low, "high": high}
