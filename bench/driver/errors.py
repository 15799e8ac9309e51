"""The one way in which a benchmark fails."""


class BenchError(Exception):
    """A failure whose message tells the user all that is known."""
