"""The bodies of TF Serving's REST requests and responses."""

import base64
import itertools
import json
from typing import Any, NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.server.interface import DEFAULT, Spec
from weam_tf.server.signatures import Columns, Served, Signature

TYPES = {"string": "DT_STRING", "float32": "DT_FLOAT", "int32": "DT_INT32", "bool": "DT_BOOL"}


class Call(NamedTuple):
    """One checked prediction request."""

    signature: Signature
    inputs: Columns
    by_row: bool  # whether it came as `instances`

    @property
    def size(self) -> int:
        """The number of rows in the request."""
        return len(next(iter(self.inputs.values())))


def parsed(body: bytes, served: Served, signature: Signature | None = None) -> Call:
    """Parse and check a request's body. Without `signature`, the one that it names is used."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"JSON Parse error: {str(error)[:200]}") from None
    if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
        raise InputError("The body must be an object with either 'instances' or 'inputs'.")
    name = request.get("signature_name") or DEFAULT
    if not isinstance(name, str) or name not in served.signatures:
        raise InputError(f"signature_name must be one of {', '.join(served.signatures)}.")
    signature = signature or served.signatures[name]
    by_row = "instances" in request
    given = _of_rows(request["instances"], signature) if by_row else request["inputs"]
    return Call(signature, _checked(given, signature), by_row)


def _of_rows(rows: Any, signature: Signature) -> Any:
    if not isinstance(rows, list) or not any(map(_is_named, rows)):
        return rows
    if not all(_is_named(row) and row.keys() == signature.inputs.keys() for row in rows):
        raise InputError(f"Each instance must have the inputs {', '.join(signature.inputs)}.")
    return {name: [row[name] for row in rows] for name in signature.inputs}


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() != {"b64"}


def _checked(given: Any, signature: Signature) -> Columns:
    names = list(signature.inputs)
    given = given if _is_named(given) else {names[0]: given}
    if given.keys() != set(names):
        raise InputError(f"This signature takes the inputs {', '.join(names)}.")
    if not all(isinstance(column, list) and column for column in given.values()):
        raise InputError("Each input must be a list that is not empty.")
    if len(set(map(len, given.values()))) > 1:
        raise InputError("The inputs must be lists of one length.")
    return {
        name: list(map(_text, given[name])) if spec.dtype == "string" else _ids(given[name])
        for name, spec in signature.inputs.items()
    }


def _text(value: Any) -> str:
    try:
        if isinstance(value, str):
            return value.encode().decode()  # JSON can hold half of a surrogate pair
        return _from_base64(value["b64"]).decode(errors="replace")
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            "Each text must be a string of Unicode, or an object with 'b64'."
        ) from None


def _from_base64(encoded: str) -> bytes:
    """As in TF Serving, the padding is optional and white space is ignored."""
    digits = b"".join(encoded.encode("ascii").split())
    padding = b"" if digits.endswith(b"=") else b"=" * (-len(digits) % 4)
    return base64.b64decode(digits + padding, validate=True)


def _ids(rows: list[Any]) -> list[list[int]]:
    if not all(isinstance(row, list) and row and len(row) == len(rows[0]) for row in rows):
        raise InputError("The ids must be lists of one length, padded with 0.")
    distinct_types = set(map(type, itertools.chain(*rows)))
    if distinct_types != {int} or max(map(abs, set().union(*rows))) >= 2**31:
        raise InputError("Each id must be a whole number of 32 bits.")
    return rows


def response(call: Call, outputs: Columns) -> dict[str, Any]:
    """Return the response's body, by row or by column as the request was. Matrices are padded."""
    for name, spec in call.signature.outputs.items():
        if spec.rank == 2:  # an Answerer's rows are as long as they need to be
            width, zero = max(map(len, outputs[name])), 0.0 if spec.dtype == "float32" else 0
            outputs[name] = [row + [zero] * (width - len(row)) for row in outputs[name]]
    if not call.by_row:
        return {"outputs": outputs}
    rows = zip(*outputs.values(), strict=True)
    return {"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]}


def status(served: Served) -> dict[str, Any]:
    """Return the body of TF Serving's model status response."""
    state = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    return {"model_version_status": [{"version": str(served.version), **state}]}


def metadata(served: Served, name: str) -> dict[str, Any]:
    """Return the body of TF Serving's model metadata response, which lists the signatures."""
    definitions = {
        key: {
            "inputs": {name: _tensor(name, x) for name, x in signature.inputs.items()},
            "outputs": {name: _tensor(name, x) for name, x in signature.outputs.items()},
            "method_name": "tensorflow/serving/predict",
        }
        for key, signature in served.signatures.items()
    }
    return {
        "model_spec": {"name": name, "signature_name": "", "version": str(served.version)},
        "metadata": {"signature_def": {"signature_def": definitions}},
    }


def _tensor(name: str, spec: Spec) -> dict[str, Any]:
    shape = {"dim": [{"size": "-1", "name": ""}] * spec.rank, "unknown_rank": False}
    return {"dtype": TYPES[spec.dtype], "tensor_shape": shape, "name": f"{name}:0"}
