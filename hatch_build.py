"""Stamps a wheel with its commit, which every result records."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CommitStamp(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not Path(self.root, ".git").exists():
            return
        command = ["git", "-C", self.root, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        self._folder = tempfile.TemporaryDirectory()
        stamp = Path(self._folder.name, "commit.json")
        stamp.write_text(json.dumps(subprocess.check_output(command, text=True).strip()))
        build_data["force_include"][str(stamp)] = "derainbench/commit.json"
