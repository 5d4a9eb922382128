"""A sweep's file, its choices and its ranking, without any training."""

import math

import pytest

from tests.support import ROOT
from yahtzee_agents.training.sweeps.plan import _File, read_plan
from yahtzee_agents.training.sweeps.ranking import best_config, ranking
from yahtzee_agents.training.sweeps.record import Record, RunRecord, Trial
from yahtzee_agents.training.sweeps.search import next_settings, should_prune
from yahtzee_env import Rules

CLEAN = """config: model-free
set:
  steps: 1000000
seeds: [1, 2]
trials: 8
search:
  learning_rate: {low: 0.001, high: 0.01, log: true}
  actor_layers: [[32], [64, 64]]
"""


@pytest.fixture
def plan(tmp_path):
    def read(data):
        (tmp_path / "sweep.yaml").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_plan(str(tmp_path / "sweep.yaml"))

    return read


def add(record, scores=(None,), curve=(), state="complete"):
    runs = [
        RunRecord(seed=seed, curve=dict(enumerate(curve, 1)), score=score, error=0.5)
        for seed, score in enumerate(scores)
    ]
    record.trials.append(
        Trial(number=len(record.trials), settings=next_settings(record), state=state, runs=runs)
    )
    return record.trials[-1]


def test_the_docs_explain_every_key():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [key for key in _File.model_fields if f"`{key}`" not in manual] == []


def test_the_shipped_sweeps_open_by_name():
    assert read_plan("seeds").trials == 1
    assert read_plan("configs/sweeps/search.yaml").trials == 12


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("1000000", "1M").replace("0.001", "1e-3").replace("true", "Yes"),
        CLEAN.replace("[1, 2]", "1, 2") + "prune:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(plan, data):
    assert plan(data) == plan(CLEAN)


def test_a_config_is_found_beside_the_sweep_and_runs_get_one_thread(plan, tmp_path):
    (tmp_path / "mine.yaml").write_text("gamma: 0.5\nthreads: 8")
    base = plan("config: mine.yaml").base
    assert base.gamma == 0.5
    assert base.threads == 1
    assert plan("set: {threads: 2}").base.threads == 2
    assert base.device == plan("set: {device: auto}").base.device == "cpu"
    assert plan("set: {device: cuda}").base.device == plan("config: gpu").base.device == "cuda"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails: 3", "Did you mean 'trials'"),
        ("steps: 1M", "goes under `set:`"),
        ("seed: 1", "Did you mean 'seeds'"),
        ("seeds: [1, 1]", "each seed once"),
        ("seeds: 3", r"'seeds' must be a list, like \[0, 1, 2\]"),
        ("seeds: [a]", "Sweep key 'seeds'"),
        ("set: {seed: 1}", "nothing else may set the seed"),
        ("set: {steps: many}", "'steps'"),
        ("set: {gamma: 1}\nsearch: {gamma: [0, 1]}", "both set and searched"),
        ("search: {lr: [1]}", "Did you mean 'learning_rate'"),
        ("search: {lr: {}}", "Did you mean 'learning_rate'"),
        ("search: {rules: [mini]}", "cannot be searched"),
        ("search: {gamma: [0.5, 2]}", "'gamma'.*less than or equal to 1"),
        ("search: {gamma: [0.5, .5]}", "a choice twice"),
        ("search: {gamma: 0.5}", "must be like"),
        ("search: {gamma: {low: 1, high: 0}}", "low under high"),
        ("search: {gated: {low: no, high: yes}}", "needs numbers"),
        ("search: {gamma: {low: 0, high: 1, log: yes}}", "must be above 0"),
        ("search: {gamma: {low: 0.5, high: 1, log: 2}}", "'log' in the search for 'gamma'"),
        ("search: {gamma: {low: 0, high: 1}}", "how many to try"),
        ("search:\n  gamma: [1]\n  gamma: [0]", "set twice"),
        ("trials: 5", "'trials' needs a `search`"),
        ("trials: 5000", "'trials'.*1000"),
        ("format: 2", "Upgrade"),
    ],
)
def test_a_bad_sweep_gets_one_line_that_names_the_cause(plan, text, message):
    with pytest.raises(ValueError, match=message) as error:
        plan(text)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(("trials", "expected"), [("", 6), ("trials: 100", 6), ("trials: 5", 5)])
