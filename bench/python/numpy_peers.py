"""The peers that call NumPy. Each imports its own package, so that the others run without it."""

import logging
from time import process_time

import numpy as np
from likelihoods import Problem
from outcome import LOG_Z_ERR, Outcome, weighted_means

LIVE_POINTS = 1000


def run_emcee(problem: Problem, seed: int, move: str) -> Outcome:
    import emcee

    walkers, steps, dropped = 512, 2000, 200
    np.random.seed(seed)
    moves = getattr(emcee.moves, move)()
    start = process_time()
    sampler = emcee.EnsembleSampler(
        walkers, problem.dim, problem.log_posterior, moves=moves, vectorize=True
    )
    sampler.run_mcmc(problem.transform(np.random.random((walkers, problem.dim))), steps)
    seconds = process_time() - start
    ess = walkers * (steps - dropped) / sampler.get_autocorr_time(discard=dropped, tol=0).max()
    means = sampler.get_chain(discard=dropped, flat=True).mean(axis=0)
    return Outcome(seconds, walkers * steps, ess, means)


def run_dynesty(problem: Problem, seed: int) -> Outcome:
    import dynesty

    start = process_time()
    sampler = dynesty.NestedSampler(
        problem.log_likelihood,
        problem.transform,
        problem.dim,
        nlive=LIVE_POINTS,
        sample="rwalk" if problem.name == "sinusoid" else "unif",  # Ellipsoids stall on aliases.
        rstate=np.random.default_rng(seed),
    )
    sampler.run_nested(dlogz=LOG_Z_ERR, print_progress=False)
    seconds, results = process_time() - start, sampler.results
    ess, means = weighted_means(results.samples, results.logwt)
    return Outcome(seconds, sampler.ncall, ess, means, results.logz[-1], results.logzerr[-1])


def run_ultranest(problem: Problem, seed: int) -> Outcome:
    import ultranest

    np.random.seed(seed)
    logging.getLogger("ultranest").addHandler(logging.NullHandler())
    start = process_time()
    sampler = ultranest.ReactiveNestedSampler(
        problem.names, problem.log_likelihood, problem.transform, vectorized=True
    )
    results = sampler.run(min_num_live_points=LIVE_POINTS, show_status=False, viz_callback=False)
    seconds, means = process_time() - start, np.array(results["posterior"]["mean"])
    return Outcome(
        seconds, results["ncall"], results["ess"], means, results["logz"], results["logzerr_bs"]
    )


def run_nautilus(problem: Problem, seed: int) -> Outcome:
    """Its default target, an ESS of 10,000, is its recipe for ln Z to 0.01."""
    import nautilus

    start = process_time()
    sampler = nautilus.Sampler(
        problem.transform, problem.log_likelihood, n_dim=problem.dim, vectorized=True, seed=seed
    )
    sampler.run()
    seconds = process_time() - start
    ess, means = weighted_means(*sampler.posterior()[:2])
    return Outcome(seconds, sampler.n_like, ess, means, sampler.log_z, ess**-0.5)
