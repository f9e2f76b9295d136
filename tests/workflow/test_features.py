import numpy as np
import polars as pl
import pytest

import whyso
from whyso.examples.rides import ride_tables
from whyso.tables.columns import Column
from whyso.tables.features.dates import Date
from whyso.tables.features.encoder import Lesson
from whyso.tables.features.means import Means
from whyso.tables.features.places import Distance

N = 3000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_parts_of_a_date_are_the_calendars(random):
    moments = pl.Series(
        "at", (random.integers(-(10**9), 2 * 10**9, 500) * 10**6).astype("datetime64[us]")
    )
    column = Column.of(moments, "date")
    encoder = Date.fit(column)
    parts = {
        one.part: values
        for one, values in zip(encoder.features(), encoder.encode({"at": column}).T, strict=True)
        if not one.is_cycle
    }
    dates = moments.to_list()
    assert parts["hour"].tolist() == [date.hour for date in dates]
    assert parts["weekday"].tolist() == [date.weekday() for date in dates]
    assert parts["workday"].tolist() == [date.weekday() < 5 for date in dates]
    assert parts["month"].tolist() == [date.month - 1 for date in dates]


def test_london_is_344_km_from_paris():
    degrees = {"a": 51.5074, "b": -0.1278, "c": 48.8566, "d": 2.3522}
    data = {name: Column.of(pl.Series(name, [value]), "number") for name, value in degrees.items()}
    assert Distance.fit(data, tuple(degrees)).encode(data)[0] == pytest.approx(343.6, abs=0.5)


def test_a_rows_encoding_never_holds_its_own_target(random):
    column = Column.of(
        pl.Series("shop", [f"s{n}" for n in random.integers(100, size=N)]), "category"
    )
    y, parts = column.values[:, None] % 7 + random.normal(size=(N, 1)), random.integers(5, size=N)
    spoilt = y + 100 * (parts == 0)[:, None]
    one, other = (Means.fit(column, Lesson(targets, parts))[1] for targets in (y, spoilt))
    assert np.array_equal(one[parts == 0], other[parts == 0])
    assert np.corrcoef(one[:, 0], column.values % 7)[0, 1] > 0.95


def test_many_categories_are_learned(random):
    shops, effects = random.integers(400, size=8000), random.normal(size=400)
    frame = pl.DataFrame(
        {"shop": [f"s{n}" for n in shops], "y": effects[shops] + random.normal(size=8000)}
    )
    assert whyso.learn(frame, "y").evaluation.score > 0.4


def test_a_stated_order_becomes_ordered_numbers(random):
    order = ["兇", "小兇", "小吉", "吉"]
    luck = random.integers(4, size=300)
    frame = pl.DataFrame({"luck": np.array(order)[luck], "y": luck + random.normal(size=300)})
    model = whyso.learn(frame, "y", order={"luck": order}, learner="linear")
    steps = np.diff(model.predict(pl.DataFrame({"luck": order}))["prediction"])
    assert steps == pytest.approx([steps[0]] * 3)
    assert steps[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("filler", "good", "bad", "joint"),
    [
        (
            ["the", "a", "dress", "fits", "and", "was", "it", "i", "for", "my", "sister"],
            "lovely",
            "awful",
            " ",
        ),
        (list("我们的这个东西买了一件衣服今天送到"), "喜欢", "失望", ""),
    ],
)
def test_free_text_is_learned_and_its_reason_names_the_words(random, filler, good, bad, joint):
    mood = random.random(N) < 0.5
    texts = [
        joint.join(random.permutation([*random.choice(filler, 15), good if happy else bad]))
        for happy in mood
    ]
    frame = pl.DataFrame(
        {"review": texts, "size": random.normal(size=N), "liked": mood ^ (random.random(N) < 0.2)}
    )
    model = whyso.learn(frame, "liked")
    assert model.evaluation.score > 0.74
    row = int(mood.argmax())
    reason = model.why(frame, row).because[0]
    assert "raises the risk" in reason.claim
    assert reason.because[0].data["term"] in good
    assert (
        reason.because[0].data["term"]
        in model.predict(frame.head(row + 1), reasons=1)["reason_1"][row]
    )
    assert np.isfinite(
        model.predict(pl.DataFrame({"review": [None, "zzz"], "size": [0, 0]}))["p_True"].to_numpy()
    ).all()


