"""BlackJAX's NUTS on the NumPyro models, with a JAX device for each core."""

from functools import partial
from importlib.metadata import version
from typing import Any

import blackjax
import jax
from job import Job, Sample
from numpyro.infer.util import initialize_model
from peer_numpyro import MODELS, time_chains


def sample(job: Job) -> Sample:
    setting = job.setting
    keys = jax.random.split(jax.random.PRNGKey(job.seed), job.cores)
    start, potential, constrain, _ = initialize_model(
        keys[0], partial(MODELS[job.problem.name], job.data())
    )

    def log_density(point: Any) -> Any:
        return -potential(point)

    def chain(key: jax.Array) -> tuple[Any, jax.Array]:
        warmup_key, key = jax.random.split(key)
        warmup = blackjax.window_adaptation(
            blackjax.nuts, log_density, setting.metric == "diagonal", **setting.extra
        )
        (state, tuned), _ = warmup.run(warmup_key, start.z, setting.warmup)
        kernel = blackjax.nuts(log_density, **tuned)

        def step(state: Any, key: jax.Array) -> tuple[Any, Any]:
            state, info = kernel.step(key, state)
            return state, (constrain(state.position), info.num_integration_steps)

        _, (draws, steps) = jax.lax.scan(step, state, jax.random.split(key, setting.draws))
        return draws, steps

    def chains(key: jax.Array) -> Any:
        if setting.chains_per_core > 1:
            return jax.vmap(chain)(jax.random.split(key, setting.chains_per_core))
        draws, steps = chain(key)
        return jax.tree.map(lambda values: values[None], draws), steps

    return time_chains(job, chains, version("blackjax"))
