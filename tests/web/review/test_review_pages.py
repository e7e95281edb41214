import shutil
from dataclasses import replace

import numpy as np
import pytest
from browsing import PHONE, scrolls_sideways
from landscapes import label, landscape, save, synthetic
from made_up import manifest
from playwright.sync_api import expect
from pycocotools.mask import iou
from reviewing import FRAMES, Person, corners, ids

import smoke_data
from smoke_data.datasets.manifest import edit_dataset
from smoke_data.datasets.sample import Box, Proposal
from smoke_data.workflows.review import serving

MARKUP = "<img src=x onerror=alert(1)> & é"


def overlap(first, second):
    as_xywh = [[[x0, y0, x1 - x0, y1 - y0]] for x0, y0, x1, y1 in (first, second)]
    return iou(*as_xywh, [0]).item()


def near(*boxes):
    return [pytest.approx(box, abs=1) for box in boxes]


def test_forty_frames_of_a_growing_plume_are_boxed_in_under_twenty_actions(person, server, dataset, growing):
    _, truth = growing
    person.visit(server)
    person.opens(0)
    person.reads("2024-07-01 12:00:00")
    person.drags(*truth[0])
    person.presses("End")
    person.sees_frame(FRAMES - 1)
    person.drags(*truth[-1])
    person.presses("i")
    person.reads("Interpolated (38 images)")
    rough = np.mean([overlap(box, true) for [box], true in zip(corners(dataset), truth, strict=True)])

    person.goes_to_frame(9)
    person.drags(*truth[9])
    person.presses("i")
    person.reads("Interpolated (37 images)")
    corrected = np.mean([overlap(box, true) for [box], true in zip(corners(dataset), truth, strict=True)])
    print(f"mean IoU {rough:.2f} after 5 actions, and {corrected:.2f} after {person.actions}")
    assert person.actions < 20
    assert corrected > rough >= 0.6


def test_boxes_are_drawn_moved_resized_and_deleted_at_any_zoom(person, server, dataset):
    person.visit(server)
    person.opens(0)
    fitted = person.page.locator("#stage img").bounding_box()
    person.page.mouse.move(*person.on_screen(150, 120))
    person.page.mouse.wheel(0, -300)
    person.page.wait_for_function(f"() => document.querySelector('#stage img').width > {2 * fitted['width']}")
    person.drags(170, 140, 140, 110)
    person.drags(150, 120, 160, 125)
    person.drags(180.5, 130, 190.5, 130)  # its right edge
    person.drags(110, 100, 120, 110)
    person.waits_for_saving()
    assert corners(dataset)[0] == near((150, 115, 190, 145), (110, 100, 120, 110))

    person.presses("Delete", "Delete")
    person.reads("Made unlabelled")
    assert corners(dataset)[0] is None
    person.presses("0", "w", "Shift+ArrowRight", "Alt+ArrowDown", "ArrowRight", "c")
    person.sees_frame(1)
    person.reads("Boxed (1 image)")
    person.waits_for_saving()
    [[x0, y0, x1, y1]], copied = corners(dataset)[:2]
    assert x0 + x1 > 384 and y1 - y0 > x1 - x0
    assert copied == [[x0, y0, x1, y1]]


def test_a_sequence_loops_and_shows_its_change(person, server, dataset):
    person.visit(server, f"#view=viewer&at={ids(dataset)[38]}")
    person.presses("Space")
    person.page.wait_for_function("() => document.querySelector('#timeline').ariaValueNow < 10")
    person.presses("End", "x")
    person.sees_frame(FRAMES - 1)
    person.page.locator(f"#stage img[src*='picture/change'][src*='since={ids(dataset)[38]}']").wait_for()


