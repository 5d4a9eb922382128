"""The browser's back end beside the Python one, on the same games."""

import json
import random

import numpy as np
import pytest
from pydantic_core import to_jsonable_python

from tests.support import DATA, SWITCHED, table_of
from tools.static_host import StaticHost
from tools.tables import played_by
from yahtzee_agents import load
from yahtzee_agents.coach.review import Form
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.tabletop import judged_game
from yahtzee_agents.tabletop.agent_move import ask_for_move
from yahtzee_agents.tabletop.corrections import corrected, with_dice_changed
from yahtzee_agents.tabletop.saved import Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.web.offline.bundle import bundle
from yahtzee_app.web.offline.contents import Contents
from yahtzee_app.web.offline.folder import write_site
from yahtzee_app.web.offline.tables import has_coach
from yahtzee_app.web.views import game_views
from yahtzee_env import Rules
from yahtzee_env.errors import InputError
from yahtzee_env.rules import PRESETS

pytestmark = pytest.mark.slow

OWN = {
    name: str(DATA / name)
    for name in ("run-format-1", "mlp-format-1.safetensors", "target-format-1.safetensors")
}
SMALL_CARDS = (
    "official,rolls=4,boxes=fours+sixes+full_house+yahtzee",
    "upper,dice=3,upper_threshold=30",
    "mini,rolls=1",
)
RULES = [str(Rules(name)) for name in (*PRESETS, *SWITCHED, *SMALL_CARDS)]
MODULES = """async () => {
  const base = document.querySelector("script[type=module]").src;
  const names = ["files", "rules", "saved", "table", "solver", "views", "agents", "words"];
  const modules = await Promise.all(names.map((name) => import(new URL(`${name}.js`, base))));
  window.parts = Object.assign({}, ...modules);
  await parts.loadSite();
  window.tableOf = async (text) =>
    new parts.Table(await parts.rulesNamed(JSON.parse(text).rules), parts.fromText(text));
}"""
FOR_EACH = """async (texts) => {
  const results = [];
  for (const text of JSON.parse(texts)) {
    const table = await tableOf(text), solver = await parts.solverFor(table.rules);
    results.push(JSON.stringify(await (CODE)));
  }
  return `[${results}]`;
}"""


@pytest.fixture(scope="module")
def run_each(browser, tmp_path_factory):
    """Runs JavaScript on each game. It has the back end's `parts`, and the game's `table` and `solver`."""
    folder = tmp_path_factory.mktemp("site")
    learned = [Weights.load(path).header.rules for path in DATA.glob("*.safetensors")]
    write_site(folder, bundle(Contents([*OWN.values(), "ppo-to-win"], [*RULES, *learned])))
    with StaticHost(folder) as host, browser.new_context(service_workers="block") as context:
        page = context.new_page()
        page.goto(host.url)
        page.evaluate(MODULES)

        def evaluate(code, tables):
            texts = json.dumps([table.saved.as_bytes().decode() for table in tables])
            return json.loads(page.evaluate(FOR_EACH.replace("CODE", code), texts))

        yield evaluate


@pytest.fixture
def run(run_each):
    return lambda code, table: run_each(code, [table])[0]


@pytest.fixture(autouse=True)
def _matches_are_judged_by_points(monkeypatch):
    monkeypatch.setattr(judged_game, "has_win_chances", lambda rules: False)
    monkeypatch.setattr(game_views, "has_win_chances", lambda rules: False)


