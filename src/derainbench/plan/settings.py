"""The workflow's configuration, and the scale that it names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from derainbench.datasets.catalogue import Task
from derainbench.methods.scales import Scale
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import PROJECT
from derainbench.support.schema import Name, OneOrMore, merged, read_yaml, validated

Way = Literal["trained", "authors-weights", "authors-images"]
Seeds = Annotated[OneOrMore[NonNegativeInt], Field(min_length=1)]


class Settings(Scale):
    """A scale file holds these keys. `--config` and `--configfile` may change any of them."""

    scale: str
    description: str
    results: Path  # the folder for everything that the workflow writes
    tables: OneOrMore[Name] = Field(default_factory=list)  # empty for all
    methods: OneOrMore[Name] = Field(default_factory=list)  # measure only these; empty for all
    synthetic: bool = False  # use the demo sets alone, and give no verdicts
    require_data: bool = False  # refuse to start with a set missing, unless `tables` is given
    skip_training: dict[Name, str] = Field(default_factory=dict)  # by method, why this scale does not train it
    prefer: list[Way] = Field(default_factory=lambda: list[Way](["trained", "authors-weights", "authors-images"]))
    fallback_training: dict[Task, Name] = Field(default_factory=dict)  # where the paper's training set is absent
    further_tests: dict[Task, OneOrMore[Name]] = Field(default_factory=dict)  # measured beside the papers' sets
    photos: OneOrMore[Name] = Field(default_factory=list)  # further sets for BIQI and the filters' run time
    seeds: Seeds = Field(default_factory=lambda: [0])
    method_seeds: dict[Name, Seeds] = Field(default_factory=dict)  # instead of `seeds`, for rain
    threads: PositiveInt = 1  # per job; part of each run's digest
    gpu: bool = True  # use one where there is one, and ask a cluster for one
    checkpoint_seconds: NonNegativeFloat = 60
    keep_leaks: bool = False  # train on images that show test scenes, as some papers' splits do
    timing_seconds: PositiveFloat = 2.0


def scale_names() -> list[str]:
    return sorted(path.stem for path in (PROJECT / "workflow" / "scales").glob("*.yaml"))


def load_settings(config: Mapping[str, Any]) -> Settings:
    """`scale` is a name, or the path of a scale file. A scale file may extend another."""
    scale = str(config.get("scale", "demo"))
    content, name = _read_scale(scale, ()), Path(scale).stem.casefold()
    content = {"description": name, "results": Path("results") / name} | content
    validated(Settings, content | {"scale": name}, f"the scale {scale}")
    return validated(Settings, _extended(content, config) | {"scale": name}, "the workflow's config")


def _read_scale(scale: str, chain: tuple[Path, ...]) -> dict[str, Any]:
    if Path(scale).suffix.lower() in (".yaml", ".yml"):
        path = (chain[-1].parent if chain else Path()) / scale
    elif scale.casefold() in scale_names():
        path = PROJECT / "workflow" / "scales" / f"{scale.casefold()}.yaml"
    else:
        raise unknown_name("scale", scale, scale_names())
    if path.resolve() in chain:
        raise UserError(f"{path} extends itself")
    content = read_yaml(path)
    parent = content.pop("extends", None)
    return _extended(_read_scale(str(parent), (*chain, path.resolve())) if parent else {}, content)


def _extended(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The keys one level down are names, which users may type in any case."""
    folded = {
        key: {str(name).casefold(): inner for name, inner in value.items()} if isinstance(value, Mapping) else value
        for key, value in changes.items()
    }
    return merged(base, folded)
