"""Real files as users would open them. Skipped without BIOKERN_DATA."""

import os
from pathlib import Path

import pytest

import biokern

from .user import record

pytestmark = pytest.mark.skipif("BIOKERN_DATA" not in os.environ, reason="BIOKERN_DATA is not set")
DATA = Path(os.environ.get("BIOKERN_DATA", ""))


def test_a_dicom_series(user, tmp_path):
    panel = user.open(DATA / "tumor/ircad-17/ct")
    user.viewer.dims.set_current_step(0, 20)
    user.drag((20, 130, 225), (20, 214, 349))
    user.drag((20, 172, 252), (20, 169, 308))
    user.screenshot("real-tumor")
    user.save(tmp_path)
    region = panel.regions[0]
    assert region.layer.data.sum() > 50_000
    assert (biokern.read(tmp_path / "mask.nii.gz")[region.box] == region.layer.data).all()


def test_a_folder_of_oct_frames(user, tmp_path):
    panel = user.open(DATA / "lumen/pullback/frames")
    user.set_option("pixel_size", "0.0067")
    user.screenshot("real-lumen")
    user.save(tmp_path)
    assert record(tmp_path)["summary"] == panel.result.summary


def test_a_scanned_gel(user, tmp_path):
    panel = user.open(DATA / "gel/plasma/swiss.tif")
    user.screenshot("real-gel")
    user.save(tmp_path)
    assert (biokern.read(tmp_path / "labels.tif") == panel.outlines.data).all()


def test_two_mat_files(user, tmp_path):
    user.open(DATA / "strain/phantom_large_pre.mat", DATA / "strain/phantom_large_post.mat")
    user.drag((850, 205), (1100, 285))
    user.press("Background")
    user.drag((850, 40), (1100, 120))
    user.screenshot("real-strain")
    user.save(tmp_path)
    assert f"{record(tmp_path)['summary']['strain_ratio']:.2f}" == user.facts["Strain ratio"]
