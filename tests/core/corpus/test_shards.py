import json
import lzma
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from fairform.core.corpus import shards, store
from fairform.core.corpus.shards import OPTIONAL_STEPS, STEPS, SUFFIX, read_corpus, read_shard, write_shard
from fairform.core.corpus.store import open_store
from fairform.core.protocol.errors import RefusalError

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def corpus():
    return list(read_corpus(ROOT / "corpus"))


def named(case, name):
    return replace(case, facts=replace(case.facts, name=name))


def test_values_come_back_within_half_a_step(corpus, tmp_path):
    rng, size = np.random.default_rng(0), len(corpus[0].cp)
    wild = replace(corpus[0], cp=rng.uniform(-60, 60, size), points=rng.uniform(-15, 15, (size, 3)))
    write_shard(tmp_path / "shard", [corpus[1], wild])
    first, second = read_shard(tmp_path / "shard")
    assert (first.facts, second.facts) == (corpus[1].facts, wild.facts)
    assert first.air_viscosity == pytest.approx(corpus[1].air_viscosity)
    for name in ("cp", "points", "shear", "air_velocity"):
        assert np.abs(getattr(second, name) - getattr(wild, name)).max() <= 0.51 * STEPS[name]


def test_compressible_cases_share_a_shard_with_others(corpus, tmp_path):
    rng, plain = np.random.default_rng(0), corpus[0]
    counts = {name: len(plain.air_cp if name.startswith("air") else plain.cp) for name in OPTIONAL_STEPS}
    fast = replace(
        plain,
        facts=replace(plain.facts, mach=0.8, back_pressure=0.1),
        **{name: rng.uniform(0.3, 3, count) for name, count in counts.items()},
    )
    written = [plain, replace(fast, density=fast.temperature, air_density=None), corpus[1], fast]
    write_shard(tmp_path / "shard", written)
    for case, back in zip(written, read_shard(tmp_path / "shard"), strict=True):
        assert back.facts == case.facts
        for name, step in OPTIONAL_STEPS.items():
            values = getattr(case, name)
            assert getattr(back, name) == (None if values is None else pytest.approx(values, abs=0.51 * step))


def test_a_shard_of_format_1_opens_unchanged():
    path = ROOT / "corpus" / f"0024-23f53d12{SUFFIX}"
    assert json.loads(safetensors.numpy.load(lzma.decompress(path.read_bytes()))["header"].tobytes())["format"] == 1
    cases = read_shard(path)
    assert all(case.facts.mach == 0 and case.density is None and case.air_temperature is None for case in cases)
    assert (cases[-1].cp.sum(), cases[-1].air_points.sum()) == pytest.approx((-895.5547, 349.2217))


@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: data[::-1], lambda _: lzma.compress(b"text")])
def test_a_damaged_shard_is_named(corpus, tmp_path, damage):
    write_shard(path := tmp_path / "shard", corpus[:1])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(RefusalError, match="shard is damaged"):
        read_shard(path)


def test_a_newer_format_asks_for_an_update(corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shards, "CORPUS_FORMAT", 99)
        write_shard(tmp_path / "shard", corpus[:1])
    with pytest.raises(RefusalError, match="update Fairform"):
        read_shard(tmp_path / "shard")


def test_a_store_keeps_cases_and_refusals_and_never_rewrites_a_shard(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHARD_CASES", 2)
    names = ["a/../b", "Тест & é", "c"]
    with open_store(tmp_path, "quick") as filling:
        for name in names:
            filling.add(name, named(corpus[0], name))
        filling.add("d", "It diverged.")
        with pytest.raises(RefusalError, match="Another run"), open_store(tmp_path, "quick"):
            pass
    (shard,) = tmp_path.glob(f"*{SUFFIX}")
    before = shard.read_bytes()
    with open_store(tmp_path, "quick") as again:
        assert again.names == set(names) and again.refused == {"d": "It diverged."}
        again.pack()
    assert shard.read_bytes() == before and sorted(case.facts.name for case in read_corpus(tmp_path)) == sorted(names)
    with pytest.raises(RefusalError, match="holds quick cases"), open_store(tmp_path, "fine"):
        pass


def test_the_shipped_corpus_has_its_size_and_mix(corpus):
    assert sum(path.stat().st_size for path in (ROOT / "corpus").glob(f"*{SUFFIX}")) < 96e6
    assert len(corpus) >= 1200
    assert all(len(case.cp) >= 2000 and len(case.air_viscosity) >= 1000 for case in corpus)
    general = [case.facts.group for case in corpus if not re.search(r"-[eo]\d+$", case.facts.name)]
    shares = {group: count / len(general) for group, count in Counter(general).items()}
    assert shares == pytest.approx({"road": 0.5, "air": 0.25, "other": 0.25}, abs=0.06)


def test_the_samples_add_up_to_the_stored_drag(corpus):
    errors = [abs(case.summed_drag / case.facts.force[0] - 1) for case in corpus if case.facts.group == "road"]
    assert np.median(errors) < 0.05


def test_no_body_is_on_both_sides_of_the_split(corpus):
    splits = defaultdict(set)
    for facts in (case.facts for case in corpus):
        splits[facts.name.rpartition("-")[0] if facts.warp else facts.name].add(facts.split)
    assert all(len(sides) == 1 for sides in splits.values())
    assert 0.05 < np.mean([case.facts.split == "test" for case in corpus]) < 0.2
