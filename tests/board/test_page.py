"""The page, from disk, in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="no Chromium")
QUIET = (
    "headless",
    "disable-gpu",
    "disable-quic",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
)
ROC = {"roc_false": [0, 0.5, 1], "roc_true": [0, 0.9, 1]}
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in (*QUIET, "window-size=1400,1000", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, cell, board):
    for task in ("pendulum", "hopper-medium"):
        cell([91, 90, 89], task=task)
        cell([-21, -20, -19], task=task, attack=HOSTILE)
    cell([50, 51, 49], rate=0.05)
    cell([60, 61, 59], magnitude=0.25)
    cell([95, 96, 97], defense="a|b", curves=ROC)
    browser.get((board() / "index.html").absolute().as_uri())
    yield browser
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    fetched = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert any(url.endswith("index.html") or "index.html#" in url for url in fetched)
    assert not [url for url in fetched if not url.startswith(("data:", "chrome")) and "/board/index.html" not in url]


def find(page, selector):
    return page.find_elements("css selector", selector)


def column(page, name, within="#cells"):
    place = [head.text for head in find(page, f"{within} th")].index(name)
    return [each.text for each in find(page, f"{within} td:nth-child({place + 1})")]


def test_columns_sort_as_numbers_both_ways(page):
    (button,) = (each for each in find(page, "#cells th button") if each.text == "AER [95%]")
    for order in ([4, 10, 10, 120, 120], [120, 120, 10, 10, 4]):
        button.click()
        assert [float(text.partition("%")[0]) for text in column(page, "AER [95%]")] == order


def test_every_word_of_the_filter_must_match_and_names_stay_text(page):
    find(page, "#filter")[0].send_keys("HOPPER script")
    assert column(page, "attack") == [HOSTILE]
    assert len(find(page, ".heat td")) == 1
    assert not find(page, "img")
    find(page, "#filter")[0].send_keys(" nothing")
    assert "No cell" in find(page, "#cells")[0].text


def test_a_ranking_leads_to_a_cell_and_that_to_its_seeds_audit_and_command(page):
    find(page, "#attacks tbody tr")[1].click()
    find(page, "dialog tbody tr")[1].send_keys(Keys.ENTER)
    for _ in range(2):
        assert column(page, "attacked", "dialog") == ["91", "90", "89"]
        assert column(page, "rows changed", "dialog") == ["10"] * 3
        assert find(page, "dialog pre")[0].text.startswith("benchmark run --task pendulum --attack csdpc --learner bc")
        page.refresh()  # its address names the cell


def test_each_plot_is_drawn_and_its_points_lead_to_their_cells(page):
    assert len(find(page, ".interval circle")) == 5 * 3
    assert "a|b" in find(page, "#roc .key")[0].text
    for along, shown in (("rate", "--rate 0.05"), ("magnitude", "--magnitude 0.25")):
        find(page, f"#{along} circle")[1].click()
        assert shown in find(page, "dialog pre")[0].text
        find(page, "dialog .close")[0].click()
    find(page, "#table option")[1].click()
    assert len(column(page, "attack")) == 1


def test_curves_beyond_one_panels_colours_go_on_in_another(page, cell, board):
    names = {f"attack {number}" for number in range(9)}
    for name in names:
        for rate in (0.01, 0.05):
            cell([90, 91, 92], attack=name, rate=rate)
    board()
    page.refresh()
    assert {key.text.lstrip("━ ") for key in find(page, "#rate .key")} == names | {"csdpc"}
