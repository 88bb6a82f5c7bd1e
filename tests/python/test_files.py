"""Format libraries inside a process that is not ours."""

import os
import subprocess
import sys

import numpy as np
import pytest

import biokern


def test_headers_keep_their_decimal_point_under_a_locale_of_commas(tmp_path):
    """Qt sets the locale of the whole process, so this is the viewer's situation in much of the world."""
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    script = """import biokern, locale, numpy
locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
for name in "a.nrrd", "a.mha":
    biokern.write(name, biokern.Image(numpy.ones((2, 3, 4)), spacing=(2.5, 0.75, 0.5)))
    assert biokern.read(name).spacing == (2.5, 0.75, 0.5)
assert locale.str(0.5) == "0,5"
"""
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"LOCPATH": str(tmp_path)}, check=True
    )
    assert biokern.read(tmp_path / "a.nrrd").spacing == biokern.read(tmp_path / "a.mha").spacing == (2.5, 0.75, 0.5)


def test_a_dicom_file_with_a_damaged_header_raises_each_time(tmp_path):
    biokern.write(tmp_path / "whole.dcm", np.ones((2, 8, 8), np.uint8))
    data = (tmp_path / "whole.dcm").read_bytes()
    # The pixels get an unknown type and no length.
    (tmp_path / "bad.dcm").write_bytes(
        data.replace(b"\x7f\x10\0OB\0\0\x80\0\0\0", b"\x7f\x10\0\xe0B\0\0\xff\xff\xff\xff")
    )
    for _ in range(3):
        with pytest.raises(ValueError, match="DICOM data is damaged"):
            biokern.read(tmp_path / "bad.dcm")
    assert biokern.read(tmp_path / "whole.dcm").shape == (2, 8, 8)


def test_reading_dicom_installs_no_signal_handler(tmp_path):
    biokern.write(tmp_path / "a.dcm", np.ones((2, 8, 8), np.uint8))
    program = """
import biokern, re, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
biokern.read("a.dcm")
caught = int(re.search(r"SigCgt:(.*)", open("/proc/self/status").read())[1], 16)
print(caught >> (signal.SIGABRT - 1) & 1, caught >> (signal.SIGINT - 1) & 1)
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split() == ["0", "1"]
