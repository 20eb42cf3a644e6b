"""The peers and their settings, with the likely winners first so that the others stop early."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cases import Case

PROGRAMS = Path(__file__).parent
MOST_DENSE = 150  # Dimensions. Beyond that, learning a dense metric takes longer than the run.
MOST_WITHOUT_GRADIENTS = 30


@dataclass(frozen=True)
class Setting:
    sampler: str
    name: str
    prepare: str  # The module and function.
    size: int = 0  # In the heat.
    warmup: int = 0
    chains: int = 1  # For each core.
    is_serial: bool = False  # It gets one core, and is credited with perfect scaling to all.
    gives_evidence: bool = False
    extra: dict[str, Any] = field(default_factory=dict)  # Passed to the peer as it is.

    @property
    def imports(self) -> list[str]:
        """What is imported once, before a fork. BlackJAX would start JAX's threads."""
        module = self.prepare.partition(".")[0]
        return {"peer_jax": ["optax"], "peer_python": [module, self.sampler]}.get(module, [module])


TERCET = Setting("tercet", "default", "peer_tercet.default")


def with_gradients(model: str, case: Case, dimensions: int) -> list[Setting]:
    draws = case.ess // 10

    def nuts(sampler: str, name: str, prepare: str, depth: str, **extra: Any) -> Setting:
        # Otherwise the first draws of warm-up take 1,023 steps each, and a third of the run.
        extra |= {depth: 7} if dimensions > MOST_DENSE else {}
        warmup = 1000 if name == "dense" and dimensions > 15 else 400
        return Setting(sampler, name, prepare, draws, warmup, extra=extra)

    nutpie = "peer_nutpie.from_jax" if case.is_jax_only else "peer_nutpie.from_pymc"
    metrics = ["dense", "diagonal"] if dimensions <= MOST_DENSE else ["diagonal"]
    settings = [nuts("nutpie", name, nutpie, "maxdepth") for name in ("low-rank", "diagonal")]
    settings += [nuts("numpyro", name, "peer_jax.numpyro", "max_tree_depth") for name in metrics]
    if (PROGRAMS / f"stan/{model}.stan").exists():
        settings += [nuts("cmdstan", x, "peer_cmdstan.nuts", "max_treedepth") for x in metrics]
    settings += [
        # Its NUTS is left out: it is NumPyro's algorithm on the same compiler, and as fast.
        Setting("blackjax", "ChEES", "peer_jax.chees", max(100, draws // 8), 200, 16),
        Setting("blackjax", "MEADS", "peer_jax.meads", max(400, draws // 4), 300, 32),
    ]
    if case.family:
        settings += [Setting(x, "Gibbs", "peer_bugs.gibbs", 500, 200) for x in ("jags", "nimble")]
    return settings


def with_evidence(case: Case) -> list[Setting]:
    def serial(sampler: str, name: str, prepare: str, size: int, **extra: Any) -> Setting:
        return Setting(sampler, name, prepare, size, 0, 1, True, True, extra)

    compiled = [serial("blackjax", "nested", "peer_jax.nested", 500)]
    return (case.engine != "untraced") * compiled + [
        serial("nautilus", "no networks", "peer_python.nautilus", 1000, n_networks=0),
        serial("ultranest", "default", "peer_python.ultranest", 500),
        serial("dynesty", "unif", "peer_python.dynesty", 500, sample="unif"),
        serial("dynesty", "rwalk", "peer_python.dynesty", 500, sample="rwalk"),
        serial("nautilus", "default", "peer_python.nautilus", 1000),
        serial("pocomc", "no flow", "peer_python.pocomc", 2048, precondition=False),
        serial("pocomc", "default", "peer_python.pocomc", 2048),
    ]


def entrants(model: str, case: Case, dimensions: int) -> list[Setting]:
    settings = []
    if case.engine != "untraced" and not case.is_multimodal:
        settings += with_gradients(model, case, dimensions)
    if dimensions <= MOST_WITHOUT_GRADIENTS:
        # The stretch move is slower than differential evolution on all the reference problems.
        walkers = 32 if case.engine == "untraced" else 256
        settings += [Setting("emcee", "DE", "peer_python.emcee", 500, 200, walkers, True)]
    return settings + (with_evidence(case) if case.has_evidence else [])
