"""DICOM files and series."""

import io
import shutil

import dicom_files
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicom_files import instance, item, save, series
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

RNG = np.random.default_rng(2)
VOLUME = RNG.integers(-1000, 2000, (6, 12, 14), dtype=np.int16)
FILM = RNG.integers(0, 256, (3, 12, 14, 3), dtype=np.uint8)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless])
@pytest.mark.parametrize(("values", "photometric"), [(VOLUME, "MONOCHROME2"), (FILM, "RGB")])
def test_lossless_encodings_give_identical_values(read, tmp_path, syntax, values, photometric):
    dataset = instance(values, photometric)
    if syntax.is_compressed:
        dataset.compress(syntax)
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "a", syntax)), values)


@pytest.mark.parametrize(("syntax", "form"), [(uid.JPEGBaseline8Bit, "JPEG"), (uid.JPEG2000Lossless, "JPEG2000")])
@pytest.mark.parametrize("fragments", [1, 3])
def test_compressed_frames_may_span_fragments(read, tmp_path, syntax, form, fragments):
    streams = [io.BytesIO() for _ in FILM]
    for frame, stream in zip(FILM, streams, strict=True):
        Image.fromarray(frame).save(stream, form, no_jp2=True, subsampling=0)
    dataset = instance(FILM, "YBR_FULL" if form == "JPEG" else "RGB")
    dataset.PixelData = encapsulate([stream.getvalue() for stream in streams], fragments, has_bot=False)
    expected = np.stack([Image.open(stream) for stream in streams])
    np.testing.assert_allclose(read(save(dataset, tmp_path / "a", syntax)).astype(int), expected, atol=2)


def test_planar_ybr_and_palette_become_rgb(read, tmp_path):
    ybr = convert_color_space(FILM, "RGB", "YBR_FULL")
    dataset = instance(ybr, "YBR_FULL", PlanarConfiguration=1, PixelData=ybr.transpose(0, 3, 1, 2).tobytes())
    np.testing.assert_allclose(read(save(dataset, tmp_path / "a")).astype(int), FILM, atol=2)

    palette = RNG.integers(0, 256, (3, 256), dtype=np.uint16)
    dataset = instance(FILM[..., 0], "PALETTE COLOR")
    for colour, levels in zip(("Red", "Green", "Blue"), palette, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", (levels * 257).tobytes())
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "b")), palette.T[FILM[..., 0]])


def test_only_the_stored_bits_count_and_monochrome1_is_kept(read, info, tmp_path):
    dataset = instance(VOLUME[0], "MONOCHROME1", 12, PixelData=(VOLUME[0] & 0x0FFF | 0x4000).tobytes())
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "a")), VOLUME[0])
    assert info(tmp_path / "a")["white_is_zero"]


def test_region_calibration_is_in_centimetres(info, tmp_path):
    region = item(PhysicalUnitsXDirection=3, PhysicalUnitsYDirection=3, PhysicalDeltaX=0.001, PhysicalDeltaY=0.002)
    dataset = instance(FILM, "RGB", SequenceOfUltrasoundRegions=[region])
    path = save(dataset, tmp_path / "a", uid.ImplicitVRLittleEndian)
    assert info(path)["spacing_mm"] == {"x": 0.01, "y": 0.02, "z": None}


def test_a_messy_folder_gives_its_series_in_order(biokern, read, info, tmp_path):
    folder = tmp_path / "study"
    paths = series(folder, VOLUME)
    series(
        folder,
        VOLUME[:1, :4],
        prefix="scout",
        SeriesInstanceUID="1.2.4",
        ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"],
    )
    shutil.copy(paths[2], folder / "z copy")
    (folder / "readme.txt").write_text("exported")
    np.testing.assert_array_equal(read(folder), VOLUME)
    assert info(folder)["spacing_mm"] == {"x": 0.8, "y": 0.5, "z": 2}
    assert info(folder)["origin_mm"] == [-10, 20, 5]
    warnings = biokern("info", folder).stderr
    assert all(words in warnings for words in ("readme.txt", "scout0 (localizer)", "z copy (duplicate)"))


def test_rescale_is_exact_per_slice_and_padding_is_left_out(read, info, tmp_path):
    volume = VOLUME.copy()
    volume[:, 0] = -3000
    series(tmp_path / "s", volume, RescaleSlope=lambda z: 0.3 + z, RescaleIntercept=-7.25)
    for path in (tmp_path / "s").iterdir():
        dataset = pydicom.dcmread(path)
        dataset.add_new("PixelPaddingValue", "SS", -3000)
        dataset.save_as(path)
    expected = (volume * (0.3 + np.arange(6))[:, None, None] - 7.25)[:, 1:]
    np.testing.assert_allclose(read(tmp_path / "s")[:, 1:], expected, rtol=1e-14)
    assert info(tmp_path / "s")["mean"] == pytest.approx(expected.mean())


