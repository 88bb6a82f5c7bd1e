"""TIFF, PNG, JPEG and folders of frames."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

RNG = np.random.default_rng(1)
WORDS = RNG.integers(0, 65536, (37, 53), dtype=np.uint16)
COLOURS = RNG.integers(0, 256, (37, 53, 3), dtype=np.uint8)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "u4", "f4", "f8"])
@pytest.mark.parametrize(
    "form",
    [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"tile": (16, 32)}, {"bigtiff": True}, {"rowsperstrip": 5}],
)
def test_tiff_keeps_full_precision(read, tmp_path, dtype, form):
    values = (WORDS / 7 if dtype[0] == "f" else WORDS).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, **form)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), values, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize(("mode", "shown"), [("P", "RGB"), ("RGBA", "RGB"), ("LA", "L"), ("L", "L")])
def test_palettes_are_applied_and_alpha_dropped(read, tmp_path, name, mode, shown):
    picture = Image.fromarray(COLOURS).convert(mode)
    picture.save(tmp_path / name, compression="tiff_lzw")
    np.testing.assert_array_equal(read(tmp_path / name), picture.convert(shown))


def test_planar_colour_bilevel_and_deep_pictures(read, tmp_path):
    tifffile.imwrite(tmp_path / "planar.tif", COLOURS.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read(tmp_path / "planar.tif"), COLOURS)
    for name in "bits.tif", "bits.png":
        Image.fromarray(WORDS > 30000).save(tmp_path / name)
        np.testing.assert_array_equal(read(tmp_path / name), WORDS > 30000)
    Image.fromarray(WORDS).save(tmp_path / "deep.png")
    np.testing.assert_array_equal(read(tmp_path / "deep.png"), WORDS)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_of(rows, colour_type, bits, width, trailer=b""):
    """Each of `rows` is a filter's number and the filtered bytes. They are split over two IDAT chunks."""
    stream = zlib.compress(rows.tobytes())
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), bits, colour_type, 0, 0, 0))
    pixels = png_chunk(b"IDAT", stream[:40]) + png_chunk(b"IDAT", stream[40:])
    return b"\x89PNG\r\n\x1a\n" + header + pixels + trailer + png_chunk(b"IEND", b"")


def filtered_rows(row_bytes):
    rows = np.random.default_rng(5).integers(0, 256, (30, 1 + row_bytes), np.uint8)
    rows[:, 0] = (np.arange(30) + 4) % 5
    return rows


@pytest.mark.parametrize(
    ("colour_type", "bits", "step", "mode"),
    [(0, 8, 1, "L"), (0, 16, 2, "I"), (2, 8, 3, "RGB"), (4, 8, 2, "L"), (6, 8, 4, "RGB")],
)
def test_every_png_filter_is_undone(read, tmp_path, colour_type, bits, step, mode):
    (path := tmp_path / "a.png").write_bytes(png_of(filtered_rows(21 * step), colour_type, bits, 21))
    np.testing.assert_array_equal(read(path), Image.open(path).convert(mode))


def test_a_png_may_be_turned_after_its_pixels_but_not_damaged(read, refused, tmp_path):
    rows = filtered_rows(21)
    exif = Image.Exif()
    exif[0x112] = 6
    (path := tmp_path / "a.png").write_bytes(png_of(rows, 0, 8, 21, png_chunk(b"eXIf", exif.tobytes()[6:])))
    np.testing.assert_array_equal(read(path), np.rot90(Image.open(path), -1))
    flipped = bytearray(png_of(rows, 0, 8, 21))
    flipped[200] ^= 1
    rows[7, 0] = 5
    for damaged in flipped, png_of(rows, 0, 8, 21), png_of(rows[:7], 0, 8, 22):
        path.write_bytes(damaged)
        assert "damaged" in refused(path)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(read, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(COLOURS[..., 0]).save(tmp_path / name, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / name))
    np.testing.assert_allclose(read(tmp_path / name).astype(int), upright, atol=1)


@pytest.mark.parametrize("shape", [(37, 48), (37, 53), (37, 48, 3)], ids=["whole blocks", "grey", "colour"])
def test_a_written_jpeg_keeps_every_row(biokern, tmp_path, shape):
    ramp = np.tensordot([5, 1, 9][: len(shape)], np.indices(shape), 1).astype(np.uint8)
    Image.fromarray(ramp).save(tmp_path / "a.png")
    biokern("convert", tmp_path / "a.png", tmp_path / "a.jpg")
    np.testing.assert_allclose(np.array(Image.open(tmp_path / "a.jpg"), int), ramp, atol=3)


