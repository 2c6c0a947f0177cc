"""Which weights a study was built with, so that its report can name them."""

from mammoreader.cases.arms import generator_models
from mammoreader.study.protocol import Protocol


def weights_hashes(protocol: Protocol) -> dict[str, str]:
    """By the generator's or the modality's name, since a folder's could be a person's."""
    hashes = {}
    for name, place in generator_models(protocol).items() if protocol.has_arms else ():
        from mammoreader.engines.synthesis.model import open_generator

        hashes[name] = open_generator(place).folder.weights_hash
    for modality in protocol.modalities:
        if modality.findings == "classifier":
            from mammoreader.engines.classify.classifier import open_classifier

            hashes[modality.name] = open_classifier(modality.model or None).folder.weights_hash
        elif modality.findings == "bac":
            from mammoreader.engines.bac.model import load_model

            hashes[modality.name] = load_model(modality.model or None).folder.weights_hash
    return hashes