def test_the_time_between_dates_and_the_distance_between_places_are_used(random):
    wait, places = random.integers(60, size=N), random.uniform(-0.5, 0.5, (4, N))
    ordered = np.datetime64("2023-01-01") + random.integers(900, size=N)
    distance = np.hypot(places[0] - places[2], places[1] - places[3])
    frame = pl.DataFrame(
        places.T, schema=["from_lat", "from_lon", "to_lat", "to_lon"]
    ).with_columns(
        ordered=ordered, due=ordered + wait, y=wait / 20 + 4 * distance + random.normal(0, 0.6, N)
    )
    labels = {effect.label for effect in whyso.learn(frame, "y").card.effects[:2]}
    assert labels == {
        "time from ordered to due",
        "distance from from_lat/from_lon to to_lat/to_lon",
    }


@pytest.mark.parametrize("seed", range(3))
def test_rain_in_the_evening_peak_is_the_strongest_pair(seed):
    pair = whyso.learn(ride_tables(seed)["rides.csv"], "fare").card.pairs[0]
    assert set(pair.columns) == {"weather", "pickup_time"}
    assert "weather is rain" in pair.message
    assert "17:00 to 19:59" in pair.message
    assert 18 <= int(pair.message.split("%")[0][-2:]) <= 27


@pytest.fixture
def rides_and_weather(random):
    hours = np.datetime64("2024-01-01T00", "us") + np.arange(1000) * np.timedelta64(1, "h")
    rain = random.gamma(1, 2, (2, 1000)).round(1)
    weather = pl.DataFrame(
        {
            "seen": np.tile(hours, 2),
            "city": np.repeat(["North", "South"], 1000),
            "rain": rain.ravel(),
        }
    )
    city, hour = random.integers(2, size=N), random.integers(1000, size=N)
    start = hours[hour] + random.integers(60, size=N) * np.timedelta64(1, "m")
    rides = pl.DataFrame(
        {
            "start": start,
            "city": np.array(["north", "south"])[city],
            "fare": 2 * rain[city, hour] + random.normal(0, 2, N),
        }
    )
    return rides, weather.sample(fraction=1, shuffle=True, seed=0), rain[city, hour]


def test_a_side_table_joins_as_it_stood_and_never_later(rides_and_weather, tmp_path):
    rides, weather, rain = rides_and_weather
    whyso.learn(rides, "fare", join=weather).save(tmp_path / "m")
    model = whyso.load(tmp_path / "m")
    assert model.evaluation.score > 0.7
    for row in range(20):
        known = weather.filter(pl.col("seen") <= rides["start"][row])
        reason = model.why(rides, row, join=weather)
        assert reason.data == model.why(rides, row, join=known).data
        assert (
            next(float(one.data["value"]) for one in reason.because if one.data["column"] == "rain")
            == rain[row]
        )
    with pytest.raises(whyso.WhysoError, match="--join"):
        model.predict(rides)
    late = rides.head(5).with_columns(pl.col("start") + pl.duration(days=400))
    assert model.predict(late, join=weather)["flag"].str.contains("no recent row").all()


def test_a_side_table_without_dates_joins_by_key(rides_and_weather):
    rides, *_ = rides_and_weather
    cities = pl.DataFrame({"city": ["north", "south"], "size": [1.5, 2.5]})
    assert "size" in whyso.audit(rides, "fare", join=cities).columns
    with pytest.raises(whyso.WhysoError, match="several rows for one city"):
        whyso.audit(rides, "fare", join=pl.concat([cities, cities]))
