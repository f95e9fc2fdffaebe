import csv

from passk import Grade, Trial


def exported(trial: Trial) -> Grade:
    """Whether orders.csv has one row for each of the customer's orders."""
    customer = trial["task"]["metadata"]["customer"]
    wanted = sorted(order["id"] for order in trial["state"]["orders"] if order["customer"] == customer)
    rows = csv.DictReader((trial["files"].get("orders.csv") or "").splitlines())
    found = sorted(row.get("id") or "" for row in rows)
    return {"pass": found == wanted, "reason": f"orders.csv lists {found}, and the orders are {wanted}"}
