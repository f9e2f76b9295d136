import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import cache

import polars as pl
import pytest
from made_up import customers
from playwright.sync_api import expect
from serving import running, wait_for

import whyso
from whyso.app.server.listening import open_port
from whyso.app.server.predicting import predicting_app
from whyso.app.server.served import Current
from whyso.core.errors import OptionError

TRICK = "<img src=x onerror=alert(1)>"


def table(n, n_classes=2, seed=0):
    days = [str(datetime(2024, 1, 1) + timedelta(hours=7 * row + seed)) for row in range(n)]
    frame = customers(n, n_classes, seed).rename({"noise": TRICK})
    return frame.with_columns(pl.col("town").replace("town a", TRICK), seen=pl.Series(days))


ROWS = table(40, seed=1).drop("outcome").to_dicts()


@cache
def learned(n_classes=2, **keywords):
    return whyso.learn(table(900, n_classes), "outcome", effort="quick", **keywords)


def serving(model, folder, token=None, told=None):
    model.save(folder / "m.whyso")
    current = Current(folder / "m.whyso", (told if told is not None else []).append)
    return running(predicting_app(current, token))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(learned(), tmp_path_factory.mktemp("served")) as client:
        yield client


ODD = [
    {"usage": None},
    {"usage": "51.5", "plan": " GOLD ", "seen": "2024-03-01T10:00"},
    {"usage": 1e9, "town": "Mars", "plan": "", "seen": "March 4, 2024"},
    {"town": 7, "wave": True},
]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_rows_alone_and_in_lists_get_what_predict_gives(n_classes, tmp_path):
    rows = ROWS[:8] + [ROWS[0] | odd for odd in ODD]
    expected = [learned(n_classes).predict(pl.DataFrame([row])).row(0, named=True) for row in rows]
    assert [bool(one["flag"]) for one in expected[8:]] == [True, False, True, True]
    with serving(learned(n_classes), tmp_path) as client, ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda row: client.post("/predict", json=row).json(), rows)) == expected
        )
        assert client.post("/predict", json=rows[:-1]).json() == expected[:-1]


def test_reasons_and_changes_are_those_of_the_library(server):
    frame = pl.DataFrame(ROWS[:1])
    found = server.post("/why", json=ROWS[0]).json()
    assert found["because"] == learned().why(frame).to_dict()["because"]
    assert (
        server.post("/predict?reasons=1", json=ROWS[0]).json()["reason_1"]
        in found["because"][0]["claim"]
    )
    change = server.post("/why?change=usage&change=wave", json=ROWS[0]).json()
    assert change["data"] == learned().why(frame, change=["usage", "wave"]).data
    assert server.post("/why?change=nothing", json=ROWS[0]).status_code == 422


def test_it_only_flags_a_batch_that_predict_would_stop_at(server):
    found = server.post(
        "/predict", json=[row | {"usage": row["usage"] * 100} for row in ROWS]
    ).json()
    assert all("usage" in one["flag"] for one in found)


def test_a_capacity_does_not_flag_every_lone_row(tmp_path):
    with serving(learned(capacity=0.1), tmp_path) as client:
        labels = [client.post("/predict", json=row).json()["prediction"] for row in ROWS]
    assert labels.count("yes") < 12


@pytest.mark.parametrize("path", ["/predict", "/why"])
@pytest.mark.parametrize(
    ("field", "value"),
    [("usage", "lots"), ("usage", [1]), ("seen", "2024-13-45"), ("plan", {}), ("town", ...)],
)
def test_a_bad_row_gets_a_422_that_names_the_field(server, path, field, value):
    row = {name: one for name, one in (ROWS[0] | {field: value}).items() if one is not ...}
    answer = server.post(path, json=row)
    assert (answer.status_code, answer.json()["detail"][0]["loc"]) == (422, ["body", field])
    assert server.post("/predict", json=[ROWS[1], row]).json()["detail"][0]["loc"] == [
        "body",
        1,
        field,
    ]


@pytest.mark.parametrize(
    "body", [b"", b"{", b"7", b"[7]", b"\xff", b"[" * 50_000, b'{"usage": 1e999}'], ids=len
)
def test_a_body_that_is_no_row_gets_a_422(server, body):
    assert server.post("/predict", content=body).status_code == 422


