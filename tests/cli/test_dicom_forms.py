"""DICOM as scanners and archives vary it: several acquisitions, stray objects, tables and byte orders."""

import io
import json
import subprocess

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicom_files import instance, item, save, series
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

RNG = np.random.default_rng(6)
VOLUME = RNG.integers(-1000, 2000, (6, 12, 14), dtype=np.int16)
BYTES = RNG.integers(0, 256, (3, 5, 7), dtype=np.uint8)
SEGMENTATION = {"SOPClassUID": uid.SegmentationStorage, "Modality": "SEG", "SeriesInstanceUID": "1.2.9"}


def depths(first, step=2, count=6):
    return [(0, 0, first + step * z) for z in range(count)]


@pytest.mark.parametrize("shift", [0.5, 1, 4])
def test_acquisitions_that_overlap_are_separate_volumes(read, info, refused, tmp_path, shift):
    series(tmp_path / "s", VOLUME, depths(0), AcquisitionNumber=1, SliceThickness=2)
    series(tmp_path / "s", VOLUME + 1, depths(shift), prefix="g", AcquisitionNumber=2, SliceThickness=2)
    assert "2 acquisitions" in refused(tmp_path / "s", "--resample")
    for volume in 0, 1:
        np.testing.assert_array_equal(read(tmp_path / "s", "--volume", volume), VOLUME + volume)
    assert info(tmp_path / "s", "--volume", 1)["origin_mm"] == [0, 0, shift]


@pytest.mark.parametrize(
    "acquisition", [lambda z: z // 3, lambda z: z % 2, lambda z: z], ids=["steps", "passes", "each"]
)
def test_acquisitions_that_tile_the_patient_are_one_volume(read, tmp_path, acquisition):
    series(tmp_path / "s", VOLUME, AcquisitionNumber=acquisition, SliceThickness=2)
    np.testing.assert_array_equal(read(tmp_path / "s"), VOLUME)


def test_dimension_indices_say_which_volume_a_frame_is_in(read, tmp_path):
    order = [(1, 0), (0, 0), (0, 1), (1, 1), (1, 2), (0, 2)]
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])],
            FrameContentSequence=[item(DimensionIndexValues=[z + 1, time + 1])],
        )
        for time, z in order
    ]
    frames = np.stack([VOLUME[3 * time + z] for time, z in order])
    dataset = instance(frames, PerFrameFunctionalGroupsSequence=groups, ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "a")), VOLUME.reshape(2, 3, 12, 14))


def test_a_study_gives_its_scan_whatever_lies_beside_it(biokern, read, tmp_path):
    study = tmp_path / "study"
    study.mkdir()
    series(study / "ct", VOLUME, ImageType=["DERIVED", "MPR"])
    series(study / "ct", VOLUME[:1], orientation=(1, 0, 0, 0, 0, -1), prefix="key", ImageType=["DERIVED", "OTHER"])
    index = item(
        SOPClassUID=uid.MediaStorageDirectoryStorage, SOPInstanceUID="1.2", file_meta=pydicom.dataset.FileMetaDataset()
    )
    save(index, study / "DIRFILE", uid.ExplicitVRLittleEndian)
    save(instance(BYTES, BitsAllocated=1, BitsStored=1, HighBit=0, **SEGMENTATION), study / "outline")
    film = instance(BYTES, SeriesInstanceUID="1.2.8", PixelData=encapsulate([b"\0\0\1\xb3"]))
    save(film, study / "ct/film", uid.MPEG2MPML)
    Image.new("RGB", (30, 10)).save(study / "logo.jpg")
    np.testing.assert_array_equal(read(study), VOLUME)
    assert "key0 (reference image)" in biokern("info", study).stderr


def test_a_slice_that_cannot_be_read_is_never_left_out(refused, tmp_path):
    series(tmp_path / "s", VOLUME, ImageType=lambda z: ["ORIGINAL", "MOSAIC" if z == 5 else "M"])
    assert "mosaic" in refused(tmp_path / "s")


