"""Cut and corrupted files, and headers that promise too much."""

import os
import resource
import struct
import zlib

import numpy as np
import pytest
from conftest import SANITIZED
from dicom_files import instance, item, save
from pydicom import uid
from scipy.io import savemat

NOISE = np.random.default_rng(4).integers(0, 256, (3, 16, 20), dtype=np.uint8)
EXTENSIONS = ["npy", "mat", "h5", "tif", "png", "jpg", "nii", "nii.gz", "nrrd", "mha", "dcm"]
FORMS = [*EXTENSIONS, "rle.dcm", "deflated.dcm", "implicit.dcm", "compressed.mat"]
# The format libraries leak on their error paths.
LEAKS_ALLOWED = os.environ | {"ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1"}


@pytest.fixture
def data(biokern, tmp_path, form):
    """The bytes of a sound file."""
    whole = tmp_path / f"whole.{form}"
    dataset = instance(NOISE, SequenceOfUltrasoundRegions=[item(PhysicalDeltaX=0.1)])
    if form == "rle.dcm":
        dataset.compress(uid.RLELossless)
        save(dataset, whole)
    elif form.endswith(".dcm"):
        save(dataset, whole, uid.ImplicitVRLittleEndian if "implicit" in form else uid.DeflatedExplicitVRLittleEndian)
    elif form == "compressed.mat":
        savemat(whole, {"a": NOISE}, do_compression=True)
    else:
        np.save(tmp_path / "in.npy", NOISE[0] if form in ("png", "jpg") else NOISE)
        biokern("convert", tmp_path / "in.npy", whole)
    return whole.read_bytes()


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_anywhere_is_refused(biokern, tmp_path, form, data):
    cut = tmp_path / f"cut.{form}"
    for size in np.linspace(1, len(data) - 24, 30).astype(int):
        cut.write_bytes(data[:size])
        done = biokern.attempt("info", cut, env=LEAKS_ALLOWED)
        assert done.returncode == 2 and cut.name in done.stderr, (size, done.returncode, done.stderr)
    assert "ends early" in done.stderr


def with_byte(data, position, value):
    return data[:position] + bytes([value]) + data[position + 1 :]


@pytest.mark.parametrize("form", FORMS)
def test_a_wrong_byte_is_read_or_refused(biokern, tmp_path, form, data):
    path, random = tmp_path / f"wrong.{form}", np.random.default_rng(1)
    for position in random.integers(0, min(len(data), 1000), 25):
        path.write_bytes(with_byte(data, position, random.integers(256)))
        done = biokern.attempt("info", path, env=LEAKS_ALLOWED)
        assert done.returncode == 0 or (done.returncode == 2 and path.name in done.stderr), (position, done.stderr)


@pytest.mark.parametrize(
    ("form", "marker", "distance", "value"),
    [
        ("png", b"IDAT", 50, None),
        ("nii.gz", b"\x1f\x8b", 600, None),
        ("compressed.mat", b"IM", 600, None),
        ("mat", b"IM", 40, 0x7F),  # A dimension, which would take gigabytes.
        ("rle.dcm", b"\x01\0\0\0\x40\0\0\0", 3, 2),  # The count of segments.
        ("rle.dcm", b"\xe0\x7f\x10\0OB", 4, 0xE0),  # The pixels' type.
    ],
)
def test_damage_that_the_libraries_miss_or_die_of_is_refused(biokern, tmp_path, form, data, marker, distance, value):
    path, position = tmp_path / f"wrong.{form}", data.index(marker) + distance
    path.write_bytes(with_byte(data, position, data[position] ^ 1 if value is None else value))
    message = biokern.refusal("info", path, "--max-pixels", 1e12, env=LEAKS_ALLOWED)
    assert path.name in message and "again" in message


def png_of(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">II5B", side, side, 8, 0, 0, 0, 0)) + chunk(b"IDATx")


def tiff_of(side):
    tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1, 273: 8, 278: side, 279: 9}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def npy_of(side):
    text = f"{{'descr': '<f8', 'fortran_order': True, 'shape': ({side}, {side}), }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def nrrd_of(side):
    return f"NRRD0004\ntype: double\ndimension: 2\nsizes: {side} {side}\nendian: little\nencoding: raw\n\nxx".encode()


def mha_of(side):
    return f"NDims = 2\nDimSize = {side} {side}\nElementType = MET_DOUBLE\nElementDataFile = LOCAL\nxx".encode()


@pytest.mark.parametrize("make", [png_of, tiff_of, npy_of, nrrd_of, mha_of])
@pytest.mark.parametrize(("side", "words"), [(900_000, "--max-pixels"), (60_000, "ends early")])
def test_a_false_header_takes_no_memory(biokern, tmp_path, make, side, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    path = tmp_path / f"a.{make.__name__[:-3]}"
    path.write_bytes(make(side))
    assert words in biokern.refusal("info", path, "--threads", 1, preexec_fn=cap)


def test_the_pixel_limit_is_a_flag(refused, tmp_path):
    np.save(tmp_path / "a.npy", NOISE)
    assert "limit of 959" in refused(tmp_path / "a.npy", "--max-pixels", 959)


def test_missing_empty_and_unknown_files_are_told_apart(refused, tmp_path):
    path = tmp_path / "a.tif"
    assert "no such file" in refused(path)
    path.touch()
    assert "is empty" in refused(path)
    path.write_text("not a picture")
    assert "TIFF, PNG, JPEG, DICOM" in refused(path)


def test_the_nesting_limit_is_a_flag(biokern, tmp_path):
    np.save(tmp_path / "gel.npy", NOISE[0])
    words = "gel", "detect", tmp_path / "gel.npy", "--edits", tmp_path / "edits.json", "-o", tmp_path / "out"
    for depth, flags in (1_000_000, ["--max-nesting", 1000]), (900, []):
        note = "[" * depth + "]" * depth
        (tmp_path / "edits.json").write_text(f'{{"schema": "biokern.gel-edits/1", "note": {note}, "edits": []}}')
        assert "raise --max-nesting" in biokern.refusal(*words, *flags)
    biokern(*words, "--max-nesting", 1000)
