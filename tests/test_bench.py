import json

import pytest
import torch

from derainbench.bench.contest import Contest, hold
from derainbench.support.errors import UserError


@pytest.mark.parametrize("name", ["scan-backward", "selective-scan-fn", "gsderainnet", "gs-filter", "score"])
def test_peers_agree_with_this_project(cli, name):
    report = json.loads(cli("bench", name, "--quick", "--json"))
    assert report["machine"]["threads"] == 1
    for result in report["results"]:
        ours, *peers = result["sides"]
        assert result["ratio"] == pytest.approx(min(peer["seconds"] for peer in peers) / ours["seconds"])


def test_no_ratio_is_given_for_outputs_that_differ():
    with pytest.raises(UserError, match="disagree"):
        hold(Contest("sums", lambda: [torch.ones(3)], {"peer": lambda: [torch.full((3,), 1.01)]}), 0.01)
