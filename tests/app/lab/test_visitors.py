"""Several visitors at once, over HTTP on the loopback."""

import gzip
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from made_up import customers
from serving import wait_for

from whyso.app.lab import analyst, visitors
from whyso.app.lab.catalogue import experiments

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
