"""CuPy and PyTorch arrays through DLPack. Everything is compared with the CPU's result for the same values."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import biokern
from biokern import gel, lumen, maxflow, simulate, strain, tumor

pytestmark = pytest.mark.skipif(biokern.gpu_count() == 0, reason="needs a GPU")

# Clock cycles for which a stream is kept busy: far longer than any call here takes.
DELAY = 600_000_000


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.type = cupy.ndarray
        source = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;); }'
        self.spin = cupy.RawKernel(source, "spin")

    def send(self, values):
        return self.module.asarray(np.array(values))

    def fetch(self, array):
        return array.get()

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def stall(self):
        """Delays the current stream, and returns whether it has become idle since."""
        self.spin((1,), (1,), (np.int64(DELAY),))
        stream = self.module.cuda.get_current_stream()
        return lambda: stream.done


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.type = self.module.Tensor

    def send(self, values):
        return self.module.from_numpy(np.array(values)).cuda()

    def fetch(self, array):
        return array.cpu().numpy()

    def new_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def stall(self):
        self.module.cuda._sleep(DELAY)
        return self.module.cuda.current_stream().query


@pytest.fixture(params=[CuPy, Torch])
def gpu(request):
    return request.param()


@pytest.fixture(scope="module")
def image():
    return np.array(simulate.gel(size=300, spots=40).image[:256] // 600, np.float32)


@pytest.fixture(scope="module")
def labels(image):
    return gel.detect(image, device="cpu").labels


def check(gpu, array, expected):
    assert isinstance(array, gpu.type)
    assert array.__dlpack_device__() == (2, 0)
    assert np.any(expected)
    assert_array_equal(gpu.fetch(array), np.array(expected), strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_types(gpu, image, labels, dtype):
    result = gel.detect(gpu.send(image.astype(dtype)))
    assert result.device == "cuda:0"
    check(gpu, result.labels, labels)


def test_layouts(gpu, image, labels):
    check(gpu, gel.detect(gpu.send(np.ascontiguousarray(image.T)).T).labels, labels)
    check(gpu, gel.detect(gpu.send(np.pad(image, 3))[3:-3, 3:-3]).labels, labels)
    check(gpu, gel.detect(gpu.send(np.repeat(image, 2, axis=1))[:, ::2]).labels, labels)
    check(gpu, gel.detect(gpu.send(np.r_[np.float32(0), image.ravel()])[1:].reshape(image.shape)).labels, labels)
    if isinstance(gpu, CuPy):
        check(gpu, gel.detect(gpu.send(image[::-1, ::-1].copy())[::-1, ::-1]).labels, labels)
    else:
        check(gpu, gel.detect(gpu.module.nn.Parameter(gpu.send(image).bfloat16())).labels, labels)
        assert_array_equal(gel.detect(gpu.send(image).cpu().requires_grad_()).labels, labels)
    region = np.s_[10:200, 20:]
    check(gpu, gel.detect(gpu.send(image), region=region).labels, gel.detect(image, region=region, device="cpu").labels)


def test_refusals(gpu, image):
    with pytest.raises(ValueError, match="cuda:0 but the device is cpu"):
        gel.detect(gpu.send(image), device="cpu")
    with pytest.raises(ValueError, match="real numbers"):
        gel.detect(gpu.send(image * 1j))
    with pytest.raises(ValueError, match="NaN"):
        gel.detect(gpu.send(image * np.nan))
    with pytest.raises(ValueError, match="pixels"):
        gel.detect(gpu.send(image[:0]))
    with pytest.raises(ValueError, match="uint8 cannot hold"):
        tumor.strokes_of(gpu.send(image + 300))
    with pytest.raises(TypeError, match="uint8"):
        lumen.segment(gpu.send(image), pixel_size=0.02)


def test_tumor(gpu, tmp_path):
    ct = simulate.ct()
    seeds = np.zeros(ct.image.shape, np.int64)
    for z, y, x, length in ct.prompt.strokes[0].runs:
        seeds[z, y, x : x + length] = 1
    seeds[22, 108:111, 70:90] = 2
    assert tumor.strokes_of(gpu.send(seeds)) == tumor.strokes_of(seeds)
    keywords = {"box": ct.prompt.box, "spacing": ct.image.spacing}
    expected = tumor.segment(ct.image, seeds=seeds, device="cpu", **keywords)
    scan = gpu.send(ct.image)
    for pair in ((scan, gpu.send(seeds)), (scan, seeds), (ct.image, gpu.send(seeds))):
        result = tumor.segment(pair[0], seeds=pair[1], **keywords)
        check(gpu, result.mask, expected.mask)
    assert tumor.compare(result, gpu.send(ct.truth)) == tumor.compare(expected, ct.truth)
    biokern.write(tmp_path / "mask.nii.gz", result.mask, like=ct.image)
    assert_array_equal(biokern.read(tmp_path / "mask.nii.gz"), expected.mask)

    scan = gpu.send(ct.image.astype(np.float32))
    session = tumor.Session(scan, seeds=seeds, **keywords)
    scan[...] = 0
    session.correct(tumor.draw_stroke(seeds.shape, "background", [(20, 110, 78), (20, 110, 88)]))
    check(gpu, session.result().mask, tumor.segment(ct.image, session.prompt, device="cpu").mask)


@pytest.mark.parametrize("keywords", [{}, {"sepia": True}, {"a_lines": 200}])
def test_lumen(gpu, keywords):
    frames = np.array(simulate.pullback(frames=12, size=256, **keywords).frames)
    options = {"pixel_size": 7 / 256, "polar": "a_lines" in keywords}
    for part in (np.s_[:], np.s_[::2]):
        expected = lumen.segment(frames[part], device="cpu", **options)
        result = lumen.segment(gpu.send(frames)[part], **options)
        assert_array_equal(result.radii_mm, expected.radii_mm)
        check(gpu, result.mask, expected.mask)


def test_strain(gpu):
    frames = np.array(simulate.rf(samples=600, lines=64, frames=3, radius=2).frames)
    sent = gpu.send(frames)
    expected = strain.track(*frames[:2], device="cuda")
    assert_allclose(expected.axial, strain.track(*frames[:2], device="cpu").axial, atol=0.01)
    for pair in (sent[:2], (frames[0], sent[1]), (sent[0], frames[1])):
        result = strain.track(*pair)
        check(gpu, result.axial_strain, expected.axial_strain)
        check(gpu, result.valid, expected.valid)
    regions = np.s_[250:350, 24:40], np.s_[:150, :]
    assert result.compare(*regions) == expected.compare(*regions)

    total = strain.follow(frames, device="cuda").total.axial
    check(gpu, strain.follow(sent).total.axial, total)
    # One buffer holds each frame in turn, as it would behind a scanner.
    buffer = gpu.send(frames[0])
    stream = strain.Stream(buffer)
    for frame in sent[1:]:
        buffer[...] = frame
        stream.push(buffer)
    check(gpu, stream.total().axial, total)


def test_maxflow(gpu):
    rng = np.random.default_rng(1)
    terminal, edges = rng.integers(-40, 41, (9, 33, 47)), rng.integers(0, 9, (3, 9, 33, 47), np.int32)
    expected = maxflow.solve_grid(terminal, edges, device="cpu")
    cut = maxflow.solve_grid(gpu.send(terminal), gpu.send(edges))
    assert cut.flow == expected.flow
    check(gpu, cut.object, expected.object)
    solver = maxflow.Solver(gpu.send(-terminal), gpu.send(edges))
    earlier = solver.solve()
    solver.set_terminal(gpu.send(terminal))
    check(gpu, solver.solve().object, expected.object)
    check(gpu, earlier.object, maxflow.solve_grid(-terminal, edges, device="cpu").object)


class Unordered:
    """A producer that fails to order its pending work before the consumer's stream."""

    def __init__(self, array, library):
        self.array, self.shape, self.ndim, self.library = array, array.shape, array.ndim, library
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream):
        return self.array.__dlpack__(stream=-1)

    def __array_namespace__(self):
        return self.library


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_call_waits_for_the_producers_stream(gpu, image, labels, dtype):
    def spots_after_a_late_write(wrap):
        source, target = gpu.send(image.astype(dtype)), gpu.send(np.zeros_like(image, dtype))
        # Loading a kernel and allocating would wait for the whole GPU, so both are done beforehand.
        gel.detect(target), gel.detect(source), gpu.fetch(source)
        with gpu.new_stream():
            target[...] = target
            gpu.fetch(target)
            is_idle = gpu.stall()
            target[...] = source
            assert not is_idle()
            result = gel.detect(wrap(target))
            gpu.fetch(target)
        return gpu.fetch(result.labels)

    assert_array_equal(spots_after_a_late_write(lambda array: array), labels)
    assert not spots_after_a_late_write(lambda array: Unordered(array, gpu.module)).any()