def assert_same(ours, theirs, place="the view"):
    """Numbers must agree within 0.001, and all else exactly."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), place
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{place}.{key}")
    elif isinstance(theirs, list) and isinstance(ours, list):
        assert len(ours) == len(theirs), place
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{place}.{index}")
    elif ours != theirs:  # `approx` is slow
        assert ours == (pytest.approx(theirs, abs=0.001) if isinstance(theirs, float) else theirs), place


def random_game(rules, seed):
    """Every table of a game with random moves, half of them good ones. A third of its rolls are alike."""
    chooser = random.Random(seed)
    table = table_of(*["Ana", "Ben", "Cleo"][: 1 + seed % 3], rules=rules, real_dice=True)
    count = table.game.rules.dice
    good = load("greedy" if has_coach(table.game.rules) else "random", rules)
    while not table.game.over:
        due = count - len(table.held)
        face = table.kept[0] if table.kept else chooser.randint(1, 6)
        faces = [face] * due if chooser.random() < 1 / 3 else chooser.choices(range(1, 7), k=due)
        yield (table := table.roll("".join(map(str, faces))))
        action = chooser.choice(table.game.position.legal_actions())
        if chooser.random() < 0.5:
            action = ask_for_move(good, table.game, np.array([chooser.random()])).action
        places, box = table.holds_or_box(action)
        yield (table := table.score(box) if box else table.hold(places))


@pytest.mark.parametrize("rules", RULES)
def test_legal_moves_scores_wording_and_values_are_the_same(run, run_each, rules):
    judged = has_coach(Rules(rules))
    notes = set()
    for seed in range(3):
        tables = list(random_game(rules, seed))
        for table, ours in zip(tables, run_each("parts.game(table)", tables), strict=True):
            view = to_jsonable_python(game_views.game(table)) | ({} if judged else {"judged_by": None})
            assert_same(ours, view)
            notes.add(view["joker"])
        to_move = [table for table in tables if table.rolled and not table.held]
        assert run_each("solver.legalActions(table.position)", to_move) == [
            list(table.game.position.legal_actions()) for table in to_move
        ]
        if judged:
            advice = [to_jsonable_python(game_views.advice(table)) for table in to_move]
            assert_same(run_each("parts.advice(table, solver)", to_move), advice, "the advice")
            table = tables[-1]
            for code, view in (
                ("parts.review(table, solver, 0)", game_views.review(table, 0)),
                ("parts.history(table, solver)", game_views.history(table)),
                ("parts.pastMove(table, solver, 2)", game_views.past_move(*table.before_move(2))),
            ):
                assert_same(run(code, table), to_jsonable_python(view), code)
    assert len(notes) > 2 or Rules(rules).joker == "none"


@pytest.mark.parametrize("rules", RULES)
def test_each_agent_makes_the_same_move_but_for_ties(run, run_each, rules):
    tables = [
        table for seed in (3, 5) for table in random_game(rules, seed) if table.rolled and not table.held
    ]
    names = [one["name"] for one in run("table.rules.agents", tables[0]) if one["name"] != "random"]
    assert "greedy" in names
    for name in names:
        if name == "greedy" and not has_coach(Rules(rules)):
            continue  # in Python, it would take a table of zeros for every card
        agent = load(OWN.get(name, name), rules)
        for table, ours in zip(tables, run_each(f"parts.askForMove({name!r}, table)", tables), strict=True):
            theirs = ask_for_move(agent, table.game, table.draws(), with_probabilities=True)
            assert ours.get("to_win", False) == theirs.to_win
            if hasattr(agent, "solution"):
                values = agent.solution.action_values(table.game.position)
                assert (
                    ours["action"] == theirs.action
                    or 0 < abs(values[ours["action"]] - values[theirs.action]) < 1e-5
                )
            else:
                assert ours["probabilities"] == pytest.approx(theirs.probabilities, abs=0.001)
                assert theirs.probabilities[ours["action"]] > theirs.probabilities[theirs.action] - 0.001


@pytest.mark.parametrize("seed", [0, 7, 2**32 + 5, 2**53 - 1])
def test_a_seed_gives_the_same_game_and_python_reads_its_file(run, seed):
    table = table_of("random", "greedy", seed=seed)
    code = """(async (game) => {
      const move = async () => ({ action: (await parts.askForMove(game.mover.agent, game)).action });
      while (!game.over) game = game.rolled ? game.play(await move()) : game.roll();
      return parts.asText(game.saved);
    })(table)"""
    assert (
        Saved.from_bytes(run(code, table).encode())
        == played_by([load("random"), load("greedy")], table).saved
    )


def test_undo_and_corrections_leave_the_same_game(run):
    chooser = random.Random(0)
    outcomes = []
    for table in random_game("official", 4):
        assert Saved.from_bytes(run("parts.asText(table.undo().saved)", table).encode()) == table.undo().saved
        if card := table.game.cards[0].filled:
            box = chooser.choice(list(card))
            to = chooser.choice([box, *table.game.cards[0].open_boxes])
            faces = "".join(chooser.choices("56", k=5))
            text = f"parts.asText(table.corrected(0, {box!r}, {faces!r}, {to!r}).saved)"
            code = f"Promise.resolve().then(() => {text}).catch((error) => error.message)"
            try:
                expected = corrected(table, 0, box, faces, to).saved
                assert Saved.from_bytes(run(code, table).encode()) == expected
                outcomes.append("corrected")
                undone = run("parts.asText(table.undo().saved)", Table(expected))
                assert Saved.from_bytes(undone.encode()) == Table(expected).undo().saved
            except InputError as error:
                assert run(code, table) == str(error)  # noqa: PT017
                outcomes.append("refused")
    assert set(outcomes) == {"corrected", "refused"}


def test_changed_dice_leave_the_same_game(run):
    table = table_of("Ana", real_dice=True, scores_only=True).roll("11111")
    ours = run("parts.asText(table.withDiceChanged('66612').saved)", table)
    assert Saved.from_bytes(ours.encode()) == with_dice_changed(table, "66612").saved


def test_moves_by_a_stand_in_an_earlier_agent_and_one_that_plays_to_win_are_told_the_same(run):
    greedy = [load("greedy")] * 2
    table = played_by(greedy, table_of("Ana", "random", seed=1), 2).with_seat(0, agent="optimal")
    table = table.with_seat_renamed(1, "Hard rival").with_seat(1, agent="ppo-to-win")
    table = played_by([load("optimal"), load("ppo-to-win")], table)
    views = {
        "parts.history(table, solver)": game_views.history(table),
        "parts.review(table, solver, 1)": game_views.review(table, 1),
    }
    assert {move["by"] for move in views["parts.history(table, solver)"]} >= {
        "random",
        "optimal",
        "Hard rival",
    }
    assert views["parts.review(table, solver, 1)"]["heading"].startswith("Departures")
    for number in range(0, 24, 2):
        views[f"parts.pastMove(table, solver, {number})"] = game_views.past_move(*table.before_move(number))
    for code, view in views.items():
        assert_same(run(code, table), to_jsonable_python(view), code)


@pytest.mark.parametrize("count", [0, 1, 4, 9])
def test_progress_is_worded_the_same(run, count):
    games = [3.7 * number for number in range(count)]
    assert run(f"parts.form({games})", table_of("Ana")) == phrases.form(Form.of(games))
