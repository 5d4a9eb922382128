"""An agent that remembers is scored as it would be in a plain loop over one environment."""

import gymnasium
import numpy as np
import pytest

from yahtzee_agents import compare, duel, evaluate, load, text_agent
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import Position


def boxes_in(position):
    return [action for action in position.legal_actions() if action >= 32]


def forgetful(position):
    """Rolls twice, and then fills a box that the turn's number picks."""
    return 0 if position.rolls_left else boxes_in(position)[len(position.open_boxes) // 2]


def planner():
    """Plays as `forgetful` does, but by a plan from the turn's first roll and a count of its moves."""
    memory = {"moves": 0}

    def agent(position):
        assert memory["moves"] % 9 == 3 * (3 - len(position.open_boxes)) + 2 - position.rolls_left
        memory["moves"] += 1
        if position.rolls_left == 2:
            memory["box"] = boxes_in(position)[len(position.open_boxes) // 2]
        return 0 if position.rolls_left else memory["box"]

    return agent


class Recurrent:
    """Keeps each game's first roll in its state, and plays by that and by its count of moves."""

    def predict(self, observations, state=None, episode_start=None):
        positions = [Position.from_observation(row, "mini") for row in observations]
        fresh = np.array([[sum(position.dice), 0] for position in positions])
        state = fresh if state is None else np.where(episode_start[:, None], fresh, state)
        state = state + np.array([0, 1])
        return np.array([self.move(*pair) for pair in zip(positions, state, strict=True)]), state

    @staticmethod
    def move(position, state):
        actions = position.legal_actions()
        return actions[(state[0] * state[1]) % len(actions)]


def recurrent_as_a_function():
    state = [0, 0]

    def agent(position):
        if len(position.open_boxes) == 3 and position.rolls_left == 2:
            state[:] = sum(position.dice), 0
        state[1] += 1
        return Recurrent.move(position, state)

    return agent


def test_a_function_meets_its_games_one_at_a_time_and_in_order():
    scores = [evaluate(agent, 100, rules="mini", per_game=True)["scores"] for agent in (planner(), forgetful)]
    assert scores[0] == scores[1]
    assert compare([planner(), forgetful], 100, rules="mini")["differences"][0]["difference"] == 0


@pytest.mark.parametrize("rival", ["greedy", "random", "to-win", forgetful])
def test_so_it_does_in_a_duel_whether_or_not_it_watches_its_rival(rival):
    expected = duel(forgetful, rival, 20, rules="mini")["mean_scores"]
    assert duel(planner(), rival, 20, rules="mini")["mean_scores"] == expected
    plan = planner()
    assert duel(lambda position, rivals: plan(position), rival, 20, rules="mini")["mean_scores"] == expected


@pytest.mark.parametrize("rival", ["greedy", "to-win", forgetful])
def test_a_function_sees_its_rival_s_card_as_it_is_at_each_move(rival):
    seen = []

    def watcher(position, card, rivals):
        seen.append((card, *rivals))
        return forgetful(position)

    moves = play_judged_game([load(watcher, "mini"), load(rival, "mini")], 0)
    seen.clear()
    duel(watcher, rival, 2, rules="mini")
    assert seen[:9] == [(move.card, *move.rivals) for move in moves if move.seat == 0]
    assert [len(theirs.filled) - len(ours.filled) for ours, theirs in seen[9:]] == [1] * 9


def test_a_language_model_is_asked_about_one_game_at_a_time():
    turns = []

    def ask(prompt):
        boxes = prompt.split("Open boxes: ")[1].splitlines()[0].split(", ")
        turns.append(len(boxes))
        return f"score {boxes[0]}"

    evaluate(text_agent(ask), 4, rules="mini")
    assert turns == [3, 2, 1] * 4


@pytest.mark.parametrize(
    "play",
    [
        lambda agent: evaluate(agent, 60, rules="mini", per_game=True)["scores"],
        lambda agent: duel("greedy", agent, 30, rules="mini")["mean_scores"],
        lambda agent: [
            move.action for move in play_judged_game([load(agent, "mini"), load("greedy", "mini")], 0)
        ],
    ],
    ids=["evaluate", "duel", "watch"],
)
def test_the_state_that_predict_returns_comes_back_to_it_with_each_game(play):
    assert play(Recurrent()) == play(recurrent_as_a_function())


def test_so_it_does_with_a_log_and_as_a_single_environment_s_opponent(tmp_path):
    logged = evaluate(Recurrent(), 5, rules="mini", log=tmp_path / "log")
    assert logged["mean_score"] == evaluate(recurrent_as_a_function(), 5, rules="mini")["mean_score"]

    def rival_scores(opponent):
        env = gymnasium.make("YahtzeeVersus-v0", rules="mini", opponent=opponent)
        env.reset(seed=0)
        for _ in range(4):
            yield [env.step(box)[4]["rival_score"] for box in (32, 33, 34)]
            env.reset()

    assert list(rival_scores(Recurrent())) == list(rival_scores(recurrent_as_a_function()))


def test_a_model_with_state_resumes_a_log_only_between_games(tmp_path):
    log = tmp_path / "log"
    whole = evaluate(Recurrent(), 3, rules="mini", log=log, per_game=True)
    lines = log.read_text().splitlines(keepends=True)
    second_game = next(number for number, line in enumerate(lines) if '"game": 1' in line)

    log.write_text("".join(lines[: second_game + 1]))
    with pytest.raises(ValueError, match="remembers, so it must play game 1 again"):
        evaluate(Recurrent(), 3, rules="mini", log=log, resume=True)
    assert log.read_text() == "".join(lines[: second_game + 1])

    log.write_text("".join(lines[:second_game]))
    resumed = evaluate(Recurrent(), 3, rules="mini", log=log, resume=True, per_game=True)
    assert resumed["regrets"] == whole["regrets"]


def test_where_its_games_cannot_be_kept_apart_a_model_with_state_is_refused():
    with pytest.raises(ValueError, match="remembers"):
        gymnasium.make_vec("YahtzeeVersus-v0", 4, rules="mini", opponent=Recurrent(), seat=1).reset()
    with pytest.raises(ValueError, match="remembers"):
        evaluate(Recurrent(), rules="mini", exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("mask", [False, True])
def test_recurrent_ppo_is_scored_with_its_memory_live_or_from_a_zip(tmp_path, mask):
    import torch
    from sb3_contrib import RecurrentPPO

    from yahtzee_agents.ppo import make_vec_env

    env = make_vec_env(2, rules="mini")
    small = {"lstm_hidden_size": 8, "net_arch": [8]}
    model = RecurrentPPO("MlpLstmPolicy", env, n_steps=8, batch_size=8, seed=0, policy_kwargs=small).learn(16)
    for parameter in model.policy.parameters():
        torch.nn.init.normal_(parameter, std=1)
    model.save(tmp_path / "model.zip")

    def by_hand(remembers):
        memory = {}

        def agent(position):
            if (len(position.open_boxes) == 3 and position.rolls_left == 2) or not remembers:
                memory["state"] = torch.zeros(1, 1, 8), torch.zeros(1, 1, 8)
            seen = torch.tensor(position.observation())[None]
            distribution, memory["state"] = model.policy.get_distribution(
                seen, memory["state"], torch.zeros(1)
            )
            allowed = position.legal_actions(distinct_holds=False) if mask else range(35)
            return max(allowed, key=distribution.distribution.logits[0].tolist().__getitem__)

        return evaluate(agent, 40, rules="mini", per_game=True)["regrets"]

    assert by_hand(remembers=True) != by_hand(remembers=False)
    for agent in (model, tmp_path / "model.zip"):
        assert evaluate(agent, 40, per_game=True, mask=mask)["regrets"] == by_hand(remembers=True)
