"""astropy's quantities and cosmological distances."""

import operator
import sys
from collections.abc import Callable
from functools import cached_property, partialmethod
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from .library import ADAPTERS, stands_for
from .solvers import gauss_rule
from .trace import current, refuse
from .values import as_value, has_nodes, plain

LIGHT_SPEED = 299792.458  # In km/s.


def _unit(name: Any) -> Any:
    units = sys.modules["astropy.units"]
    return units.Unit(name.value * name.unit if isinstance(name, Quantity) else name)


class Quantity:
    """A unit by itself is one too, so that no traced value meets astropy's own arithmetic."""

    __array_ufunc__ = None

    def __init__(self, value: Any, unit: Any) -> None:
        self.value, self.unit = value, unit

    def to_value(self, unit: Any = None) -> Any:
        return self.value if unit is None else self.value * self.unit.to(_unit(unit))

    def to(self, unit: Any) -> "Quantity":
        return Quantity(self.to_value(unit), _unit(unit))

    def decompose(self) -> "Quantity":
        base = self.unit.decompose()
        return self.to(base / base.scale)

    def as_number(self) -> Any:
        return self.to_value("rad" if self.unit.is_equivalent("rad") else "")

    def _product(self, combine: Callable[[Any, Any], Any], other: Any) -> "Quantity":
        other = _quantity(other)
        return Quantity(combine(self.value, other.value), combine(self.unit, other.unit))

    def _sum(self, combine: Callable[[Any, Any], Any], other: Any) -> "Quantity":
        return Quantity(combine(self.value, _quantity(other).to_value(self.unit)), self.unit)

    __mul__ = __rmul__ = partialmethod(_product, operator.mul)
    __truediv__ = partialmethod(_product, operator.truediv)
    __rtruediv__ = partialmethod(_product, lambda a, b: b / a)
    __add__ = __radd__ = partialmethod(_sum, operator.add)
    __sub__ = partialmethod(_sum, operator.sub)
    __rsub__ = partialmethod(_sum, lambda a, b: b - a)

    def __neg__(self) -> "Quantity":
        return Quantity(-self.value, self.unit)

    si = property(lambda self: self.to((1 * self.unit).si.unit))
    cgs = property(lambda self: self.to((1 * self.unit).cgs.unit))

    def __pow__(self, power: float) -> "Quantity":
        return Quantity(self.value**power, self.unit**power)

    def __getitem__(self, key: Any) -> "Quantity":
        return Quantity(self.value[key], self.unit)


def _quantity(value: Any) -> Quantity:
    if hasattr(value, "unit"):
        return Quantity(value.value, _unit(value.unit))
    return Quantity(as_value(value), _unit(""))


def _number(value: Any, unit: str) -> Any:
    return value.to_value(unit) if isinstance(value, Quantity) else as_value(value)


ADAPTERS.update(Quantity=_quantity, UnitBase=lambda unit: Quantity(1.0, unit))


