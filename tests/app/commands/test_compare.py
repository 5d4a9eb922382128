import csv
import io
import json
import shutil
import signal

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from tests.support import DATA
from yahtzee_agents import compare, evaluate, ppo
from yahtzee_agents.evaluation.reports.learning import curve_of
from yahtzee_agents.training.run_plan import plan_run
from yahtzee_agents.training.train import carry_out
from yahtzee_env import solve

pytestmark = pytest.mark.slow

MINI = ["--rules", "mini"]


def compared(yahtzee, *arguments):
    code, out, err = yahtzee("compare", *arguments, *MINI, "--json")
    assert code == 0, err
    return json.loads(out)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    small = {"n_envs": 64, "n_steps": 4, "batch_size": 128, "validations": 3, "validation_games": 50}
    for seed in range(3):
        ppo.train(
            out=folder / f"mine-{seed}",
            seed=seed,
            rules="mini",
            steps=1536,
            threads=1,
            evaluation_games=2,
            **small,
        )
    return folder


def test_a_difference_has_a_paired_test_s_error_and_at_least_its_interval(yahtzee):
    def by_game(name):
        totals = [n * evaluate(name, n, 4, "mini")["expected_score"] for n in range(1, 9)]
        return np.diff(totals, prepend=0)

    test = stats.ttest_rel(by_game("random"), by_game("greedy"))
    (difference,) = compared(yahtzee, "greedy", "random", "--games", 8, "--seed", 4)["differences"]
    assert difference["name"] == "random"
    assert difference["baseline"] == "greedy"
    assert difference["interval_covers"] == "dice"
    assert difference["difference"] / difference["error"] == pytest.approx(test.statistic)
    assert difference["interval"][0] <= test.confidence_interval().low
    assert difference["interval"][1] >= test.confidence_interval().high


def test_an_agent_differs_from_itself_by_nothing(yahtzee):
    (difference,) = compared(yahtzee, "a=greedy", "b=greedy", "--games", 5000)["differences"]
    assert difference["interval"] == pytest.approx([0, 0], abs=1e-6)


def test_a_group_s_interval_is_across_its_runs_and_the_dice(yahtzee, runs):
    result = compared(yahtzee, "optimal", f"mine={runs}/mine-*", "--games", 20_000)
    scores = [evaluate(runs / f"mine-{seed}", 20_000, rules="mini")["expected_score"] for seed in range(3)]
    single, group = result["agents"]
    assert single["interval_covers"] == "dice"
    assert group["interval_covers"] == "seeds"
    assert [member["expected_score"] for member in group["members"]] == scores
    assert stats.sem(scores) < group["error"] < 1.2 * stats.sem(scores)
    across = stats.ttest_1samp(scores, 0).confidence_interval()
    assert np.diff(group["interval"]) == pytest.approx(np.diff(across), rel=0.2)
    assert result["differences"][0]["interval"] == pytest.approx(
        np.array(group["interval"]) - result["optimal_score"]
    )


def test_a_name_again_adds_to_its_group(yahtzee, runs, tmp_path):
    copy = shutil.copytree(runs / "mine-1", tmp_path / "lr=3 [copy]")
    result = compared(yahtzee, f"mine={runs / 'mine-0'}", f"mine={copy}", copy, "--games", 1000)
    assert [len(entry["members"]) for entry in result["agents"]] == [2, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 7, "learning_rate": 1e-4}, "differ in learning_rate (0.013 and 0.0001)"),
        ({"seed": 7, "steps": 1024}, "differ in steps"),
        ({"seed": 0}, "share a training seed"),
    ],
)
def test_a_group_of_different_experiments_is_refused_by_name(yahtzee, runs, tmp_path, settings, message):
    ppo.train(runs / "mine-0" / "config.yaml", tmp_path / "odd", **settings)
    code, _, err = yahtzee("compare", f"mine={runs}/mine-*", f"mine={tmp_path / 'odd'}")
    assert code == 2
    assert message in err
    assert "odd" in err