def test_no_combination_is_tried_twice(plan, trials, expected):
    record = Record(plan=plan(f"search: {{n_epochs: {{low: 1, high: 3}}, gated: [yes, no]}}\n{trials}"))
    tried = {tuple(add(record, [0]).settings.values()) for _ in range(record.plan.trials)}
    assert len(tried) == expected
    assert tried <= {(epochs, gated) for epochs in (1, 2, 3) for gated in (True, False)}


def test_the_search_closes_in_on_the_best_value(plan):
    record = Record(plan=plan("search: {learning_rate: {low: 1e-5, high: 1, log: true}}\ntrials: 30"))
    misses = []
    for _ in range(30):
        trial = add(record, [0])
        misses.append(abs(math.log10(trial.settings["learning_rate"]) + 4))
        trial.runs[0].score = -misses[-1]
    assert sum(misses[-15:]) / 15 < 0.8  # random values miss by 1.7


@pytest.mark.parametrize(
    ("extra", "complete", "curve", "pruned"),
    [
        ("", 3, [1, 1, 1, 1], True),
        ("", 3, [1, 1, 1, 25], False),
        ("", 3, [1, 1, 1], False),
        ("", 2, [1, 1, 1, 1], False),
        ("prune: false", 3, [1, 1, 1, 1], False),
    ],
)
def test_a_trial_under_the_median_is_pruned_once_that_means_something(plan, extra, complete, curve, pruned):
    search = "search: {gamma: {low: 0, high: 1}}\ntrials: 9\nset: {validations: 10}"
    record = Record(plan=plan(f"{search}\n{extra}"))
    for level in (10, 20, 30)[:complete]:
        add(record, [level], [level] * 10)
    assert should_prune(record, add(record, curve=curve, state="running")) == pruned


def test_intervals_are_student_s_across_seeds_and_normal_over_the_dice(plan, tmp_path):
    record = Record(plan=plan("search: {n_epochs: [1, 2, 3]}\nseeds: [0, 1, 2]"))
    add(record, [None, 999, None], state="pruned")
    add(record, [100, 101, 102])
    add(record, [199, 200, 201])
    first, second, third = ranking(record, tmp_path)
    assert [first["trial"], second["trial"], third["trial"], third["interval"]] == [2, 1, 0, None]
    assert first["interval"] == pytest.approx([200 - 4.303 / 3**0.5, 200 + 4.303 / 3**0.5], abs=1e-3)
    assert first["runs"][0]["interval"] == pytest.approx([201 - 0.98, 201 + 0.98], abs=1e-3)
    assert first["interval_covers"] == "seeds"
    assert first["runs"][0]["interval_covers"] == "dice"
    assert best_config(record).n_epochs == 3
    assert best_config(record).seed == 3


def plan_in(tmp_path, text):
    (tmp_path / "sweep.yaml").write_text(text)
    return read_plan(str(tmp_path / "sweep.yaml"))


@pytest.mark.parametrize(
    ("text", "prunes"),
    [("", False), ("trials: 4", True), ("prune: true", True), ("trials: 3\nprune: no", False)],
)
def test_a_plain_grid_is_never_pruned(tmp_path, text, prunes):
    assert plan_in(tmp_path, "search: {gated: [true, false], n_epochs: [1, 2]}\n" + text).prune is prunes


def test_commas_inside_a_value_stay_in_it(tmp_path):
    plan = plan_in(
        tmp_path, "set: {rules: mohtzee,full_house=25, steps: 1,000,000,n_epochs: 2}\nseeds: [1,2, 3]"
    )
    assert plan.base.rules == str(Rules("mohtzee,full_house=25"))
    assert plan.base.steps == 1_000_000
    assert plan.base.n_epochs == 2
    assert plan.seeds == [1, 2, 3]
    assert plan_in(tmp_path, "search: {temperature: [1,2], n_epochs: [1,2, 3]}").trials == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("search: {temperature: [1,5, 2,25]}", "1,5 in temperature may be one number or two"),
        ("search: {learning_rate: [0,01]}", "0,01 in learning_rate may be one"),
        ("search: {steps: [1,000,000]}", "1,000 in steps may be one"),
        ("search: {temperature: {low: 0,5, high: 2}}", "not '0,5'"),
        ("set: {start_from: ppo}\nsearch: {actor_layers: [[8], [9]]}", "start_from decides the network"),
    ],
)
def test_a_search_that_would_not_try_what_was_meant_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        plan_in(tmp_path, text)
