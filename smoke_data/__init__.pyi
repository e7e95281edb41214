from .datasets.manifest import Dataset as Dataset
from .datasets.manifest import open_dataset as open_dataset
from .datasets.sample import Box as Box
from .datasets.sample import Sample as Sample
from .errors import SmokeDataError as SmokeDataError
from .training.budget import Budget as Budget
