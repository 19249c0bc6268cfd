"""Every public name of ``signal`` says what it takes and what it gives."""

import inspect
import re

import pytest

from bearingdx import signal

PUBLIC = {name: getattr(signal, name) for name in signal.__all__}
CLASSES = [thing for thing in PUBLIC.values() if inspect.isclass(thing)]
FUNCTIONS = [thing for thing in PUBLIC.values() if inspect.isfunction(thing)] + [
    method
    for owner in CLASSES
    for name, method in vars(owner).items()
    if inspect.isfunction(method) and not name.startswith("_")
]


def described(thing):
    entries = re.findall(r"(?m)^([\w, ]+) : ", inspect.getdoc(thing))
    return {name for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)
def test_a_function_describes_its_parameters_and_its_result(function):
    assert set(inspect.signature(function).parameters) - {"self"} <= described(function)
    assert "Returns\n-------" in inspect.getdoc(function)


@pytest.mark.parametrize("owner", CLASSES, ids=lambda owner: owner.__name__)
def test_a_class_describes_its_fields(owner):
    internal = {"spectra", "score", "view"}
    assert set(inspect.signature(owner).parameters) - internal <= described(owner)


def test_the_api_page_is_told_of_each_table_and_each_bearing():
    tables = [name for name, thing in PUBLIC.items() if isinstance(thing, dict)]
    assert re.findall(r"\.\. data:: (\w+)", signal.__doc__) == tables
    assert all(name in signal.__doc__ for name in signal.BEARINGS)
