"""Errors, warnings, progress, interrupts and threads."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import biokern
from biokern import align, cgra, gel, lumen, maxflow, simulate, strain, tumor

GEL = simulate.gel(size=128, spots=10).image
CT = simulate.ct(size=96, slices=24, slice_step=3)
FRAMES = simulate.pullback(frames=40, size=200).frames
PLANE = np.ones((4, 5), int)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: biokern.read("missing.tif"), FileNotFoundError, "missing.tif"),
        (lambda: lumen.segment("missing.dcm"), FileNotFoundError, "missing.dcm"),
        (lambda: tumor.segment(CT.image, "missing.json"), FileNotFoundError, "missing.json"),
        (lambda: biokern.read(__file__), ValueError, "test_calls.py"),
        (lambda: biokern.write("/dev/null/gel.tif", GEL), (OSError, ValueError), "/dev/null"),
        (lambda: gel.detect(GEL, spot_sigma=-1), ValueError, "spot_sigma is -1 but must be at least 0.5"),
        (lambda: gel.detect(GEL, polarity="grey"), ValueError, "auto, dark, bright"),
        (lambda: gel.detect(GEL, threshold="high"), TypeError, "threshold is 'high' but must be a number"),
        (lambda: gel.detect(GEL, sigma=2), TypeError, "'sigma'"),
        (lambda: gel.detect(GEL, device="tpu"), ValueError, "tpu"),
        (lambda: gel.detect(GEL, device="cuda:999"), ValueError, "GPU|CUDA"),
        (lambda: gel.detect(GEL, threads=-1), ValueError, "threads"),
        (lambda: gel.detect(GEL * 1j), TypeError, "complex"),
        (lambda: gel.detect(None), ValueError, "rows and columns"),
        (lambda: gel.detect(GEL[0]), ValueError, "rows and columns"),
        (lambda: gel.detect(np.zeros((0, 9))), ValueError, "pixels"),
        (lambda: gel.detect(np.full((9, 9), np.nan)), ValueError, "81 NaN"),
        (lambda: gel.detect(GEL, region=np.s_[0:500, :]), ValueError, "region"),
        (lambda: gel.detect(GEL, edits=[gel.Edit("move", [(1, 2)])]), ValueError, "'move'"),
        (lambda: gel.detect(GEL, edits=[gel.Edit("split", [])]), ValueError, "point"),
        (lambda: gel.compare([(CT.image, group) for group in "aabb"]), ValueError, "holds 24 frames but a gel is one"),
        (lambda: tumor.segment(CT.image), ValueError, "seed|box"),
        (lambda: tumor.segment(CT.image, box=np.s_[1:9, 2:9]), ValueError, "one slice for each axis"),
        (lambda: tumor.segment(CT.image, seeds=CT.truth[0].tolist()), ValueError, r"seeds: its grid \(96x96\)"),
        (lambda: tumor.segment(CT.image, seeds=np.full(CT.image.shape, 257)), ValueError, "holds the value 257"),
        (lambda: tumor.Session(CT.image, [CT.prompt] * 2), ValueError, "one lesion"),
        (
            lambda: tumor.Session(CT.image, CT.prompt).correct(tumor.Stroke("object", [(99, 0, 0, 1)])),
            ValueError,
            "stroke",
        ),
        (lambda: tumor.draw_stroke((9, 9, 9), "object", [(1, 2)]), ValueError, "3 numbers"),
        (lambda: lumen.segment(np.array(FRAMES)), ValueError, "give pixel_size"),
        (lambda: lumen.segment(FRAMES, pin=(99, 1, 1)), ValueError, "99"),
        (lambda: lumen.segment(np.zeros(0), pixel_size=0.01), ValueError, "frame"),
        (lambda: strain.track(GEL[:, 1:], GEL), ValueError, "shape"),
        (lambda: strain.follow(GEL), ValueError, "two frames or more"),
        (lambda: align.pairwise("ACGT", [3]), TypeError, "int"),
        (lambda: align.pairwise("ACGT", "AC!T"), ValueError, "!"),
        (lambda: cgra.nw("AC", "AC", set={"cache.colour": 1}), ValueError, "no parameter"),
        (lambda: maxflow.solve_grid(PLANE, [PLANE, -PLANE]), ValueError, "capacit"),
        (lambda: maxflow.solve_grid(PLANE, [PLANE, PLANE.T]), ValueError, "4x5"),
        (lambda: maxflow.solve_grid(PLANE, [PLANE] * 2, colour=1), TypeError, "colour"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call()


def test_a_refused_write_keeps_the_old_file(tmp_path):
    biokern.write(tmp_path / "gel.png", GEL)
    with pytest.raises(ValueError, match="gel.png"):
        biokern.write(tmp_path / "gel.png", GEL / 7)
    assert [path.name for path in tmp_path.iterdir()] == ["gel.png"]
    assert_array_equal(biokern.read(tmp_path / "gel.png"), GEL)


def in_new_process(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_out_of_memory_and_a_full_disk(tmp_path):
    program = f"""
