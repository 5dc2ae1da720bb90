"""Method cards: what a method is, how to build it and how to train it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from derainbench.datasets.catalogue import Task
from derainbench.methods.recipes import Recipe
from derainbench.support.locations import data_folder
from derainbench.support.schema import Name, OneOrMore, Schema
from derainbench.support.source_code import source_file


class Tiling(Schema):
    """How to restore an image that is too large for one pass."""

    tile: PositiveInt = 640  # side of a tile, without its margin
    margin: PositiveInt = 64
    whole_pixels: PositiveInt = 2_100_000  # for scores, images up to this size are not tiled
    exact: bool = False  # the margin covers all that the network sees, so tiles need no blending


class Weights(Schema):
    """A file that the method's authors released."""

    file: str  # relative to the card, or else below data/weights
    trained_on: str = "unknown data"
    tests: OneOrMore[Name] = Field(default_factory=list)  # the test sets it is for; empty for any other
    note: str = ""


class Card(Schema):
    name: Annotated[str, Field(pattern=r"^\w[\w+.-]*$")]
    title: str
    tasks: OneOrMore[Task] = Field(default_factory=lambda: list[Task](["rain"]))
    citation: str = ""
    licence: str = ""
    links: list[str] = Field(default_factory=list)
    status: str = ""  # what can be done with the method here
    choices: str = ""  # what the sources leave open, and what was chosen
    network: Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")] | None = None
    arguments: dict[str, Any] = Field(default_factory=dict)
    multiple: Annotated[int, Field(ge=1, le=1024)] | None = None  # images are padded until their sides divide by it
    recipe: Recipe | None = None
    init: str | None = None  # the weights that training starts from: a file, or a method's name
    extend_run: str | None = None  # the folder of a finished run, which training carries on to the recipe's length
    validation: str | None = None  # an imported set to validate on, instead of scenes held out of training
    tensorboard: bool = False  # also write the training log for TensorBoard
    tiling: Tiling = Tiling()
    compared: bool = True  # False keeps it out of the workflow
    learns: bool = True  # False for a method with nothing to train
    sees_truth: bool = False  # its network is given the ground truth too, so its scores compare with no other's
    mode_of: Name | None = None  # the method whose trained weights it runs in another way
    needs: dict[str, str] = Field(default_factory=dict)  # optional packages, each with the command to install it
    weights: list[Weights] = Field(default_factory=list)
    results: dict[Name, str] = Field(default_factory=dict)  # by test set, a folder of outputs
    longer_run_of: str | None = None  # set by a scale, on each further run that it makes of a method
    folder: Path = Field(Path(), exclude=True)  # of the card's file, which its paths are relative to

    @property
    def method(self) -> str:
        """The name under which the library has it, or has the method whose weights it runs."""
        return self.longer_run_of or self.mode_of or self.name

    @property
    def architecture(self) -> str:
        """The name of the network's class. Weights and digests use it, since it outlasts a move to another module."""
        return (self.network or "").rpartition(".")[2]

    @property
    def missing_package(self) -> str:
        """The command that installs it."""
        return next((command for package, command in self.needs.items() if source_file(package) is None), "")

    @property
    def module(self) -> str:
        return (self.network or "").rpartition(".")[0]

    def weights_for(self, test_set: str) -> Weights | None:
        fitting = [w for w in self.weights if test_set in w.tests] or [w for w in self.weights if not w.tests]
        return fitting[0] if fitting else None

    def weights_path(self, weights: Weights) -> Path:
        beside_card = self.folder / Path(weights.file).expanduser()
        return beside_card if beside_card.exists() else self.imported_weights_path(weights)

    def imported_weights_path(self, weights: Weights) -> Path:
        """A bare name gets the method's own folder, or two cards that both say best.pth would share one file."""
        is_bare = len(Path(weights.file).parts) == 1
        return data_folder() / "weights" / (Path(self.method, weights.file) if is_bare else weights.file)

    def results_folder(self, test_set: str) -> Path | None:
        if test_set in self.results:
            return self.folder / Path(self.results[test_set]).expanduser()
        registered = data_folder() / "results" / self.name / test_set
        return registered if registered.is_dir() else None
