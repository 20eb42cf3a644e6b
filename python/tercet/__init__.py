"""Bayesian samplers for Python functions, built-in models and models in C++ headers.

`sample` fits a model and returns a `Result`, whose verdict says whether to trust its draws.
`load` opens a result that was saved earlier.

    result = tercet.sample(log_likelihood, {"x": "uniform(-5,5)", "y": "normal(0,2)"})
    print(result)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._comparison import BayesFactors, CrossValidation, bayes, loo, table
    from ._core import InputError, __version__
    from ._corner import corner
    from ._many import sample_many, sample_on_ranks
    from ._prediction import Prediction
    from ._result import Result, UnreliableWarning, load, merge
    from ._sample import sample
    from ._tracing.from_numpyro import from_numpyro
    from ._tracing.from_pymc import from_pymc

__all__ = [
    "BayesFactors",
    "CrossValidation",
    "InputError",
    "Prediction",
    "Result",
    "UnreliableWarning",
    "__version__",
    "bayes",
    "corner",
    "from_numpyro",
    "from_pymc",
    "load",
    "loo",
    "merge",
    "sample",
    "sample_many",
    "sample_on_ranks",
    "table",
]

_HOMES = {
    "BayesFactors": "_comparison",
    "CrossValidation": "_comparison",
    "InputError": "_core",
    "__version__": "_core",
    "Prediction": "_prediction",
    "Result": "_result",
    "UnreliableWarning": "_result",
    "bayes": "_comparison",
    "corner": "_corner",
    "from_numpyro": "_tracing.from_numpyro",
    "from_pymc": "_tracing.from_pymc",
    "load": "_result",
    "loo": "_comparison",
    "merge": "_result",
    "sample": "_sample",
    "sample_many": "_many",
    "sample_on_ranks": "_many",
    "table": "_comparison",
}


# On first use, since importing NumPy takes longer than most runs of the tercet command.
def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
