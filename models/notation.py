"""Numbers as they are written in formulas."""

from decimal import Decimal


def shown(value: float) -> str:
    return f"{value + 0.0:.4g}".replace("-", "−")


def minus(value: float) -> str:
    """
    >>> minus(1.5), minus(-2)
    (' − 1.5', ' + 2')
    """
    return f" {'+' if value < 0 else '−'} {shown(abs(value))}"


def plus(value: float) -> str:
    return f" {'−' if value < 0 else '+'} {shown(abs(value))}"


def from_log(log_value: float) -> str:
    """A number that may be too small for a float.

    >>> from_log(-1), from_log(-2000)
    ('0.3679', '2.577e−869')
    """
    return f"{Decimal(log_value).exp():.4g}".replace("-", "−")
