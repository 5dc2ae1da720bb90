"""The workflow's configuration, and the scale that it names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat

from derainbench.datasets.catalogue import SetName, Task
from derainbench.methods.origins import WAYS
from derainbench.methods.scales import Scale
from derainbench.papers.tables import Seeds, Way
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import PROJECT, is_recorded
from derainbench.support.schema import Name, OneOrMore, Schema, is_yaml_name, merged, read_yaml, validated


class Settings(Scale):
    """A scale file holds these keys. `--config` and `--configfile` may change any of them."""

    scale: str
    scale_argument: str  # as it was typed: a name or a path
    description: str
    results: Path  # the folder for everything that the workflow writes
    papers: OneOrMore[Path] = Field(default_factory=list)  # further paper files; in a scale file, relative to it
    tables: OneOrMore[Name] = Field(default_factory=list)  # or whole papers; empty for all
    methods: OneOrMore[Name] = Field(default_factory=list)  # measure only these; empty for all
    synthetic: bool = False  # use the demo sets alone, and give no verdicts
    require_data: bool = False  # refuse to start with a set missing, unless `tables` is given
    skip_training: dict[Name, str] = Field(default_factory=dict)  # by method, why this scale does not train it
    skip_cost: dict[Name, str] = Field(default_factory=dict)  # and why it does not measure its full-size network
    prefer: list[Way] = Field(default_factory=lambda: list(WAYS))
    stand_ins: dict[SetName, SetName] = Field(default_factory=dict)  # for each paper's training set, if that is absent
    fallback_training: dict[Task, SetName] = Field(default_factory=dict)  # if its stand-in is absent too
    further_tests: dict[Task, OneOrMore[SetName]] = Field(default_factory=dict)  # measured beside the papers' sets
    own_sets_only: OneOrMore[Name] = Field(default_factory=list)  # tables, or whole papers, that get no further sets
    photos: OneOrMore[SetName] = Field(default_factory=list)  # further sets for BIQI and the filters' run time
    seeds: Seeds = Field(default_factory=lambda: [0])
    method_seeds: dict[Name, Seeds] = Field(default_factory=dict)  # instead of `seeds`, for rain
    threads: Annotated[int, Field(ge=1, le=1024)] = 1  # per job; part of each run's digest
    gpu: bool = True  # use one where there is one, and ask a cluster for one
    checkpoint_seconds: NonNegativeFloat = 60
    keep_leaks: bool = False  # train on images that show test scenes, as some papers' splits do
    timing_seconds: PositiveFloat = 2.0


class _PaperPaths(Schema):
    papers: OneOrMore[Path]


def scale_names() -> list[str]:
    return sorted(path.stem for path in (PROJECT / "workflow" / "scales").glob("*.yaml"))


def load_settings(config: Mapping[str, Any]) -> Settings:
    """`scale` is a name, or the path of a scale file. A scale file may extend another."""
    scale = str(config.get("scale", "demo"))
    content, name = _read_scale(scale, ()), Path(scale).stem.casefold()
    content = {"description": name, "results": Path("results") / name} | content
    fixed = {"scale": name, "scale_argument": scale}
    validated(Settings, content | fixed, f"the scale {scale}")
    settings = validated(Settings, _extended(content, config) | fixed, "the workflow's config")
    if is_recorded(settings.results):
        raise UserError(f"{settings.results} is for the committed record. Choose another folder for the results.")
    return settings


def _read_scale(scale: str, chain: tuple[Path, ...]) -> dict[str, Any]:
    if is_yaml_name(Path(scale)):
        path = (chain[-1].parent if chain else Path()) / scale
    elif scale.casefold() in scale_names():
        path = PROJECT / "workflow" / "scales" / f"{scale.casefold()}.yaml"
    else:
        raise unknown_name("scale", scale, scale_names())
    if path.resolve() in chain:
        raise UserError(f"{path} extends itself")
    content = read_yaml(path)
    if papers := validated(_PaperPaths, {"papers": content.get("papers", [])}, path).papers:
        content["papers"] = [path.parent / paper for paper in papers]
    parent = content.pop("extends", None)
    return _extended(_read_scale(str(parent), (*chain, path.resolve())) if parent else {}, content)


def _extended(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The keys one level down are names, which users may type in any case."""
    folded = {
        key: {str(name).casefold(): inner for name, inner in value.items()} if isinstance(value, Mapping) else value
        for key, value in changes.items()
    }
    return merged(base, folded)
