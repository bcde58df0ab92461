"""The page of a survey, in a browser."""

import lla


def test_a_reader_switches_between_the_questions(browser, tmp_path):
    table = {
        "<b>Likes": ["Lovely park trees", "Quiet park trees", "Park trees again"],
        "Dislikes": ["High bus fares", "Rising bus fares", ""],
        "wt": [1, 2, 3],
    }
    folder = lla.report(lla.run_survey(table, ["<b>Likes", "Dislikes"], weight="wt"), tmp_path)
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    assert page.inner_text(".questions [aria-current]") == "<b>Likes"
    assert "Lovely park trees" in page.inner_text("main")
    assert "Shares are weighted" in page.inner_text("main")
    page.click(".questions a:has-text('Dislikes')")
    page.wait_for_selector(".questions [aria-current]:has-text('Dislikes')")
    page.wait_for_selector("body[data-ready]", state="attached")
    assert "High bus fares" in page.inner_text("main")
    assert "park" not in page.inner_text("main")
    page.close()
