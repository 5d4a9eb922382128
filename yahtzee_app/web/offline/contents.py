"""What an offline page offers: its rules and agents, with a data file for each thing that they need."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from yahtzee_agents.coach.review import FORM_GAMES, RECENT_GAMES
from yahtzee_agents.configuration.references import is_reference
from yahtzee_agents.evaluation.judging import MISTAKE
from yahtzee_agents.players.learned_agent import LearnedAgent
from yahtzee_agents.players.loading import (
    PPO,
    PRETRAINED,
    absolute_name,
    archive_named,
    load,
    pretrained_file,
    weights_named,
)
from yahtzee_agents.tabletop import saved
from yahtzee_agents.tabletop.agent_move import DECIMALS
from yahtzee_agents.tabletop.corrections import BREAKS_A_JOKER
from yahtzee_agents.tabletop.names import NO_NAME, agent_name, distinct
from yahtzee_app.cli import phrases
from yahtzee_app.web.offline import networks, tables
from yahtzee_app.web.views import catalog, game_views
from yahtzee_app.web.views.catalog import OPPONENTS, Opponent, View
from yahtzee_env import Rules
from yahtzee_env.drawing.scene import TIED, WINNER
from yahtzee_env.errors import InputError
from yahtzee_env.rules import same_card

USUAL_RULES = ("official", "mohtzee", "yatzy")
NO_COACH = "no coach or review here, since its value table is too large"
WORDS = phrases.WORDS | {
    "winner": WINNER,
    "tied": TIED,
    "for_points": phrases.FOR_POINTS,
    "not_judged": phrases.NOT_JUDGED,
    "breaks_a_joker": BREAKS_A_JOKER,
    "no_name": NO_NAME,
}
CONSTANTS = networks.CONSTANTS | {
    "mistake": MISTAKE,
    "endings": game_views.ENDINGS,
    "mistakes": game_views.MISTAKES,
    "form_games": FORM_GAMES,
    "recent_games": RECENT_GAMES,
    "decimals": DECIMALS,
    "most_corrections": saved.MOST_CORRECTIONS,
    "format": saved.FORMAT,
    "max_bytes": saved.MAX_BYTES,
}


class Contents:
    """The data of one site. `files` has it by path, and `site.json` among them says what each file is.

    Args:
        sources: The agents to offer beside `random`, `greedy`, `optimal` and `ppo`.
        rules: The rules to offer. The default is the usual three, and any other card that an agent learned.
    """

    def __init__(self, sources: Sequence[str] = (), rules: Sequence[str] = ()) -> None:
        self.files: dict[str, bytes] = {}
        self._agents = _learned_agents(sources)
        self.rules = list(dict.fromkeys(map(Rules, rules or USUAL_RULES)))
        for name, agent in self._agents.items():
            if any(same_card(agent.rules, one) for one in self.rules):
                continue
            if rules:
                raise InputError(f"{name} learned another card. Add --rules {agent.trained_under}")
            self.rules.append(agent.rules)
        self.agent_names: dict[Rules, list[str]] = {}
        offers = [self._offer(one) for one in self.rules]
        site = catalog.LIMITS | {"rules": offers, "words": WORDS, "constants": CONSTANTS}
        self.files["site.json"] = _as_json(site)

    def _offer(self, rules: Rules) -> View:
        judged = tables.has_coach(rules)
        ours = {one.name: one for one in OPPONENTS}
        learned = {name: agent for name, agent in self._agents.items() if same_card(agent.rules, rules)}
        if pretrained_file(PPO, rules):
            learned[PPO] = load(PPO, rules)  # type: ignore[assignment]
        opponents = [ours.get(name) or _own(name, agent, rules) for name, agent in learned.items()]
        opponents += [ours[name] for name in ("optimal", "greedy", "random") if judged or name != "optimal"]
        self.agent_names[rules] = [one.name for one in opponents]
        return catalog.offer(rules, opponents) | {
            "note": None if judged else NO_COACH,
            "scoring": self._added(tables.scoring(rules)),
            "turn": self._added(tables.turn(rules)),
            "values": self._added_arrays(tables.values(rules)) if judged else None,
            "observation": self._added_arrays(networks.observation(rules)) if learned else None,
            "networks": {
                name: {
                    "file": self._added_arrays(agent.as_arrays()),
                    "policy": agent.policy,
                    "target": agent.goal.target,
                }
                for name, agent in learned.items()
            },
        }

    def _added(self, data: View) -> str:
        return self._named(_as_json(data), "json")

    def _added_arrays(self, arrays: Mapping[str, NDArray[np.generic]]) -> str:
        return self._named(safetensors.numpy.save(dict(arrays)), "safetensors")

    def _named(self, data: bytes, ending: str) -> str:
        """Add a file under a hash of its bytes, so that rules which need the same one share it."""
        path = f"data/{hashlib.sha256(data).hexdigest()[:12]}.{ending}"
        self.files[path] = data
        return path


def _learned_agents(sources: Sequence[str]) -> dict[str, LearnedAgent]:
    """Load the agents that not every site has, by their names at a table. No user's code is run."""
    ours = [one.name for one in OPPONENTS]
    asked = [
        one
        for one in dict.fromkeys(map(absolute_name, sources))
        if one not in ("random", "greedy", "optimal", PPO)
    ]
    agents: dict[str, LearnedAgent] = {}
    for source in asked:
        name = source if source in ours else distinct(agent_name(source, asked), [*agents, *ours])
        if reason := _needs_python(source):
            raise InputError(f"{name} cannot run in a browser: {reason}. yahtzee serve can offer it.")
        agents[name] = load(source)  # type: ignore[assignment]
    return agents


def _needs_python(source: str) -> str | None:
    """Why an agent cannot run in a browser, if it cannot."""
    if source in PRETRAINED:
        return None
    if source in (one.name for one in OPPONENTS):
        return "its table of chances is too large"
    if archive_named(source):
        return "a .zip needs torch. If it was exported from a run, give the run's folder"
    if is_reference(source) and not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a long name)
        return "it is Python code"
    if weights_named(source, "official").header.policy == "own":
        return "its network is your own Python code"
    return None


def _own(name: str, agent: LearnedAgent, rules: Rules) -> Opponent:
    facts = ["this site's own"]
    if agent.trained_under != rules:
        facts.append(f"learned {agent.trained_under}")
    if agent.goal.target is not None:
        facts.append(f"plays for {agent.goal.target}, but is judged by points here")
    return Opponent(name, name, ", ".join(facts))


def _as_json(data: View) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()
