import hashlib
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pictures import paired_folder

from derainbench.datasets.catalogue import Download, catalogue
from derainbench.datasets.editions import edition_label
from derainbench.datasets.importing.fetching import fetched_request
from derainbench.datasets.leaks import find_leaks
from derainbench.datasets.store import imported_names, open_dataset


@pytest.fixture
def link(tmp_path, monkeypatch):
    """A zip file of two pairs on a loopback server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shutil.make_archive("set", "zip", paired_folder("served", [1, 2]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/set.zip"
        server.shutdown()


def test_a_download_is_verified_and_imported(cli, link):
    checksum = hashlib.sha256(Path("set.zip").read_bytes()).hexdigest()
    assert "does not match" in cli("data", "fetch", "rain100h", "--url", link, "--sha256", "0" * 64, fails=True)
    assert imported_names() == []
    assert "2 pairs" in cli("data", "fetch", "rain100h", "--url", link, "--sha256", checksum)


def test_a_pinned_set_must_have_its_digest(cli, link):
    assert "wrong checksum" in cli("data", "fetch", "rain100l", "--url", link, fails=True)
    assert "checksum of biqi/" in cli("data", "fetch", "biqi", "--url", link, fails=True)


def test_without_a_working_link_it_says_how_to_import(cli, link):
    message = cli("data", "fetch", "rain100h", "--url", link + "x", fails=True)
    assert "404" in message and "derainbench data import rain100h PATH" in message
    assert "https://drive.google.com/" in cli("data", "fetch", "Rain13K", fails=True)


def committed(repository):
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "pairs"], ["rev-parse", "HEAD"]):
        output = subprocess.check_output([*git, *command], text=True)
    return output.strip()


@pytest.fixture
def git_settings(tmp_path, monkeypatch):
    """Git reaches only local repositories, and those honour filters as GitHub does."""
    (path := tmp_path / "gitconfig").write_text("[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return path


def test_a_repository_is_read_at_the_pinned_commit(cli, tmp_path):
    pinned = committed(paired_folder("repository/Rain100H", [1, 2]).parent)
    committed(paired_folder("repository/Rain100H", [3]).parent)
    cli("data", "fetch", "rain100h", "--url", (tmp_path / "repository").as_uri(), "--commit", pinned)
    assert [pair.name for pair in open_dataset("rain100h").split("test").pairs] == ["1", "2"]


def test_the_wanted_files_come_in_one_request_and_no_others_come(tmp_path, monkeypatch, git_settings):
    paired_folder("repository/a [b]/set", range(20))
    paired_folder("repository/other", [99])
    source = Download(url=(tmp_path / "repository").as_uri(), commit=committed("repository"), paths=["a*/set"])
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    with fetched_request("rain100h", source, replace=False, note=print) as request:
        assert len(list(request.source.rglob("*.png"))) == 40
        objects = ["git", "-C", request.source, "rev-list", "--objects", "--missing=print", "HEAD"]
        assert subprocess.check_output(objects, text=True).count("?") == 2
    assert Path("trace").read_text().count("built-in: git upload-pack") == 2  # the list of files, then their contents


@pytest.mark.parametrize("name", [name for name, entry in catalogue().items() if entry.source and entry.source.commit])
def test_each_pin_against_a_clone_of_its_repository(cli, git_settings, name):
    """DERAINBENCH_CLONES names a folder that holds clones as OWNER/REPOSITORY."""
    entry, clones = catalogue()[name], os.environ.get("DERAINBENCH_CLONES")
    repositories = [urlsplit(source.url).path[1:] for source in (entry.source, entry.truth_source) if source]
    if not clones or not all(Path(clones, repository).is_dir() for repository in repositories):
        pytest.skip(f"needs a clone of {' and '.join(repositories)} below DERAINBENCH_CLONES")
    with git_settings.open("a") as settings:
        settings.write(f'[url "{Path(clones).as_uri()}/"]\ninsteadOf = https://github.com/\n')

    cli("data", "fetch", name)

    for key, known in entry.splits.items():
        split = open_dataset(name).split(key)
        assert (len(split.pairs), edition_label(split)) == (known.count, "")
        if known.input_psnr:
            assert split.survey.input_psnr.mean() == pytest.approx(known.input_psnr[1], abs=0.002)
        for test_set, leaks in known.leaks.items():
            cli("data", "fetch", test_set)
            assert [leak.training_image for leak in find_leaks(split, open_dataset(test_set).split("test"))] == leaks
