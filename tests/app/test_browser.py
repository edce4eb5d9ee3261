import json
import zipfile
from urllib.parse import urlsplit

import pandas as pd
import pytest
from selenium.common import WebDriverException
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

import cuefit
from cuefit.cli import main

pytestmark = pytest.mark.browser
OWN_NAMES = {
    "subject": "who",
    "stim_auditory": "sound",
    "stim_visual": "light",
    "resp_auditory": "heard",
    "resp_visual": "seen",
}


def until(browser, condition):
    """Streamlit replaces elements as it redraws, so every step is tried until it holds."""

    def holds(_):
        for crash in browser.find_elements("css selector", '[data-testid="stException"]'):
            pytest.fail(crash.text)
        return condition()

    return WebDriverWait(browser, 180, 0.2, [WebDriverException]).until(holds)


def find(browser, selector):
    return until(browser, lambda: browser.find_element("css selector", selector))


def shows(browser, words):
    until(browser, lambda: words in find(browser, "body").text)


def settled(browser):
    find(browser, '[data-test-script-state="notRunning"]')


def click(browser, selector):
    settled(browser)
    until(browser, lambda: find(browser, selector).click() is None)


def choose(browser, label, option):
    field = f'input[aria-label$="{label}"]'
    click(browser, field)
    find(browser, field).send_keys(Keys.CONTROL, "a", Keys.NULL, option)
    listed = f'//*[@role="option"][normalize-space()="{option}"]'
    until(browser, lambda: browser.find_element("xpath", listed).click() is None)
    click(browser, "h1")


def requested_hosts(browser):
    events = [json.loads(each["message"])["message"] for each in browser.get_log("performance")]
    sent = [each["params"] for each in events if each["method"] == "Network.requestWillBeSent"]
    urls = [urlsplit(each["request"]["url"]) for each in sent]
    return {url.hostname for url in urls if url.scheme.startswith("http")}


def test_upload_map_fit_and_download_gives_the_command_lines_numbers(browser, tmp_path):
    table = cuefit.example().table.query("subject <= 'simulated_2'").rename(columns=OWN_NAMES)
    table.to_csv(file := tmp_path / "my trials.csv", index=False)
    find(browser, "input[type=file]").send_keys(str(file))
    for standard, own in OWN_NAMES.items():
        choose(browser, own, standard)
    shows(browser, "reports: 460 auditory, 460 visual")
    for model in ("selection", "fusion"):
        choose(browser, "Models", model)
    find(browser, ".st-key-fix input").send_keys("prior_mean=0 lapse=0.02", Keys.ENTER)
    click(browser, ".st-key-fit button")
    browser.switch_to.frame(find(browser, "iframe"))
    shows(browser, "prior_mean was fixed at 0")
    browser.switch_to.default_content()
    click(browser, ".st-key-download button")
    until(browser, (tmp_path / "cuefit-results.zip").exists)
    with zipfile.ZipFile(tmp_path / "cuefit-results.zip") as archive:
        archive.extractall(tmp_path)

    flags = [f"--rename={own}={standard}" for standard, own in OWN_NAMES.items()]
    flags += ["--model=selection", "--model=fusion", "--fix=prior_mean=0", "--fix=lapse=0.02"]
    assert main(["fit", str(file), *flags, f"--out={tmp_path / 'typed'}"]) == 0
    assert main(["fit", str(tmp_path / "results/study.toml"), f"--out={tmp_path / 'again'}"]) == 0
    for name in ("fits.csv", "parameters.csv", "comparison.csv"):
        for folder in ("typed", "again"):
            expected = pd.read_csv(tmp_path / folder / name)
            pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results" / name), expected)
    assert list((tmp_path / "results/figures").glob("*.svg"))

    click(browser, 'a[href$="/explore"]')
    shows(browser, "Points and grey histograms are your data")
    assert requested_hosts(browser) == {"127.0.0.1"}


def test_a_bad_file_gets_a_readable_message(browser, tmp_path):
    rows = ["stim_a,stim_v,resp_a", *(f"{n},{-n},{n}.5" for n in range(9)), "1,2,![x](/none)"]
    (file := tmp_path / "bad.csv").write_text("\n".join(rows))
    find(browser, "input[type=file]").send_keys(str(file))
    message = find(browser, '[data-testid="stAlert"]').text
    assert all(words in message for words in ("bad.csv", "11", "resp_a", "![x](/none)"))
    assert "Traceback" not in find(browser, "body").text


def test_a_fit_can_be_cancelled(browser):
    click(browser, ".st-key-example label")
    click(browser, ".st-key-fit button")
    click(browser, ".st-key-cancel button")
    shows(browser, "The fit was cancelled.")


def test_a_slider_redraws_the_predictions(browser):
    def figure():
        return find(browser, '[data-testid="stImage"] img').get_attribute("src")

    click(browser, 'a[href$="/explore"]')
    before = until(browser, figure)
    settled(browser)
    find(browser, '[aria-label="p_common"]:is(input, [role=slider])').send_keys(Keys.ARROW_RIGHT)
    assert until(browser, lambda: figure() != before)
