"""The image methods give what the command line gives, and what they store replays there."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import biokern
from biokern import gel, lumen, simulate, strain, tumor

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*pullback's end")


def check_settings(result, record):
    assert result.settings
    given = {"prompt", "truth", "landmarks", "corrections", "pin", "exclude", "frames", "target", "background", "axes"}
    assert result.settings.keys() == record["settings"].keys()
    assert {name for name, value in result.settings.items() if value != record["settings"][name]} <= given
    assert result.device == record["device"]


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--method paper --threshold 4", {"method": "paper", "threshold": 4}),
        ("--fit=false --region x=20:256,y=0:200", {"fit": False, "region": np.s_[:200, 20:]}),
    ],
)
def test_gel_detect(cli, flags, keywords):
    cli("simulate gel --size 256 --spots 40 --seed 3", "phantom")
    phantom = simulate.gel(size=256, spots=40, seed=3)
    assert_array_equal(phantom.image, biokern.read("phantom/gel.tif"), strict=True)
    cli.check_table(phantom.truth, "phantom/truth.csv")

    record = cli(f"gel detect phantom/gel.tif --device cpu {flags}")
    result = gel.detect(phantom.image, device="cpu", **keywords)
    cli.check_file(lambda path: biokern.write_csv(path, result.spots), "out/spots.csv")
    assert_array_equal(result.labels, biokern.read("out/labels.tif"))
    check_settings(result, record)


def test_gel_edits_and_known_spots(cli):
    biokern.write("gel.tif", simulate.gel(size=256, spots=30).image)
    before = gel.detect("gel.tif").spots
    first, second, third, fourth = list(zip(before["y"], before["x"], strict=True))[:4]
    halves = [(second[0], second[1] - 4), (second[0], second[1] + 4)]
    edits = [gel.Edit("delete", [first]), gel.Edit("split", halves), gel.Edit("merge", [third, fourth])]
    edits.append(gel.Edit("add", [(250.0, 3.0)]))
    gel.save_edits("changes.json", edits)
    assert gel.load_edits("changes.json") == edits
    assert '"delete"' in Path("changes.json").read_text()
    Path("known.csv").write_text("x,y,pi,weight_kda\n20,30,4,90\n200,220,8,15\n")

    cli("gel detect gel.tif --edits changes.json --known-spots known.csv")
    for given in (edits, "changes.json"):
        spots = gel.detect("gel.tif", edits=given, known_spots="known.csv").spots
        cli.check_table(spots, "out/spots.csv")
    assert first[1] not in spots["x"]


def test_gel_compare(cli):
    cli("simulate gel --size 256 --spots 40 --replicates 2", "study")
    study = simulate.gel_study(2, size=256, spots=40)
    cli.check_table(study.truth, "study/truth.csv")
    marks = [(40, 50), (200, 60), (120, 210)]
    rows = "".join(f"treated1.tif,{x + 1},{y},{x},{y}\n" for x, y in marks)
    Path("study/marks.csv").write_text("file,x,y,reference_x,reference_y\n" + rows)

    record = cli("gel compare study/design.csv --landmarks study/marks.csv --test welch --max-q 0.9 --device cpu")
    samples = [sample._replace(name=sample.name + ".tif") for sample in study.samples]
    samples[2] = samples[2]._replace(landmarks=[((y, x), (y, x + 1)) for x, y in marks])
    for design, landmarks in (("study/design.csv", "study/marks.csv"), (samples, None)):
        with warnings.catch_warnings(record=True, action="always") as warned:
            result = gel.compare(design, landmarks=landmarks, test="welch", max_q=0.9, device="cpu")
        assert [str(warning.message) for warning in warned] == record["warnings"]
        for name in ("volumes", "differential", "picking"):
            cli.check_table(getattr(result, name), f"out/{name}.csv")
        assert_array_equal(result.fused, biokern.read("out/fused.tif"))
        assert result.summary == record["summary"]
        check_settings(result, record)


@pytest.fixture
def ct(cli):
    cli("simulate ct --size 96 --slices 24 --slice-step 3", "phantom")
    phantom = simulate.ct(size=96, slices=24, slice_step=3)
    assert_array_equal(phantom.image, biokern.read("phantom/ct.nii.gz"), strict=True)
    assert_array_equal(phantom.truth, biokern.read("phantom/truth.nii.gz"), strict=True)
    assert tumor.PromptFile.load("phantom/prompt.json").lesions == [phantom.prompt]
    return phantom


def test_tumor(cli, ct):
    record = cli(
        "tumor phantom/ct.nii.gz --prompt phantom/prompt.json --truth phantom/truth.nii.gz --preset brain --device cpu"
    )
    scan = biokern.read("phantom/ct.nii.gz")
    for prompt in ("phantom/prompt.json", ct.prompt):
        result = pickle.loads(pickle.dumps(tumor.segment(scan, prompt, preset="brain", device="cpu")))
        cli.check_table(result.lesions, "out/lesions.csv")
        cli.check_file(lambda path, mask=result.mask: biokern.write(path, mask), "out/mask.nii.gz")
        cli.check_file(result.prompt.save, "out/prompt.json")
        cli.check_file(result.surface().save, "out/tumor.stl")
        check_settings(result, record)
    agreement = tumor.compare(result, "phantom/truth.nii.gz")
    assert agreement.items() <= record["summary"].items()
    assert agreement == tumor.compare(result.mask, ct.truth)
    assert agreement["dice"] > 0.8
    cli.check_file(lambda path: biokern.write(path, np.array(result.mask), like=scan), "out/mask.nii.gz")


def test_tumor_from_box_seeds_lines_and_diameter(cli, ct):
    z, y, x, length = ct.prompt.strokes[0].runs[0]
    box = ct.prompt.box
    text = ",".join(f"{name}={part.start}:{part.stop}" for name, part in zip("zyx", box, strict=True))
    cases = {
        f"--box {text} --seeds phantom/seeds.nii.gz": {"box": box, "seeds": "phantom/seeds.nii.gz"},
        f"--box {text} --stroke x={x},y={y},z={z}/x={x + length},y={y} --stroke-width 1 --spacing z=5": {
            "box": text,
            "stroke": [(z, y, x), (z, y, x + length)],
            "stroke_width": 1,
            "spacing": (5, None, None),
        },
        f"--diameter x={x - 4},y={y},z={z}/x={x + 8},y={y}": {"diameter": np.array([(z, y, x - 4), (z, y, x + 8)])},
    }
    for flags, keywords in cases.items():
        cli(f"tumor phantom/ct.nii.gz {flags}")
        result = tumor.segment("phantom/ct.nii.gz", **keywords)
        assert result.mask.any()
        assert_array_equal(result.mask, biokern.read("out/mask.nii.gz"))
        cli.check_file(result.prompt.save, "out/prompt.json")


def test_tumor_in_one_slice(cli, ct):
    z, y, x, _ = ct.prompt.strokes[0].runs[0]
    result = tumor.segment(ct.image[z], box=np.s_[y - 12 : y + 14, x - 10 : x + 16], stroke=[(y, x), (y, x + 2)])
    assert result.mask.shape == (96, 96)
    assert_array_equal(result.mask[result.parts[0].box], result.parts[0].mask)
    biokern.write("slice.nrrd", ct.image[z])
    result.prompt.save("slice.json")
    cli("tumor slice.nrrd --prompt slice.json")
    cli.check_table(result.lesions, "out/lesions.csv")


def test_a_session_replays(cli, ct):
    session = tumor.Session("phantom/ct.nii.gz", ct.prompt, region_weight=0.8)
    start = session.lesion
    z, y, x = np.argwhere(session.result().mask)[-40]
    stroke = tumor.draw_stroke(ct.image.shape, "background", [(z, y, x), (z, y, x + 2)])
    assert session.correct(stroke).measurements["voxels"] < start.measurements["voxels"]
    assert session.prompt == ct.prompt._replace(corrections=(stroke,))

    result = session.result()
    result.prompt.save("corrected.json")
    cli("tumor phantom/ct.nii.gz --prompt corrected.json")
    cli.check_file(lambda path: biokern.write(path, result.mask), "out/mask.nii.gz")
    cli.check_table(result.lesions, "out/lesions.csv")

    assert_array_equal(session.undo().mask, start.mask)
    with pytest.raises(ValueError, match="correction"):
        session.undo()


@pytest.mark.parametrize(
    ("flags", "keywords"), [("", {}), ("--sepia", {"sepia": True}), ("--a-lines 200", {"a_lines": 200})]
)
def test_lumen(cli, flags, keywords):
    cli(f"simulate pullback --frames 8 --size 256 {flags}", "phantom")
    phantom = simulate.pullback(frames=8, size=256, **keywords)
    frames = biokern.read("phantom/pullback.dcm")
    assert_array_equal(phantom.frames, frames, strict=True)
    cli.check_table(phantom.truth, "phantom/truth.csv")

    record = cli("lumen phantom/pullback.dcm --pin frame=2,x=60,y=110 --exclude 5 --frames 1:8 --device cpu")
    corrections = lumen.load_corrections("out/corrections.json", frames.shape)
    assert corrections == lumen.Corrections((lumen.Pin(2, 110, 60),), (5,), range(1, 8))
    for result in (
        lumen.segment(frames, corrections, device="cpu"),
        lumen.segment("phantom/pullback.dcm", "out/corrections.json", device="cpu"),
        pickle.loads(
            pickle.dumps(lumen.segment(frames, pin=(2, 110, 60), exclude=[5], frames=range(1, 8), device="cpu"))
        ),
    ):
        assert result.corrections == corrections
        assert result.summary == record["summary"]
        check_settings(result, record)
        cli.check_table(result.frames, "out/frames.csv")
        cli.check_file(lambda path, mask=result.mask: biokern.write(path, mask), "out/mask.nii.gz")
        cli.check_file(result.save_contours, "out/contours.json")
        cli.check_file(result.surface().save, "out/lumen.stl")
    cli.check_file(lambda path: lumen.save_corrections(path, corrections, frames.shape), "out/corrections.json")
    assert np.hypot(*(result.contours[2] - (110, 60)).T).min() < 2
    assert_array_equal(lumen.segment(phantom.frames, corrections).mask, result.mask)


def test_lumen_of_16_bit_frames(cli):
    frames = np.array(simulate.pullback(frames=4, size=256).frames, np.uint16) ** 2
    biokern.write("deep.tif", frames)
    cli("lumen deep.tif --pixel-size 0.027 --frame-pitch 0.2 --log-compress --centre x=127,y=128")
    result = lumen.segment(frames, pixel_size=0.027, frame_pitch=0.2, log_compress=True, centre=(128, 127))
    cli.check_table(result.frames, "out/frames.csv")


RF = {"samples": 500, "lines": 64, "radius": 2}


def test_strain(cli):
    cli("simulate rf --samples 500 --lines 64 --radius 2", "phantom")
    phantom = simulate.rf(**RF)
    assert_array_equal(phantom.frames, strain.read("phantom/pre.mha", "phantom/post.mha"), strict=True)
    assert_array_equal(phantom.axial, biokern.read("phantom/truth.mat", variable="axial"))

    regions = "--target x=24:40,y=200:300 --background x=0:64,y=0:120"
    record = cli(f"strain phantom/pre.mha phantom/post.mha --kernel 41x7 --step 10x2 {regions} --device cpu")
    files = ("phantom/pre.mha", "phantom/post.mha")
    for pair in (files, map(biokern.read, files), map(strain.read, files)):
        result = strain.track(*pair, kernel=(41, 7), step="10x2", device="cpu")
        contrast = result.compare(np.s_[200:300, 24:40], np.s_[:120, :])
        assert {"pre_frame": 0, "post_frame": 1, **result.summary, **contrast} == record["summary"]
        check_settings(result, record)
    assert contrast["strain_ratio"] > 1.2
    assert result.measure("x=24:40,y=200:300") == contrast["target"]
    pickle.loads(pickle.dumps(result)).save("fields.mat")
    for name in ("sample", "line", "axial", "lateral", "axial_strain", "shear_strain", "correlation", "valid"):
        stored = biokern.read("out/fields.mat", variable=name)
        assert_array_equal(getattr(result, name), stored.squeeze())
        assert_array_equal(biokern.read("fields.mat", variable=name), stored)
    assert_array_equal(strain.track(*phantom.frames, kernel=(41, 7), step=(10, 2), device="cpu").axial, result.axial)
    assert strain.b_mode(phantom.frames[0]).max() == 255


def test_strain_of_iq_data_and_swapped_axes(cli):
    from scipy.signal import hilbert

    frames = np.array(simulate.rf(**RF).frames)
    iq = (hilbert(frames, axis=1) * np.exp(-2j * np.pi * np.arange(500) / 8)[:, None])[:, ::4]
    cases = [
        (iq, {"sampling_rate": 10e6, "demodulation_frequency": 5e6}),
        (frames.swapaxes(1, 2), {"sampling_rate": 40e6, "axes": "ls"}),
    ]
    for (pre, post), keywords in cases:
        biokern.write("pre.npy", pre)
        biokern.write("post.npy", post)
        cli(
            "strain pre.npy post.npy --pitch 0.15 "
            + " ".join(f"--{k.replace('_', '-')} {v}" for k, v in keywords.items())
        )
        result = strain.track(pre, post, pitch=0.15, **keywords)
        assert result.valid.mean() > 0.9
        assert_array_equal(result.shear_strain, biokern.read("out/fields.mat", variable="shear_strain"))
        stack = strain.read("pre.npy", "post.npy", **keywords)
        assert_array_equal(strain.track(*stack, pitch=0.15).shear_strain, result.shear_strain)


def test_strain_of_a_sequence(cli):
    cli("simulate rf --samples 500 --lines 64 --radius 2 --frames 4 --compression 0.005", "phantom")
    cli("strain phantom/frames.mha --max-gap 2")
    frames = strain.read("phantom/frames.mha")
    sequence = strain.follow(frames, max_gap=2)
    cli.check_table(sequence.pairs, "out/pairs.csv")
    assert_array_equal(sequence.best.axial, biokern.read("out/fields.mat", variable="axial"))
    assert_array_equal(sequence.total.axial, biokern.read("out/accumulated.mat", variable="axial"))

    stream = strain.Stream(frames[0])
    with pytest.raises(ValueError, match="second frame"):
        stream.total()
    pairs = [stream.push(frame) for frame in frames[1:]]
    assert_array_equal(stream.total().axial, sequence.total.axial)
    assert not np.array_equal(pairs[0].axial, pairs[1].axial)