def test_a_result_is_not_reused_while_another_stream_reads_it(gpu, image, labels):
    biokern.release_memory()
    sent, other, kept = gpu.send(image), gpu.send(image[::-1].copy()), gpu.send(np.zeros_like(labels))
    gel.detect(other)
    result = gel.detect(sent).labels
    with gpu.new_stream():
        is_idle = gpu.stall()
        kept[...] = result
        assert not is_idle()
    del result
    gel.detect(other)
    while not is_idle():
        pass
    check(gpu, kept, labels)


def test_a_result_is_complete_on_any_stream(gpu):
    result = lumen.segment(gpu.send(simulate.pullback(frames=60).frames), pixel_size=7 / 704)
    with gpu.new_stream():
        pixels = gpu.fetch(result.mask.sum((1, 2)))
    assert_allclose(pixels * (7 / 704) ** 2, result.frames["area_mm2"], rtol=0.01)


def test_lifetimes_and_threads(gpu, image, labels):
    part = gel.detect(gpu.send(image)).labels[100:]
    biokern.release_memory()
    gc.collect()
    with ThreadPoolExecutor(4) as pool:
        flipped = list(pool.map(lambda _: gel.detect(gpu.send(image[::-1].copy())).labels, range(12)))
    check(gpu, part, labels[100:])
    for array in flipped:
        check(gpu, array, gel.detect(image[::-1], device="cpu").labels)