class Cosmology:
    """With dark energy whose w is w0 + wa z / (1 + z). It is flat unless Ode0 is given."""

    def __init__(
        self,
        H0: Any,
        Om0: Any,
        Ode0: Any = None,
        w0: Any = -1.0,
        wa: Any = 0.0,
        Ob0: Any = None,
        name: Any = None,
        **radiation: Any,
    ) -> None:
        self._hubble, self.Om0, self.w0, self.wa = _number(H0, "km/(s Mpc)"), Om0, w0, wa
        self._radiation = {
            key: plain(each.value) * each.unit if isinstance(each, Quantity) else plain(each)
            for key, each in radiation.items()
        }
        self.h = self._hubble / 100
        self.H0 = Quantity(self._hubble, _unit("km/(s Mpc)"))
        self.hubble_distance = Quantity(LIGHT_SPEED / self._hubble, _unit("Mpc"))
        rest: Any = 1 - Om0 - self._radiation_density(0.0)
        self.Ode0: Any = rest if Ode0 is None else Ode0
        self.Ok0: Any = 0.0 if Ode0 is None else rest - Ode0

    @cached_property
    def _at_unit_h(self) -> Any:
        return sys.modules["astropy.cosmology"].FlatLambdaCDM(100, 0.3, **self._radiation)

    def _radiation_density(self, z: Any) -> Any:
        if not self._radiation or self._at_unit_h.Ogamma0 == 0:
            return 0.0
        neutrinos = self._at_unit_h.nu_relative_density(plain(z))
        return self._at_unit_h.Ogamma0 * (1 + neutrinos) / self.h**2

    def efunc(self, z: Any) -> Any:
        size = 1 + np.add(_number(z, ""), 0.0)
        dark = np.exp(3 * (1 + self.w0 + self.wa) * np.log(size) - 3 * self.wa * (1 - 1 / size))
        rest = self._radiation_density(size - 1) * size**4 + self.Om0 * size**3 + self.Ok0 * size**2
        return np.sqrt(rest + self.Ode0 * dark)

    def inv_efunc(self, z: Any) -> Any:
        return 1 / self.efunc(z)

    def H(self, z: Any) -> Quantity:
        return Quantity(self._hubble * self.efunc(z), self.H0.unit)

    def _integral(self, z: Any) -> Any:
        """Of 1 / E, which is smooth in ln(1 + z). One Chebyshev series serves all redshifts."""
        current.get().is_inexact = True
        ends = np.log1p(np.add(_number(z, ""), 0.0))
        if has_nodes(ends):
            places, weights = gauss_rule(32)
            sizes = np.exp(np.multiply.outer(ends, (places + 1) / 2))
            return sizes / self.efunc(sizes - 1) @ (weights / 2) * ends
        ends = np.asarray(plain(ends))
        half = max(float(ends.max()), 1e-3) / 2
        nodes: Any = chebyshev.chebpts1(int(12 + 12 * half))
        series = chebyshev.chebint(
            np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1)), lbnd=-1
        )
        weights = half * chebyshev.chebvander(ends.ravel() / half - 1, len(nodes)) @ series
        sizes = np.exp(half * (nodes + 1))
        return np.reshape(weights @ (sizes / self.efunc(sizes - 1)), ends.shape)[()]

    def _transverse(self, integral: Any) -> Any:
        if not has_nodes(self.Ok0) and self.Ok0 == 0:
            return self.hubble_distance * integral
        root = np.sqrt(np.abs(self.Ok0))
        curved = np.where(self.Ok0 > 0, np.sinh(root * integral), np.sin(root * integral)) / root
        return self.hubble_distance * np.where(root > 0, curved, integral)

    def comoving_distance(self, z: Any) -> Any:
        return self.hubble_distance * self._integral(z)

    def comoving_transverse_distance(self, z: Any) -> Any:
        return self._transverse(self._integral(z))

    def luminosity_distance(self, z: Any) -> Any:
        return self.comoving_transverse_distance(z) * np.add(1.0, _number(z, ""))

    def angular_diameter_distance(self, z: Any, z2: Any = None) -> Any:
        if z2 is None:
            return self.comoving_transverse_distance(z) / np.add(1.0, _number(z, ""))
        return self._transverse(self._integral(z2) - self._integral(z)) / np.add(
            1.0, _number(z2, "")
        )

    angular_diameter_distance_z1z2 = angular_diameter_distance

    def distmod(self, z: Any) -> Quantity:
        return Quantity(5 * np.log10(np.abs(self.luminosity_distance(z).value)) + 25, _unit("mag"))

    def differential_comoving_volume(self, z: Any) -> Any:
        area = self.comoving_transverse_distance(z) ** 2 / Quantity(1.0, _unit("sr"))
        return self.hubble_distance * area / self.efunc(z)

    def clone(self, **changes: Any) -> "Cosmology":
        own = {"H0": self.H0, "Om0": self.Om0, "w0": self.w0, "wa": self.wa}
        is_flat = not has_nodes(self.Ok0) and self.Ok0 == 0
        return Cosmology(
            **own | {"Ode0": None if is_flat else self.Ode0} | self._radiation | changes
        )

    def __getattr__(self, name: str) -> Any:
        refuse(f"{name} of a cosmology cannot be traced")


MODELS = "FlatLambdaCDM LambdaCDM FlatwCDM wCDM Flatw0waCDM w0waCDM"


@stands_for("astropy.cosmology", MODELS, is_eager=True)
def _cosmology(real: Any, *arguments: Any, **options: Any) -> Cosmology:
    name = real.__name__
    order = ["H0", "Om0", *["Ode0"] * ("Flat" not in name), *["w0"] * ("w" in name)]
    order += [*["wa"] * ("wa" in name), "Tcmb0", "Neff", "m_nu", "Ob0"]
    return Cosmology(**dict(zip(order, arguments, strict=False)), **options)


def _adapted(real: Any) -> Cosmology:
    given = {key: _quantity(x) if hasattr(x, "unit") else x for key, x in real.parameters.items()}
    return Cosmology(**given)


ADAPTERS.update(dict.fromkeys(MODELS.split(), _adapted))
