"""The keywords of each function, for type checkers. scripts/python_stubs.py writes this from the extension."""

from collections.abc import Sequence
from typing import Literal

from biokern._types import Box, Common, Line, Numbers, PathLike, Range, Spacing


class Read(Common, total=False):
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    resample: bool | None
    spacing: Spacing | None
    max_pixels: int | None


class Detect(Common, total=False):
    method: Literal["default", "paper"] | None
    polarity: Literal["auto", "dark", "bright"] | None
    spot_sigma: float | None
    threshold: float | None
    fit: bool | None
    region: Box | None
    white: float | None
    max_nesting: int | None
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    resample: bool | None
    spacing: Spacing | None
    max_pixels: int | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Compare(Common, total=False):
    normalisation: Literal["auto", "median", "total", "standard"] | None
    test: Literal["moderated", "welch"] | None
    max_q: float | None
    min_fold_change: float | None
    polarity: Literal["auto", "dark", "bright"] | None
    spot_sigma: float | None
    threshold: float | None
    region: Box | None
    white: float | None
    max_nesting: int | None
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    resample: bool | None
    spacing: Spacing | None
    max_pixels: int | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Tumor(Common, total=False):
    box: Box | Sequence[Box] | None
    seeds_label: int | None
    stroke: Line | Sequence[Line] | None
    background: Line | Sequence[Line] | None
    stroke_width: float | None
    diameter: Line | Sequence[Line] | None
    point: PathLike | Sequence[PathLike] | None
    box_mm: PathLike | Sequence[PathLike] | None
    markups: PathLike | Sequence[PathLike] | None
    method: Literal["default", "paper"] | None
    preset: Literal["liver", "brain"] | None
    region_weight: float | None
    box_weight: float | None
    sigma: float | None
    blur: float | None
    neighbours: int | None
    padding: float | None
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    resample: bool | None
    max_pixels: int | None
    max_nesting: int | None
    truth: PathLike | None
    truth_label: int | None
    baseline: PathLike | None
    baseline_image: PathLike | None
    node: PathLike | Sequence[PathLike] | None
    mask_format: Literal["nifti", "nrrd", "dicom-seg"] | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class TumorMarks(Common, total=False):
    box: Box | Sequence[Box] | None
    seeds: PathLike | None
    seeds_label: int | None
    stroke: Line | Sequence[Line] | None
    background: Line | Sequence[Line] | None
    stroke_width: float | None
    diameter: Line | Sequence[Line] | None
    prompt: PathLike | None
    point: PathLike | Sequence[PathLike] | None
    box_mm: PathLike | Sequence[PathLike] | None
    markups: PathLike | Sequence[PathLike] | None


class TumorMethod(Common, total=False):
    method: Literal["default", "paper"] | None
    preset: Literal["liver", "brain"] | None
    region_weight: float | None
    box_weight: float | None
    sigma: float | None
    blur: float | None
    neighbours: int | None
    padding: float | None


class Session(Common, total=False):
    box: Box | Sequence[Box] | None
    seeds_label: int | None
    stroke: Line | Sequence[Line] | None
    background: Line | Sequence[Line] | None
    stroke_width: float | None
    diameter: Line | Sequence[Line] | None
    point: PathLike | Sequence[PathLike] | None
    box_mm: PathLike | Sequence[PathLike] | None
    markups: PathLike | Sequence[PathLike] | None
    method: Literal["default", "paper"] | None
    preset: Literal["liver", "brain"] | None
    region_weight: float | None
    box_weight: float | None
    sigma: float | None
    blur: float | None
    neighbours: int | None
    padding: float | None
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    resample: bool | None
    max_pixels: int | None
    max_nesting: int | None


class Solve(Common, total=False):
    verify: bool | None


class Dimacs(Common, total=False):
    shape: Numbers | None
    cut: PathLike | None
    max_nodes: int | None
    verify: bool | None
    output: PathLike | None
    identifiable: bool | None


class Lumen(Common, total=False):
    method: Literal["default", "paper"] | None
    pixel_size: float | None
    frame_pitch: float | None
    centre: Numbers | None
    sheath_radius: float | None
    independent_frames: bool | None
    stent: bool | None
    strut_thickness: float | None
    pin: Numbers | Sequence[Numbers] | None
    exclude: Range | int | Sequence[Range | int] | None
    accept: Range | int | Sequence[Range | int] | None
    reference: Range | int | Sequence[Range | int] | None
    frames: Range | None
    baseline: PathLike | None
    cut_angle: int | None
    polar: bool | None
    log_compress: bool | None
    variable: PathLike | None
    series: int | None
    volume: int | None
    palette: Literal["auto", "colours", "indices"] | None
    max_pixels: int | None
    max_nesting: int | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Track(Common, total=False):
    method: Literal["default", "paper"] | None
    estimator: Literal["coupled", "quadratic", "parabolic"] | None
    kernel: Numbers | None
    step: Numbers | None
    search: Numbers | None
    warps: int | None
    refine: Literal["auto", "global", "windows"] | None
    level: float | None
    min_correlation: float | None
    strain_window: int | None
    sampling_rate: float | None
    pitch: float | None
    sector_angle: float | None
    apex_distance: float | None
    sound_speed: float | None
    target: Box | None
    background: Box | None
    frames: Range | None
    max_gap: int | None
    variable: PathLike | None
    axes: PathLike | None
    raw_shape: PathLike | None
    raw_type: (
        Literal[
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ]
        | None
    )
    raw_offset: int | None
    demodulation_frequency: float | None
    iq: Literal["auto", "baseband", "conjugate", "modulated"] | None
    max_pixels: int | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Follow(Common, total=False):
    method: Literal["default", "paper"] | None
    estimator: Literal["coupled", "quadratic", "parabolic"] | None
    kernel: Numbers | None
    step: Numbers | None
    search: Numbers | None
    warps: int | None
    refine: Literal["auto", "global", "windows"] | None
    level: float | None
    min_correlation: float | None
    strain_window: int | None
    sampling_rate: float | None
    pitch: float | None
    sector_angle: float | None
    apex_distance: float | None
    sound_speed: float | None
    target: Box | None
    background: Box | None
    variable: PathLike | None
    axes: PathLike | None
    raw_shape: PathLike | None
    raw_type: (
        Literal[
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ]
        | None
    )
    raw_offset: int | None
    demodulation_frequency: float | None
    iq: Literal["auto", "baseband", "conjugate", "modulated"] | None
    max_pixels: int | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class ReadRf(Common, total=False):
    variable: PathLike | None
    axes: PathLike | None
    raw_shape: PathLike | None
    raw_type: (
        Literal[
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ]
        | None
    )
    raw_offset: int | None
    demodulation_frequency: float | None
    iq: Literal["auto", "baseband", "conjugate", "modulated"] | None
    max_pixels: int | None
    sampling_rate: float | None