def test_no_memory_is_lost(image):
    cupy = pytest.importorskip("cupy")
    cupy.get_default_memory_pool().free_all_blocks()
    large = np.tile(image, (6, 6))
    free = []
    for _ in range(30):
        gel.detect(cupy.asarray(large))
        free.append(cupy.cuda.runtime.memGetInfo()[0])
    assert free[5] - free[-1] < 2 * large.nbytes


def bus_bytes(call, trace):
    """What the profiler sees copied to or from the host during a warm call, whichever library copies it."""
    torch = pytest.importorskip("torch")
    call()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
    profile.export_chrome_trace(str(trace))
    copies = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "gpu_memcpy"]
    return sum(event["args"]["bytes"] for event in copies if "HtoD" in event["name"] or "DtoH" in event["name"])


@pytest.mark.parametrize("method", ["gel", "gel with estimates", "tumor", "lumen", "strain", "maxflow"])
def test_images_stay_on_the_gpu(method, tmp_path):
    """The limits are shares of the input's bytes; docs/python.md names the parts that do cross."""
    gpu = Torch()
    if method.startswith("gel"):
        values = simulate.gel(size=2048).image.astype(np.float32)
        known = {"polarity": "dark", "spot_sigma": 5} if method == "gel" else {}
        run, limit = lambda array: gel.detect(array, **known), 0.08 if known else 0.16
    elif method == "tumor":
        ct = simulate.ct(size=512, slices=100)
        values, seeds = ct.image.astype(np.float32), gpu.send(np.zeros(ct.image.shape, np.uint8))
        for z, y, x, length in ct.prompt.strokes[0].runs:
            seeds[z, y, x : x + length] = 1
        run, limit = lambda array: tumor.segment(array, box=ct.prompt.box, seeds=seeds, spacing=ct.image.spacing), 0.04
    elif method == "lumen":
        values = simulate.pullback(frames=270).frames
        run, limit = lambda array: lumen.segment(array, pixel_size=0.01).mask, 0.08
    elif method == "strain":
        values = simulate.rf().frames
        run, limit = lambda array: strain.track(*array), 0.12
    else:
        values = np.random.default_rng(1).integers(0, 9, (4, 64, 128, 128), np.int32)
        values[0] -= 4
        run, limit = lambda array: maxflow.solve_grid(array[0], array[1:]), 0.001
    sent = gpu.send(values)
    trace = tmp_path / "trace.json"
    assert bus_bytes(lambda: gpu.fetch(sent), trace) == values.nbytes
    share = bus_bytes(lambda: run(sent), trace) / values.nbytes
    print(f"{method}: {share:.3%} of {values.nbytes} bytes")
    assert 0 < share < limit
