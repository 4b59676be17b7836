from collections import Counter
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Other people's reference files, kept beside the checkout and never in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) is not beside this checkout")
    return folder


def pytest_terminal_summary(terminalreporter):
    """Add up what the tests counted."""
    totals = Counter()
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        totals.update(dict(report.user_properties))
    for name, total in totals.items():
        terminalreporter.write_line(f"{total} {name}")
