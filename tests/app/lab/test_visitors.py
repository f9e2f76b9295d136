"""Several visitors at once, over HTTP on the loopback."""

import gzip
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import polars as pl
import pytest
from made_up import customers
from serving import wait_for

import whyso
from whyso.app.lab import analyst, visitors
from whyso.app.lab.catalogue import experiments
from whyso.tables.cells import read_cells
from whyso.tables.writing import write_table

AIM = {"target": "outcome"}


@pytest.fixture
def visit(lab):
    with ExitStack() as stack:

        def new():
            client = httpx.Client(
                base_url=f"{lab.base_url}/api/project",
                trust_env=False,
                timeout=120,
                follow_redirects=True,
            )
            stack.enter_context(client)
            stack.callback(client.delete, "")
            return client

        yield new


def finished(client, path, **request):
    client.post(path, **request).raise_for_status()
    return wait_for(lambda: not (state := client.get("").json())["progress"] and state, seconds=180)


def upload(client, frame, name="t.csv"):
    return finished(client, "upload/table", params={"name": name}, content=frame.write_csv())


def test_one_visitor_cannot_see_anothers_table(visit, lab):
    owner, other, stranger = visit(), visit(), visit()
    upload(owner, customers(100).rename({"usage": "secret"}))
    assert finished(owner, "run/model", json=AIM)["problem"] == ""
    assert "secret" not in str(upload(other, customers(100)))
    (name,) = owner.cookies
    stranger.cookies.set(name, "../" + owner.cookies[name][:-1])
    for path in (
        "rows/model",
        "why/model?row=0",
        "file/model/model",
        "file/model/report",
        "file/model/predictions",
    ):
        assert [one.get(path).status_code for one in (owner, other, stranger)] == [200, 409, 409]
    assert stranger.get("").json() == {"files": {}}
    assert (
        owner.get("why/model?row=100").status_code
        == owner.get("file/model/upload").status_code
        == 422
    )


def test_a_long_job_delays_nobody_and_is_cancelled_at_once(visit, lab):
    slow, quick = visit(), visit()
    upload(slow, customers(400_000, n_classes=3))
    slow.post("run/model", json=AIM)
    assert upload(quick, customers(100))["table"]["rows"] == 100
    assert lab.get("/api/try/tree?seed=77").status_code == 200
    assert slow.get("").json()["progress"]
    state = slow.post("cancel").json()
    assert (state["progress"], state["table"]["rows"], "model" in state) == (None, 400_000, False)
    assert multiprocessing.active_children() == []


def test_a_files_name_is_never_a_path_and_bad_files_get_a_message(visit, tmp_path):
    client = visit()
    assert upload(client, customers(20), name=str(tmp_path / "escaped.csv"))["table"]
    assert list(tmp_path.iterdir()) == []
    bomb = gzip.compress(b"0" * 2**20) * 400
    for name, content, words in [
        ("a.csv", b"", "a.csv is empty"),
        ("a.xlsx", b"PK\x03\x04junk", "a.xlsx"),
        ("a.whyso", b"a,b", "a.whyso is not a whyso model"),
        ("a.gz", bomb, "which is the limit"),
    ]:
        problem = finished(client, "upload/table", params={"name": name}, content=content)[
            "problem"
        ]
        assert words in problem
        assert "upload" not in problem


def test_requests_are_bounded(visit, monkeypatch):
    client = visit()
    upload(client, customers(20))
    assert client.post("run/model", json=AIM | {"join": "/somewhere"}).status_code == 422
    assert client.post("run/model", json={"target": "x" * 300_000}).status_code == 413
    assert client.post("upload/batch", content=b"a").status_code == 409
    assert client.post("cancel", headers={"origin": "http://other.test"}).status_code == 403
    monkeypatch.setattr(analyst, "MOST_UPLOAD_BYTES", 1000)
    assert client.post("upload/table", content=b"a" * 1001).status_code == 413
    monkeypatch.setattr(visitors, "MOST_BYTES_AT_WORK", 10)
    assert client.post("run/audit", json=AIM).status_code == 503
    assert client.get("").json()["table"]["rows"] == 20


def test_thirty_students_at_once_get_no_errors(visit, lab):
    def lesson(client, student):
        for name in experiments():
            assert lab.get(f"/try/{name}").status_code == 200
            assert "scene" in lab.get(f"/api/try/{name}", params={"seed": student}).json()
        assert (
            upload(client, customers(60 + student, seed=student))["table"]["rows"] == 60 + student
        )
        return finished(client, "run/audit", json=AIM)["audit"]["summary"]

    with ThreadPoolExecutor(30) as pool:
        summaries = list(pool.map(lesson, [visit() for _ in range(30)], range(30)))
    assert [f"from {60 + student} rows" in one for student, one in enumerate(summaries)] == [
        True
    ] * 30


def learned_without(client, frame, target, names):
    """The model, with `names` and all that the audit set aside left unticked."""
    upload(client, frame)
    audited = finished(client, "run/audit", json={"target": target})["audit"]["columns"]
    aside = [one["name"] for one in audited if one["state"] in ("leak", "aside")]
    state = finished(client, "run/model", json={"target": target, "drop": [*names, *aside]})
    assert state["problem"] == ""
    return client.get("file/model/model").content


def test_unticking_one_column_lets_no_other_back_in(visit, data, tmp_path):
    passengers = read_cells(data / "tables/titanic3.csv").frame
    (path := tmp_path / "m.whyso").write_bytes(
        learned_without(visit(), passengers, "survived", ["sex"])
    )
    assert {"boat", "body", "sex"}.isdisjoint(whyso.load(path).columns)


def test_an_unticked_date_still_orders_the_test(visit, data, tmp_path):
    pupils = pl.read_csv(data / "school/students.csv", infer_schema=False)
    dates = ["snapshot_date", "school_year"]
    (path := tmp_path / "m.whyso").write_bytes(learned_without(visit(), pupils, "failed", dates))
    model = whyso.load(path)
    assert set(dates).isdisjoint(model.columns)
    assert (model.card.evaluation.split, model.card.ids) == ("time", ["student_id"])


def test_a_bad_file_or_a_cancelled_job_loses_nothing_and_a_stale_tab_is_told(visit):
    client = visit()
    upload(client, customers(100))
    key = finished(client, "run/model", json=AIM)["model"]["key"]
    assert finished(client, "upload/table", params={"name": "a.xlsx"}, content=b"PK")["problem"]
    client.post("run/audit", json={"target": "usage"})
    assert client.post("cancel").json()["aim"]["target"] == "outcome"
    assert client.get("rows/model", params={"key": key}).json()["total"] == 100
    assert finished(client, "run/model", json=AIM)["model"]["rows"] == 100
    refusal = client.get("file/model/predictions", params={"key": key})
    assert (refusal.status_code, "another tab" in refusal.text) == (409, True)


def test_whole_ids_from_a_workbook_have_no_decimals(visit, tmp_path):
    write_table(
        customers(100).with_columns(No=pl.int_range(1, 101)).select("No", "usage", "outcome"),
        tmp_path / "a.xlsx",
    )
    client = visit()
    finished(client, "upload/table", content=(tmp_path / "a.xlsx").read_bytes())
    finished(client, "run/model", json=AIM)
    assert client.get("file/model/predictions").text.splitlines()[1].startswith("1,")
    assert "(No 1)" in client.get("why/model?row=0").text
