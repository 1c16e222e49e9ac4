"""Every kind of page in a real browser. The design check is a section of the study's."""

import base64
from xml.etree import ElementTree

import pandas as pd
import pytest
from browser import PAPER, PHONE, Visit, chromium
from marked_up_reports import COLUMN, FILE, MARKUP, write_reports
from playwright.sync_api import expect
from tiny_models import tiny_pair

import cuebank

KINDS = ("study", "reading", "compare", "robustness", "scoreboard", "overview", "history")
KINDS += ("intervene",)
pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    return write_reports(tmp_path_factory.mktemp("reports"), tiny_pair(tmp_path_factory)[0])


@pytest.fixture(scope="module")
def browser(reports):
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module", params=KINDS)
def visit(request, reports, browser):
    visit = Visit(browser, reports[request.param])
    visit.unfold()
    yield visit
    visit.page.close()


@pytest.fixture
def explorer(reports, browser):
    visit = Visit(browser, reports["study"])
    yield visit.page.locator(".explorer")
    visit.page.close()
    assert (visit.complaints, visit.requests) == ([], [])


def test_a_page_loads_whole_with_no_error_and_no_request(visit):
    assert (visit.complaints, visit.requests, visit.broken_images()) == ([], [], [])


def test_the_users_words_stay_text_in_a_page_and_its_figures(visit):
    assert visit.page.locator("s").count() == 0
    assert COLUMN in visit.page.inner_text("main")
    sources = visit.page.evaluate("[...document.images].map(image => image.src)")
    figures = [ElementTree.fromstring(base64.b64decode(s.partition(",")[2])) for s in sources]
    assert any(COLUMN in text for figure in figures for text in figure.itertext())


@pytest.mark.parametrize("kind", KINDS[:5])
def test_a_study_opens_with_its_question_and_defines_its_terms(kind, reports, browser):
    page = Visit(browser, reports[kind]).page
    opening = page.locator("header dt").all_inner_texts()
    assert opening == ["Question", "Language model", "Answer"]
    assert page.locator("header dd").first.inner_text().endswith("?")
    has_cue = kind != "reading"  # its one predictor is a column of the data
    assert ("The cue is the word" in page.inner_text("#predictors")) == has_cue
    assert "A convention is" in page.inner_text("#provenance")
    assert "convention" not in page.inner_text(".byline")
    assert page.locator("#predictors dd").count() > 0
    cautions = page.locator(".warning").all_inner_texts()
    assert len(cautions) == len(set(cautions))
    page.close()


def test_on_a_phone_figures_are_whole_and_can_be_enlarged(visit):
    visit.show_on("screen", PHONE)
    assert (visit.scrolls_sideways(), visit.past_the_edge("img")) == (False, [])
    (enlarge := visit.page.get_by_label("Enlarge").first).check()
    assert (visit.scrolls_sideways(), len(visit.past_the_edge("img"))) == (False, 1)
    enlarge.uncheck()


def test_on_a_phone_the_gains_need_no_scrolling(reports, browser):
    visit = Visit(browser, reports["reading"])
    visit.show_on("screen", PHONE)
    assert visit.page.locator("[data-heading='Gain on the top step']").is_visible()
    assert visit.past_the_edge("#findings td") == []
    visit.page.close()


def test_in_print_nothing_is_cut_off(visit):
    visit.show_on("print", PAPER)
    assert (visit.scrolls_sideways(), visit.past_the_edge("img, table")) == (False, [])
    assert visit.page.locator("nav:visible, select:visible, input:visible").count() == 0


def test_file_names_dropped_rows_and_the_design_check_stay_text(explorer):
    page = explorer.page
    assert page.title() == MARKUP
    assert FILE in page.inner_text("#provenance")
    assert f"'{COLUMN}' is " in page.inner_text("#design")
    assert "Row 8 was not scored: no cue is given" in page.inner_text("#dropped")


def test_the_explorer_shows_what_the_store_and_the_scores_hold(explorer, reports):
    run = reports["study"].parent
    scores = pd.read_csv(run / "scores.csv")

    def shown(selector):
        texts = explorer.locator(selector).all_inner_texts()
        return [float(text.replace("−", "-")) for text in texts]

    explorer.locator("select.sentence").select_option(index=2)
    explorer.get_by_title("Head 1.3:").click()
    expect(explorer.locator(".whose")).to_have_text("Attention of head 1.3")
    stored = cuebank.query(run / "attention.zarr", 3, "1.3")
    at_cue = stored[stored["query"] == len(shown(".words .n"))]
    assert explorer.locator(".words bdi").all_inner_texts() == at_cue["key_word"].tolist()
    assert at_cue["key_word"].iloc[0] == MARKUP
    assert shown(".words .n") == pytest.approx(at_cue["attention"].tolist(), abs=6e-4)

    explorer.locator("select.head").select_option("layer 1")
    target = shown(".word:has(small:text-is('target')) + .track + .n")
    assert target == pytest.approx([scores["target@1"][2]], abs=6e-4)
    target, distractor = (
        shown(f".why tr:has(small:text-is('{role}')) .n")[0] for role in ("target", "distractor")
    )
    assert target / (target + distractor) == pytest.approx(scores["relret@mixed"][2], abs=0.05)


def test_the_explorer_is_searched_and_steered_from_the_keyboard(explorer):
    search, shown = explorer.get_by_label("Search"), explorer.locator(".shown")
    search.fill("(LOW)")
    expect(explorer.get_by_role("status")).to_have_text("Found 4 of 7.")
    search.press("ArrowDown")
    expect(shown).to_contain_text(f"Row 2 (low): {MARKUP} ")
    search.fill("nowhere")
    expect(explorer.get_by_role("status")).to_have_text("Found none of 7.")
    explorer.get_by_title("Head 0.0:").press("ArrowDown")
    expect(explorer.locator("select.head")).to_have_value("1.0")
    expect(shown).to_contain_text("Row 2 ")
