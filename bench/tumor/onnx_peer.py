"""The same network in ONNX Runtime on one thread: `onnx_peer.py WEIGHTS.bin int8|float INPUTS.npy ODDS.npy`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timing
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

HALVE, EXPAND = 1, 2


class Graph:
    """Reads a weights file into ONNX operators. Integer activations are doubled, so that they saturate alike."""

    def __init__(self, path: Path, *, integer: bool) -> None:
        self.data, self.integer = path.read_bytes()[20:], integer
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        *grid, layers, _ = self.take("<i4", 5).tolist()
        self.grid = [size for size in grid[::-1] if size > 1]
        self.rank = len(self.grid)
        self.unit = [self.constant(np.float32(0.5)), self.constant(np.uint8(0))]
        values = self.node("QuantizeLinear", "inputs", *self.unit) if integer else "inputs"
        skips = []
        for _ in range(layers):
            entry, inputs, outputs = self.take("<i4", 3).tolist()
            if entry == HALVE:
                skips.append(values)
                values = self.node("MaxPool", values, kernel_shape=[2] * self.rank, strides=[2] * self.rank)
            elif entry == EXPAND:
                values = self.expanded(values, skips.pop())
            values = self.convolved(values, inputs, outputs)
        if integer:
            values = self.node("DequantizeLinear", values, *self.unit)
        bias, weights = (self.take("<i4", count).astype("f4") / 256 for count in (1, outputs))
        self.odds = self.node(
            "Conv", values, self.constant(weights.reshape(1, -1, *[1] * self.rank)), self.constant(bias)
        )

    def take(self, dtype: str, count: int) -> NDArray[Any]:
        values = np.frombuffer(self.data, dtype, count)
        self.data = self.data[values.nbytes :]
        return values

    def constant(self, values: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, *inputs: str, **attributes: object) -> str:
        named: dict[str, Any] = attributes
        self.nodes.append(helper.make_node(operator, inputs, [name := f"node{len(self.nodes)}"], **named))
        return name

    def clipped(self, values: str) -> str:
        return self.node("Clip", values, self.constant(np.float32(0)), self.constant(np.float32(127)))

    def expanded(self, coarse: str, skip: str) -> str:
        scales = self.constant(np.array([1, 1, *[2] * self.rank], "f4"))
        fine = self.node(
            "Resize", coarse, "", scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
        )
        if self.integer:
            return self.node("QLinearAdd", fine, *self.unit, skip, *self.unit, *self.unit, domain="com.microsoft")
        return self.clipped(self.node("Add", fine, skip))

    def convolved(self, values: str, inputs: int, outputs: int) -> str:
        bias, scale = self.take("<i4", outputs), (self.take("<i4", outputs) / 2**22).astype("f4")
        weights = self.take("i1", outputs * 3**self.rank * inputs).reshape(outputs, *[3] * self.rank, inputs)
        weights, pads = np.moveaxis(weights, -1, 1), [1] * 2 * self.rank
        if self.integer:
            kernel = map(self.constant, (weights, scale, np.zeros(outputs, "i1")))
            return self.node("QLinearConv", values, *self.unit, *kernel, *self.unit, self.constant(2 * bias), pads=pads)
        kernel = map(self.constant, ((weights.T * scale).T.astype("f4"), (bias * scale).astype("f4")))
        return self.clipped(self.node("Conv", values, *kernel, pads=pads))

    def model(self) -> bytes:
        inputs = helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [1, 4, *self.grid])
        odds = helper.make_tensor_value_info(self.odds, TensorProto.FLOAT, [1, 1, *self.grid])
        graph = helper.make_graph(self.nodes, "tumor", [inputs], [odds], self.constants)
        sets = [helper.make_opsetid("", 19), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=sets, ir_version=9).SerializeToString())


network = Graph(Path(sys.argv[1]), integer=sys.argv[2] == "int8")
options = onnxruntime.SessionOptions()
options.log_severity_level = 3
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(network.model(), options, providers=["CPUExecutionProvider"])
feed = {"inputs": np.ascontiguousarray(np.load(sys.argv[3]).T.reshape(1, 4, *network.grid), "f4")}
np.save(sys.argv[4], session.run(None, feed)[0].reshape(1, -1))
timing.report(lambda: session.run(None, feed))
