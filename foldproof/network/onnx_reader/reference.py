"""Run a graph in its own floats, by ONNX's reference runtime. Importing that takes a while."""

from typing import Any

import numpy as np
from onnx import ModelProto
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun


class BatchNormalization(OpRun):
    """In opsets 9 to 13 the runtime's own mixes in the statistics of the batch, as in training."""

    def _run(self, x: Any, *numbers: Any, epsilon: float = 1e-5, **_: Any) -> tuple[Any]:
        scale, bias, mean, variance = (
            a.reshape(a.shape + (1,) * (x.ndim - 1 - a.ndim)) for a in numbers
        )
        return (((x - mean) / np.sqrt(variance + epsilon) * scale + bias).astype(x.dtype),)


def outputs_of(model: ModelProto, inputs: dict[str, Any]) -> Any:
    return ReferenceEvaluator(model, new_ops=[BatchNormalization]).run(None, inputs)
