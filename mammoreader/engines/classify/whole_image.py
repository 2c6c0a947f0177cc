"""Mechria et al. (2019): a shallow DCNN, AlexNet and stacked autoencoders on the whole breast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mammoreader.engines.breast_view import BreastView, as_input, resized
from mammoreader.engines.classify.cases import Case
from mammoreader.engines.classify.examples import Examples, examples_of, with_rotations
from mammoreader.engines.classify.method import BREAST, Explanation, FitOptions, MethodSettings
from mammoreader.engines.runtime import Floats
from mammoreader.progress import Progress

if TYPE_CHECKING:
    from torch import nn

ROTATIONS = (45, 90, 180)


@dataclass(frozen=True)
class WholeImage:
    title: str
    network: str
    size: int
    epochs: int
    rate: float
    target: str = "abnormal"

    def fit(
        self,
        training: Sequence[Case],
        validation: Sequence[Case],
        options: FitOptions,
        progress: Progress,
    ) -> tuple[MethodSettings, "nn.Module"]:
        taught, checked = (
            examples_of(cases, self, MethodSettings(), progress) for cases in (training, validation)
        )
        network = self.fit_examples(with_rotations(taught, ROTATIONS), checked, options, progress)
        return MethodSettings(options.weights.name if options.weights else "scratch"), network

    def fit_examples(
        self,
        training: Examples,
        validation: Examples | None,
        options: FitOptions,
        progress: Progress,
    ) -> "nn.Module":
        from mammoreader.engines.classify import fitting, paper_networks

        regimen = fitting.Regimen(options.epochs or self.epochs, self.rate)

        def start() -> "nn.Module":
            network = self.build(MethodSettings())
            if isinstance(network, paper_networks.AlexNet) and options.weights:
                network.start_from(options.weights)
            if isinstance(network, paper_networks.StackedAutoencoders):
                fitting.pretrain(network.encoders, training, regimen, options.seed, progress)
            return network

        return fitting.fit_network(start, training, validation, regimen, options, progress)

    def build(self, settings: MethodSettings) -> "nn.Module":
        from mammoreader.engines.classify import paper_networks

        network: nn.Module = getattr(paper_networks, self.network)()
        return network

    def inputs(self, view: BreastView, settings: MethodSettings) -> Floats:
        return as_input(resized(view.pixels, (self.size, self.size)))

    def steps(
        self, view: BreastView, settings: MethodSettings, outputs: Sequence[Floats]
    ) -> Explanation:
        return Explanation(view.outlines(view.inside, "breast", BREAST))


SHALLOW = WholeImage("Shallow DCNN", "shallow_dcnn", 28, epochs=40, rate=3e-3)
ALEXNET = WholeImage("AlexNet", "AlexNet", 227, epochs=10, rate=1e-4)
AUTOENCODERS = WholeImage("Stacked autoencoders", "StackedAutoencoders", 28, epochs=30, rate=1e-3)
