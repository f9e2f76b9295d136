"""The lab in a real browser."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from made_up import customers
from playwright.sync_api import expect

import whyso
from whyso.app.lab.catalogue import experiments
from whyso.tables.writing import write_table

HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture(autouse=True)
def stays_at_home_and_quiet(page, lab):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    yield
    assert [url for url in requests if not url.startswith(str(lab.base_url))] == []
    assert page.complaints == []


def opened(page, lab, path):
    page.goto(f"{lab.base_url}/try/{path}")
    return settled(page)


def settled(page):
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    return page


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_index_draws_every_experiment(page, lab):
    page.goto(f"{lab.base_url}/")
    expect(page.locator(".cards .plot:has(.dot)")).to_have_count(len(experiments()))
    page.get_by_text("The widest street").click()
    expect(page.locator("h1")).to_have_text("The widest street")


@pytest.mark.parametrize("name", experiments())
def test_an_experiment_opens_running_and_its_link_brings_it_back(page, lab, name):
    opened(page, lab, name)
    count, caption = page.locator(".count"), page.locator("#caption")
    expect(page.locator(".question")).to_have_text(experiments()[name].question)
    expect(count).not_to_have_text(re.compile("^1 /"))
    page.get_by_label("Back to the start").click()
    first = caption.inner_text()
    page.get_by_label("Step forward").click()
    expect(count).to_have_text(re.compile("^2 /"))
    assert caption.inner_text() != first
    page.get_by_label("Step", exact=True).press("End")
    before = page.locator("#plot").inner_html()
    page.get_by_text("Try another").click()
    expect(page).to_have_url(re.compile(r"step=last.*seed=1"))
    shown = [settled(page).locator(one).inner_text() for one in ("#caption", "#figures", "#why")]
    assert all(shown)
    assert page.locator("#plot").inner_html() != before
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert [
        settled(page).locator(one).inner_text() for one in ("#caption", "#figures", "#why")
    ] == shown
    assert fits(page)


def test_points_are_dragged_added_and_removed_with_a_mouse(page, lab):
    opened(page, lab, "svm?points=2020080801&step=last")
    expect(page.locator("#caption")).to_contain_text("84.9 wide")
    box = page.locator("#plot").bounding_box()

    def at(x, y):
        return box["x"] + box["width"] * x / 100, box["y"] + box["height"] * (1 - y / 100)

    page.mouse.move(*at(80, 80))
    page.mouse.down()
    page.mouse.move(*at(20, 70), steps=8)
    page.mouse.up()
    expect(page.locator("#caption")).to_contain_text("50 wide")
    page.mouse.click(*at(20, 40))
    expect(page.locator("#caption")).to_contain_text("30 wide")
    page.get_by_text("Remove", exact=True).click()
    page.get_by_label("Orange at x 20, y 70").click()
    expect(page.locator("#caption")).to_contain_text("Add at least one blue point and one orange")
    expect(page).to_have_url(re.compile("points=2020020400"))


def test_a_wall_is_drawn_with_a_mouse_and_opened_with_keys(page, lab):
    box = opened(page, lab, "searches?pattern=empty&step=last").locator("#plot").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.47 * box["width"], box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    expect(page.locator("#why")).to_contain_text("A*: There is no route")
    page.get_by_text("Erase").click()
    page.locator("#plot").press("Shift+ArrowLeft")
    expect(page.locator("#why")).to_contain_text("A*: From (7, 29) to (7, 3) costs 3")


def test_it_works_by_keyboard_alone(page, lab):
    opened(page, lab, "neighbours?points=2020080801&k=1&ask=4040")
    page.locator(".handle[tabindex='0']").focus()
    for key in (
        "n",
        "Shift+ArrowLeft",
        "a",
        "c",
        "p",
        "Delete",
        "Tab",
        "Shift+ArrowUp",
        "Shift+ArrowRight",
        "Shift+ArrowUp",
    ):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("points=2020074841&k=1&ask=5060"))
    expect(page.locator("#why")).to_contain_text("The ? is at x 50, y 60. The prediction is orange")


def test_it_works_by_touch(browser, lab):
    phone = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    opened(phone, lab, "curve?points=10100&degree=1&step=last")
    phone.locator("#plot").tap()
    expect(phone).to_have_url(re.compile("points=1010050500"))
    box, touch = (
        phone.get_by_label("Point at x 50").bounding_box(),
        phone.context.new_cdp_session(phone),
    )
    for kind, rise in [("touchStart", 0), ("touchMove", 30), ("touchMove", 90), ("touchEnd", None)]:
        fingers = [] if rise is None else [{"x": box["x"] + 14, "y": box["y"] + 14 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(phone).to_have_url(re.compile("points=10100507"))
    assert phone.evaluate("scrollY") == 0
    phone.close()


def test_an_experiment_whose_extra_is_missing_says_how_to_install_it(page, lab, monkeypatch):
    monkeypatch.setitem(
        experiments(), "later", replace(experiments()["net"], needs=("deep", "no_such_module"))
    )
    page.goto(f"{lab.base_url}/try/later")
    expect(page.locator("#missing")).to_contain_text("pip install 'whyso[deep]'")
    assert lab.get("/api/try/later").status_code == 503


def drop(page, stage, path):
    page.locator(f"[data-drop={stage}] input").set_input_files(path)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return Path(started.value.path())


def test_an_analyst_goes_from_a_spreadsheet_to_next_terms_alarm(page, lab, tmp_path):
    def table(seed):
        frame = customers(900, seed=seed).rename({"usage": HOSTILE})
        return frame.with_columns(
            refund=pl.when(pl.col("outcome") == "yes").then(pl.col("noise") + 9)
        )

    write_table(table(0), tmp_path / "past.xlsx")
    page.goto(f"{lab.base_url}/project")
    drop(page, "table", tmp_path / "past.xlsx")
    expect(page.locator("#shape")).to_contain_text("900 rows and 9 columns")
    expect(page.get_by_label(f"Read {HOSTILE} as")).to_have_value("number")
    page.get_by_label("The column to predict").select_option("outcome")
    page.get_by_label("A missed case costs").fill("4")
    page.get_by_text("Check the columns").click()
    expect(page.get_by_role("checkbox", name="refund")).not_to_be_checked()
    assert "--" not in page.locator("#audit").inner_text()
    page.get_by_role("checkbox", name="noise").uncheck()
    page.get_by_text("Check the columns").click()
    page.get_by_role("button", name="Learn").click()
    expect(page.locator(".working progress")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("a miss costs 4")

    saved = download(page, "Download the model").rename(tmp_path / "mine.whyso")
    model = whyso.load(saved)
    assert set(model.columns) == {HOSTILE, "wave", "lever", "plan", "town"}
    assert pl.read_csv(download(page, "Download these predictions")).height == 900
    with page.expect_popup() as report:
        page.get_by_text("Read the report").click()
    expect(report.value.locator(".js-plotly-plot").first).to_be_visible()
    page.reload()
    page.locator("[data-rows=model] input").fill("c00042")
    page.get_by_role("button", name="C00042").click()
    expect(page.locator("[data-rows=model] .reason")).to_contain_text(
        model.why(table(0), id="C00042").claim
    )

    page.get_by_text("Forget my files").click()
    expect(page.locator("#model")).to_be_hidden()
    drop(page, "table", saved)
    table(1).drop("outcome").write_csv(tmp_path / "next.csv")
    table(1).with_columns(pl.col(HOSTILE) * 100).write_csv(tmp_path / "broken.csv")
    expect(page.locator("#batch")).to_be_visible()
    drop(page, "batch", tmp_path / "broken.csv")
    expect(page.locator("#alarms li").first).to_contain_text(f"{HOSTILE} is about 100 times")
    expect(page.get_by_text("Download the predictions")).to_be_hidden()
    drop(page, "batch", tmp_path / "next.csv")
    expect(page.locator("#alarms")).to_contain_text("No alarm in 900 rows of next.csv")
    found = pl.read_csv(download(page, "Download the predictions"))
    assert found["p_yes"].to_list() == pytest.approx(model.predict(table(1))["p_yes"].to_list())
    page.set_viewport_size({"width": 360, "height": 740})
    assert fits(page)


def test_an_ambiguous_file_asks_and_is_then_read(page, lab, tmp_path):
    (tmp_path / "days.csv").write_text(
        "day,sold\n" + "03/04/2024,1\n05/06/2023,2\n01/02/2022,7\n" * 9
    )
    page.goto(f"{lab.base_url}/project")
    drop(page, "table", tmp_path / "days.csv")
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile("^days.csv: .* under “Read it another way”")
    )
    page.locator("[data-reading=table] select").select_option("day-first")
    page.locator("[data-reading=table] button").click()
    expect(page.locator("#columns")).to_contain_text("day first")


def test_what_was_typed_outlives_reading_a_column_another_way(page, lab, tmp_path):
    stars = customers(200).with_columns(stars=pl.int_range(200) % 5 + 1)
    stars.write_csv(tmp_path / "a.csv")
    page.goto(f"{lab.base_url}/project")
    drop(page, "table", tmp_path / "a.csv")
    page.get_by_label("The column to predict").select_option("stars")
    page.get_by_label("Predict it as").select_option("regression")
    with page.expect_response(
        lambda response: '"kinds":{"town":"text"}},"rows"' in response.text()
    ):
        page.get_by_label("Read town as").select_option("text")
    page.get_by_text("Check the columns").click()
    page.get_by_role("button", name="Learn").click()
    expect(page.locator("[data-rows=model] .reason")).to_contain_text("stars is predicted to be")


def test_a_clicker_steps_after_a_button_was_clicked(page, lab):
    page.goto(f"{lab.base_url}/try/adaboost?step=1")
    expect(page.locator(".count")).to_contain_text("1 / ")
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    page.get_by_label("Step forward").click()
    page.keyboard.press("PageDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".count")).to_have_text(re.compile("^4 / "))
