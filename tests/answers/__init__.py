"""Right and wrong answers to every code exercise, one module for each chapter."""

RIGHT = []
WRONG = []


def right(exercise):
    """Register an answer that the check must accept."""
    return lambda function: RIGHT.append((exercise, function)) or function


def wrong(exercise, mistake):
    """Register an answer that the check must reject with this diagnosis."""
    return lambda function: WRONG.append((exercise, mistake, function)) or function
