"""The one list of methods, with their options and limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bssgui.arguments import shown
from bssgui.errors import InputError
from bssgui.methods.options import Options, option

if TYPE_CHECKING:
    from bssgui.methods.base import Problem, State

MAX_SOURCES = 8
DEFAULT_METHOD = "auto"


@dataclass(frozen=True)
class Method:
    """A method's card. Its code is the functions `fit` and `n_steps` of the module `bssgui.methods.<name>`."""

    name: str
    title: str
    summary: str
    options: type[Options] = Options
    min_sources: int = 1
    needs_mic_per_source: bool = False
    needs_references: bool = False
    pair_only: bool = False
    """Whether it listens to two microphones alone, however many there are."""

    def fit(self, problem: Problem, options: Options) -> Iterator[State]:
        return import_module(f"bssgui.methods.{self.name}").fit(problem, options)

    def n_steps(self, n_sources: int, n_mics: int, options: Options) -> int:
        """How many of the states of `fit` have a model."""
        return import_module(f"bssgui.methods.{self.name}").n_steps(n_sources, n_mics, options)

    def source_range(self, n_mics: int) -> range:
        """The counts of sources that it can separate with `n_mics` microphones."""
        return range(self.min_sources, min(MAX_SOURCES, n_mics if self.needs_mic_per_source else MAX_SOURCES) + 1)


def _frame_ms(default: int) -> Any:
    return option(default, "Frame length (ms)", "Longer frames hold more of the room's echo.", low=16, high=1024)


def _iterations(default: int) -> Any:
    return option(default, "Iterations", "Rounds of EM at each frequency, before alignment.", low=1, high=200)


def _refit_iterations(default: int) -> Any:
    tip = "Rounds of EM after alignment, guided by when each source speaks at other frequencies. The papers have none."
    return option(default, "Iterations after alignment", tip, low=0, high=200)


@dataclass(frozen=True)
class FrameOptions(Options):
    frame_ms: int = _frame_ms(256)


@dataclass(frozen=True)
class IdealOptions(Options):
    frame_ms: int = _frame_ms(128)


@dataclass(frozen=True)
class PaperOptions(FrameOptions):
    iterations: int = _iterations(5)
    start: str = option(
        "paper",
        "Start",
        "Begin as the paper does, or from the masks of spatial clustering, which need no alignment.",
        choices=("paper", "clustering"),
    )
    alignment: bool = option(True, "Align frequencies", "Put the sources in the same order at every frequency.")
    refit_iterations: int = _refit_iterations(5)


@dataclass(frozen=True)
class MbussOptions(PaperOptions):
    iterations: int = _iterations(10)
    frame_ms: int = _frame_ms(128)
    weighting: float = option(
        1.0,
        "Weight of loud points",
        "A point counts as its magnitude to this power. At 0, as in the paper, all count alike.",
        high=2,
    )


@dataclass(frozen=True)
class GembfpOptions(PaperOptions):
    update: str = option(
        "mpdr",
        "Beamformer",
        "mpdr minimises the mixture's power. printed minimises the noise's, as in the paper, and all outputs merge.",
        choices=("mpdr", "printed"),
    )


@dataclass(frozen=True)
class EmbfpOptions(PaperOptions):
    xi_min: float = option(
        0.3, "Least Wiener gain (ξ_min)", "Higher values distort the voices less and leave more noise.", high=0.99
    )


@dataclass(frozen=True)
class CacgmmOptions(Options):
    iterations: int = option(8, "Iterations", "Rounds of EM after alignment.", low=1, high=200)
    frame_ms: int = _frame_ms(192)


@dataclass(frozen=True)
class MnmfOptions(Options):
    iterations: int = option(10, "Iterations", "Rounds of factorisation, after the clustering.", low=1, high=200)
    frame_ms: int = _frame_ms(256)
    bases: int = option(32, "Spectra per voice", "How many spectra each voice is made up of.", low=1, high=128)


METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        Method("auto", "Auto", "The best separation: chooses its own stages and settings from the recording."),
        Method(
            "cacgmm", "cACGMM", "Spatial clustering: gives each point of the sonogram to one source.", CacgmmOptions
        ),
        Method("mnmf", "MNMF", "Multichannel NMF: models each voice as a few spectra from one place.", MnmfOptions),
        Method(
            "mbuss",
            "MBUSS",
            "El Chami et al.: masks from the level and phase differences between two microphones.",
            MbussOptions,
            min_sources=2,
            pair_only=True,
        ),
        Method(
            "gembfp",
            "GEMBFP",
            "Schwartz et al.: a beamformer for each source. Little distortion, but the noise stays.",
            GembfpOptions,
            needs_mic_per_source=True,
        ),
        Method(
            "embfp",
            "EMBFP",
            "Schwartz et al.: a beamformer, a Wiener filter and a mask for each source. Less noise, more distortion.",
            EmbfpOptions,
            needs_mic_per_source=True,
        ),
        Method(
            "obfp",
            "OBFP (oracle)",
            "Schwartz et al.'s oracle: beamformers and masks measured from the references.",
            FrameOptions,
            needs_references=True,
        ),
        Method(
            "ideal",
            "Ideal mask (oracle)",
            "Gives each source its true share of every point, from the references.",
            IdealOptions,
            needs_references=True,
        ),
    )
}


def method_named(name: str) -> Method:
    if not isinstance(name, str) or name.lower() not in METHODS:
        raise InputError(f"There is no method called {shown(name)}; choose from {', '.join(METHODS)}.")
    return METHODS[name.lower()]
