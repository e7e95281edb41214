"""The two presets of the one trainer."""

from dataclasses import dataclass

from smoke_data.training.budget import Budget


@dataclass(frozen=True)
class GanRecipe:
    networks: str
    budget: Budget
    scaled_to: tuple[int, int]  # each picture gets the area of a square with a side in this range
    keep_aspect: bool
    size: int  # of the crops
    batch: int  # crops of each season
    rates: tuple[float, float]  # generators, discriminators; flat for half of the budget, then falling to zero
    betas: tuple[float, float]
    cycle: float
    identity: float
    identity_images: int  # of each season's batch
    plume: float
    edges: float
    pool: int
    # Of the fakes that a discriminator sees, this many are untranslated images. It then never forgets how the seasons
    # differ, and the generator has to reach a clear example of the season.
    untranslated: tuple[int, int]  # into autumn-winter, and back
    averaging: float  # the saved weights average about this share of the steps so far


PRESETS = {
    "paper": GanRecipe(
        networks="paper",
        budget=Budget(epochs=500),
        scaled_to=(286, 286),
        keep_aspect=False,
        size=256,
        batch=8,
        rates=(2e-4, 2e-4),
        betas=(0.5, 0.999),
        cycle=10,
        identity=5,
        identity_images=8,
        plume=10,
        edges=0,
        pool=50,
        untranslated=(0, 0),
        averaging=0,
    ),
    "fast": GanRecipe(
        networks="fast",
        budget=Budget(steps=3000),
        scaled_to=(144, 256),
        keep_aspect=True,
        size=128,
        batch=4,
        rates=(1e-3, 2e-3),
        betas=(0.5, 0.99),
        cycle=0.15,
        identity=0.05,
        identity_images=1,
        plume=1,
        edges=10,
        pool=0,
        untranslated=(2, 2),
        averaging=0.1,
    ),
}