def test_enhanced_files_use_their_functional_groups(read, info, tmp_path):
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[0.5, 0.8])],
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
    )
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, -3 * z])],
            PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=z)],
        )
        for z in range(6)
    ]
    dataset = instance(VOLUME, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=groups)
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "a")), (2 * VOLUME + np.arange(6)[:, None, None])[::-1])
    assert info(tmp_path / "a")["spacing_mm"] == {"x": 0.8, "y": 0.5, "z": 3}


def test_gantry_tilt_is_corrected_in_patient_space(biokern, tmp_path):
    down = np.array([0, np.cos(0.4), -np.sin(0.4)])
    positions = np.array([(3.0, 4.0, 2.0 * z) for z in range(6)])
    rows, columns = np.indices((12, 14))
    points = positions[:, None, None] + 0.5 * rows[..., None] * down + 0.8 * columns[..., None] * np.array([1, 0, 0])
    slope = np.array([100, 300, 200])
    series(tmp_path / "s", (points @ slope).round().astype(np.int16), positions, (1, 0, 0, *down))
    assert "tilt of 22.9 degrees" in biokern("convert", tmp_path / "s", tmp_path / "a.nii").stderr
    image = sitk.ReadImage(tmp_path / "a.nii")
    for point in points[:, 2:-2, 3].reshape(-1, 3):
        index = image.TransformPhysicalPointToContinuousIndex(point)
        assert image.EvaluateAtContinuousIndex([index[0], index[1], round(index[2])]) == pytest.approx(
            point @ slope, abs=1
        )


def test_a_missing_slice_is_refused_or_interpolated(read, refused, tmp_path):
    paths = series(tmp_path / "s", VOLUME)
    paths[3].unlink()
    message = refused(tmp_path / "s")
    assert "4 mm lie between slices 2 and 3" in message and "--resample" in message
    expected = VOLUME.astype(float)
    expected[3] = (expected[2] + expected[4]) / 2
    np.testing.assert_allclose(read(tmp_path / "s", "--resample"), expected)


def test_rounded_positions_are_not_uneven(info, tmp_path):
    series(tmp_path / "s", VOLUME, [(0, 0, round(0.625 * z, 1)) for z in range(6)])
    assert info(tmp_path / "s")["spacing_mm"]["z"] == pytest.approx(0.625, abs=0.01)


@pytest.mark.parametrize("other", [{"SeriesInstanceUID": "1.2.4"}, {"EchoNumbers": 2}])
def test_several_series_or_echoes_are_listed(read, refused, tmp_path, other):
    series(tmp_path / "s", VOLUME)
    series(tmp_path / "s", VOLUME[:4] + 1, prefix="g", **other)
    message = refused(tmp_path / "s")
    assert all(words in message for words in ("--series", "0: CT", "6 frames", "1: CT", "4 frames"))
    np.testing.assert_array_equal(read(tmp_path / "s", "--series", 1), VOLUME[:4] + 1)


def test_repeated_positions_are_volumes_only_if_all_repeat(read, refused, tmp_path):
    series(tmp_path / "s", VOLUME)
    later = series(tmp_path / "s", VOLUME + 1, prefix="g", InstanceNumber=lambda z: 100 + z)
    np.testing.assert_array_equal(read(tmp_path / "s", "--volume", 1), VOLUME + 1)
    for path in later[1:]:
        path.unlink()
    assert "same position" in refused(tmp_path / "s")


def test_an_odd_frame_is_named(refused, tmp_path):
    series(tmp_path / "s", VOLUME)
    series(tmp_path / "s", VOLUME[:1], [(0, 0, 99)], (0, 1, 0, 0, 0, 1), prefix="odd", InstanceNumber=9)
    assert "odd0 differs" in (message := refused(tmp_path / "s")) and "orientation" in message


def test_objects_without_pixels_and_unknown_compression_are_named(refused, tmp_path):
    plan = item(SOPClassUID=uid.RTPlanStorage, SOPInstanceUID="1.2.5", file_meta=pydicom.dataset.FileMetaDataset())
    assert "RT Plan" in refused(save(plan, tmp_path / "plan", uid.ExplicitVRLittleEndian))
    video = instance(FILM, "RGB", PixelData=encapsulate([b"\0\0\1\xb3" * 9]))
    assert "MPEG2" in refused(save(video, tmp_path / "video", uid.MPEG2MPML))


@pytest.mark.parametrize("name", ["a.dcm", "a.nii", "a.nrrd", "a.mha", "a.tif", "a.mat"])
def test_nothing_about_the_patient_is_copied(biokern, tmp_path, name):
    series(tmp_path / "s", VOLUME)
    biokern("convert", tmp_path / "s", tmp_path / name)
    written = (tmp_path / name).read_bytes() + biokern("info", tmp_path / "s").stdout.encode()
    assert not any(value.encode() in written for value in dicom_files.PATIENT.values())
