"""`tumor` with DICOM: segmentations out and in, structure sets, and SUV."""

import subprocess

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
from pydicom.dataset import Dataset
from pydicom.uid import PositronEmissionTomographyImageStorage, RTStructureSetStorage, generate_uid

STUDY, FRAME = generate_uid(), generate_uid()
BOX = "x=5:28,y=4:26,z=1:13"
Z, Y, X = np.indices((14, 29, 33))
BALL = np.hypot(np.hypot(X - 16, Y - 15), 1.5 * (Z - 7)) < 6.5


def item(**values):
    made = Dataset()
    for name, value in values.items():
        setattr(made, name, value)
    return made


def save(path, kind, **values):
    made = item(SOPClassUID=kind, SOPInstanceUID=generate_uid(), StudyInstanceUID=STUDY, **values)
    made.save_as(path, implicit_vr=True, little_endian=True, enforce_file_format=True)


def write_pet(folder, **changes):
    """The ball holds 20,000 Bq/mL, one half-life after 350 MBq went into 70 kg: an SUV of 8."""
    folder.mkdir()
    tracer = item(RadiopharmaceuticalStartTime="230000", RadionuclideTotalDose=350e6, RadionuclideHalfLife=6600)
    values = {
        "SpecificCharacterSet": "ISO_IR 100", "PatientName": "M\u00fcller^Test", "PatientID": "P17", "StudyID": "1",
        "StudyDate": "20200102", "StudyTime": "004000", "Modality": "PT", "SeriesInstanceUID": generate_uid(),
        "FrameOfReferenceUID": FRAME, "SeriesDate": "20200102", "SeriesTime": "005000", "PatientWeight": 70,
        "Units": "BQML", "DecayCorrection": "START", "CorrectedImage": ["DECY", "ATTN"], "RescaleIntercept": 0,
        "RescaleSlope": 10, "RadiopharmaceuticalInformationSequence": [tracer], "PixelSpacing": [4, 4],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "Rows": 29, "Columns": 33, "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2", "BitsAllocated": 16, "BitsStored": 16, "HighBit": 15,
        "PixelRepresentation": 0, **changes,
    }  # fmt: skip
    pixels = np.where(BALL, 2000, np.random.default_rng(1).integers(100, 300, BALL.shape)).astype("<u2")
    for z, plane in enumerate(pixels):
        place = {"ImagePositionPatient": [-50, 20, 6 * z - 300], "PixelData": plane.tobytes()}
        save(folder / f"{99 - z}.dcm", PositronEmissionTomographyImageStorage, **values, **place)
    return folder


@pytest.fixture(scope="module")
def pet(tmp_path_factory):
    return write_pet(tmp_path_factory.mktemp("pet") / "series")


def test_suv_follows_from_the_header_or_is_left_out(biokern, pet, tmp_path):
    (lesion,) = biokern.result("tumor", pet, "--box", BOX, "--no-report", out=tmp_path / "a")["summary"]["lesions"]
    assert (lesion["suv_max"], lesion["suv_peak"]) == pytest.approx((8, 8))
    assert lesion["suv_mean"] == pytest.approx(lesion["mean_intensity"] / 2500)
    assert not any(b"P17" in path.read_bytes() for path in (tmp_path / "a").glob("*.json"))
    unweighed = write_pet(tmp_path / "unweighed", PatientWeight=None)
    result = biokern.result("tumor", unweighed, "--box", BOX, "--no-report", out=tmp_path / "b")
    assert result["summary"]["lesions"][0]["suv_max"] is None
    assert any("no weight" in warning for warning in result["warnings"])


def test_a_segmentation_is_valid_and_reads_back(biokern, pet, tmp_path):
    words = ["--box", BOX, "--box", "x=0:7,y=22:29,z=0:5", "--no-report"]
    biokern("tumor", pet, *words, "-o", tmp_path / "plain")
    biokern("tumor", pet, *words, "--mask-format", "dicom-seg", "-o", tmp_path / "seg")
    path = tmp_path / "seg/mask.dcm"
    verdict = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace", check=False).stderr
    assert "Segmentation" in verdict
    assert "Error" not in verdict, verdict
    read = highdicom.seg.segread(path)
    assert (read.PatientName, read.StudyInstanceUID, read.FrameOfReferenceUID) == ("M\u00fcller^Test", STUDY, FRAME)
    uids = [pydicom.dcmread(pet / f"{99 - z}.dcm").SOPInstanceUID for z in range(14)]
    labels = read.get_pixels_by_source_instance(uids, combine_segments=True, assert_missing_frames_are_empty=True)
    assert np.array_equal(labels, np.asarray(nibabel.load(tmp_path / "plain/mask.nii.gz").dataobj).T)
    again = biokern.result("tumor", pet, *words[:2], "--truth", path, "--truth-label", 1, out=tmp_path / "again")
    assert again["summary"]["dice"] == 1
    assert "refers to DICOM images" in biokern.refusal(
        "tumor", tmp_path / "plain/mask.nii.gz", "--box", BOX, "--mask-format", "dicom-seg", "-o", tmp_path / "no"
    )


def test_a_structure_set_is_truth_or_seeds(biokern, pet, tmp_path):
    def square(low, high, z):
        corners = [(low, low), (high, low), (high, high), (low, high)]
        points = [value for x, y in corners for value in (4 * x - 50, 4 * y + 20, 6 * z - 300)]
        return item(ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=4, ContourData=points)

    # The second has 6x6 voxels on two slices, and a hole of 2x2 in one.
    contours = {1: [square(0.5, 27.5, 7)], 4: [square(12.5, 18.5, 6), square(12.5, 18.5, 7), square(14.5, 16.5, 7)]}
    save(
        path := tmp_path / "rs.dcm",
        RTStructureSetStorage,
        Modality="RTSTRUCT",
        StructureSetROISequence=[item(ROINumber=1, ROIName="Body"), item(ROINumber=4, ROIName="GTV")],
        ROIContourSequence=[item(ReferencedROINumber=n, ContourSequence=c) for n, c in contours.items()],
    )
    words = ["tumor", pet, "--box", BOX, "--no-report"]
    assert "1: Body, 4: GTV" in biokern.refusal(*words, "--truth", path, "-o", tmp_path / "out")
    chosen = ["--truth", path, "--truth-label", 4, "--seeds", path, "--seeds-label", 4]
    summary = biokern.result(*words, *chosen, out=tmp_path / "out")["summary"]
    assert summary["overlap"] == 1
    assert summary["dice"] == pytest.approx(2 * 68 / (68 + summary["lesions"][0]["voxels"]))


def test_a_real_structure_set_gives_its_published_mask(biokern, real_data, tmp_path):
    study = real_data / "study"
    words = ["tumor", study / "MR_T1/image", "--box", "x=23:127,y=27:135,z=10:45", "--no-report", "--truth"]
    drawn = biokern.result(*words, study / "MR_T1/mask", out=tmp_path)["summary"]["dice"]
    published = biokern.result(*words, study / "STS_001_MR_T1_mask.nii.gz", "--resample", out=tmp_path)["summary"][
        "dice"
    ]
    assert drawn == pytest.approx(published, abs=0.005)
    assert drawn > 0.8
