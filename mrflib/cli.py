"""The ``mrf`` command."""

import click


@click.group()
def main() -> None:
    """Work through, teach and grade the course on Markov random fields."""