import resource, biokern
image = biokern.simulate.gel(size=128).image
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
huge = lambda: biokern.simulate.pullback(size=2048, frames=2000)
for call in (huge, lambda: biokern.write("{tmp_path}/a.npy", image)):
    try:
        call()
    except (MemoryError, OSError) as error:
        print(type(error).__name__)
print(len(biokern.gel.detect(image).spots["id"]) > 0)
"""
    assert in_new_process(program).split() == ["MemoryError", "OSError", "True"]
    assert not list(tmp_path.iterdir())


def test_a_warning_names_the_caller_and_comes_once():
    with pytest.warns(biokern.BiokernWarning, match="without frame_pitch") as warned:
        lumen.segment(np.array(FRAMES)[:1], pixel_size=FRAMES.header.spacing[2])
    assert [warning.filename for warning in warned] == [__file__]


@pytest.mark.filterwarnings("error", "ignore:.*pullback's end")
def test_what_the_callback_raises_ends_the_call():
    shares = []
    expected = lumen.segment(FRAMES, progress=lambda stage, share: shares.append(share)).radii_mm
    assert (len(shares), max(shares)) == (40, 1)

    def stop(stage, share):
        shares.append(share)
        raise StopIteration

    with pytest.raises(StopIteration):
        lumen.segment(FRAMES, progress=stop)
    assert len(shares) == 41
    assert_array_equal(lumen.segment(FRAMES).radii_mm, expected)


def test_a_callback_may_call_the_package():
    scores = []
    lumen.segment(FRAMES[:4], progress=lambda *_: scores.append(align.pairwise("ACGT", "ACGT").score))
    assert scores == [8] * 4


def test_ctrl_c_stops_a_call_that_would_take_many_minutes():
    """The timer's thread can only run if the call has released the GIL."""
    program = """
import os, signal, threading, biokern
signal.signal(signal.SIGINT, signal.default_int_handler)
pairs = biokern.simulate.sequences(pairs=300, length=20_000)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    biokern.align.pairwise(pairs.queries, pairs.targets, score_only=True, method="paper", device="cpu", threads=2)
except KeyboardInterrupt:
    print("interrupted", biokern.align.pairwise("ACGT", "ACGT", device="cpu", threads=2).score)
"""
    assert in_new_process(program) == "interrupted 8.0\n"


def test_a_handler_that_does_not_raise_lets_the_call_finish():
    caught = []
    sent = threading.Event()

    def send_once(stage, share):
        if not sent.is_set():
            sent.set()
            os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, lambda *_: caught.append(1))
    try:
        result = lumen.segment(FRAMES, progress=send_once)
    finally:
        signal.signal(signal.SIGINT, before)
    assert caught == [1]
    assert_array_equal(result.radii_mm, lumen.segment(FRAMES).radii_mm)


def volumes(seed):
    return gel.detect(simulate.gel(size=200, spots=20, seed=seed).image).spots["volume"].tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes():
    expected = [volumes(seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(volumes, range(16))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(volumes, range(16)).get(120) == expected


@pytest.mark.filterwarnings("ignore::biokern.BiokernWarning")
def test_threads_share_a_session():
    session = tumor.Session(CT.image, CT.prompt)
    points = np.argwhere(CT.truth)[::40]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(session.correct, (tumor.draw_stroke(CT.image.shape, "background", [p], 1) for p in points)))
    assert len(session.prompt.corrections) == len(points) > 8
    assert_array_equal(session.result().mask, tumor.segment(CT.image, session.prompt).mask)


def test_the_process_ends_cleanly_during_a_call():
    program = """
import threading, biokern
ct = biokern.simulate.ct()
session = biokern.tumor.Session(ct.image, ct.prompt)
frames = biokern.simulate.pullback(frames=10, size=200).frames
started = threading.Event()
def work():
    while True:
        biokern.lumen.segment(frames, reference=[0, 9])
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    in_new_process(program)
