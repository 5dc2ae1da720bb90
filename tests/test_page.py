"""The report, in Chromium, as a reviewer would use it."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest
from generated import EXACT, PROXY, REDUCED, generated
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from derainbench.report.folder import open_results
from derainbench.report.page.writing import write_page
from derainbench.report.rebuilding import rebuild
from derainbench.support.locations import PROJECT
from derainbench.support.ownership import LEDGER_FILE
from derainbench.support.tidy import read_csv

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Debian's chromium and chromium-driver")
LAPTOP, PHONE = 1280, 360


class Page:
    def __init__(self, driver, width):
        self.driver, self.width, self.script = driver, width, driver.execute_script

    def open(self, path):
        self.driver.get(path.resolve().as_uri())
        return self

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        self.script("arguments[0].scrollIntoView({block: 'center', inline: 'end'})", element)
        return element

    def box(self, selector):
        return self.script("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def press(self, element, drag=0):
        """With a finger on the phone, and a mouse on the laptop."""
        actions = ActionBuilder(self.driver, PointerInput("touch" if self.width == PHONE else "mouse", "pointer"))
        actions.pointer_action.move_to(element).pointer_down()
        for _ in range(2 if drag else 0):
            actions.pointer_action.move_by(drag // 2, 0)
        actions.pointer_action.pointer_up().pause(0.2)
        actions.perform()


@contextmanager
def chromium(width):
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(argument)
    metrics = {"width": width, "height": 760, "mobile": width == PHONE, "touch": width == PHONE}
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": metrics})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
            yield Page(driver, width)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A copy of the committed record, with its page made where no data set is imported."""
    os.chdir(folder := tmp_path_factory.mktemp("page"))
    made_here = shutil.ignore_patterns("report.html", LEDGER_FILE)
    copy = shutil.copytree(PROJECT / "results/recorded", folder / "results/recorded", ignore=made_here)
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    rebuild(copy, copy)
    after = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    assert before.items() < after.items()
    assert {path.name for path in after.keys() - before} == {"report.html", LEDGER_FILE}
    return copy


@pytest.fixture(scope="module", params=[LAPTOP, PHONE])
def browser(request):
    with chromium(request.param) as page:
        yield page


@pytest.fixture
def page(browser, recorded):
    yield browser.open(recorded / "report.html")
    assert browser.driver.get_log("browser") == []


def test_it_opens_with_the_answer_and_its_counts_add_up(page, recorded):
    assert page.box(".answer")["bottom"] < 760
    first = page.one(".card").text
    assert all(words in first for words in ("39.18 dB", "27.84 dB", "Not tested", "proxy", "Rain800", "0.968M"))
    for tally in page.all(".tally"):
        total, *parts = (int(number.text) for number in tally.find_elements(By.TAG_NAME, "b"))
        assert total == sum(parts)
    cells = [cell for cell in read_csv(recorded / "cells.csv") if cell["published"]]
    for grade in ("exact", "proxy"):
        assert f"{sum(cell['evidence'] == grade for cell in cells)} {grade}" in page.one("#published-cells").text
    assert sum(int(total.text) for total in page.all(".tally h3 b")) == 345 + len(read_csv(recorded / "claims.csv"))
    assert "derainbench reproduce --scale cpu" in page.one("#next pre").text


def test_nothing_is_clipped_and_names_and_the_menu_stay_in_view(page):
    page.script("for (const part of document.querySelectorAll('details')) part.open = true")
    assert page.script("return document.documentElement.scrollWidth") <= page.width
    # As wide as it can get: with every cell measured.
    page.script("""const cells = document.querySelectorAll('#freqmamba_table1 .scores tbody tr:first-child td');
        for (const cell of cells) cell.innerHTML = cells[3].innerHTML""")
    table, name = page.one("#freqmamba_table1 .scroll"), "#freqmamba_table1 tbody th"
    left, hidden = (
        page.box(name)["left"],
        page.script("return arguments[0].scrollWidth - arguments[0].clientWidth", table),
    )
    assert (hidden == 0) == (page.width == LAPTOP)
    page.script("arguments[0].scrollLeft = 9999", table)
    assert page.box(name)["left"] == pytest.approx(left, abs=1)
    assert page.box("nav")["top"] == 0 and page.box("nav a:last-child")["right"] <= page.width


