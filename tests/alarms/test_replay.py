import json
import subprocess
import sys

import pytest
from field import START, bright_patches, fire, frame, lines, plume, write_frames

import smoke_data
from smoke_data.alarms.replay.outcomes import Outcome, add_up, poisson_interval
from smoke_data.alarms.replay.samples import replay_samples
from smoke_data.inference.card import Card
from smoke_data.media.images import write_image
from smoke_data.rendering.scenery import Scene

DETECTOR = smoke_data.Detector(bright_patches, Card("stand-in", ["smoke"], 640))
DUST = (230, 120, 260, 150)


def figlib(ignition):
    return lambda minute: f"{START + 60 * minute}_{60 * (minute - ignition):+06}.png"


@pytest.fixture
def fires(tmp_path, stand_in):
    """A fire, a faint one, and one after a puff of dust."""
    write_frames(tmp_path / "fires/plain", fire(10, 5), figlib(9))
    write_frames(tmp_path / "fires/faint", fire(10, 5, level=185), figlib(10))
    dust = [frame(n, *[plume(n, 230)] * (0 < n < 5), *[plume(n - 11)] * (n >= 11)) for n in range(15)]
    return write_frames(tmp_path / "fires/dust", dust, figlib(11)).parent


def test_replay_counts_fires_minutes_and_false_alarms_and_agrees_with_watch(cli, fires, tmp_path):
    for _ in range(2):
        result = cli("replay", "model", fires, "-o", tmp_path / "out")
    outcomes = {row["sequence"]: (row["minutes_to_alarm"], row["false_alarms"]) for row in result["sequences"]}
    assert outcomes == {"plain": (3, 0), "faint": (None, 0), "dust": (2, 1)}
    assert (result["found"], result["median_minutes"], result["false_alarms_per_day"]) == (2, 2.5, pytest.approx(48))
    assert [row["found"] for row in result["tradeoff"]] == [3, 3, 2, 2, 2, 2, 2, 2, 2, 2]
    cli("watch", "model", fires, "-o", tmp_path / "watched")
    ours, theirs = (sorted(row["id"] for row in lines(tmp_path / out / "alarms.jsonl")) for out in ("out", "watched"))
    assert ours == theirs and len(ours) == 3
    assert "alarms of `watch`" in cli.fails("replay", "model", fires, "-o", tmp_path / "watched")


def test_the_interval_is_close_to_the_exact_one():
    for count, exact in (0, (0, 3.689)), (3, (0.619, 8.767)), (20, (12.217, 30.888)):
        assert poisson_interval(count) == pytest.approx(exact, rel=0.03)


def test_a_table_gives_the_ignitions(cli, stand_in, tmp_path):
    write_frames(tmp_path / "in/North", fire())
    write_frames(tmp_path / "in/south", fire())
    command = "replay", "model", tmp_path / "in", "-o", tmp_path / "out"
    table = tmp_path / "fires.csv"
    table.write_text("Fires\n\nSequence;Ignition time\nD:\\in\\north;2023-11-14 22:17:20Z\n;\nsouth;\n", "utf-8-sig")
    outcomes = cli(*command, "--ignitions", table)["sequences"]
    assert [(row["minutes_to_alarm"], row["false_alarms"]) for row in outcomes] == [(2, 0), (None, 1)]
    table.write_text("sequence,ignition\nnorth,2023-11-15 00:17:20 UTC+2\nsouth,")
    assert cli(*command, "--ignitions", table)["median_minutes"] == 2
    wrong = {"2023-11-15 09:00Z": "long before", "2023-11-14 14:17Z": "long after", "2023-11-14 14:17 PST": "offset"}
    for time, message in (wrong | {"2023-11-14": "time of day", "unknown": "time of day"}).items():
        table.write_text(f"sequence,ignition\nnorth,{time}\nsouth,none")
        assert message in cli.fails(*command, "--ignitions", table)


def test_false_alarms_become_smoke_free_images_and_true_ones_never_do(cli, fires, tmp_path):
    cli("replay", "model", fires, "-o", tmp_path / "out")
    command = "false-alarms", tmp_path / "out", "-d", tmp_path / "data"
    assert (cli(*command)["added"], cli(*command)["added"]) == (1, 0)
    sample, *history = sorted(smoke_data.open_dataset(tmp_path / "data"), key=lambda sample: sample.boxes is None)
    assert history and all(earlier.boxes is None for earlier in history)
    assert (sample.boxes, sample.group) == ((), "dust")

    cli("watch", "model", fires / "dust", "-o", tmp_path / "watched")
    first, second = (row["id"] for row in lines(tmp_path / "watched/alarms.jsonl"))
    command = "false-alarms", tmp_path / "watched", "-d", tmp_path / "other"
    assert "by their ids" in cli.fails(*command) and "no alarm x" in cli.fails(*command, "x")
    assert first in cli(*command, second)["set_aside"][0] and cli(*command, first)["added"] == 1


