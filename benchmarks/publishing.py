"""Keep every measured row in a CSV, and put the headlines on the manual's performance page."""

import csv
import re
from pathlib import Path

from benchmarks.harness import Row

RESULTS = Path(__file__).with_name("results.csv")
PAGE = Path(__file__).parent.parent / "book" / "manual" / "performance.md"
COLUMNS = ["topic", *Row._fields, "ratio", "machine"]


def publish(topic: str, rows: list[Row], machine: str, order: list[str]) -> None:
    """Replace a topic's rows. `order` is that of all topics."""
    lines = [line for line in stored() if line["topic"] != topic]
    for row in rows:
        figures = {"ours": row.ours, "theirs": row.theirs, "ratio": row.ratio}
        rounded = {name: f"{value:.4g}" if value else "" for name, value in figures.items()}
        lines.append({"topic": topic, **row._asdict(), **rounded, "machine": machine})
    lines.sort(key=lambda line: order.index(line["topic"]))
    with RESULTS.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)
    place = re.compile(r"% headlines\n.*?% end", re.DOTALL)
    PAGE.write_text(place.sub(lambda _: headlines(), PAGE.read_text("utf-8")), "utf-8")


def stored() -> list[dict[str, str]]:
    """The lines of the CSV."""
    with RESULTS.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def headlines() -> str:
    """The page's two tables, from the CSV."""
    shown = [line for line in stored() if line["headline"]]
    ratios = ["| Work | Against | Times as fast |", "|---|---|--:|"]
    waits = ["| You wait for | |", "|---|--:|"]
    for line in shown:
        if line["ratio"]:
            ratios.append(
                f"| {line['headline']} | {line['against']} | {float(line['ratio']):.1f} |"
            )
        else:
            waits.append(f"| {line['headline']} | {amount(float(line['ours']), line['unit'])} |")
    machines = "; ".join(dict.fromkeys(line["machine"] for line in shown))
    return "\n".join(["% headlines", *ratios, "", *waits, "", f"*{machines}.*", "", "% end"])


def amount(value: float, unit: str) -> str:
    """A figure with its unit."""
    return f"{1e3 * value:.3g} ms" if unit == "s" and value < 0.9995 else f"{value:.3g} {unit}"
