"""Layouts, types and headers."""

import copy
import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import biokern
from biokern import gel, lumen, maxflow, simulate, strain, tumor

GEL = np.array(simulate.gel(size=160, spots=12).image[:128] // 600, np.uint8)
SPOTS = gel.detect(GEL.astype(np.float32))


def unaligned(values):
    raw = np.zeros(values.size * 4 + 1, np.uint8)[1:].view(np.float32).reshape(values.shape)
    raw[...] = values
    return raw


def read_only(values):
    values = values.astype(np.float32)
    values.flags.writeable = False
    return values


FORMS = {
    **{
        name: lambda values, name=name: values.astype(name)
        for name in ("u1", "i1", "u2", "i4", "i8", "u8", "f2", "f8", "g", ">u2", ">f4")
    },
    "fortran": lambda values: np.asfortranarray(values, np.float32),
    "reversed": lambda values: values[::-1, ::-1].astype(np.float32)[::-1, ::-1],
    "upside down": lambda values: values[::-1].astype(np.float32)[::-1],
    "every other": lambda values: np.repeat(values, 2, axis=1).astype(np.float32)[:, ::2],
    "cropped": lambda values: np.pad(values, 5).astype(np.float32)[5:-5, 5:-5],
    "one frame": lambda values: values[None],
    "colour": lambda values: np.stack([values] * 3, axis=-1),
    "lists": lambda values: values.tolist(),
    "unaligned": unaligned,
    "read-only": read_only,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_and_type(form):
    result = gel.detect(FORMS[form](GEL))
    assert len(result.spots["id"]) > 8
    assert_array_equal(result.labels, SPOTS.labels)
    assert_array_equal(result.spots["volume"], SPOTS.spots["volume"])


def test_strided_volumes():
    ct = simulate.ct(size=96, slices=24, slice_step=3)
    expected = tumor.segment(ct.image, ct.prompt).mask
    padded = np.pad(ct.image.astype(np.float32), 3)[3:-3, 3:-3, 3:-3]
    for values in (padded, np.asfortranarray(ct.image)):
        assert_array_equal(tumor.segment(values, ct.prompt, spacing=ct.image.spacing).mask, expected)
    frames = simulate.pullback(frames=6, size=200, sepia=True).frames
    expected = lumen.segment(frames[::2].copy()).radii_mm
    assert_array_equal(lumen.segment(frames[::2]).radii_mm, expected)
    rf = simulate.rf(samples=300, lines=48, radius=1).frames
    expected = strain.track(*rf[:, 10:, 4:].copy()).axial
    assert_array_equal(strain.track(*rf[:, 10:, 4:]).axial, expected)


def peak_bytes(call):
    """Of Python's and NumPy's allocations."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_the_library_reads_the_callers_memory():
    """A change that is made while the call runs shows in its result, so there was no copy, in C++ either."""
    ct = simulate.ct(size=96, slices=24, slice_step=3)
    for values in (np.array(ct.image, np.float32), np.pad(ct.image.astype(np.float32), 3)[3:-3, 3:-3, 3:-3]):

        def brighten(stage, share, values=values):
            if (stage, share) == ("lesions", 0):
                values += 1000

        result = tumor.segment(values, ct.prompt, spacing=ct.image.spacing, progress=brighten)
        assert result.lesions["mean_intensity"][0] > 900


def test_no_copy_in_numpy():
    image = simulate.gel(size=600).image
    floats = image.astype(np.float32)
    frames = simulate.pullback(frames=20, size=256).frames
    rf = simulate.rf(samples=1000, lines=128, radius=2).frames
    terminal, edges = np.ones((500, 500), np.int32), np.ones((2, 500, 500), np.int32)
    assert peak_bytes(lambda: gel.detect(image)) > floats.nbytes
    assert peak_bytes(lambda: gel.detect(floats)) < floats.nbytes / 10
    assert peak_bytes(lambda: lumen.segment(frames)) < frames.nbytes / 10
    assert peak_bytes(lambda: strain.track(*rf)) < rf.nbytes / 10
    assert peak_bytes(lambda: maxflow.solve_grid(terminal, edges)) < terminal.nbytes / 10


def test_results_outlive_later_calls_and_the_workers():
    labels = gel.detect(GEL).labels
    gel.detect(GEL[::-1])
    biokern.release_memory()
    gc.collect()
    gel.detect(GEL[:, ::-1])
    assert_array_equal(labels, SPOTS.labels)


@pytest.fixture
def scan():
    header = biokern.Header(spacing=(3.0, 2.0, 1.0), origin=(10.0, 20.0, 30.0), padding=-1)
    return biokern.Image(np.arange(4 * 5 * 6, dtype=np.uint8).reshape(4, 5, 6), header=header)


def place_of(image, index):
    index = [0] * (3 - len(index)) + list(index)
    return image.header.origin + np.multiply(index, image.header.spacing) @ np.array(image.header.directions)


@pytest.mark.parametrize(
    "index", [np.s_[1:3], np.s_[2], np.s_[::-1, 1::2, -3:], np.s_[:, 3], np.s_[..., -1], np.s_[1, ..., ::-2]]
)
def test_a_part_keeps_its_place(scan, index):
    part = scan[index]
    for position, value in np.ndenumerate(part):
        assert_array_equal(place_of(part, position), place_of(scan, np.unravel_index(value, scan.shape)))
    assert len(part.spacing) == part.ndim


def test_what_keeps_a_header(scan):
    for same in (
        scan.astype(float),
        scan.copy(),
        copy.copy(scan),
        copy.deepcopy(scan),
        pickle.loads(pickle.dumps(scan)),
    ):
        assert same.header == scan.header
    for computed in (scan * 2.0, scan > 3, np.sqrt(scan), np.ones(scan.shape) + scan):
        assert (computed.spacing, computed.header.origin, computed.header.padding) == ((3, 2, 1), (10, 20, 30), None)
    for other in (scan.T, scan.reshape(6, 5, 4), scan.max(axis=0), scan[[2, 0]], scan[None], scan[0, 0]):
        assert not any(getattr(other, "spacing", ()))
    assert np.isscalar(scan.mean())
    assert np.isscalar(scan[1, 2, 3])


def test_labels_on_a_flipped_grid_are_turned_back(scan, tmp_path):
    biokern.write(tmp_path / "flipped.nii.gz", scan[::-1, :, ::-1])
    assert_array_equal(biokern.read_labels(tmp_path / "flipped.nii.gz", scan), scan)
    cropped = np.array(scan)
    cropped[:, 0] = 0
    assert_array_equal(biokern.read_labels(scan[:, :0:-1], scan), cropped)
    with pytest.raises(ValueError, match="add resample"):
        biokern.read_labels(scan[:, ::2], scan)
    with pytest.raises(ValueError, match="must be equal"):
        biokern.write(tmp_path / "mask.nii.gz", scan[1:], like=scan)


def test_part_of_a_polar_pullback():
    frames = simulate.pullback(frames=6, size=256, a_lines=200).frames
    whole = lumen.segment(frames, independent_frames=True, sheath_radius=0.45).frames["area_mm2"]
    part = lumen.segment(frames[2:, :, 5:], independent_frames=True, sheath_radius=0.45).frames["area_mm2"]
    np.testing.assert_allclose(part, whole[2:], rtol=0.01)
