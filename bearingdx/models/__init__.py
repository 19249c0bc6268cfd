"""The networks, one to a file, and the layers that they share.

Importing this package loads no torch: a network's module is imported when its class is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bearingdx.errors import check_choice
from bearingdx.models.index import REGISTRY, packaged

if TYPE_CHECKING:
    from bearingdx.models.kan import KANLinear
    from bearingdx.models.network import Network

__all__ = ["KANLinear", "Network", "model_class", "model_names"]
_MODULE_OF = {"KANLinear": "kan", "Network": "network"}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def model_names() -> list[str]:
    """The names of the package's models, and of those that the user has defined.

    A new file in this package, or in a sub-folder of it, is found by itself.

    Returns
    -------
    list of str
        In alphabetical order.
    """
    return sorted({*packaged(), *REGISTRY})


def model_class(name: str) -> type["Network"]:
    """The class of a model.

    Parameters
    ----------
    name : str
        One of `model_names`.

    Returns
    -------
    type
        A subclass of `Network`. Call it with ``(n_classes, n_samples, **options)``.
    """
    if name not in REGISTRY:
        check_choice("model", name, model_names())
        import_module(packaged()[name].module)
    return REGISTRY[name]
