"""Times one run of NumPyro's NUTS or BlackJAX's ChEES-HMC on JAX's default device.

Warm-up is counted and compiling is not. The ESS comes from the scatter of the chains' means, as it
does in Tercet's long runs. It prints JSON. Exit status 4 says that the peer is not installed.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import densities
import numpy as np
from gpu_cases import HEADERS

try:
    import jax
    import jax.numpy as jnp
    from jax.flatten_util import ravel_pytree
    from jax_model import numpyro_model
    from numpyro.infer import MCMC, NUTS
    from numpyro.infer.util import initialize_model
except ImportError:
    sys.exit(4)

Model = Callable[[], None]
# For each chain, the mean and the mean square of each coordinate.
Moments = tuple[jax.Array, jax.Array]


def numpyro_nuts(model: Model, chains: int, warmup: int, draws: int, key: jax.Array) -> Moments:
    mcmc = MCMC(
        NUTS(model),
        num_warmup=warmup,
        num_samples=draws,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    mcmc.run(key)
    variables = mcmc.get_samples(group_by_chain=True).values()
    values = jnp.concatenate([each.reshape(chains, draws, -1) for each in variables], axis=-1)
    return values.mean(axis=1), (values**2).mean(axis=1)


def blackjax_chees(model: Model, chains: int, warmup: int, draws: int, key: jax.Array) -> Moments:
    import blackjax
    import optax

    start_key, warmup_key, key = jax.random.split(key, 3)
    start, potential, constrain, _ = initialize_model(start_key, model)
    origin, unravel = ravel_pytree(start.z)

    def log_density(point: jax.Array) -> Any:
        return -potential(unravel(point))

    starts = jax.random.uniform(start_key, (chains, origin.size), minval=-2, maxval=2)
    adaptation = blackjax.chees_adaptation(log_density, chains)
    (states, tuned), _ = adaptation.run(warmup_key, starts, 0.1, optax.adam(0.025), warmup)
    kernel = blackjax.dynamic_hmc(log_density, **tuned)
    shown = jax.vmap(lambda point: ravel_pytree(constrain(unravel(point)))[0])

    def step(carried: Any, key: jax.Array) -> tuple[Any, None]:
        states, sums, squares = carried
        states, _ = jax.vmap(kernel.step)(jax.random.split(key, chains), states)
        values = shown(states.position)
        return (states, sums + values, squares + values**2), None

    zeros = jnp.zeros_like(shown(states.position))
    (_, sums, squares), _ = jax.lax.scan(step, (states, zeros, zeros), jax.random.split(key, draws))
    return sums / draws, squares / draws


def main() -> int:
    peers = {"numpyro": numpyro_nuts, "blackjax": blackjax_chees}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("case", choices=HEADERS)
    for name in ("chains", "warmup", "draws"):
        parser.add_argument(name, type=int)
    options = parser.parse_args()

    jax.config.update("jax_enable_x64", True)
    example, make_data = HEADERS[options.case]
    model = numpyro_model(getattr(densities, example), make_data())
    sample = partial(peers[options.peer], model, options.chains, options.warmup, options.draws)
    key = jax.random.PRNGKey(1)
    try:
        compiled = jax.jit(sample).lower(key).compile()
    except ImportError:
        return 4
    begun = time.perf_counter()
    means, squares = map(np.asarray, jax.block_until_ready(compiled(key)))
    seconds = time.perf_counter() - begun
    variance = squares.mean(axis=0) - means.mean(axis=0) ** 2
    ess = float(np.min(options.chains * variance / means.var(axis=0, ddof=1)))
    print(json.dumps({"ess": ess, "seconds": seconds, "device": jax.default_backend()}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
