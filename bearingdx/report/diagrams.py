"""Flow charts, and network diagrams traced from the modules themselves. Both are plain HTML."""

from html import escape
from itertools import groupby
from typing import Any

Step = str | list[Any] | tuple[Any, ...]


def flow(*steps: Step, title: str = "") -> str:
    """A flow chart that wraps to the width of the page.

    Parameters
    ----------
    *steps : str, tuple or list
        A step is ``"Name | detail | more detail"``; a leading ``*`` highlights it, and ``~`` plays
        it down. A tuple holds steps that run side by side, and a list holds steps in series.
    title : str
        A heading above the chart.

    Returns
    -------
    str
        HTML, for `Chapter.figure`.
    """
    heading = f'<p class="bdx-flow-title">{escape(title)}</p>' if title else ""
    return f'{heading}<div class="bdx-flow">{_draw(list(steps))}</div>'


def _draw(step: Step) -> str:
    if isinstance(step, str):
        name, *details = (escape(part.strip()) for part in step.lstrip("*~").split("|"))
        lines = "".join(f"<small>{detail}</small>" for detail in details if detail)
        weight = {"*": "key", "~": "quiet"}.get(step[:1], "")
        return f'<div class="node {weight}"><b>{name}</b>{lines}</div>'
    kind = "series" if isinstance(step, list) else "parallel"
    return f'<div class="{kind}">{"".join(f"<div>{_draw(part)}</div>" for part in step)}</div>'


def network(
    model: Any, shape: tuple[int, ...], *, depth: int = 2, title: str = "", highlight: str = ""
) -> str:
    """Draw a torch module by running it: each layer with its settings, output and parameters.

    Layers that do not feed one another stand side by side, and a layer that draws on more than
    the step before it names its other sources.

    Parameters
    ----------
    model : torch.nn.Module
        Its weights and its mode are left as they were.
    shape : tuple of int
        Of one input, with no batch axis.
    depth : int
        How many levels of sub-modules to open.
    title : str
        A heading; by default the model's own title.
    highlight : str
        The class of layer to mark.

    Returns
    -------
    str
        HTML, for `Chapter.figure`.
    """
    import torch

    calls: list[tuple[Any, Any, set[int]]] = []
    makers: dict[Any, int] = {}

    def record(layer: Any, inputs: Any, output: Any) -> None:
        output = output[0] if isinstance(output, tuple) else output
        todo = [x.grad_fn for x in inputs if isinstance(x, torch.Tensor)]
        sources = set()
        seen = set()
        while todo:  # back through the autograd graph to the nearest drawn layers
            node = todo.pop()
            if node in makers:
                sources.add(makers[node])
            elif node is not None and node not in seen:
                seen.add(node)
                todo += [parent for parent, _ in node.next_functions]
        if output.grad_fn is not None:
            makers[output.grad_fn] = len(calls)
        calls.append((layer, output, sources))

    def opened(layer: Any, left: int) -> list[Any]:
        children = list(layer.children())
        if not children or (
            left <= 0 and not isinstance(layer, torch.nn.ModuleList | torch.nn.ModuleDict)
        ):
            return [] if isinstance(layer, torch.nn.Identity) else [layer]
        return [leaf for child in children for leaf in opened(child, left - 1)]

    hooks = [layer.register_forward_hook(record) for layer in set(opened(model, depth))]
    modes = {layer: layer.training for layer in model.modules()}
    try:
        with torch.enable_grad():
            x = torch.linspace(-1, 1, 2 * torch.Size(shape).numel()).reshape(2, *shape)
            model.eval()(x.requires_grad_())
    finally:
        for hook in hooks:
            hook.remove()
        for layer, mode in modes.items():
            layer.training = mode

    levels: list[int] = []
    for _, _, sources in calls:
        levels.append(1 + max((levels[i] for i in sources), default=0))

    def box(i: int) -> str:
        layer, output, sources = calls[i]
        name = type(layer).__name__
        count = sum(p.numel() for p in layer.parameters())
        size = " × ".join(str(n) for n in output.shape[1:] if n > 1)
        early = sorted({levels[j] for j in sources} - {levels[i] - 1})
        skips = f"also from step {', '.join(map(str, early))}" if early else ""
        weights = f"{count:,} parameters" if count else ""
        mark = "*" if name == highlight else "" if count else "~"
        return f"{mark}{levels[i]}. {name}|{_settings(layer)}|→ {size}|{weights}|{skips}"

    order = sorted(range(len(calls)), key=levels.__getitem__)
    steps = [tuple(map(box, group)) for _, group in groupby(order, levels.__getitem__)]
    total = f"{sum(p.numel() for p in model.parameters()):,} parameters"
    first = f"~Input|{' × '.join(map(str, shape))}"
    return flow(
        first,
        *steps,
        title=f"{title or getattr(model, 'title', '') or type(model).__name__}: {total}",
    )


def _settings(layer: Any) -> str:
    """Kernel, stride and padding where it has them; otherwise what the layer says of itself."""
    sizes = {"kernel": "kernel_size", "stride": "stride", "padding": "padding"}
    found = {name: getattr(layer, field) for name, field in sizes.items() if hasattr(layer, field)}
    last = {k: v[-1] if isinstance(v, tuple) else v for k, v in found.items()}
    shown = [f"{k} {v}" for k, v in last.items() if v and (k, v) != ("stride", 1)]
    if found:
        return ", ".join(shown)
    return "" if type(layer).__module__.startswith("torch") else layer.extra_repr()