def test_proposals_come_most_doubtful_first_and_are_accepted_corrected_or_dismissed(person, dataset):
    scores = {5: 0.9, 12: 0.3, 20: 0.5, 30: 0.7}
    with edit_dataset(dataset) as data:
        for place, score in scores.items():
            data.update(data.real()[place], proposals=(Proposal("smoke", (100, 100, 140, 140), score),))
    with serving(dataset, state="proposed") as server:
        person.visit(server)
        person.opens(0)
        person.sees_frame(12)
        drawn = person.page.locator("#stage .box.proposal").bounding_box()
        assert (drawn["x"], drawn["y"]) == pytest.approx(person.on_screen(100, 100), abs=1)
        person.presses("n")
        person.sees_frame(20)
        person.drags(120, 120, 130, 120)
        person.presses("Enter")
        person.sees_frame(30)
        person.presses("Enter")
        person.sees_frame(5)
        person.waits_for_saving()
    labelled = {place: boxes for place, boxes in enumerate(corners(dataset)) if boxes is not None}
    assert labelled == {12: [], 20: near((110, 100, 150, 140)), 30: [[100, 100, 140, 140]]}


def test_confirming_asks_about_unseen_frames_and_paging_skips_none(person, dataset):
    with edit_dataset(dataset) as data:
        model = replace(data.real()[0], captured=None, group="zzz")
        data.samples |= {f"copy{n}": replace(model, id=f"copy{n}", source=f"copy{n}.jpg") for n in range(5000)}
    with serving(dataset) as server:
        person.visit(server, "#state=unlabelled")
        assert person.page.locator("#cells img").count() == 48
        person.presses("p", "n")
        person.reads("of these 48 images were never shown")
        person.clicks("Cancel")
        person.presses("n")
        person.clicks("Confirm as smoke-free")
        person.reads("Confirmed as smoke-free (48 images)")
        expect(person.page.locator("#cells .badge.smoke-free")).to_have_count(48)
        person.presses("PageDown")
        expect(person.page.locator("#cells strong").first).to_have_text("copy8.jpg")

        person.page.wait_for_function("() => [...document.images].slice(0, 3).every((image) => image.naturalWidth)")
        person.presses("Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowLeft")
        person.reads("3 selected")
        person.presses("n")
        person.reads("Confirmed as smoke-free (3 images)")
        person.presses("End")
        person.reads("copy4999.jpg")
        expect(person.page.get_by_role("button", name="Select page")).to_be_in_viewport()
    assert corners(dataset)[:52] == [[]] * 51 + [None]


def test_a_wrong_confirmation_is_found_and_taken_back_after_a_restart(person, dataset):
    before = manifest(dataset)
    with serving(dataset) as server:
        person.visit(server)
        person.opens(0)
        person.presses("n")
        person.sees_frame(1)
        person.drags(10, 10, 50, 50)
        person.reads("Boxed (1 image)")
    with serving(dataset) as server:
        person.visit(server)
        person.clicks("Decisions")
        person.page.locator("li", has_text="Confirmed as smoke-free").get_by_text("Take back").click()
        person.reads("taken back")
        assert corners(dataset)[:2] == [None, near((10, 10, 50, 50))]
        person.presses("u")
        person.reads("Took back: Boxed")
    assert manifest(dataset) == before


def test_a_failed_save_or_undo_can_be_tried_again(person, dataset):
    with serving(dataset) as server:
        person.visit(server)
        person.opens(0)
    person.drags(10, 10, 50, 50)
    person.drags(60, 60, 90, 90)
    person.reads("2 decisions not saved")
    with server:
        person.clicks("Try again")
        person.waits_for_saving()
        assert corners(dataset)[0] == near((10, 10, 50, 50), (60, 60, 90, 90))

        def lose_the_answer(route):
            route.fetch()
            route.abort()

        person.page.route("**/api/decisions", lose_the_answer, times=1)
        person.presses("u")
        person.clicks("Try again")
        person.waits_for_saving()
        assert corners(dataset)[0] == near((10, 10, 50, 50))


def test_lists_are_filtered_and_seasons_set_and_names_stay_text(cli, person, dataset):
    with edit_dataset(dataset) as data:
        for sample in data.real()[:3]:
            data.update(sample, group=MARKUP, split="val", boxes=(Box(MARKUP, (5, 5, 7, 7)),))
    with serving(dataset) as server:
        for place in "#state=doubtful", "#split=val", "#source=onerror":
            person.visit(server, place)
            assert person.page.locator("#cells figure").count() == 3
        person.visit(server)
        person.page.get_by_label("Group").select_option(label=MARKUP)
        person.reads("3 images")
        person.clicks("Select all")
        person.page.get_by_label("Set season").select_option("autumn-winter")
        person.reads("Set to autumn-winter (3 images)")
        person.opens(0)
        assert person.page.inner_text("#stage .name") == MARKUP
    cli("seasons", "-d", dataset)
    assert [line["season"] for line in manifest(dataset)[:4]] == ["autumn-winter"] * 3 + ["spring-summer"]