def test_an_oversized_body_gets_a_413_with_or_without_a_length(server):
    assert server.post("/predict", content=b" " * 5_000_000).status_code == 413
    assert server.post("/why", content=(b" " * 100_000 for _ in range(43))).status_code == 413
    assert server.post("/predict", json=[{}] * 10_001).status_code == 413


def test_the_description_is_typed_from_the_models_columns(server):
    schemas = server.get("/openapi.json").json()["components"]["schemas"]
    fields = schemas["Row"]["properties"]
    assert set(fields) == set(learned().columns) == set(server.get("/health").json()["columns"])
    assert (fields["usage"]["type"], fields["plan"]["examples"]) == (
        ["number", "null"],
        ["Basic", "Gold"],
    )
    answer = server.post("/predict", json=schemas["Row"]["examples"][0]).json()
    assert (list(answer), answer["flag"]) == (schemas["Prediction"]["required"], None)


def test_a_replaced_file_is_picked_up_without_dropping_a_request(tmp_path):
    told, answers, done = [], [], threading.Event()
    other = learned(learner="linear")
    with serving(learned(), tmp_path, told=told) as client, ThreadPoolExecutor(3) as pool:

        def ask():
            while not done.is_set():
                answers.append(client.post("/predict", json=ROWS[0]).json()["p_yes"])

        askers = [pool.submit(ask) for _ in range(3)]
        try:
            (tmp_path / "m.whyso").write_bytes(b"PK half of a file")
            assert wait_for(lambda: client.get("/health").json()["problem"])
            other.save(tmp_path / "m.whyso")
            wait_for(lambda: client.get("/health").json()["version"] == 2 and len(set(answers)) > 1)
        finally:
            done.set()
        assert [one.exception() for one in askers] == [None] * 3
    assert set(answers) == {
        one.predict(pl.DataFrame(ROWS[:1]))["p_yes"][0] for one in (learned(), other)
    }
    assert "still served" in told[0]


def test_other_hosts_and_origins_are_refused(server):
    assert server.get("/health", headers={"host": "rebound.test"}).status_code == 400
    assert server.get("/health", headers={"host": "localhost:1"}).status_code == 200
    for origin, status in [("http://other.test", 403), ("null", 403), (str(server.base_url), 200)]:
        assert (
            server.post("/predict", json=ROWS[0], headers={"origin": origin}).status_code == status
        )


def test_a_token_comes_in_a_header_or_once_in_a_link(tmp_path):
    with serving(learned(), tmp_path, token="sesame") as client:
        assert client.get("/health").status_code == client.get("/?token=wrong").status_code == 401
        assert client.get("/health", headers={"authorization": "Bearer sesame"}).status_code == 200
        assert client.get("/?token=sesame").headers["location"] == "/"
        assert client.post("/predict", json=ROWS[0]).status_code == 200


def test_a_port_in_use_and_a_weak_token_are_clear_errors(server, monkeypatch):
    with pytest.raises(OptionError, match="already in use"):
        open_port("127.0.0.1", server.base_url.port)
    monkeypatch.setenv("WHYSO_TOKEN", "short")
    with pytest.raises(OptionError, match="at least 16"):
        open_port("127.0.0.1", 0)


def test_the_what_if_form_answers_as_values_change(server, page):
    page.goto(f"{server.base_url}/docs")
    expect(page.locator("#fields")).to_contain_text(TRICK)
    page.get_by_text("what-if form").click()
    page.get_by_label("usage", exact=True).fill("75")
    expect(page.locator("#claim")).to_contain_text("the prediction for outcome is yes")
    expect(page.locator("#reasons li").first).to_contain_text("usage 75")
    page.locator("[data-free=usage]").check()
    page.get_by_role("button", name="Find a small change").click()
    expect(page.locator("#change")).to_contain_text("would be no, not yes, if usage were")
    page.get_by_label("usage", exact=True).fill("lots")
    expect(page.locator("#claim")).to_contain_text("usage is “lots”, which is not a number")
    assert [one for one in page.complaints if "422" not in one] == []
