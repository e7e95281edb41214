"""Reading and checking a recipe: one TOML table for each stage, with that command's options as keys."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from smoke_data.errors import SmokeDataError
from smoke_data.training.budget import Budget

Options = dict[str, Any]
ABOUT = {"season": str, "group": str, "licence": str, "credit": str}
TRAINING = {"preset": str, "steps": int, "epochs": int, "minutes": float, "seed": int, "device": str}
# A type in a list stands for one or more values of it.
STAGES: dict[str, dict[str, Any]] = {
    "extract": {"videos": [Path], "every": float, "keep-duplicates": bool, **ABOUT},
    "import": {
        **{"paths": [Path], "images": Path, "negatives": bool, "metadata": Path, **ABOUT},
        **{"classes": [str], "rename": dict, "drop": [str], "wrong-size": str},
    },
    "split": {"ratio": str, "by": str, "lists": Path, "seed": int},
    "train-gan": {
        "spring-summer": [Path],
        "autumn-winter": [Path],
        "keep-plumes": bool,
        "from-scratch": bool,
        "backbone-weights": Path,
        **TRAINING,
    },
    "translate": {"strengths": [float], "keep-plumes": bool, "device": str},
    "filter": {"keep": int},
    "release": {"format": str},
    "train-detector": {
        "model": str,
        "size": int,
        "init": Path,
        "from-scratch": bool,
        "backbone-weights": Path,
        **TRAINING,
    },
}
SOURCES = {"extract": "videos", "import": "paths"}  # the stages that may repeat, and what each must name
KIND_NAMES = {
    str: "text",
    Path: "a path",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
}


@dataclass(frozen=True)
class RecipeFile:
    folder: Path
    sources: list[tuple[str, Options]]
    stages: dict[str, Options]  # keyword arguments for each later stage that has a table
    written: dict[str, Any]  # the tables as they stand in the file


def read_recipe(path: Path) -> RecipeFile:
    """Unknown keys, wrong types and missing inputs are reported here, before any work."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SmokeDataError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    except ValueError as error:
        raise SmokeDataError(
            f"{path} is not UTF-8 TOML: {error}. Put paths with backslashes in single quotes."
        ) from error
    folder = convert(written.pop("folder", path.stem), Path, f"{path}: folder", path.parent)
    sources, stages = [], {}
    for stage, tables in written.items():
        require_known(stage, [*STAGES, "folder"], f"{path}: table")
        if stage not in SOURCES:
            stages[stage] = read_table(tables, stage, path)
            continue
        for table in tables if isinstance(tables, list) else [tables]:
            sources.append((stage, options := read_table(table, stage, path)))
            if not options.get(SOURCES[stage]):
                raise SmokeDataError(f"{path}: [[{stage}]] names no {SOURCES[stage]}. Add that key.")
    if not sources:
        raise SmokeDataError(f"{path} has no footage. Add an [[extract]] or [[import]] table.")
    if "train-gan" not in stages and (idle := stages.keys() & {"translate", "filter"}):
        raise SmokeDataError(f"{path}: [{idle.pop()}] needs a generator. Add a [train-gan] table.")
    return RecipeFile(folder, sorted(sources, key=lambda source: source[0]), stages, written)


def check_choices(recipe: RecipeFile) -> None:
    """Apart from `read_recipe`, because the names of models and presets take seconds to load."""
    from smoke_data.datasets.releasing import FORMATS
    from smoke_data.detector import models, recipes
    from smoke_data.gan.recipes import PRESETS
    from smoke_data.training.device import pick_device

    choices: dict[tuple[str, str], Collection[str]] = {
        ("train-gan", "preset"): PRESETS,
        ("release", "format"): FORMATS,
        ("train-detector", "model"): models.MODELS,
        ("train-detector", "preset"): recipes.PRESETS,
    }
    for stage, options in recipe.stages.items():
        pick_device(options.get("device", "cpu"))
        for key, value in options.items():
            if (stage, key) in choices:
                require_known(value, choices[stage, key], f"The recipe's [{stage}] {key}")


def read_table(table: object, stage: str, recipe: Path) -> Options:
    if not isinstance(table, Mapping):
        raise SmokeDataError(f"{recipe}: {stage} must be a table. Write [{stage}] on a line of its own.")
    options = {}
    for key, value in table.items():
        require_known(key := key.replace("_", "-"), STAGES[stage], f"{recipe}: [{stage}] key")
        options[key.replace("-", "_")] = convert(value, STAGES[stage][key], f"{recipe}: [{stage}] {key}", recipe.parent)
    if missing := [path for path in input_paths(options) if not path.exists()]:
        raise SmokeDataError(f"{recipe}: {missing[0]} does not exist. Paths start from the recipe's folder.")
    if budget := {unit: options.pop(unit) for unit in ("steps", "epochs", "minutes") if unit in options}:
        options["budget"] = Budget(**budget)
    return options


def convert(value: Any, kind: Any, where: str, base: Path) -> Any:
    if isinstance(kind, list):
        return [convert(item, kind[0], where, base) for item in (value if isinstance(value, list) else [value])]
    if type(value) not in {Path: (str,), float: (int, float)}.get(kind, (kind,)) or (kind is int and value < 0):
        raise SmokeDataError(f"{where} is {value!r}, but must be {KIND_NAMES[kind]}.")
    return base / Path(PureWindowsPath(value).as_posix()).expanduser() if kind is Path else kind(value)


def require_known(name: str, known: Collection[str], where: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
        raise SmokeDataError(f"{where} {name!r} is unknown. {advice}")


def input_paths(options: Options) -> list[Path]:
    values = (item for value in options.values() for item in (value if isinstance(value, list) else [value]))
    return [value for value in values if isinstance(value, Path)]
