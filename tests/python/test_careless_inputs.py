"""Values as other tools and hurried people hand them over."""

import nibabel
import numpy as np
import PIL.Image
import pytest
from Bio.Seq import Seq
from numpy import s_
from numpy.testing import assert_array_equal

import biokern
from biokern import align, gel, maxflow, simulate, strain, tumor

LABELS = np.zeros((3, 8, 9), np.uint8)
LABELS[1, 2:4, 2:6], LABELS[1, 6] = 1, 2
GRID = biokern.Image(LABELS, header=biokern.Header(spacing=(1, 1, 1), origin=(0, 0, 0)))


def test_labels_may_be_indexed_or_scaled(tmp_path):
    indexed = PIL.Image.fromarray(LABELS[1])
    indexed.putpalette([0, 0, 0, 220, 30, 30, 30, 90, 220])
    for name in "a.png", "a.tif":
        indexed.save(tmp_path / name)
        assert_array_equal(biokern.read_labels(tmp_path / name, LABELS[1]), LABELS[1])
    nibabel.save(nibabel.Nifti1Image(LABELS.T * 1.0, np.diag([-1, -1, 1, 1]), dtype="i2"), tmp_path / "a.nii")
    assert 1 not in biokern.read(tmp_path / "a.nii")
    assert_array_equal(biokern.read_labels(tmp_path / "a.nii", GRID), LABELS)
    with pytest.raises(ValueError, match="whole numbers"):
        biokern.read_labels(LABELS / 2, LABELS)


def test_slicers_layers_become_one_and_the_smaller_segment_stays_whole(tmp_path):
    layers = np.stack([LABELS == 1, np.ones_like(LABELS)], -1).astype("u1")
    fields = "".join(f"Segment{i}_Layer:={i}\nSegment{i}_LabelValue:=1\n" for i in (0, 1))
    head = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 2 9 8 3\nkinds: list domain domain domain\nencoding: raw\n"
    (tmp_path / "a.seg.nrrd").write_bytes(f"{head}{fields}\n".encode() + layers.tobytes())
    with pytest.warns(biokern.BiokernWarning) as caught:
        assert_array_equal(biokern.read_labels(tmp_path / "a.seg.nrrd", GRID), np.where(LABELS == 1, 1, 2))
    assert {each.message.code for each in caught} == {"segments_overlap", "segments_numbered"}


def test_nan_matters_only_inside_the_box():
    scan = np.random.default_rng(0).normal(100, 3, (48, 48)).astype("f4")
    scan[20:30, 20:30] += 80
    marks = {"box": s_[12:38, 12:38], "stroke": [(25, 23), (25, 27)], "spacing": (1, 1), "method": "paper"}
    whole = tumor.segment(scan, **marks).mask
    scan[:3] = np.nan
    assert_array_equal(tumor.segment(scan, **marks).mask, whole)
    scan[15, 16] = np.inf
    with pytest.raises(ValueError, match="x=16, y=15"):
        tumor.segment(scan, **marks)


@pytest.mark.parametrize("infinity", [1e9, 1e30])
def test_huge_real_capacities_leave_the_small_ones(infinity):
    """Each upper node needs the one below it, which costs 4."""
    terminal, none = np.array([[9, 1, 6], [-4, -4, -4]]) / 8, np.zeros((2, 3))
    graph = maxflow.Graph(terminal, [none, np.array([[infinity] * 3, [0] * 3])], [none, none])
    for cut in maxflow.solve_grid(*graph, verify=True), *maxflow.solve_batch([graph]):
        assert (cut.flow, cut.object.tolist()) == (9 / 8, [[1, 0, 1]] * 2)


def test_a_huge_edge_may_carry_the_flow_of_many_nodes():
    terminal = np.repeat([[1.0, -1.5]], 500, axis=1)
    cut = maxflow.solve_grid(terminal, [np.full_like(terminal, 1e12), 0 * terminal])
    assert (cut.flow, cut.object.sum()) == (500, 0)


@pytest.fixture(scope="module")
def scan():
    return np.array(simulate.gel(size=320, spots=70).image)