@pytest.fixture
def translated(cli, tmp_path):
    """Four translations. The filter's limit for this score is 0.8."""
    contrasts = {"view0.png": 1, "view1.png": 0.79, "view2.png": 0.815, "view3.png": 0.805}
    for seed, name in enumerate(contrasts):
        save(landscape(seed, "spring-summer"), tmp_path / "in" / name)
        label(tmp_path / "in" / name)
        save(landscape(seed, "autumn-winter"), tmp_path / "made" / name)
    cli("import", tmp_path / "in", "-d", tmp_path / "pairs")
    cli("import", tmp_path / "made", "-d", tmp_path / "pairs", "--synthetic")
    with edit_dataset(tmp_path / "pairs") as data:
        for sample in (sample for sample in data if sample.synthetic):
            scores = {"plume_contrast": contrasts[sample.source], "season": 8, "unevenness": 6}
            data.update(sample, translation=replace(sample.translation, scores=scores))
    cli("filter", "-d", tmp_path / "pairs")
    return tmp_path / "pairs"


def test_keys_judge_the_most_doubtful_translations_first_and_outlive_the_filter(cli, person, translated):
    def reviewed():
        judged = [line for line in synthetic(translated) if line["translation"]["reviewed"] is not None]
        return {line["source"]: line["accepted"] for line in judged}

    with serving(translated) as server:
        person.visit(server)
        assert person.page.locator("#pair .box").count() == 2
        person.presses(*"raru")
        person.reads("Took back: Rejected a translation")
        expect(person.page.locator("#pair-caption")).to_contain_text("view2.pngaccepted by the filter")
        person.page.set_viewport_size(PHONE)
        assert not scrolls_sideways(person.page)
    assert reviewed() == {"view3.png": False, "view1.png": True}
    assert cli("filter", "-d", translated, "--keep", 1)["accepted"] == 1
    assert reviewed() == {"view3.png": False, "view1.png": True}


def test_a_finger_zooms_and_draws_on_a_phone(browser, server, dataset):
    with browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True) as page:
        person, touch = Person(page), page.context.new_cdp_session(page)

        def swipe(starts, ends):
            for kind, points in ("touchStart", starts), ("touchMove", ends), ("touchEnd", []):
                fingers = [{"x": x, "y": y} for x, y in points]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

        person.visit(server)
        assert not scrolls_sideways(page)
        person.opens(0)
        person.clicks("Draw")
        at = person.on_screen
        swipe([at(170, 128), at(210, 128)], [at(150, 128), at(230, 128)])
        page.wait_for_function("() => document.querySelector('#stage img').width > 700")
        swipe([at(170, 110)], [at(200, 150)])
        person.reads("Boxed (1 image)")
        assert corners(dataset)[0] == near((170, 110, 200, 150))
        assert not scrolls_sideways(page)
        person.clicks("Decisions")
        person.reads("Take back")
        assert not scrolls_sideways(page)


def test_a_rendered_image_is_shown_beside_its_original_and_can_be_rejected(person, rendered, tmp_path):
    data = shutil.copytree(rendered, tmp_path / "data")
    smoke_data.render(data, count=2)
    with serving(data) as server:
        person.visit(server, "#view=grid&state=rendered")
        expect(person.page.locator("#cells .badge.rendered")).to_have_count(2)
        person.page.locator("#cells figure").first.click()
        person.reads("Rendered, with")
        person.presses("r")
        person.reads("Rejected a rendered image")
    assert smoke_data.render(data, count=2).up_to_date == 2
    shutil.rmtree(data / "synthetic")
    assert smoke_data.render(data, count=2).rendered == 2
    assert smoke_data.info(data).rendered == {"in use": 1, "rejected": 1}
