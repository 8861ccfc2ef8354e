"""A copy's info in the form that Gymnasium stacks into numeric arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def with_arrays(info: dict[str, Any]) -> dict[str, Any]:
    """Gymnasium would keep each list whole, in an array of objects."""
    converted = dict(info)
    for key, value in info.items():
        if isinstance(value, dict):
            converted[key] = with_arrays(value)
        elif isinstance(value, list):
            converted[key] = to_array(value)
    return converted


def to_array(value: Any) -> NDArray[Any]:
    """A C struct becomes a record, so that `foes[1]["x"]` and `foes["x"]` both work."""
    if isinstance(value, dict):
        members = {name: to_array(member) for name, member in value.items()}
        fields = [(name, member.dtype, member.shape) for name, member in members.items()]
        return np.array(tuple(members.values()), fields)
    if isinstance(value, list) and isinstance(value[0], list | dict):
        return np.stack([to_array(each) for each in value])
    return np.array(value)
