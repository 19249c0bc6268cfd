"""A spec: a task and a method, and so all that a run depends on."""

import itertools
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from bearingdx.data.catalogue import is_built_in
from bearingdx.errors import UserError
from bearingdx.experiment.fields import as_text, choice, count, defaults, objects_in
from bearingdx.experiment.freshness.functions import Unreadable
from bearingdx.experiment.freshness.reach import Reach
from bearingdx.experiment.freshness.syntax import make_key
from bearingdx.experiment.method import Method
from bearingdx.experiment.task import Sampling, Task
from bearingdx.models import index

THIS_PROCESS = uuid.uuid4().hex


@dataclass(frozen=True, eq=False, repr=False)
class Spec(Task, Method):
    """Everything that a run depends on. Equal specs give equal records.

    It takes every field of a `Task` and of a `Method`, and three that belong to neither.

    Parameters
    ----------
    seed : int
        Sets initial weights, batch order and all noise, but not the split.
    embed : {False, "silhouette", True, "all"}
        Store silhouettes; with True also a t-SNE of the first test set, with "all" of each.
    keep_weights : bool
        Store the model, as is always done for a denoiser.
    """

    seed: int = count(0, least=0)
    embed: bool | str = choice(False, "silhouette", True, "all")
    keep_weights: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.tenths[1] and (self.patience or self.select == "best"):
            raise UserError("Stopping early or keeping the best epoch needs validation windows.")
        if self.pretrained is None:
            return
        for name, value in self.values_of(Sampling).items():
            if getattr(self.pretrained, name) != value:
                raise UserError(
                    f"The pretrained part has another {name}, so it may have seen test windows."
                )
        if self.pretrained.scaling != self.scaling:
            raise UserError("The pretrained part must use the same scaling as the model.")

    @classmethod
    def of(cls, task: Task, method: Method, **changes: Any) -> "Spec":
        """A method on a task.

        Parameters
        ----------
        task : Task or Spec
        method : Method or Spec
            A pretrained part of it is trained on the task's own training windows.
        **changes
            Other fields, such as `seed`.

        Returns
        -------
        Spec

        Examples
        --------
        >>> Spec.of(Task(data="cwru", snr_db=0), Method("wdcnn", epochs=5), seed=1)
        Spec(model='wdcnn', epochs=5, data='cwru', snr_db=0, seed=1)
        """
        values = task.values_of(Task) | method.values_of(Method)
        if method.pretrained:
            values["pretrained"] = method.pretrained.but(**task.values_of(Sampling))
        return cls(**values).but(**changes)

    @property
    def task(self) -> Task:
        """Its recordings, windows, split, noise and test sets."""
        return Task(**self.values_of(Task))

    @property
    def method(self) -> Method:
        """Its model, features and training."""
        return Method(**self.values_of(Method))

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON. The user's functions and data sets are only named."""
        values = self.values_of(Spec) | as_text(self._with_objects)
        return values | {
            "model": self.name,
            "decimate": self.decimated,
            "pretrained": self.pretrained.to_dict() if self.pretrained else None,
        }

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Spec":
        """The inverse of `to_dict`.

        Parameters
        ----------
        values : dict
            Such as a record's ``spec``.

        Returns
        -------
        Spec
        """
        inner = values.get("pretrained")
        return cls(**{**values, "pretrained": cls.from_dict(inner) if inner else None})

    @property
    def chain(self) -> list["Spec"]:
        """This spec, and then what is pretrained for it."""
        return [self, *self.pretrained.chain] if self.pretrained else [self]

    @cached_property
    def _with_objects(self) -> dict[str, Any]:
        return {name: value for name, value in self.values_of(Spec).items() if objects_in(value)}

    @property
    def own(self) -> dict[str, Any]:
        """The fields that hold the user's own code or data sets, for which no name can stand."""
        own = dict(self._with_objects)
        if "data" in own and is_built_in(self.data):
            del own["data"]
        registered = index.REGISTRY.get(self.model) if isinstance(self.model, str) else None
        packaged = index.packaged().get(self.name)
        if registered and registered.__module__ != getattr(packaged, "module", None):
            own["model"] = registered
        return own

    @cached_property
    def reach(self) -> Reach | Unreadable | None:
        """All that its `own` fields reach, or why that cannot be known; None if it has none."""
        try:
            return Reach(own) if (own := self.own) else None
        except Unreadable as reason:
            return reason

    @cached_property
    def key(self) -> str:
        """The name of its record. Defaults are left out, so that fields can be added."""
        usual = defaults(Spec)
        values = {name: value for name, value in self.to_dict().items() if value != usual[name]}
        values["model"] = self.name
        if isinstance(self.reach, Reach):
            values["own"] = self.reach.digest
        elif self.reach:
            values["own"] = [THIS_PROCESS, *map(id, objects_in(self.own))]
        if self.pretrained:
            values["pretrained"] = self.pretrained.key
        return make_key(self.name, values)

    def as_of_now(self) -> "Spec":
        """The spec with its key taken anew, as a global that the user's code reads may change."""
        if not any(spec.own for spec in self.chain):
            return self
        return self.but(pretrained=self.pretrained.as_of_now() if self.pretrained else None)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed. A pretrained part follows changes of data and split.

        Parameters
        ----------
        **changes
            New values, by field.

        Returns
        -------
        Spec
        """
        if self.pretrained and "pretrained" not in changes:
            shared = {name: changes[name] for name in defaults(Sampling) if name in changes}
            changes["pretrained"] = self.pretrained.but(**shared)
        return super().but(**changes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def grid(base: Spec | Iterable[Spec], **lists: Iterable[Any]) -> list[Spec]:
    """Every combination of the listed values, applied to one spec or to each of several.

    Parameters
    ----------
    base : Spec, or several
    **lists
        The values to try, by field.

    Returns
    -------
    list of Spec

    Examples
    --------
    >>> len(grid(Spec(), load=[0, 1, 2, 3], fold=range(5)))
    20
    """
    for name, values in lists.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise UserError(f"grid needs a list for each field: write {name}=[{values!r}].")
    combinations = list(itertools.product(*lists.values()))
    return [
        spec.but(**dict(zip(lists, values, strict=True)))
        for spec in ([base] if isinstance(base, Spec) else base)
        for values in combinations
    ]