def test_a_false_alarm_is_set_aside_while_a_later_fire_is_still_faint(cli, stand_in, tmp_path):
    dusty = [frame(n, *[plume(n, 230)] * (0 < n < 5)) for n in range(16)]
    for picture in dusty:
        picture[130:150, 100:120] = 180
    write_frames(tmp_path / "north", [*dusty, *[frame(n, plume(4)) for n in range(3)]])
    cli("watch", "model", tmp_path / "north", "-o", tmp_path / "out")
    dust, smoke = (row["id"] for row in lines(tmp_path / "out/alarms.jsonl"))
    assert smoke in cli("false-alarms", tmp_path / "out", "-d", tmp_path / "data", dust)["set_aside"][0]


def test_a_trained_model_alarms_on_a_rendered_video(cli, exported, tmp_path):
    Scene(1, "spring-summer").write_video(tmp_path / "tower.mp4")
    (tmp_path / "fires.csv").write_text("video,ignition\ntower,0:00:04")
    result = cli(
        "replay", exported, tmp_path / "tower.mp4", "-o", tmp_path / "out", "--ignitions", tmp_path / "fires.csv"
    )
    assert (result["found"], result["false_alarms"]) == (1, 0)


def test_an_outage_is_not_clear_time_and_two_fires_are_not_one(cli, stand_in, tmp_path):
    write_frames(tmp_path / "in/2023-11-14", fire(6, 0), figlib(30))
    write_frames(tmp_path / "in/2023-11-14", fire(5, 4), figlib(30), first=25)
    command = "replay", "model", tmp_path / "in", "-o", tmp_path / "out"
    assert cli(*command)["sequences"][0]["clear_hours"] == pytest.approx((5 + 3 + 5) / 60)
    write_frames(tmp_path / "in/2023-11-15", fire(), figlib(900), first=896)
    assert "several fires" in cli.fails(*command)


def test_a_false_alarm_beside_masked_smoke_is_set_aside(cli, stand_in, tmp_path):
    write_frames(tmp_path / "mill", [frame(n, (250, 20, 280, 60), *[plume(n)] * (n > 0)) for n in range(5)])
    (tmp_path / "c.toml").write_text("[[camera]]\nsource = 'mill'\nmasks = [[240, 0, 300, 70]]")
    cli("watch", "model", tmp_path / "c.toml", "-o", tmp_path / "out")
    [alarm] = lines(tmp_path / "out/alarms.jsonl")
    result = cli("false-alarms", tmp_path / "out", alarm["id"], "-d", tmp_path / "data")
    assert result["added"] == 0 and "other detections" in result["set_aside"][0]


def boxed_fire(folder, minutes=range(-6, 9), seen_from=0, dust=(), unlabelled=()):
    """A plume that the detector sees from one minute on, and dust elsewhere. COCO labels have the plume from 0 on."""
    images, annotations = [], []
    ignition = START + 86_400 * len(list(folder.parent.iterdir()))  # The scorer tells sequences apart by frames' names.
    for minute in minutes:
        patches = [plume(minute)] if minute >= seen_from else []
        patches += [DUST] if minute in dust else []
        name = f"{ignition + 60 * minute}_{60 * minute:+06}.jpg"
        write_image(folder / name, frame(minute + 100, *patches))
        if minute not in unlabelled:
            images.append({"id": minute, "file_name": name, "width": 320, "height": 240})
        if minute >= 0 and minute not in unlabelled:
            left, top, right, bottom = plume(minute)
            annotations.append({"image_id": minute, "category_id": 1, "bbox": [left, top, right - left, bottom - top]})
    labels = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "smoke"}]}
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder


def counts(outcome):
    return outcome.minutes_to_alarm, outcome.false_alarms, outcome.stray_alarms


def test_an_alarm_counts_only_on_the_plume_as_the_independent_scorer_has_it(real_data, tmp_path):
    scorer = real_data.parent / "tools/score_alarms.py"
    if not scorer.exists():
        pytest.skip("the independent scorer is absent")
    sequences = [
        boxed_fire(tmp_path / "false-first", dust=range(-6, -2)),
        boxed_fire(tmp_path / "stray-first", seen_from=5, dust=range(4)),
        boxed_fire(tmp_path / "unlabelled", seen_from=99, dust=range(-4, 0), unlabelled=range(-6, 0)),
        boxed_fire(tmp_path / "ends-early", range(-6, 0), dust=range(-4, 0)),
        boxed_fire(tmp_path / "starts-late", range(10, 14)),
    ]
    result = smoke_data.replay(DETECTOR, sequences, tmp_path / "out")
    assert list(map(counts, result.sequences)) == [(2, 1, 0), (7, 0, 1), (None, 0, 1), (None, 1, 0), (12, 0, 0)]
    theirs = json.loads(subprocess.check_output([sys.executable, scorer, tmp_path / "out/alarms.jsonl", *sequences]))
    ours = {key.removesuffix("_alarms"): value for key, value in vars(result).items()}
    for key in theirs.keys() - {"sequences"}:
        assert ours[key] == pytest.approx(theirs[key]), key
    saved = json.loads((tmp_path / "out/replay.json").read_text())["sequences"]
    assert str(add_up([Outcome(**row) for row in saved])) == (
        "Found 3 of 4 fires: 1 within 5 minutes, 2 within 10, median 7.0 minutes. "
        "2 false and 2 stray alarms, 0.3 clear hours."
    )
    assert len(list((tmp_path / "out/scores").glob("*.png"))) == 5


