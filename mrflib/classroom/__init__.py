"""Building, handing out, collecting and grading the notebooks."""
