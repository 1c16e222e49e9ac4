"""The direct reader of shards, with Zarr as its oracle."""

import numpy as np
import pytest
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from cuebank.storage.attention.schema import BLOCK_TOKENS, INDEXES, Shape, metadata_files
from cuebank.storage.attention.shards import read_rows, read_span
from cuebank.storage.attention.writer import BlockWriter
from cuebank.storage.files import locate, write_bytes

LAYERS, HEADS, LAGS = 3, 2, 70


def written(root, dtype):
    """Two blocks that are partly filled, the second with few lags, and a layer never written."""
    sizes = {"token": 2 * BLOCK_TOKENS, "layer": LAYERS, "head": HEADS, "lag": LAGS}
    shape = Shape({**dict.fromkeys(INDEXES, 1), **sizes}, dtype, has_start=False)
    for path, content in metadata_files(shape, {}).items():
        write_bytes(root / path, content)
    random = np.random.default_rng(0)
    for block, (tokens, lags) in enumerate([(1300, LAGS), (600, 20)]):
        for layer in range(LAYERS - 1):
            weights = random.random((tokens, HEADS, lags), np.float32)
            BlockWriter(root, block, tokens).write_layer(layer, weights)
    return zarr.open_array(str(root / "attention"), mode="r")


@pytest.mark.parametrize(("dtype", "protocol"), [("float32", ""), ("float16", "memory://")])
def test_any_selection_is_what_zarr_gives(tmp_path, dtype, protocol):
    root, random = locate(f"{protocol}{tmp_path}"), np.random.default_rng(1)
    array = written(root, dtype)
    whole = array[:]
    for lags in (1, 16, 17, 64, 65, LAGS, LAGS + 30):
        tokens = random.integers(2 * BLOCK_TOKENS, size=random.integers(1, 60))
        layers = random.permutation(LAYERS)[: random.integers(1, LAYERS + 1)].tolist()
        found = read_rows(array, root / "attention", tokens, layers, lags)
        assert found.dtype == np.float32
        np.testing.assert_array_equal(found, whole[tokens][:, layers, :, :lags])


def test_a_copy_with_other_chunks_is_read_too(tmp_path):
    values, tokens = written(locate(tmp_path / "ours"), "float32")[:], np.array([2050, 7])
    copy = zarr.create_array(tmp_path / "copy", data=values, chunks=(1000, 2, 1, 50))
    found = read_rows(copy, locate(tmp_path / "copy"), tokens, [1], 9)
    np.testing.assert_array_equal(found, values[tokens][:, [1], :, :9])


@pytest.mark.parametrize("dtype", ["int32", "int64", "bool", "float32"])
@pytest.mark.parametrize("compressors", [[BloscCodec(), Crc32cCodec()], None])
def test_any_span_is_what_zarr_gives(tmp_path, dtype, compressors):
    random = np.random.default_rng(2)
    values = random.integers(5, size=250).astype(dtype)
    options = {"chunks": (100,), "compressors": compressors, "config": {"write_empty_chunks": True}}
    array = zarr.create_array(tmp_path, data=values, **options)
    ends = [(None, None), (100, 200), (7, 7), *random.integers(260, size=(20, 2)).tolist()]
    for span in (slice(*two) for two in ends):
        found = read_span(array, locate(tmp_path), span)
        np.testing.assert_array_equal(found, values[span], strict=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: content[100:],
        lambda content: content[:-1],
        lambda content: content[:99] + bytes([content[99] ^ 1]) + content[100:],
        lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
    ],
)
def test_damage_is_never_read_as_attention(tmp_path, damage):
    root = locate(tmp_path)
    array, shard = written(root, "float32"), root / "attention/c/0/0/0/0"
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(ValueError, match="checksum"):
        read_rows(array, root / "attention", np.arange(1300), [0], LAGS)