def count(image):
    return len(gel.detect(image).spots["x"])


def test_margins_clipping_and_a_hot_pixel_leave_a_gels_spots(scan):
    clean = gel.detect(scan).spots["x"]
    for level in 0, 65535:
        np.testing.assert_allclose(gel.detect(np.pad(scan, 60, constant_values=level)).spots["x"], clean + 60)
    assert count(np.minimum(scan, np.quantile(scan, 0.7))) == pytest.approx(len(clean), rel=0.1)
    hot = scan.astype("u4")
    hot[100, 7] = 2**32 - 1
    with pytest.warns(biokern.BiokernWarning, match="hot pixel"):
        assert count(hot) == len(clean)


def test_no_spot_is_centred_outside_the_gel():
    y, x = np.indices((96, 160))
    spots = sum(np.exp(-((x - at) ** 2 + (y - 48) ** 2) / 32) for at in (40, 100, 161))
    found = gel.detect(spots + np.random.default_rng(1).normal(0, 0.003, x.shape), spot_sigma=4).spots
    assert len(found["x"]) == 3
    assert found["x"].max() <= 159.5


@pytest.mark.parametrize("height", [1.4, 2, 2.5])
def test_a_clipped_spot_is_one_spot(height):
    y, x = np.indices((96, 160))
    spots = sum(h * np.exp(-((x - at) ** 2 + (y - 48) ** 2) / 32) for at, h in ((30, 0.4), (80, height), (130, 0.6)))
    noise = np.random.default_rng(1).normal(0, 0.006, x.shape)
    found = gel.detect(np.rint(65535 * np.clip(0.05 + spots + noise, 0, 1))).spots
    assert found["saturated"][np.argsort(found["x"])].tolist() == [0, 1, 0]


@pytest.fixture(scope="module")
def frames():
    return np.array(simulate.rf(samples=400, lines=32, radius=1).frames)


def test_a_pitch_in_the_wrong_unit_and_staggered_lines_are_told(frames, tmp_path):
    for pitch in 0.0003, 300:
        with pytest.raises(ValueError, match="in millimetres, not"):
            strain.track(*frames, sampling_rate=40e6, pitch=pitch)
    late = frames.copy()
    late[..., 1::2] = np.roll(late[..., 1::2], 2, axis=1)
    np.save(tmp_path / "late.npy", late)
    with pytest.warns(biokern.BiokernWarning, match="every second line starts 2 samples late"):
        strain.read(tmp_path / "late.npy")


def test_clarius_frames_each_follow_their_time(frames, tmp_path):
    values = np.rint(frames * 3000 / abs(frames).max()).astype("<i2")
    parts = [np.array([2, 2, 32, 400, 2], "<u4"), *(part for frame in values for part in (np.ones(1, "<u8"), frame.T))]
    (tmp_path / "a.raw").write_bytes(b"".join(part.tobytes() for part in parts))
    assert_array_equal(strain.read(tmp_path / "a.raw"), values)


def test_biopythons_sequences_and_dicts_align_their_letters():
    assert align.pairwise(Seq("GATTACA"), Seq("GATCA")).cigar == align.pairwise("GATTACA", "GATCA").cigar
    named = align.pairwise({"actb": "GATTACA"}, {"gapdh": Seq("GATCA")})
    assert (named.queries, named.targets, named.cigar) == (["actb"], ["gapdh"], "3=2I2=")


def test_a_table_keeps_its_digits_and_none_is_empty(tmp_path):
    biokern.write_csv(tmp_path / "a.csv", {"name": ["x", None], "volume": [123456789.25, None]})
    assert (tmp_path / "a.csv").read_text() == "name,volume\nx,123456789.25\n,\n"
    with pytest.raises(ValueError, match="read back"):
        biokern.write_fasta(tmp_path / "a.fa", [biokern.Record("a", "ACGT", "x\nTTT")])


def test_an_array_that_has_only_dlpack(scan):
    class Bare:
        __dlpack__, __dlpack_device__ = scan.__dlpack__, scan.__dlpack_device__

    assert count(Bare()) == count(scan)
