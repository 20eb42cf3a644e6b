"""What a user is told of priors that cannot be replaced, of modes, and of matrices."""

import numpy as np
import pytest

import tercet

CONSTRAINED = """#include <tercet/model.hpp>
TERCET_MODEL(Constrained, m) {
  m.simplex("w", 2);
  m.correlation("R", 2);
  m.add(-m.parameter("n", DiscreteUniform(1, 3)) - m.parameter("x", Uniform(0, 1)));
}
"""


def test_a_whole_or_constrained_prior_cannot_be_replaced(tmp_path):
    (header := tmp_path / "constrained.hpp").write_text(CONSTRAINED)
    for name in ("n", "w", "w[2]", "R[1,2]"):
        with pytest.raises(tercet.InputError, match="cannot be replaced.*in the model's header"):
            tercet.sample(header, {name: 1})
    with pytest.raises(tercet.InputError, match=r"no parameter 'q'. Choose one of x\.$"):
        tercet.sample(header, {"q": 1})


def test_the_table_of_modes_shows_the_parameter_that_parts_them():
    priors = dict.fromkeys("abcdefg", "normal(0,1)")
    result = tercet.sample(lambda p: -50 * (abs(p[6]) - 1) ** 2, priors, ess=1000, seed=1)
    (heading,) = (line for line in str(result).splitlines() if line.startswith("mode"))
    assert heading.endswith(" g")


def test_a_matrix_that_counts_from_0_has_two_axes_in_arviz():
    derived = {"m": lambda p: np.outer([1, 2], [1, 2, 3]) * p[0]}
    result = tercet.sample(lambda p: -p @ p, ["normal(0,1)"], derived=derived, ess=1000, seed=1)
    assert result.to_arviz().posterior["m"].shape[2:] == (2, 3)
