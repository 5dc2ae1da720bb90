"""Files in the format that PyTorch wrote before its version 1.6. PyTorch's writer is the oracle."""

import pickle
from pathlib import Path

import pytest
import torch

from derainbench.methods.pickles import read_pickled
from derainbench.support.errors import UserError


def saved(content):
    torch.save(content, "old.pth", _use_new_zipfile_serialization=False)
    return Path("old.pth")


def test_types_views_and_parameters_come_back():
    grid = torch.arange(24.0).view(4, 6)
    types = torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.uint8, torch.bool
    content = {
        "views": [grid, grid.T, grid[1:, ::2], grid[2, 3], grid[:0]],
        "types": [grid.to(dtype) for dtype in types],
        "parameter": torch.nn.Parameter(grid + 1),
        "empty": torch.zeros(0),
    }
    torch.testing.assert_close(read_pickled(saved(content)), content, rtol=0, atol=0)


def test_a_file_that_is_cut_short_anywhere_is_damaged():
    whole = (path := saved({"weight": torch.ones(5), "bias": torch.ones(2)})).read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match=r"old\.pth is damaged"):
            read_pickled(path)


def test_a_view_outside_its_storage_is_refused():
    whole = (path := saved(torch.ones(7)[:5])).read_bytes()
    shape = pickle.BININT1 + bytes([5]) + pickle.TUPLE1
    assert whole.count(shape) == 1
    path.write_bytes(whole.replace(shape, pickle.BININT1 + bytes([8]) + pickle.TUPLE1))
    with pytest.raises(UserError, match="is damaged"):
        read_pickled(path)
