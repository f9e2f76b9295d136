"""The encoder of distances between coordinates."""

from typing import Self

import numpy as np

from whyso.display.text import figure
from whyso.tables.columns import Columns
from whyso.tables.features.encoder import Encoder
from whyso.tables.names import hints, without_hint

EARTH_KM = 6371.0


class Distance(Encoder, frozen=True):
    """Great-circle kilometres between two places, or from one to the middle of them all.

    `columns` holds each place's latitude and then its longitude.
    """

    middle: tuple[float, float] | None = None

    @classmethod
    def fit(cls, data: Columns, names: tuple[str, ...]) -> Self:
        middle = None
        if len(names) == 2:
            latitude, longitude = (_median(data[name].values) for name in names)
            middle = round(latitude, 3), round(longitude, 3)
        return cls(names, _kilometres(_median(cls(names, "", middle).encode(data))), middle)

    @property
    def label(self) -> str:
        if self.middle:
            return f"distance of {self.columns[0]}/{self.columns[1]} from the middle"
        return "distance from {}/{} to {}/{}".format(*self.columns)

    def encode(self, data: Columns) -> np.ndarray:
        return self._between(data, slice(None))

    def show(self, data: Columns, row: int) -> str:
        return _kilometres(float(self._between(data, slice(row, row + 1))[0]))

    def show_part(self, data: Columns, part: str, value: float) -> str:
        return _kilometres(value)

    def _between(self, data: Columns, rows: slice) -> np.ndarray:
        degrees = [*(data[name].values[rows] for name in self.columns), *(self.middle or ())]
        lat_a, lon_a, lat_b, lon_b = map(np.radians, degrees)
        across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
        haversine = np.clip(np.sin((lat_b - lat_a) / 2) ** 2 + across, 0, 1)
        return np.asarray(2 * EARTH_KM * np.arcsin(np.sqrt(haversine)))


def find_places(data: Columns) -> list[tuple[str, str]]:
    """Pairs of columns that are named, and ranged, like a latitude and its longitude."""

    def named(hint: str, limit: float) -> dict[tuple[str, int], str]:
        found: dict[tuple[str, int], str] = {}
        for name, column in data.items():
            if (
                column.kind == "number"
                and hints(name, hint)
                and (np.abs(column.values) > limit).mean() < 0.01
            ):
                stem = without_hint(name, hint)
                found[stem, sum(stem == other for other, _ in found)] = name  # lat1, lat2
        return found

    latitudes, longitudes = named("latitude", 90), named("longitude", 360)
    return [(name, longitudes[stem]) for stem, name in latitudes.items() if stem in longitudes]


def _median(values: np.ndarray) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else 0.0


def _kilometres(distance: float) -> str:
    return "blank" if distance != distance else figure(distance, ("", " km"))
