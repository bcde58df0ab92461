import pytest

import lla
from lla.workbench.jobs import Workbench

expect = pytest.importorskip("playwright.sync_api").expect

TEXTS = [
    *["Save the old pool"] * 3,
    *["Save the old pool!"] * 2,
    *("Plant trees in the park", "Plant trees in the park"),
    *("Night bus", "Night bus"),
    *("Repair the broken bridge", "Repair the broken bridge", "Repair the broken bridges"),
    *("Open libraries", "Open library"),
    *("Clean street", "Clean streets"),
]


@pytest.fixture(scope="module")
def analysis():
    return lla.analyze(TEXTS)


def groups(served):
    return [sorted(map(int, ids)) for ids in served.project.analysis.copy_groups["ids"]]


def test_a_wording_leaves_its_group_whole_and_an_identical_idea_alone(serve, analysis):
    served = serve(analysis)
    served.post("copies/part", id="1", line="4")
    assert [1, 2, 3] in groups(served) and [4, 5] in groups(served)
    served.post("copies/part", id="1", line="2")
    assert [1, 3] in groups(served)


def test_least_alike_comes_first_on_request(serve, analysis):
    served = serve(lla.edit(analysis, same=[13, 14]))
    entries = served.get("copies/view", view={"order": "unlike"})["entries"]
    assert [(each["id"], each["done"]) for each in entries[:2]] == [("13", True), ("1", False)]


def test_identical_groups_are_confirmed_at_once(serve, analysis):
    answer = serve(analysis).post("copies/confirm_identical")
    assert (answer["sizes"]["groups"], answer["open"]["id"]) == ([3, 4], "1")


def test_the_queues_are_worked_by_keys_and_outlast_a_restart(visit, serve, analysis):
    served = serve(analysis)
    page = visit(served, "copies")
    progress, marks = page.locator("#screen-copies .checking"), page.locator("#screen-copies mark")
    expect(marks).to_have_text(["!"])
    for key, done in (("y", "1 of 4"), ("n", "1 of 3"), ("u", "1 of 4"), ("x", "1 of 3")):
        page.keyboard.press(key)
        expect(progress).to_contain_text(done)
    assert groups(served) == [[1, 2, 3, 4, 5], [6, 7], [10, 11]]

    page.keyboard.press("q")
    expect(marks).to_have_text(["bridge", "bridges"])
    for key, done in (("y", "1 of 2"), ("n", "2 of 2")):
        page.keyboard.press(key)
        expect(progress).to_contain_text(done)
    expect(page.locator("#screen-copies h1")).to_have_text("Every near miss is decided")
    assert [10, 11, 12] in groups(served)

    folder = served.project.folder
    served.project.close()
    again = serve(Workbench(folder, project=lla.Project.open(folder))).get("copies/view")
    assert (again["sizes"], again["open"]["id"]) == ({"groups": [2, 3], "misses": [1, 1]}, "6")


def test_the_count_of_a_group_opens_its_ideas(visit, serve, analysis):
    page = visit(serve(analysis), "copies")
    page.get_by_role("button", name="5 ideas").click()
    expect(page.locator("#screen-themes .idea")).to_have_count(5)
    expect(page.locator("#screen-copies")).to_be_hidden()


def test_a_verdict_just_after_a_skip_is_not_given_to_the_skipped_group(visit, serve, analysis):
    served, held = serve(analysis), []
    page = visit(served, "copies")
    page.route("**/copies/view*", lambda route: held.append(route), times=1)
    with page.expect_request("**/copies/view*"):
        page.keyboard.press("s")
    page.keyboard.press("n")
    held[0].continue_()
    expect(page.locator("#screen-copies h1")).to_have_text("Are these 2 ideas copies?")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert served.project.history.steps == ()
