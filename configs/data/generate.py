"""Writes the small, made-up tables that the examples use: python configs/data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification


def customers(rng, rows=1200):
    plan = rng.choice(["basic", "plus", "pro"], rows, p=[0.5, 0.3, 0.2])
    months, calls, bill = rng.integers(1, 72, rows), rng.poisson(1.5, rows), rng.gamma(6, 9, rows).round(2)
    odds = -1 - months / 25 + 0.5 * calls + 0.8 * (plan == "basic") + 1.2 * ((bill > 70) & (months < 24))
    return pd.DataFrame(
        {
            "customer_id": np.arange(rows) + 1001,
            "plan": plan,
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "months": months,
            "support_calls": calls,
            "monthly_bill": np.where(rng.random(rows) < 0.04, np.nan, bill),
            "churn": np.where(rng.logistic(size=rows) < odds, "yes", "no"),
        }
    )


def loans(rng, rows=2000, debt=2):
    income, debt_ratio = rng.lognormal(10.6, 0.45, rows).round(-2), rng.beta(debt, 5, rows).round(2)
    purpose, late = rng.choice(["car", "home", "study", "other"], rows), rng.poisson(0.4, rows)
    odds = -4.9 - 1.4 * np.log(income / 40_000) + 3.5 * debt_ratio + 0.7 * late + 0.5 * (purpose == "other")
    outcome = np.where(rng.logistic(size=rows) < odds, "bad", "good")
    return pd.DataFrame(
        {"income": income, "debt_ratio": debt_ratio, "purpose": purpose, "late_payments": late, "outcome": outcome}
    )


def loans_later(rng):
    """Borrowers now have more debt."""
    return loans(rng.spawn(1)[0], rows=1000, debt=3)


def claims(rng, holders=600):
    holder = np.repeat(np.arange(holders), rng.integers(1, 5, holders))
    age, area = rng.integers(18, 80, holders)[holder], rng.choice(["city", "town", "rural"], holders)[holder]
    power, years = rng.integers(50, 220, len(holder)), rng.uniform(0.1, 1, len(holder)).round(2)
    rate = np.exp(-1.6 + 0.9 * (age < 27) + 0.5 * (area == "city") + power / 250) * rng.gamma(8, 1 / 8, holders)[holder]
    return pd.DataFrame(
        {
            "holder": holder,
            "age": age,
            "area": area,
            "power": power,
            "years": years,
            "claims": rng.poisson(rate * years),
        }
    )


def demand(rng, days=400, start="2024-01-01"):
    frame = pd.MultiIndex.from_product(
        [pd.date_range(start, periods=days), ["centre", "harbour", "airport"]], names=["date", "store"]
    ).to_frame(index=False)
    frame["promotion"] = rng.random(len(frame)) < 0.15
    level = frame["store"].map({"centre": 60, "harbour": 35, "airport": 45})
    mean = level * (1 + 0.35 * (frame["date"].dt.day_of_week >= 5)) * (1 + 0.5 * frame["promotion"])
    return frame.assign(units=rng.poisson(mean * rng.gamma(30, 1 / 30, len(frame))))


def demand_next(rng):
    return demand(rng.spawn(1)[0], days=28, start="2025-02-04")


def experiment(rng, rows=1000):
    """12 informative columns, 7 made from those, and 26 of noise, in any order."""
    x, y = make_classification(rows, 45, n_informative=12, n_redundant=7, random_state=rng.integers(100))
    return pd.DataFrame(x.round(1)).add_prefix("x").assign(y=y)


if __name__ == "__main__":
    for make in (customers, loans, loans_later, claims, demand, demand_next, experiment):
        make(np.random.default_rng(0)).to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
