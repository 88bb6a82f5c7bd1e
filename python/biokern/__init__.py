"""Five published biomedical methods on tuned CPU and CUDA back ends. For research use only.

Arrays, points, boxes and spacings are in NumPy's order: (z, y, x). Options are keywords named as the flags are.
"""

from biokern import _core, align, cgra, gel, lumen, maxflow, simulate, strain, tumor
from biokern._call import release_memory
from biokern._commands import run
from biokern._files import Mesh, Record, read, read_labels, read_sequences, write, write_csv, write_fasta
from biokern._image import Header, Image
from biokern._warnings import BiokernWarning

__version__: str = _core.version()
__all__ = [
    "BiokernWarning",
    "Header",
    "Image",
    "Mesh",
    "Record",
    "align",
    "cgra",
    "gel",
    "gpu_count",
    "lumen",
    "maxflow",
    "read",
    "read_labels",
    "read_sequences",
    "release_memory",
    "run",
    "simulate",
    "strain",
    "tumor",
    "write",
    "write_csv",
    "write_fasta",
]


def gpu_count() -> int:
    """The number of GPUs that this build can use."""
    return _core.gpu_count()
