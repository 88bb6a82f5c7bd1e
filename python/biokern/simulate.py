"""Seeded phantoms with their truth: what ``biokern simulate`` writes."""

from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._call import Call
from biokern._files import Record, image_from
from biokern._image import Header, Image
from biokern._options import takes
from biokern._prompts import Prompt, prompt_from
from biokern._types import Table
from biokern.gel import Sample
from biokern.keywords import SimulateCt, SimulateGel, SimulatePullback, SimulateRf, SimulateSequences

__all__ = [
    "Ct",
    "Gel",
    "GelStudy",
    "Pullback",
    "Rf",
    "Sequences",
    "ct",
    "gel",
    "gel_study",
    "pullback",
    "rf",
    "sequences",
]


class Gel(NamedTuple):
    """16-bit counts with dark spots, and the columns of truth.csv."""

    image: Image
    truth: Table


class GelStudy(NamedTuple):
    """The groups "control" and "treated", and the spots of the first gel with their `log2_fold_change`."""

    samples: list[Sample]
    truth: Table


class Ct(NamedTuple):
    """Hounsfield units, 1 on the tumour, and a box with a stroke on the middle slice."""

    image: Image
    truth: Image
    prompt: Prompt


class Pullback(NamedTuple):
    """The frames, 1 inside the true lumen, and the columns of truth.csv."""

    frames: Image
    lumen: Image
    truth: Table


class Rf(NamedTuple):
    """RF as [frame, sample, line], and each pixel's true motion by the last frame, in samples and lines."""

    frames: Image
    axial: NDArray[np.float32]
    lateral: NDArray[np.float32]


class Sequences(NamedTuple):
    """Each query has a mutated copy as its target. `truth` holds the edits as they happened, as CIGARs."""

    queries: list[Record]
    targets: list[Record]
    truth: list[str]


@takes("SimulateGel")
def gel(**keywords: Unpack[SimulateGel]) -> Gel:
    """A 2-D gel with an uneven background, noise, streaks and dust.

    Parameters
    ----------
    **keywords
    """
    with Call(keywords) as call:
        fields = _core.simulate_gel(call.worker, call.options)
    (scan,) = fields["scans"]
    return Gel(image_from(scan["image"]), fields["truth"])


@takes("SimulateGel")
def gel_study(replicates: int = 3, **keywords: Unpack[SimulateGel]) -> GelStudy:
    """Two groups of bent and shifted gels, in which one spot in ten doubles or halves.

    Parameters
    ----------
    replicates
        Gels in each group.
    **keywords
    """
    with Call({**keywords, "replicates": replicates}) as call:
        fields = _core.simulate_gel(call.worker, call.options)
    samples = [Sample(image_from(scan["image"]), scan["group"], scan["name"]) for scan in fields["scans"]]
    return GelStudy(samples, fields["truth"])


@takes("SimulateCt")
def ct(**keywords: Unpack[SimulateCt]) -> Ct:
    """A contrast CT of the upper abdomen with one liver tumour.

    Parameters
    ----------
    **keywords
    """
    with Call(keywords) as call:
        fields = _core.simulate_ct(call.worker, call.options)
    return Ct(image_from(fields["image"]), image_from(fields["truth"]), prompt_from(fields["prompt"]))


@takes("SimulatePullback")
def pullback(*, sepia: bool = False, **keywords: Unpack[SimulatePullback]) -> Pullback:
    """An OCT pullback through a narrowed vessel.

    Parameters
    ----------
    sepia
        Colour the frames and burn in marks, as a console does.
    **keywords
    """
    with Call({**keywords, "sepia": sepia}) as call:
        fields = _core.simulate_pullback(call.worker, call.options)
    frames = image_from(fields["frames"])
    return Pullback(frames, Image(fields["lumen"], header=frames.header.grid()), fields["truth"])


@takes("SimulateRf")
def rf(**keywords: Unpack[SimulateRf]) -> Rf:
    """RF frames of a compressed block with a round, stiff inclusion.

    Parameters
    ----------
    **keywords
    """
    with Call(keywords) as call:
        fields = _core.simulate_rf(call.worker, call.options)
    frames = Image(fields["frames"], header=Header(format="RF", spacing=fields["spacing"]))
    return Rf(frames, fields["axial"], fields["lateral"])


@takes("SimulateSequences")
def sequences(**keywords: Unpack[SimulateSequences]) -> Sequences:
    """Pairs of related sequences.

    Parameters
    ----------
    **keywords
    """
    with Call(keywords) as call:
        fields = _core.simulate_sequences(call.worker, call.options)
    queries, targets = ([Record(*pair) for pair in fields[side]] for side in ("queries", "targets"))
    return Sequences(queries, targets, fields["truth"])
