import pytest
import yaml

from tests.support import ROOT
from yahtzee_agents.configuration.recipes import as_yaml, read_config
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.configuration.yaml_files import read_settings, shipped

CLEAN = """# A naïve run
rules: yatzy
steps: 10000000
learning_rate: 0.0003
actor_layers: [64, 32]
average_rolls: false
"""
# Each list has the one before it nine times, so the last stands for 9**9 numbers.
NESTED_ALIASES = (
    "actor_layers: [&a0 1" + "".join(f", &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(9)) + "]"
)
EXPECTED = Config(rules="yatzy", steps=10**7, learning_rate=3e-4, actor_layers=[64, 32], average_rolls=False)


def read(tmp_path, data):
    path = tmp_path / "mine.yaml"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_config(str(path))


def test_the_default_recipe_spells_out_every_default():
    assert read_config() == Config()
    assert list(yaml.safe_load(shipped()["default"].read_text())) == list(Config.model_fields)
    assert Config().steps <= 10_000_000


def test_the_docs_explain_every_setting():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [key for key in Config.model_fields if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("name", shipped())
def test_recipes_open_by_name_from_anywhere_and_survive_being_saved(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = read_config(name)
    assert config == read_config(f"{name}.yaml") == read_config(f"configs/{name}.yaml")
    assert config == read(tmp_path, as_yaml(config))


@pytest.mark.parametrize(
    ("settings", "n_envs", "batch_size"),
    [
        ({}, 2048, 2048),
        ({"steps": "1M"}, 1024, 1024),
        ({"steps": "300k", "n_envs": "Auto"}, 256, 256),
        ({"steps": "1000"}, 256, 256),
        ({"steps": "100M"}, 2048, 2048),
        ({"batch_size": 1000}, 1000, 1000),
        ({"n_envs": 512}, 512, 2048),
        ({"n_envs": 1000}, 1000, 2000),
        ({"n_envs": 3}, 3, 24),
    ],
)
def test_auto_sizes_the_batch_by_the_steps_and_fits_a_size_that_is_given(settings, n_envs, batch_size):
    config = read_config("default", settings.items())
    assert config.games_at_once == n_envs
    assert config.minibatch_size == batch_size


def test_the_model_free_recipes_do_not_use_the_odds():
    assert not read_config("model-free").average_rolls
    assert not read_config("baseline").average_rolls


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN + "optimizer: Muon",
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("yatzy", "\u201cYatzy\u201d").replace("false", "No").replace("0.0003", "3e-4"),
        CLEAN.replace(" [64, 32]", "\n  - 64\n  - 032"),
        *(
            CLEAN.replace("10000000", n)
            for n in ["10M", "10_000_000", "10,000,000", "10.000.000", "1e7", "10000k"]
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    assert read(tmp_path, data) == EXPECTED


def test_one_setting_may_be_an_alias_of_another(tmp_path):
    config = read(tmp_path, "actor_layers: &both [64, 32]\ncritic_layers: *both")
    assert config == Config(actor_layers=[64, 32], critic_layers=[64, 32])


def test_a_file_that_is_indented_with_tabs_reads_like_one_with_spaces(tmp_path):
    path = tmp_path / "sweep.yaml"
    path.write_text("search:\n  # a comment\n\tgamma:\n\t\tlow: 0\n\t\thigh: 1\n\tn_envs:\n\t\t- 8\n")
    assert read_settings(path, 1) == {"search": {"gamma": {"low": "0", "high": "1"}, "n_envs": ["8"]}}


def test_overrides_read_as_a_file_does_and_the_last_wins():
    overrides = [("steps", "1M"), ("steps", "10M"), ("learning_rate", "3e-4"), ("actor_layers", "64,32")]
    assert read_config("default", [*overrides, ("rules", "yatzy"), ("average_rolls", "false")]) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat: 1", "Did you mean 'learning_rate'"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is set twice"),
        ("lr: 1", "Did you mean 'learning_rate'"),
        ("actor_layers: 1,024", "'actor_layers'"),
        ("temperature: 0", "final_temperature .* Lower it too"),
        ("final_ent_coef: 0.1", "final_ent_coef .* Lower it too"),
        ("steps: many", "'steps'.*integer, not 'many'"),
        ("steps:", "'steps'"),
        ("batch_size: 1", "'batch_size'"),
        ("n_envs: 1\nn_steps: 1", "two steps or more"),
        ("n_envs: many", "'n_envs'.*'many'"),
        ("n_envs: 1.5", "'n_envs'"),
        ("vf_coef: 1,500", "'vf_coef'"),
        ("learning_rate: nan", "'learning_rate'"),
        ("gamma: 1.1", "'gamma'.*less than or equal to 1"),
        ("policy: cnn", "yahtzee, mlp, file.py:name or module:name"),
        ("actor_layers: []", "'actor_layers'"),
        ("rules: yatzi", "Did you mean 'yatzy'"),
        ("steps: 100", "at least n_envs"),
        ("n_envs: 2048\nbatch_size: 1000", "must divide the rollout"),
        ("policy: mlp", "average_rolls"),
        ("format: 2\nnew_key: 1", "Upgrade"),
        ("", "a setting on each line"),
        ("steps=6M", "a setting on each line"),
        ("seed: 1\n  steps: 2", "line 2"),
        ("\x00\x01", "not YAML"),
        ("actor_layers:\n  - 64\n\t- 32", "both tabs and spaces"),
        ("seed: 1\n\tsteps: 2", "line 2.*tabs"),
        pytest.param(NESTED_ALIASES, "over 10 aliases", id="aliases"),
        ("actor_layers: &a [*a]", "recursive"),
        pytest.param("#" * 100_001, "over 100,000 bytes", id="long"),
        pytest.param("[" * 2000, "not YAML", id="deep"),
    ],
)
def test_a_bad_config_gets_one_line_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message) as error:
        read(tmp_path, text)
    assert "\n" not in str(error.value)
