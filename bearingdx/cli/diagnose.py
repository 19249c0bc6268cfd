"""``bearingdx diagnose``: name the damaged part of a bearing, without training."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from bearingdx.errors import UserError
from bearingdx.writing import check_file, write_whole


def diagnose(
    files: Annotated[list[Path], Argument(help="Recordings. Several give a summary and a table.")],
    rpm: Annotated[float, Option(help="Shaft speed, to within 3%.")],
    bearing: Annotated[str | None, Option(help="A known bearing, such as 6205.")] = None,
    geometry: Annotated[
        str | None, Option(metavar="N,BALL,PITCH[,ANGLE]", help="Diameters in one unit; degrees.")
    ] = None,
    orders: Annotated[
        str | None, Option(metavar="INNER,OUTER[,BALL,CAGE]", help="BALL is twice the ball's spin.")
    ] = None,
    fs: Annotated[float | None, Option(help="Sample rate in Hz, if a file states none.")] = None,
    channels: Annotated[
        list[str] | None, Option("--channel", help="A name, or an index from 0.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the verdict and its evidence.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a self-contained page.")
    ] = None,
) -> None:
    """Name the damaged part of a bearing from its vibration, speed and geometry."""
    from bearingdx.report.diagnosis.bearings import parse_bearing
    from bearingdx.report.diagnosis.page import as_page, is_report
    from bearingdx.report.diagnosis.series import Series
    from bearingdx.report.diagnosis.text import as_text

    described = parse_bearing(bearing, geometry, orders)
    if channels and len(channels) > 1:
        raise UserError(
            f"--channel is given {len(channels)} times, and diagnose reads one channel. "
            "Run it once for each."
        )
    if report:
        check_file(report, is_ours=is_report, inputs=files)
        if report.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"--report needs a name ending in .html, not {report}.")

    channel = channels[0] if channels else None
    series = Series(files, rpm, described.orders, fs=fs, channel=channel)
    for error in series.errors:
        print(f"Error: {error}", file=sys.stderr)
    if as_json and len(files) > 1:
        print(json.dumps(series.entries))
    elif series.findings:
        print(json.dumps(series.entries[0]) if as_json else as_text(series))
    if report and series.findings:
        write_whole(report, as_page(series, described).encode())
    if series.errors:
        raise Exit(1)


COMMANDS = [diagnose]