def test_white_is_zero_is_reported_and_not_inverted(read, info, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", WORDS, photometric="miniswhite")
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), WORDS)
    assert info(tmp_path / "a.tif")["white_is_zero"]


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg"])
@pytest.mark.parametrize(("dpi", "spacing"), [(72, None), (96, None), (254, pytest.approx(0.1))])
def test_default_resolutions_are_no_calibration(info, tmp_path, name, dpi, spacing):
    Image.fromarray(COLOURS).save(tmp_path / name, dpi=(dpi, dpi))
    assert info(tmp_path / name)["spacing_mm"] == {"x": spacing, "y": spacing, "z": None}


@pytest.mark.parametrize(("form", "power"), [(2, 2), (128, 1)])
def test_gel_files_are_made_linear(read, tmp_path, form, power):
    tags = [(33445, "I", 1, form, False), (33446, "2I", 1, (1, 21025), False)]
    tifffile.imwrite(tmp_path / "a.gel", WORDS, photometric="miniswhite", extratags=tags, metadata=None)
    np.testing.assert_allclose(read(tmp_path / "a.gel"), WORDS.astype(float) ** power / 21025, rtol=1e-6)


def test_gel_tags_may_have_a_directory_of_their_own(read, tmp_path):
    tifffile.imwrite(tmp_path / "a.gel", WORDS, metadata=None)
    data = bytearray((tmp_path / "a.gel").read_bytes())
    (entries,) = struct.unpack_from("<H", data, 8)
    struct.pack_into("<I", data, 10 + 12 * entries, len(data))
    data += struct.pack("<H HHII HHII I II", 2, 33445, 4, 1, 2, 33446, 5, 1, len(data) + 30, 0, 1, 21025)
    (tmp_path / "a.gel").write_bytes(data)
    np.testing.assert_allclose(read(tmp_path / "a.gel"), WORDS.astype(float) ** 2 / 21025, rtol=1e-6)


@pytest.mark.parametrize("one_directory", [False, True])
def test_imagej_stacks_keep_frames_and_calibration(read, info, tmp_path, one_directory):
    stack = np.stack([WORDS + i for i in range(4)])
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 200}
    path = tmp_path / "a.tif"
    tifffile.imwrite(
        path, stack, imagej=True, resolution=(0.1, 0.1), metadata=metadata, truncate=one_directory, byteorder=">"
    )
    np.testing.assert_array_equal(read(path), stack)
    assert info(path)["spacing_mm"] == pytest.approx({"x": 0.01, "y": 0.01, "z": 0.2})


def test_thumbnails_are_passed_over_but_odd_pages_refused(read, refused, tmp_path):
    for name, kind in ("thumbnail.tif", 1), ("odd.tif", 0):
        with tifffile.TiffWriter(tmp_path / name) as file:
            file.write(WORDS)
            file.write(WORDS[::2, ::2], subfiletype=kind)
    np.testing.assert_array_equal(read(tmp_path / "thumbnail.tif"), WORDS)
    assert "page 1 is 19x27" in refused(tmp_path / "odd.tif")


def test_rare_forms_are_named(refused, tmp_path):
    Image.fromarray(COLOURS).save(tmp_path / "a.gif")
    assert "GIF is not supported" in refused(tmp_path / "a.gif")
    for tag, value, words in ("BitsPerSample", 24, "24-bit TIFF"), ("Compression", 34712, "JPEG 2000"):
        tifffile.imwrite(tmp_path / "a.tif", WORDS)
        with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
            file.pages[0].tags[tag].overwrite(value)
        assert words in refused(tmp_path / "a.tif")


@pytest.fixture
def frames(tmp_path):
    folder = tmp_path / "frames"
    folder.mkdir()
    for number in 1, 2, 3, 10:
        Image.fromarray(np.full((4, 5), number, np.uint8)).save(folder / f"frame{number}.png")
    return folder


def test_frames_are_in_numeric_order_with_gaps_and_strays_told(biokern, read, frames):
    (frames / "notes.txt").write_text("pullback 1")
    (frames / "._frame1.png").write_bytes(b"\0\5\26\7")
    Image.fromarray(COLOURS).save(frames / "overview.png")
    assert read(frames)[:, 0, 0].tolist() == [1, 2, 3, 10]
    warnings = biokern("info", frames).stderr
    assert "gap between frame3.png and frame10.png" in warnings
    assert "notes.txt, overview.png" in warnings


def test_odd_damaged_or_mixed_frames_are_refused(refused, frames):
    Image.fromarray(COLOURS).save(frames / "frame4.png")
    assert "frame4.png: is 37x53x3" in refused(frames)
    (frames / "frame4.png").write_bytes(b"")
    assert "frame4.png: is damaged" in refused(frames)
    (frames / "frame4.png").unlink()
    for number in 1, 2:
        Image.fromarray(COLOURS).save(frames / f"mask{number}.png")
    assert "frame#.png (4 files), mask#.png (2 files)" in refused(frames)
