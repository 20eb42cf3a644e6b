"""Thirty likelihoods in the styles written for emcee and dynesty, each with simulated data."""

from collections.abc import Callable

from . import astronomy, biology, cosmology, earth_and_engineering, physical, social
from .case import Case

__all__ = ["CASES", "Case"]

CASES: dict[str, Callable[[], Case]] = {
    maker.__name__: maker
    for field in (astronomy, cosmology, physical, biology, social, earth_and_engineering)
    for maker in field.MAKERS
}
