import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from mammoreader.engines.training import TrainingPlan, descend, set_learning_rate, train
from mammoreader.errors import Cancelled, UserError


class Smoother:
    def __init__(self, width=4):
        torch.manual_seed(0)
        layers = [
            nn.Conv2d(2, width, 3),
            nn.BatchNorm2d(width),
            nn.Dropout(),
            nn.Conv2d(width, 1, 3),
        ]
        self.network = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.parts = {"network": self.network, "optimiser": self.optimiser}

    def step(self, step):
        set_learning_rate(self.optimiser, 0.05 * (1 - step.fraction))
        images = torch.from_numpy(step.rng.random((8, 2, 6, 6), "float32"))
        return {"error": descend(self.optimiser, (self.network(images) - 2).square().mean())}

    def weights(self):
        return torch.cat([value.flatten() for value in self.network.state_dict().values()])


def stop_at(step):
    def progress(stage, done, total):
        if done == step:
            raise Cancelled

    return progress


def test_training_learns_and_follows_its_seed():
    first, again, other = Smoother(), Smoother(), Smoother()
    history = train(first, TrainingPlan(40, seed=1))
    train(again, TrainingPlan(40, seed=1))
    train(other, TrainingPlan(40, seed=2))
    assert history.losses["error"][-1] < history.losses["error"][0] / 5
    assert torch.equal(first.weights(), again.weights())
    assert not torch.equal(first.weights(), other.weights())


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    unbroken, resumed = Smoother(), Smoother()
    expected = train(unbroken, TrainingPlan(12))
    with pytest.raises(Cancelled):
        train(Smoother(), TrainingPlan(12), tmp_path / "checkpoint", stop_at(5))
    reported = []
    history = train(
        resumed, TrainingPlan(12), tmp_path / "checkpoint", lambda _, n, __: reported.append(n)
    )
    assert reported[0] == 5
    assert history.losses == expected.losses
    assert torch.equal(resumed.weights(), unbroken.weights())


def test_a_time_budget_ends_the_run():
    history = train(Smoother(), TrainingPlan(10**9, minutes=0.001))
    assert history.seconds >= 0.06
    assert history.steps < 10**6


def test_a_checkpoint_of_another_network_or_a_damaged_one_is_named(tmp_path):
    checkpoint = tmp_path / "checkpoint"
    train(Smoother(), TrainingPlan(1), checkpoint)
    with pytest.raises(UserError, match="another training run"):
        train(Smoother(width=5), TrainingPlan(2), checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    with pytest.raises(UserError, match="damaged"):
        train(Smoother(), TrainingPlan(2), checkpoint)


def test_divergence_stops_the_run():
    trainee = Smoother()
    trainee.step = lambda step: {"error": float("nan")}
    with pytest.raises(UserError, match="diverged at step 1"):
        train(trainee, TrainingPlan(3))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's maps")
def test_a_resumed_run_does_not_keep_its_checkpoint_mapped(tmp_path):
    def no_map(stage, done, total):
        assert str(tmp_path) not in Path("/proc/self/maps").read_text("utf-8")

    train(Smoother(), TrainingPlan(1), tmp_path / "checkpoint")
    assert train(Smoother(), TrainingPlan(2), tmp_path / "checkpoint", no_map).steps == 2