def test_two_pullbacks_in_a_series_are_listed(read, refused, tmp_path):
    (tmp_path / "s").mkdir()
    for number in 1, 2:
        save(instance(BYTES // number, InstanceNumber=number), tmp_path / f"s/{number}")
    assert refused(tmp_path / "s").count("3 frames") == 2
    np.testing.assert_array_equal(read(tmp_path / "s", "--series", 1), BYTES // 2)


def timed(seconds):
    return [item(FrameContentSequence=[item(FrameAcquisitionDateTime=moment)]) for moment in seconds]


@pytest.mark.parametrize(
    ("fields", "pitch"),
    [
        ({"FrameTime": 5}, 0.18),
        ({"FrameTimeVector": [0, 5, 5]}, 0.18),
        ({"CatheterRotationalRate": 200.0, "FrameTime": 33}, 0.18),
        (
            {"PerFrameFunctionalGroupsSequence": timed(["20191231235959.995", "20200101000000", "20200101000000.005"])},
            0.18,
        ),
        ({"FrameTime": 100}, None),
        ({"FrameTime": 33, "IVUSPullbackRate": 1}, 0.033),
    ],
)
def test_the_pitch_follows_from_the_motor_unless_the_time_is_for_playing(info, tmp_path, fields, pitch):
    path = save(instance(BYTES, **{"IVUSPullbackRate": 36, **fields}), tmp_path / "a")
    assert info(path)["spacing_mm"]["z"] == (pitch and pytest.approx(pitch, rel=1e-3))


def test_seams_padding_and_uneven_steps_survive_conversion(biokern, tmp_path):
    groups = [
        item(
            IntravascularOCTFrameContentSequence=[item(SeamLineIndex=i, NumberOfPaddedALines=2 - i)],
            IntravascularFrameContentSequence=[item(IntravascularLongitudinalDistance=step)],
        )
        for i, step in enumerate([0.0, 0.5, 0.125])
    ]
    fields = {"IVUSPullbackStartFrameNumber": 2, "IVUSPullbackStopFrameNumber": 3, "PixelIntensityRelationship": "LIN"}
    polar = {"SOPClassUID": "1.2.840.10008.5.1.4.1.1.14.2", "PerFrameFunctionalGroupsSequence": groups}
    biokern("convert", save(instance(BYTES, **polar, **fields), tmp_path / "a"), tmp_path / "b.dcm")
    written = pydicom.dcmread(tmp_path / "b.dcm")
    np.testing.assert_array_equal(written.pixel_array, BYTES)
    assert {name: written.get(name) for name in fields} == fields
    for own, given in zip(written.PerFrameFunctionalGroupsSequence, groups, strict=True):
        del own.IntravascularOCTFrameContentSequence[0].OCTZOffsetCorrection
        assert own == given


def test_the_largest_region_gives_the_scale(biokern, info, tmp_path):
    units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3}
    regions = [
        item(RegionLocationMaxX1=side, RegionLocationMaxY1=side, PhysicalDeltaX=cm, PhysicalDeltaY=cm, **units)
        for side, cm in ((2, 0.5), (4, 0.25))
    ]
    path = save(instance(BYTES, SequenceOfUltrasoundRegions=regions), tmp_path / "a")
    assert info(path)["spacing_mm"]["x"] == 2.5
    assert "different scales" in biokern("info", path).stderr


@pytest.mark.parametrize(("stated", "keep_rgb"), [("RGB", False), ("YBR_FULL_422", False), ("RGB", True)])
def test_a_jpeg_stream_says_what_its_colours_are(read, tmp_path, stated, keep_rgb):
    colours, stream = np.full((16, 16, 3), (200, 120, 30), np.uint8), io.BytesIO()
    Image.fromarray(colours).save(stream, "JPEG", quality=95, keep_rgb=keep_rgb)
    dataset = instance(colours, "RGB", PhotometricInterpretation=stated, PixelData=encapsulate([stream.getvalue()]))
    np.testing.assert_allclose(read(save(dataset, tmp_path / "a", uid.JPEGBaseline8Bit)).astype(int), colours, atol=3)


def test_a_modality_table_is_applied(read, tmp_path):
    table, entries = item(), np.arange(0, 60000, 600, dtype="<u2")
    table.add_new("LUTDescriptor", "SS", [100, -50, 16])
    table.add_new("LUTData", "OW", entries.tobytes())
    path = save(instance(VOLUME // 10, ModalityLUTSequence=[table]), tmp_path / "a")
    np.testing.assert_array_equal(read(path), entries[np.clip(VOLUME // 10 + 50, 0, 99)])


def test_float_pixels_are_read(read, tmp_path):
    values = (VOLUME[0] / 7).astype("<f4")
    dataset = instance(VOLUME[0], BitsAllocated=32, FloatPixelData=values.tobytes())
    del dataset.PixelData
    np.testing.assert_array_equal(read(save(dataset, tmp_path / "a")), values, strict=True)


def test_big_endian_bytes_may_be_swapped_as_words(read, tmp_path):
    dataset = instance(BYTES)
    dataset.add_new("PixelData", "OW", np.frombuffer(dataset.PixelData, "<u2").byteswap().tobytes())
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    pydicom.dcmwrite(tmp_path / "a", dataset, enforce_file_format=True)
    np.testing.assert_array_equal(read(tmp_path / "a"), BYTES)


def test_endless_nesting_is_refused(refused, tmp_path):
    (tmp_path / "a").write_bytes(
        bytes(128) + b"DICM" + b"\x08\0\x40\x11\xff\xff\xff\xff\xfe\xff\0\xe0\xff\xff\xff\xff" * 100_000
    )
    assert "nest too deeply" in refused(tmp_path / "a")


def assert_conforms(path):
    report = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
    assert "SCImage" in report
    assert "Error" not in report


@pytest.mark.parametrize(
    "values", [VOLUME, VOLUME[0], BYTES, np.stack([BYTES[0]] * 3, -1)], ids=["signed", "slice", "bytes", "colour"]
)
def test_what_we_write_conforms(biokern, tmp_path, values):
    source = tmp_path / ("a.png" if values.shape[-1] == 3 else "a.npy" if values is BYTES else "a.nrrd")
    np.save(source, values) if values is BYTES else sitk.WriteImage(
        sitk.GetImageFromArray(values, source.suffix == ".png"), source
    )
    biokern("convert", source, tmp_path / "a.dcm", "--spacing", "x=0.5,y=0.25,z=2")
    assert_conforms(tmp_path / "a.dcm")


def test_polar_oct_conforms_and_stays_polar(biokern, tmp_path):
    biokern("simulate", "pullback", "--frames", 3, "--size", 256, "--a-lines", 120, "-o", tmp_path / "p")
    assert_conforms(tmp_path / "p/pullback.dcm")
    biokern("lumen", tmp_path / "p/pullback.dcm", "--no-report", "-o", tmp_path / "out")
    assert json.loads((tmp_path / "out/contours.json").read_text())["polar"]


def test_a_picture_whose_white_is_zero_conforms(biokern, tmp_path):
    biokern("convert", save(instance(BYTES[0], "MONOCHROME1"), tmp_path / "a"), tmp_path / "b.dcm")
    assert_conforms(tmp_path / "b.dcm")
    assert pydicom.dcmread(tmp_path / "b.dcm").PhotometricInterpretation == "MONOCHROME1"


def test_a_list_too_long_for_its_type_is_written_whole(biokern, read, tmp_path):
    """The page numbers of 14,000 frames take more than 65,535 bytes."""
    values = (np.arange(14_000 * 30) % 251).astype(np.uint8).reshape(-1, 5, 6)
    np.save(tmp_path / "a.npy", values)
    biokern("convert", tmp_path / "a.npy", tmp_path / "a.dcm")
    np.testing.assert_array_equal(pydicom.dcmread(tmp_path / "a.dcm").pixel_array, values)
    np.testing.assert_array_equal(read(tmp_path / "a.dcm"), values)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_a_single_slice_keeps_its_place_in_itk(biokern, tmp_path, name):
    (path,) = series(tmp_path / "s", VOLUME[:1], [(5, -20, 30)], (0, 1, 0, 0, 0, -1))
    biokern("convert", path, tmp_path / name)
    np.testing.assert_allclose(
        sitk.ReadImage(tmp_path / name).TransformIndexToPhysicalPoint((5, 7, 0)), (5, -16, 26.5), atol=1e-5
    )