class Stream(Common, total=False):
    method: Literal["default", "paper"] | None
    estimator: Literal["coupled", "quadratic", "parabolic"] | None
    kernel: Numbers | None
    step: Numbers | None
    search: Numbers | None
    warps: int | None
    refine: Literal["auto", "global", "windows"] | None
    level: float | None
    min_correlation: float | None
    strain_window: int | None
    sampling_rate: float | None
    pitch: float | None
    sector_angle: float | None
    apex_distance: float | None
    sound_speed: float | None
    variable: PathLike | None
    axes: PathLike | None
    raw_shape: PathLike | None
    raw_type: (
        Literal[
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ]
        | None
    )
    raw_offset: int | None
    demodulation_frequency: float | None
    iq: Literal["auto", "baseband", "conjugate", "modulated"] | None
    max_pixels: int | None


class Align(Common, total=False):
    paired: bool | None
    match: float | None
    mismatch: float | None
    matrix: PathLike | None
    gap_open: float | None
    gap_extend: float | None
    end_gaps: PathLike | None
    end_gap_open: float | None
    end_gap_extend: float | None
    unknown_as: PathLike | None
    score_only: bool | None
    method: Literal["default", "paper"] | None
    strategy: Literal["auto", "lanes", "window", "band", "wavefront"] | None
    mode: Literal["global", "local"] | None
    ambiguity: Literal["auto", "iupac", "literal"] | None
    strand: Literal["plus", "both"] | None
    top: int | None
    min_score: float | None
    min_identity: float | None


class Cgra(Common, total=False):
    max_nesting: int | None
    seed: int | None
    jitter: int | None
    ignore_placement: bool | None
    place_moves: int | None
    max_nodes: int | None
    max_words: int | None
    max_cycles: int | None
    allow_hazards: bool | None
    trace: Literal["perfetto", "vcd", "memory"] | Sequence[Literal["perfetto", "vcd", "memory"]] | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Nw(Common, total=False):
    mapping: Literal["serial", "wavefront", "window"] | None
    window: int | None
    tile: int | None
    match: int | None
    mismatch: int | None
    gap: int | None
    gap_open: int | None
    gap_extend: int | None
    method: Literal["default", "paper"] | None
    matrix: PathLike | None
    max_nesting: int | None
    seed: int | None
    jitter: int | None
    ignore_placement: bool | None
    place_moves: int | None
    max_nodes: int | None
    max_words: int | None
    max_cycles: int | None
    allow_hazards: bool | None
    trace: Literal["perfetto", "vcd", "memory"] | Sequence[Literal["perfetto", "vcd", "memory"]] | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class Sweep(Common, total=False):
    max_nesting: int | None
    seed: int | None
    jitter: int | None
    ignore_placement: bool | None
    place_moves: int | None
    max_nodes: int | None
    max_words: int | None
    max_cycles: int | None
    allow_hazards: bool | None
    output: PathLike | None
    no_report: bool | None
    identifiable: bool | None


class SimulateGel(Common, total=False):
    size: int | None
    spots: int | None
    spot_sigma: float | None
    noise: float | None
    artefacts: bool | None
    seed: int | None
    output: PathLike | None
    identifiable: bool | None


class SimulateCt(Common, total=False):
    size: int | None
    slices: int | None
    slice_step: float | None
    diameter: float | None
    contrast: float | None
    noise: float | None
    seed: int | None
    output: PathLike | None
    identifiable: bool | None


class SimulatePullback(Common, total=False):
    seed: int | None
    frames: int | None
    size: int | None
    field: float | None
    frame_pitch: float | None
    radius: float | None
    stenosis: float | None
    eccentricity: float | None
    blood: float | None
    struts: int | None
    branches: int | None
    branch_width: float | None
    guide_frames: int | None
    a_lines: int | None
    stent_share: float | None
    output: PathLike | None
    identifiable: bool | None


class SimulateRf(Common, total=False):
    seed: int | None
    samples: int | None
    lines: int | None
    frames: int | None
    compression: float | None
    radius: float | None
    stiffness_ratio: float | None
    axial_shift: float | None
    lateral_shift: float | None
    rotation: float | None
    tilt: float | None
    snr: float | None
    output: PathLike | None
    identifiable: bool | None


class SimulateSequences(Common, total=False):
    pairs: int | None
    length: int | None
    alphabet: Literal["dna", "protein"] | None
    substitution_rate: float | None
    gap_rate: float | None
    mean_gap_length: float | None
    seed: int | None
    output: PathLike | None
    identifiable: bool | None