def test_a_cell_opens_by_touch_and_keyboard_to_its_origin_and_scores(page, recorded):
    selector = "#freqmamba_table1 tbody tr:nth-child(14) td:nth-of-type(3) button"
    page.press(page.one(selector))
    dialog = page.all("#cell")[0]
    assert "FreqMamba, Rain100L, PSNR" in dialog.text and "trained here on Rain800" in dialog.text
    shown = page.script("return [...document.querySelectorAll('#cell tbody tr')].map(row => row.innerText)")
    wanted = {"method": "freqmamba", "dataset": "rain100l", "protocol": "y-rounded", "metric": "psnr", "seed": "2"}
    scores = [row for row in read_csv(recorded / "scores.csv") if wanted.items() <= row.items()]
    assert {line.split()[0]: line.split()[3] for line in shown} == {
        r["image"]: f"{float(r['value']):.2f}" for r in scores
    }
    ActionChains(page.driver).send_keys(Keys.ESCAPE).perform()
    assert not dialog.is_displayed()
    page.one(selector).send_keys(Keys.ENTER)
    assert dialog.is_displayed()


def test_every_link_leads_somewhere(page, recorded):
    links = page.script("return [...document.links].map(link => [link.getAttribute('href'), link.download])")
    for target, download in links:
        if download:
            with urlopen(target) as content:  # a data URL
                assert content.read() == (recorded / "tables" / download).read_bytes()
        elif target.startswith("#"):
            assert page.all(target)
        else:
            assert target.startswith("http") or (recorded / target).exists()
    assert sum(bool(download) for _, download in links) == len(list(recorded.glob("tables/*")))
    assert not re.findall(r"\b(?:scores|runs|costs|timings)/\w+_", (recorded / "report.html").read_text())
    page.one("#findings a[href='#gsderainnet_filter']").click()
    assert "droops" in page.one("#gsderainnet_filter").text


def test_every_figure_is_drawn_and_enlarges(page):
    assert len(page.all(".gallery img")) == 24 and "not drawn" not in page.one("#figures").text
    assert page.script("return [...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth && i.alt)")
    assert "bundled photos with synthetic rain, with the shipped weights" in page.one("#freqmamba_figure7").text
    small = page.box("#freqmamba_figure7 img")["width"]
    page.press(page.one("#freqmamba_figure7 button"))
    assert page.box("#enlarged img")["width"] > 2 * small


def test_the_slider_drags_on_the_picture_and_follows_the_keyboard(page):
    def split():
        return float(re.findall(r"([\d.]+)%", page.one(".slider .after").value_of_css_property("clip-path"))[0])

    page.press(page.one(".slider"), drag=80)
    assert split() == pytest.approx(50 + 8000 / page.box(".slider")["width"], abs=2)
    page.script("document.querySelector('.slider input').focus()")
    ActionChains(page.driver).send_keys(Keys.HOME).perform()
    assert split() == 0


@pytest.mark.parametrize(
    ("conditions", "score", "answer", "finding"),
    [
        (EXACT, 39.2, "Reproduced", "supported"),
        (EXACT, 38, "Not reproduced", "contradicted"),
        (REDUCED, 38, "falls 1.18 dB short. That does not refute", "trend for"),
        (PROXY, 40, "Not tested", "No claim"),
    ],
)
def test_the_headline_at_each_grade(browser, conditions, score, answer, finding):
    results = generated({"freqmamba": score, "freqmamba-no-fourier": score - 0.4}, **conditions)
    page = browser.open(write_page(results, open_results(Path("out")), [], {}))
    assert answer in page.one(".card").text and finding in page.one("#findings").text
