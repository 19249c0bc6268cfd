"""A run's fingerprint, and what has changed since a record of it was stored."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from bearingdx.errors import UserError
from bearingdx.experiment import store
from bearingdx.experiment.fields import defaults
from bearingdx.experiment.freshness import code, modules, samples
from bearingdx.experiment.freshness.code import Code
from bearingdx.experiment.freshness.functions import Unreadable
from bearingdx.experiment.freshness.reach import Reach
from bearingdx.experiment.freshness.samples import Fingerprint
from bearingdx.experiment.sources import Sources
from bearingdx.experiment.spec import Spec

PATCHED = "patched"  # the part that holds what the user has put into loaded modules
OWN = "own"  # the part that holds what else the user's code needs of the package


class Checker:
    """Judges the records of one sweep. It hashes each part of the code and data only once."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._digests_of = cache(code.digests_of)
        self._patches_in = cache(patches_in)
        self._namesakes = cache(store.records_of)
        self._data: dict[int, Fingerprint] = {}
        self._released: dict[tuple[int, str], bool] = {}

    def forget_data(self) -> None:
        """Hash the data anew, as files have been downloaded."""
        self._data.clear()

    def fingerprint(self, spec: Spec) -> Fingerprint:
        """What a spec's record must name. Samples are hashed only if they are here."""
        source = self._sources.of(spec)
        if id(source) not in self._data:
            self._data[id(source)] = samples.of_states(*source)
            if source.dataset.on_disk(source.states):
                self._data[id(source)] |= samples.of_recordings(self._sources.read(source))
        parts = code.parts_of(spec, source.dataset.simulated)
        used: Code = {part: self._digests_of(part) for part in parts}
        named: dict[str, str] = {}
        for reach in (one.reach for one in spec.chain if isinstance(one.reach, Reach)):
            reached = code.reached(reach.modules, reach.words)
            more = {name: reached[name] for name in reached.keys() - used["training"].keys()}
            used[OWN] = used.get(OWN, {}) | more
            named |= reach.named
        used[PATCHED] = self._patches_in(frozenset().union(*used.values()))
        found = {"code": {part: digests for part, digests in used.items() if digests}}
        return self._data[id(source)] | found | ({"reached": named} if named else {})

    def changes(self, record: Mapping[str, Any], spec: Spec) -> list[str]:
        """What makes a record stale; nothing if it is fresh."""
        stored = record["fingerprint"]
        now = self.fingerprint(spec)
        found = changed_fields(record["spec"], spec) + samples.changed(stored, now)
        if "code" in stored:
            return found + changed_code(stored["code"], now["code"])
        if (record["provenance"]["commit"] or "").endswith("-dirty"):
            return ["the code, which was edited before that run"]
        if any(one.own for one in spec.chain):
            return ["your own code, which an earlier version did not record"]
        if not self._is_as_released(spec):
            found.append("the table of recordings")
        for part, digests in now["code"].items():
            found += code.changed_modules(part, None, digests)
        return found

    def edits(self, spec: Spec) -> list[str]:
        """The user's functions and globals in which a spec differs from its latest stored run."""
        if not (now := self.fingerprint(spec).get("reached")):
            return []
        for record in self._namesakes(spec.key.partition("-")[0]):
            then = record["fingerprint"].get("reached")
            if then and not changed_fields(record["spec"], spec):
                edited = [name for name in now if now[name] != then.get(name)]
                return [name.removeprefix("__main__.") for name in edited]
        return []

    def _is_as_released(self, spec: Spec) -> bool:
        source = self._sources.of(spec)
        which = id(source), spec.split
        if which not in self._released:
            is_here = source.dataset.on_disk(source.states)
            recordings = self._sources.read(source) if is_here else []
            self._released[which] = samples.is_as_released(source.dataset, spec.split, recordings)
        return self._released[which]


def patches_in(names: Iterable[str]) -> dict[str, str]:
    """A digest of each change made to these modules in memory. One on disk is an error."""
    names = sorted(names)
    modules.check_loaded(names)
    patched: dict[str, list[Any]] = {}
    for name, value in code.patches(names):
        patched.setdefault(name, []).append(value)
    try:
        return {name: Reach(values).digest for name, values in patched.items()}
    except Unreadable as error:
        raise UserError(
            f"{', '.join(patched)} was replaced after it was loaded, and {error}. "
            "Restart the kernel (or Python), and run again."
        ) from None


def changed_code(stored: Code, now: Code) -> list[str]:
    """The modules that differ between two fingerprints' code."""
    return [
        name
        for part in {**stored, **now}
        for name in code.changed_modules(part, stored.get(part, {}), now.get(part, {}))
    ]


def changed_fields(stored: Mapping[str, Any], spec: Spec) -> list[str]:
    """The fields in which a stored spec differs. One that it lacks had its default."""
    then = defaults(Spec) | dict(stored)
    now = json.loads(json.dumps(spec.to_dict()))
    inner = []
    if spec.pretrained and then["pretrained"]:
        inner = changed_fields(then["pretrained"], spec.pretrained)
        del now["pretrained"]
    lists_as_such = {name: list(v) if isinstance(v, tuple) else v for name, v in then.items()}
    return [f"the spec's {name}" for name in now if now[name] != lists_as_such[name]] + inner
