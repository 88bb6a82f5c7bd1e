"""Small DICOM files, written with pydicom."""

import numpy as np
from pydicom import Dataset, uid

PATIENT = {"PatientName": "Zq^Placeholder", "PatientID": "ZQ7731", "StudyDate": "19990817"}


def item(**fields):
    dataset = Dataset()
    for name, value in fields.items():
        setattr(dataset, name, value)
    return dataset


def instance(values, photometric="MONOCHROME2", bits=None, **fields):
    dataset = item(SOPClassUID=uid.CTImageStorage, Modality="CT", SeriesInstanceUID="1.2.3", **PATIENT)
    dataset.set_pixel_data(values, photometric, bits or values.itemsize * 8)
    dataset.update(item(**fields))
    return dataset


def save(dataset, path, syntax=None):
    if syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path, enforce_file_format=True)
    return path


def series(folder, volume, positions=None, orientation=(1, 0, 0, 0, 1, 0), prefix="f", **fields):
    """One file a slice, with names and instance numbers that do not follow the positions."""
    folder.mkdir(exist_ok=True)
    order = np.random.default_rng(0).permutation(len(volume))
    paths = []
    for z, values in enumerate(volume):
        own = {name: value(z) if callable(value) else value for name, value in fields.items()}
        position = positions[z] if positions is not None else (-10, 20, 5 + 2 * z)
        geometry = {
            "ImagePositionPatient": [f"{value:.6f}" for value in position],
            "ImageOrientationPatient": [f"{value:.8f}" for value in orientation],
            "PixelSpacing": [0.5, 0.8],
            "InstanceNumber": int(order[z]),
        }
        paths.append(save(instance(values, **geometry | own), folder / f"{prefix}{order[z]}"))
    return paths