def test_yolo_labels_give_the_ignition_and_a_broken_label_file_is_refused(tmp_path):
    write_frames(tmp_path / "ridge/images", fire(4, 4))
    (tmp_path / "ridge/labels").mkdir()
    for minute in range(8):
        (tmp_path / f"ridge/labels/{START + 60 * minute}.txt").write_text("3 .33 .6 .06 .06" if minute >= 4 else "")
    [outcome] = smoke_data.replay(DETECTOR, tmp_path / "ridge", tmp_path / "out").sequences
    assert counts(outcome) == (2, 0, 0) and outcome.clear_hours == pytest.approx(4 / 60)
    (tmp_path / "ridge/labels.json").write_text('{"images": [{"file_name": "a.jpg"')
    with pytest.raises(smoke_data.SmokeDataError, match=r"labels\.json"):
        smoke_data.replay(DETECTOR, tmp_path / "ridge", tmp_path / "out")


def test_a_sequence_with_no_ignition_is_taken_as_clear_but_is_not_learnt_as_such(tmp_path):
    result = smoke_data.replay(DETECTOR, write_frames(tmp_path / "ridge", fire()), tmp_path / "out")
    assert (result.fires, result.false_alarms) == (0, 1) and "Taken as clear" in str(result)
    with pytest.raises(smoke_data.SmokeDataError, match="by their ids"):
        smoke_data.import_false_alarms(tmp_path / "out", dataset=tmp_path / "data")
    (tmp_path / "fires.csv").write_text("sequence,ignition\nrigde,2023-11-14 22:17Z")
    with pytest.raises(smoke_data.SmokeDataError, match="does not list ridge"):
        smoke_data.replay(DETECTOR, tmp_path / "ridge", tmp_path / "out", ignitions=tmp_path / "fires.csv")


@pytest.mark.parametrize("kind", ["lines", "coco", "yolo"])
def test_predictions_stand_against_a_model(cli, stand_in, tmp_path, kind):
    sequence = boxed_fire(tmp_path / "ridge", range(-2, 6))
    names = sorted(path.name for path in sequence.glob("*.jpg"))
    seen, theirs, options = names[-3:], tmp_path / "theirs", []
    if kind == "lines":
        found = [{"label": "smoke", "score": 0.42, "xyxy": [96, 120, 128, 150]}]
        rows = [{"source": name, "time": None, "detections": found if name in seen else []} for name in names]
        theirs.write_text("\n".join(map(json.dumps, rows)))
    elif kind == "coco":
        rows = [{"image_id": n, "category_id": 1, "score": 0.42, "bbox": [96, 120, 32, 30]} for n in (3, 4, 5)]
        theirs.write_text(json.dumps(rows))
        options = ["--annotations", sequence / "labels.json"]
    else:
        theirs.mkdir()
        for name in seen:
            (theirs / name).with_suffix(".txt").write_text("0 .35 .5625 .1 .125 .42")
    options += ["--threshold", 0.3, "--against", "model", "--against-threshold", 0.6]
    result = cli("replay", theirs, sequence, "-o", tmp_path / "out", *options)
    assert (result["median_minutes"], result["against"]["median_minutes"]) == (5, 2)
    assert (result["threshold"], result["against"]["threshold"]) == (0.3, 0.6)
    assert [row["found"] for row in result["tradeoff"]] == [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
    other = write_frames(tmp_path / "other", fire(2, 0))
    assert "sequences lack" in cli.fails("replay", theirs, other, "-o", tmp_path / "out", *options)


def test_a_datasets_sequences_are_replayed_from_their_first_boxed_frame(tmp_path):
    sequence = boxed_fire(tmp_path / "ridge", range(-4, 5), dust=range(-4, 0), unlabelled=[0])
    smoke_data.import_images(sequence, tmp_path / "data", group="ridge")
    data = smoke_data.open_dataset(tmp_path / "data")
    assert list(map(counts, replay_samples(DETECTOR, data, None))) == [(1, 1, 0)]
    assert replay_samples(DETECTOR, data, "test") == []
