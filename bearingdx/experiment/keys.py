"""The names under which results are stored."""

import hashlib
import inspect
import json
import re
from functools import partial
from typing import Any


def make_key(name: str, values: Any) -> str:
    """A file name that begins with `name` and is unique to `values`."""
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9_]', '', name)}-{digest[:16]}"


def describe(code: Any) -> Any:
    """What tells a user's function, class or estimator from every other, and from its own edits."""
    if isinstance(code, partial):
        return describe([code.func, code.args, sorted(code.keywords.items())])
    if isinstance(code, list | tuple):
        return [describe(part) for part in code]
    if isinstance(code, type):
        own = [v for v in vars(code).values() if inspect.isfunction(v)]
        return [code.__name__, *map(describe, own)]
    if inspect.isfunction(code):
        held = [cell.cell_contents for cell in code.__closure__ or ()]
        values = [v for v in [*held, *(code.__defaults__ or ())] if not callable(v)]
        try:
            return [inspect.getsource(code).split(), describe(values)]
        except OSError:  # typed at a prompt
            body = code.__code__
            return describe([body.co_code, body.co_names, body.co_consts, values])
    if hasattr(code, "states"):
        return describe([code.name, code.states, code.read])
    if hasattr(code, "get_params"):
        return [type(code).__name__, describe(sorted(code.get_params(deep=False).items()))]
    return re.sub(r" at 0x\w+", "", repr(code))
