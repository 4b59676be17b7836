"""Run the benchmarks and print a Markdown table."""

import importlib
import os
import platform
import time
import traceback
from pathlib import Path

import click

from .harness import HEADER, cpu_time, run

NAMES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if "\ndef cases(" in path.read_text(encoding="utf-8")
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("-k", "match", default="", help="Only the rows whose work or peer has this text.")
@click.option("--cpu", is_flag=True, help="Count CPU time, for a busy machine.")
def main(names: tuple[str, ...], match: str, cpu: bool) -> None:
    """Time mrflib beside its peers: the benchmarks named, or all of them.

    The peers come from `pip install -e ".[bench,test]"` and `pip install --no-deps pgmax==0.6.1`.
    """
    click.echo(
        f"Median {'CPU' if cpu else 'wall-clock'} times. Python {platform.python_version()}, "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores.\n\n{HEADER}"
    )
    unfinished = []
    for name in names or NAMES:
        try:
            for case in importlib.import_module(f"{__package__}.{name}").cases():
                if match.lower() in f"{case.work} {case.peer}".lower():
                    click.echo(run(case, cpu_time if cpu else time.perf_counter))
        except ModuleNotFoundError as error:
            unfinished.append(f"{name} needs {error.name} (see --help for the peers)")
        except Exception:  # the other benchmarks are still worth having
            traceback.print_exc()
            unfinished.append(f"{name} failed")
    if unfinished:
        raise click.ClickException("; ".join(unfinished))


if __name__ == "__main__":
    main()
