"""A model as its author wrote it, made fit for a spec. This module loads no torch."""

import inspect
import sys
from collections.abc import Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bearingdx.errors import UserError, check_choice

if TYPE_CHECKING:
    from bearingdx.models.network import Network


class Adapter:
    """Stands for a user's model in a spec, and builds it for a run.

    Parameters
    ----------
    given : object
        A torch module, a scikit-learn classifier, or an object with ``fit`` and ``predict``; or a
        class or function that makes one.
    name : str, optional
        What tables call it. By default, its own name or its class's.
    """

    def __init__(self, given: Any, name: str = "") -> None:
        if not callable(given) and not has_fit_and_predict(given):
            raise UserError(
                f"{name or given!r} is of the type {type(given).__name__}. A model is a torch "
                "module, an object with fit and predict, or a class or function that makes one."
            )
        self.given = given
        self.__name__ = name or getattr(given, "__name__", type(given).__name__)

    @property
    def defaults(self) -> Mapping[str, Any]:
        """The fields of a spec that its author asks for."""
        return getattr(self.given, "defaults", {})

    def parameters_asked(self) -> dict[str, inspect.Parameter]:
        """The parameters of its own ``fit`` and ``predict``, if it has those."""
        if not has_fit_and_predict(self.given):
            return {}
        methods = [self.given.fit, self.given.predict]
        return {name: p for m in methods for name, p in inspect.signature(m).parameters.items()}

    def __call__(self, n_classes: int, n_samples: int, **options: Any) -> "Network":
        from bearingdx.models.adapted import adapt

        return adapt(self.given, self.__name__, n_classes, n_samples, options)


def has_fit_and_predict(model: Any) -> bool:
    """Whether an object, or a class, trains itself."""
    return hasattr(model, "fit") and hasattr(model, "predict")


def named_model(text: str) -> "str | Adapter":
    """What a command's MODEL means: a name of the book's, or ``FILE.py:NAME``, which is run."""
    file, colon, name = text.rpartition(":")
    if text.lower().endswith(".py"):
        raise UserError(f"Say which model in the file you mean: {text}:NAME.")
    if not colon:
        return text
    path = Path(file).expanduser().resolve()
    if not path.is_file() or path.suffix.lower() != ".py":
        raise UserError(f"{file} is not a Python file here. Write the model as FILE.py:NAME.")
    defined = _run_file(path)
    check_choice(f"name in {file}", name, [one for one in defined if not one.startswith("__")])
    return Adapter(defined[name], name)


def _run_file(path: Path) -> dict[str, Any]:
    # Under its bare name, a file such as code.py would pass for a library, and edits go unseen.
    name = f"own_{path.stem}".replace(".", "_")
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as for a script, so that it finds its neighbours
    sys.modules[name] = module
    try:
        # Compiled afresh: Python's cache misses an edit that is made within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise UserError(f"{path.name} fails as it is run: {error!r}.") from error
    finally:
        del sys.modules[name]  # a worker could not import it, so its code must travel whole
    return vars(module)
