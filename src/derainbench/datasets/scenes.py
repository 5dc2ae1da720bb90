"""Recognises one scene in two images, although re-encoded, resized, mirrored or turned."""

import numpy as np
from PIL import Image

SIDE = 32
# Among Rain800, Test100, Rain100L and LOL-v1, different scenes reach 0.44 and repeats start at 0.7.
SAME_SCENE = 0.6
_BLOCK = 1024


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).convert("L").resize((SIDE, SIDE), Image.Resampling.BOX))


def _fingerprints(thumbnails: np.ndarray) -> np.ndarray:
    """Unit vectors of local contrast. Its root is taken so that one strong edge, a horizon, is no match."""
    values = thumbnails.astype(np.float32)
    edges = np.concatenate([np.diff(values, axis=axis).reshape(len(values), -1) for axis in (1, 2)], axis=1)
    edges /= np.sqrt(np.abs(edges) + 2)
    for half in np.hsplit(edges, 2):
        half -= half.mean(axis=1, keepdims=True)
    return edges / np.maximum(np.linalg.norm(edges, axis=1, keepdims=True), 1.0)


def shared_scenes(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int, float]]:
    """Indices into two stacks of thumbnails that show one scene, with their similarity."""
    ours, best = _fingerprints(first), {}
    for start in range(0, len(second), _BLOCK):
        block = second[start : start + _BLOCK]
        similarity = np.zeros((len(first), len(block)), np.float32)
        for turns in range(4):
            for view in (block, block[:, :, ::-1]):
                np.maximum(similarity, ours @ _fingerprints(np.rot90(view, turns, (1, 2))).T, out=similarity)
        for i, j in np.argwhere(similarity > SAME_SCENE).tolist():
            best[i, start + j] = round(float(similarity[i, j]), 3)
    return [(i, j, value) for (i, j), value in sorted(best.items())]


def scene_numbers(thumbnails: np.ndarray) -> list[int]:
    """For each image, the index of the first image of its scene."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    distinct, of_image = np.unique(thumbnails, axis=0, return_inverse=True)
    # Likeness is mutual, so each block meets only itself and the images after it.
    matches = [
        (start + i, start + j)
        for start in range(0, len(distinct), _BLOCK)
        for i, j, _ in shared_scenes(distinct[start:], distinct[start : start + _BLOCK])
    ]
    links = np.array(matches, int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), links.T), shape=(len(distinct),) * 2)
    labels = connected_components(graph, directed=False)[1][of_image.ravel()]
    first: dict[int, int] = {}
    return [first.setdefault(label, index) for index, label in enumerate(labels.tolist())]
