"""A synthetic table of ride fares, in which rain in the evening peak adds 23%."""

import numpy as np
import polars as pl

SURGE = 1.23
PEAK_HOURS = (17, 18, 19)
_RIDES = 8000
_DAYS = 180
_CAR_RATES = {"standard": 1.0, "large": 1.15}


def ride_tables(seed: int) -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(seed)
    busy = np.array([2, 1, 1, 1, 1, 2, 4, 7, 8, 6, 5, 5, 5, 5, 5, 6, 7, 10, 10, 9, 6, 5, 4, 3])
    hours = random.choice(24, _RIDES, p=busy / busy.sum())
    slots = random.integers(_DAYS, size=_RIDES) * 24 + hours
    raining = (random.random(_DAYS * 8) < 0.25)[slots // 3]  # Showers last three hours.
    distance = random.gamma(4, 1.5, _RIDES) + 0.5
    car = random.choice(list(_CAR_RATES), _RIDES, p=[0.85, 0.15])
    fare = (8 + 3 * distance) * np.array([_CAR_RATES[kind] for kind in car])
    fare *= np.where(raining & np.isin(hours, PEAK_HOURS), SURGE, 1) * random.lognormal(
        0, 0.05, _RIDES
    )
    minutes = slots * 60 + random.integers(60, size=_RIDES)
    rides = pl.DataFrame(
        {
            "pickup_time": (np.datetime64("2025-01-06T00:00") + minutes).astype("datetime64[us]"),
            "distance_km": distance.round(1),
            "weather": np.where(raining, "rain", "dry"),
            "car": car,
            "passengers": random.choice([1, 2, 3, 4], _RIDES, p=[0.6, 0.25, 0.1, 0.05]),
            "fare": fare.round(2),
        }
    ).sort("pickup_time", maintain_order=True)
    rides = rides.with_columns(pl.col("pickup_time").dt.strftime("%Y-%m-%d %H:%M"))
    return {
        "rides.csv": rides.insert_column(
            0, pl.Series("ride_id", [f"R{n + 1:05}" for n in range(_RIDES)])
        )
    }