def test_stable_baselines3_s_runs_are_grouped_only_if_their_settings_agree(tmp_path):
    from stable_baselines3 import PPO

    for name, seed, rate in [("a0", 0, 1e-4), ("a1", 1, 1e-4), ("b2", 2, 1e-2)]:
        games = {"validation_games": 2, "evaluation_games": 2}
        callback = ppo.RecorderCallback(tmp_path / name, config={"name": f"trial-{seed}"}, **games)
        model = PPO("MlpPolicy", ppo.make_vec_env(2, rules="mini"), rate, n_steps=8, batch_size=8, seed=seed)
        model.learn(16, callback).save(tmp_path / name)
    for ending in ("", ".zip"):
        assert len(compare([f"g={tmp_path}/a?{ending}"], 2)["agents"][0]["members"]) == 2
        with pytest.raises(ValueError, match=r"differ in learning_rate \(0.0001 and 0.01\)\."):
            compare([f"g={tmp_path}/??{ending}"], 2)


def test_a_group_takes_a_run_from_another_machine_but_not_an_unfinished_one(yahtzee, runs, tmp_path):
    def stop(progress):
        if progress.steps == 1024:
            signal.raise_signal(signal.SIGINT)

    settings = {"seed": 7, "threads": 2, "precision": "float32", "checkpoint_seconds": 1}
    with pytest.raises(KeyboardInterrupt):
        carry_out(plan_run(runs / "mine-0" / "config.yaml", tmp_path / "late", None, settings.items()), stop)
    arguments = [f"mine={runs}/mine-*", f"mine={tmp_path / 'late'}", "--games", 2]
    assert f"unfinished runs: {tmp_path / 'late'}." in yahtzee("compare", *arguments)[2]
    ppo.train(resume=tmp_path / "late")
    assert len(compared(yahtzee, *arguments)["agents"][0]["members"]) == 4


def test_a_curve_is_drawn_only_against_the_optimum_of_its_own_rules(yahtzee, runs, tmp_path):
    own = "mini,full_house=100"
    ppo.train(runs / "mine-0" / "config.yaml", tmp_path / "run", rules=own)
    arguments = ["compare", tmp_path / "run", "greedy", "--games", 2, "--plot", tmp_path / "plot.svg"]
    assert yahtzee(*arguments)[0] == 0
    assert f"Perfect play, {solve(own).expected_score:.2f}" in (tmp_path / "plot.svg").read_text()
    assert "is of what it learned" in yahtzee(*arguments, *MINI)[2]
    assert "learned different rules" in yahtzee("compare", tmp_path / "run", runs / "mine-0")[2]


def test_a_mode_goes_to_the_agents_that_have_it(yahtzee, runs):
    result = compared(yahtzee, "optimal", runs / "mine-0", "--sample", "--no-mask", "--games", 2)
    assert [e["members"][0]["mode"] for e in result["agents"]] == ["most likely, masked", "sampled, unmasked"]


def test_every_format_has_the_same_figures_best_first(yahtzee):
    arguments = ["random", "greedy", "--games", 50]
    (difference,) = compared(yahtzee, *arguments)["differences"]
    text, markdown, table = (
        yahtzee("compare", *arguments, *MINI, "--format", f)[1] for f in ("text", "Markdown", "csv")
    )
    for shown in (text, markdown):
        assert "{:+.2f} to {:+.2f}".format(*difference["interval"]) in shown
        assert "dice only" in shown
        assert shown.index("greedy") < shown.index("random")
    best, _ = csv.DictReader(io.StringIO(table))
    assert [float(best[f"difference_{end}"]) for end in ("low", "high")] == difference["interval"]


@pytest.mark.parametrize("name", ["+cmd", "@SUM(1)", "\t-2", 'a,"b"\nc', "<b>|[x](y)*", "\x1b[2J"])
def test_names_stay_text(yahtzee, name):
    def shown(kind):
        return yahtzee("compare", f"{name}=greedy", "random", *MINI, "--games", 2, "--format", kind)[1]

    rows = list(csv.DictReader(io.StringIO(shown("csv"))))
    assert len(rows) == 2
    for cell in (rows[0]["agent"], rows[1]["baseline"]):
        assert cell[0] not in "=+-@\t\r"
        assert cell.endswith(name[-1])
    row = shown("markdown").splitlines()[2].replace("\\\\", "")
    assert row.count("|") - row.count("\\|") == 6
    assert row.count("<") - row.count("\\<") == 0
    assert "\x1b" not in shown("text")


