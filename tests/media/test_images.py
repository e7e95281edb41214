import io
import os
import resource
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
from made_up import manifest, put, view
from PIL import Image

from smoke_data import SmokeDataError, import_images
from smoke_data.media.files import IMAGE_SUFFIXES, find_files
from smoke_data.media.frames import image_frames
from smoke_data.media.images import read_image
from smoke_data.media.scaling import averaged_to

PICTURE = np.asarray(view(0).convert("L").convert("RGB")) // [1, 2, 3]


def distance(picture):
    return np.abs(picture - PICTURE).mean()


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("name", ["a.HEIC", "a.avif"])
def test_pictures_from_phones(cli, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[274], exif[34665] = orientation, {36867: "2024:07:04 10:00:00", 36881: "+02:00"}
    stored = np.rot90(PICTURE) if orientation == 6 else PICTURE
    put(tmp_path / "in" / name, Image.fromarray(stored.astype("u1")), quality=95, exif=exif.tobytes())
    cli("import", tmp_path / "in", "-d", tmp_path / "data")
    [line] = manifest(tmp_path / "data")
    assert line["captured"] == "2024-07-04T10:00:00+02:00"
    assert distance(read_image(tmp_path / "data" / line["file"])) < 4
    assert not Image.open(tmp_path / "data" / line["file"]).getexif()


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize(("name", "bands"), [("a.png", 3), ("a.tif", 3), ("a.tif", 4)])
def test_deep_colour(cli, tmp_path, name, bands, bits):
    with_infrared = np.dstack([PICTURE[..., ::-1], np.full(PICTURE.shape[:2], 30)])
    cv2.imwrite(tmp_path / name, (with_infrared[..., :bands] * (2**bits - 1) / 255).round().astype("u2"))
    assert distance(read_image(tmp_path / name)) < 1
    cli("import", tmp_path / name, "-d", tmp_path / "data")
    assert distance(read_image(tmp_path / "data" / manifest(tmp_path / "data")[0]["file"])) < 1


def test_deep_colour_in_separate_planes_is_refused(tmp_path):
    cv2.imwrite(tmp_path / "a.tif", PICTURE.astype("u2"))
    interleaved, planes = (struct.pack("<HHII", 284, 3, 1, layout) for layout in (1, 2))
    put(tmp_path / "a.tif", (tmp_path / "a.tif").read_bytes().replace(interleaved, planes))
    with pytest.raises(SmokeDataError, match="separate planes"):
        read_image(tmp_path / "a.tif")


def test_a_fourth_band_is_not_transparency_in_a_tiff(tmp_path):
    four_bands = Image.fromarray(np.dstack([PICTURE, np.zeros(PICTURE.shape[:2])]).astype("u1"))
    assert distance(read_image(put(tmp_path / "a.tif", four_bands))) == 0
    assert (read_image(put(tmp_path / "a.png", four_bands)) == 255).all()


def test_each_page_is_a_frame_but_an_overview_is_not(tmp_path):
    overview = view(0).reduce(2)
    overview.encoderinfo = {"tiffinfo": {254: 1}}
    frames = image_frames(put(tmp_path / "a.tif", view(0), save_all=True, append_images=[overview, view(1)]))
    assert [frame.source for frame in frames] == ["a.tif", "a-page3.tif"]
    assert np.array_equal(frames[1].load(), view(1))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=str)
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, options):
    for camera in range(8):
        whole = put(tmp_path / "a.jpg", view(camera), **options).read_bytes()
        for missing in (1, 2):
            assert np.array_equal(read_image(put(tmp_path / "b.jpg", whole[:-missing])), Image.open(io.BytesIO(whole)))
    for missing in range(10, 200, 3):
        with pytest.raises(SmokeDataError, match="not a readable image"):
            read_image(put(tmp_path / "b.jpg", whole[:-missing]))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=str)
def test_import_refuses_the_damaged_jpegs_that_a_decoder_refuses(tmp_path, options):
    whole = put(tmp_path / "a.jpg", view(0).resize((48, 32)), **options).read_bytes()
    rng, refused = np.random.default_rng(0), set()
    for place in range(whole.index(b"\xff\xc4"), len(whole) - 4, 9):  # from its code tables on
        harm = bytes([0xFF, rng.integers(0xC0, 0xD9)]) if place % 2 else rng.bytes(2)
        path = put(tmp_path / f"in/{place}.jpg", whole[:place] + harm + whole[place + 2 :])
        try:
            read_image(path)
        except SmokeDataError:
            refused.add(str(path))
    result = import_images(tmp_path / "in", tmp_path / "data")
    assert {note.file for note in result.set_aside if note.reason == "unreadable"} == refused
    assert len(refused) > 10 and result.added > 10


def test_folders_nested_deeper_than_python_calls(tmp_path):
    folders = [tmp_path / "/".join("a" * depth) for depth in range(1, 1101)]
    for folder in folders:
        folder.mkdir()
    image = folders[-1] / "a.jpg"
    try:
        view(0).save(image)
        assert find_files(tmp_path, IMAGE_SUFFIXES) == [image]
    finally:  # pytest's own clearing would recurse.
        image.unlink()
        for folder in reversed(folders):
            folder.rmdir()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_the_largest_images_fit_in_2_gb(tmp_path):
    content = put(tmp_path / "in/a.png", Image.new("RGB", (11000, 10900)), compress_level=1).read_bytes()
    for name in "bc":
        put(tmp_path / f"in/{name}.png", content + name.encode())
    subprocess.run(
        [sys.executable, "-m", "smoke_data", "import", tmp_path / "in", "-d", tmp_path / "data"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2_048_000_000, 2_048_000_000)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "4"},  # as on a machine with few cores
        check=True,
    )
    assert len(manifest(tmp_path / "data")) == 3


def test_a_third_of_the_size_is_the_mean_that_pillow_takes():
    picture = np.random.default_rng(0).integers(256, size=(108, 192, 3), dtype=np.uint8)
    expected = np.asarray(Image.fromarray(picture).reduce(3), int)
    assert np.abs(averaged_to(picture, (64, 36)) - expected).max() <= 1
