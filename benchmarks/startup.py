"""What a new Python process waits for. Every time includes starting Python itself."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from .harness import Case

FIRST_CALLS = {
    "`gibbs`, binary": "mrf.gibbs(mrf.chain([[0, 1]] * 5, [[0, 1], [1, 0]]))",
    "`gibbs`, three labels": "mrf.gibbs(mrf.chain([[0, 1, 2]] * 5, [[0, 1, 2]] * 3))",
    "`gibbs`, forbidden pairs": "mrf.gibbs(mrf.chain([[0, 1]] * 99, [[0, 1], [1, float('inf')]]))",
}


def python(code, **environment):
    command = [sys.executable, "-c", f"import mrflib as mrf; {code}"]
    subprocess.run(command, check=True, env=os.environ | environment)


def with_nothing_compiled(code):
    with tempfile.TemporaryDirectory() as empty:
        python(code, NUMBA_CACHE_DIR=empty)


def cases():
    yield Case("Start Python and `import mrflib`", partial(python, ""), target=0.5)
    for name, code in FIRST_CALLS.items():
        work = f"Start Python and call {name}"
        yield Case(f"{work}, compiling it", partial(with_nothing_compiled, code), repeats=1)
        yield Case(f"{work}, compiled before", partial(python, code), repeats=3)