def test_latex_has_a_row_for_each_agent_with_its_signs_as_mathematics(yahtzee):
    arguments = ["greedy", "random", "--games", 50]
    (difference,) = compared(yahtzee, *arguments)["differences"]
    lines = yahtzee("compare", *arguments, *MINI, "--format", "latex")[1].splitlines()
    assert lines[0] == r"\begin{tabular}{lrrrl}"
    assert lines[2] == r"Agent & Expected score & Difference & 95\% interval & Covers \\"
    name, score, gap, *_ = lines[5].split(" & ")
    assert name == "random"
    assert r" $\pm$ " in score
    assert gap == f"$-${-difference['difference']:.2f}"
    assert lines[7] == r"\end{tabular}"
    assert lines[10].startswith("50 games each under mini")


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a_b&c%d#e$", r"a\_b\&c\%d\#e\$"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("[1cm]", "{}[1cm]"),
        ("*star", "{}*star"),
        ("lr-3+/-1--2", "lr-3+/-1-{}-2"),
        ("<a|b>", r"\textless{}a\textbar{}b\textgreater{}"),
        ("two\nlines", r"two\textbackslash{}nlines"),
    ],
)
def test_names_stay_text_in_latex(yahtzee, name, written):
    shown = yahtzee("compare", f"{name}=greedy", "random", *MINI, "--games", 2, "--format", "latex")[1]
    assert shown.splitlines()[4].startswith(f"{written} & ")
    assert f"Differences are from {written.removeprefix('{}')}." in shown


def test_a_long_name_is_not_cut_off_at_the_plot_s_edges(yahtzee, runs, tmp_path):
    plot = tmp_path / "curves.png"
    yahtzee("compare", f"{'W' * 90}={runs / 'mine-0'}", "greedy", *MINI, "--games", 2, "--plot", plot)
    with Image.open(plot) as picture:
        pixels = np.asarray(picture.convert("L"))
    assert pixels.min() < 100
    assert pixels[:, [0, -1]].min() == 255


def test_a_path_that_looks_like_a_formula_stays_text(yahtzee, runs, tmp_path, monkeypatch):
    shutil.copytree(runs / "mine-0", tmp_path / "=1+1")
    monkeypatch.chdir(tmp_path)
    assert (
        yahtzee("compare", "=1+1", *MINI, "--games", 2, "--format", "csv")[1]
        .splitlines()[1]
        .startswith('"\'=1+1"')
    )


def test_learning_curves_are_read_and_drawn(yahtzee, runs, tmp_path):
    assert curve_of(runs / "mine-0", "validation/expected_score")[0].tolist() == [512, 1024, 1536]
    for name in ("curves.png", "curves.svg"):
        assert compared(yahtzee, f"_$a_{{$={runs}/mine-*", "greedy", "--games", 2, "--plot", tmp_path / name)
    assert "_$a_{$ (3 runs, 95% interval)" in (tmp_path / "curves.svg").read_text()
    with Image.open(tmp_path / "curves.png") as image:
        assert (0x25, 0x63, 0xC9) in {color for _, color in image.convert("RGB").getcolors(10**6)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mine=nowhere-*"], "Nothing matches"),
        (["mine="], "like mine=runs/mine-*"),
        (["greedy", "greedy"], "twice"),
        (["greedy", "--games", 1], "games must be"),
        (["greedy", "--format", "xml"], "--format"),
        (["greedy", "--plot", "curves.txt"], ".png"),
        (["greedy", DATA / "run-format-1", "--plot", "curves.png"], "learning curve"),
        ([f"{n}=random" for n in range(201)], "up to 200"),
    ],
)
def test_a_mistake_is_named(yahtzee, arguments, message):
    code, out, err = yahtzee("compare", *arguments)
    assert code == 2
    assert out == ""
    assert err.count("\n") == 1
    assert message in err
