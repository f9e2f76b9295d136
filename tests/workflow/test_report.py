"""The report, in a real browser."""

import numpy as np
import polars as pl
import pytest
from made_up import customers

import whyso

HOSTILE = '<img src=x onerror="window.hacked=1"></script><a href="//a.example">名'


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_page_draws_offline_and_keeps_users_text_as_text(browser, n_classes, tmp_path):
    frame = customers(n_classes=n_classes).rename({"usage": HOSTILE, "outcome": "it's <b>"})
    frame = frame.with_columns(
        pl.col("town") + "<a href='//a.example'>",
        day=np.datetime64("2024-01-01") + np.arange(1500) // 3,
    )
    model = whyso.learn(frame, "it's <b>", answers={"use": HOSTILE})
    model.report(report := tmp_path / "report.html")
    page, complaints, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())

    assert page.locator("section").evaluate_all("all => all.map(one => one.id)")[:5] == [
        "verdict",
        "split",
        "errors",
        "effects",
        "learning",
    ]
    assert page.locator("#verdict h3").all_inner_texts() == [
        "How good",
        "Against what",
        "How sure",
        "What to check",
    ]
    assert f"{model.evaluation.score:.3f}" in page.inner_text("#verdict")
    assert (
        page.locator("[data-chart]:has(svg .trace)").count()
        == page.locator("[data-chart]").count()
        >= 8
    )
    assert HOSTILE in page.inner_text("#columns")
    assert HOSTILE in page.inner_text("#questions")
    assert HOSTILE[:20] in page.locator("#effects svg").first.text_content()
    assert page.locator("main a, main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (complaints, requests, page.evaluate("window.hacked")) == ([], [report.as_uri()], None)


def test_the_page_of_groups_draws_its_map_and_replays_the_centres(browser, tmp_path):
    frame = customers(400).rename({"usage": HOSTILE})
    frame[7, HOSTILE] = 5000.0
    whyso.cluster(frame, 4).report(report := tmp_path / "groups.html")
    page, complaints = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(report.as_uri())

    assert page.locator("[data-chart]:has(svg .trace)").count() == 4
    assert f"unlike any other in {HOSTILE}" in page.inner_text("#outliers")
    centres = "document.querySelector('#map [data-chart]').data.at(-1).x"
    last = page.evaluate(centres)
    page.locator(".slider-rail-touch-rect").click(position={"x": 2, "y": 10}, force=True)
    page.wait_for_function(f"() => {centres}[0] != {last[0]}")
    assert page.locator("main a, main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (complaints, page.evaluate("window.hacked")) == ([], None)


def test_the_monitoring_page_draws_its_alarms_and_periods(page, tmp_path):
    def table(seed):
        days = np.datetime64("2024-01-01") + 500 * seed + np.arange(1500) // 3
        return customers(seed=seed).rename({"usage": HOSTILE}).with_columns(day=days)

    model = whyso.learn(table(0), "outcome", effort="quick")
    damaged = table(1).with_columns(pl.col(HOSTILE) * 100, town=pl.lit(HOSTILE))
    model.monitor(damaged).report(report := tmp_path / "report.html")
    page.goto(report.as_uri())
    assert f"{HOSTILE} is about 100 times" in page.locator("#alarms li").first.inner_text()
    assert "2025 Q3" in page.inner_text("#score table")
    assert page.locator("[data-chart]").count() == page.locator(".js-plotly-plot").count() > 4
    assert (page.evaluate("window.hacked"), page.complaints) == (None, [])
