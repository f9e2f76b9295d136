"""Faults to plant in a healthy batch. Each takes a column, and gives it damaged."""

import numpy as np
import polars as pl


def _some(column, share, random):
    return pl.Series(random.random(len(column)) < share)


def _renamed(column, random):
    commonest = column.drop_nulls().mode().sort()[0]
    return column.replace(commonest, f"{commonest} (new)")


ANY = {
    "all blank": lambda column, random: column.clear(len(column)),
    "60% blank": lambda column, random: column.set(_some(column, 0.6, random), None),
}
NUMBERS = ANY | {
    "times 100": lambda column, random: column * 100,
    "over 1000": lambda column, random: column / 1000,
    "stuck": lambda column, random: column * 0 + column.drop_nulls().median(),
    "coded": lambda column, random: column.cast(float).set(_some(column, 0.3, random), -9999),
    "shifted": lambda column, random: column + 2 * column.std(),
}
CATEGORIES = ANY | {
    "renamed": _renamed,
    "all renamed": lambda column, random: "x_" + column,
    "new value": lambda column, random: column.set(_some(column, 0.5, random), "brand new"),
}


def plant(batch, model, seed):
    """The damaged batch, the column, and the fault's name."""
    random = np.random.default_rng(seed)
    kinds = {one.name: one.kind for one in model.card.readings}
    timely = {one.name for one in model.card.reference.columns if one.is_time}
    relied = [
        one.name
        for one in model.card.profiles
        if one.reliance >= 0.03
        and one.blank_share < 0.3
        and one.name not in timely
        and (kinds[one.name] == "number") == batch[one.name].dtype.is_numeric()
        and kinds[one.name] in ("number", "category")
    ]
    name = str(random.choice(relied))
    faults = NUMBERS if kinds[name] == "number" else CATEGORIES
    fault = str(random.choice(list(faults)))
    column = batch[name] if kinds[name] == "number" else batch[name].cast(pl.String)
    return batch.with_columns(faults[fault](column, random).alias(name)), name, fault
