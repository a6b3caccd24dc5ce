"""The controller of the KL penalty."""

from dataclasses import dataclass

from tutorloop.training.settings import KlSettings


@dataclass
class KlController:
    """Moves the KL coefficient towards the value that holds the KL at its target."""

    settings: KlSettings
    coefficient: float

    def update(self, kl: float, episodes: int) -> None:
        if self.settings.target is not None:
            error = min(max(kl / self.settings.target - 1, -0.2), 0.2)
            self.coefficient *= 1 + error * min(episodes / self.settings.horizon, 1.0)
