"""Scores and duels as several subcommands print them, with what a reader needs to quote them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from yahtzee_app.cli.console import say, with_error

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.duels import Duel
    from yahtzee_agents.evaluation.results import Evaluation
    from yahtzee_agents.network.weights import Weights
    from yahtzee_env.agent.base import BaseAgent
    from yahtzee_env.goals import Figure

REGRET = "Regret is the expected points that a move gives up against the best move."


def print_scores(name: str, result: "Evaluation", weights: "Weights | None") -> None:
    """The headline figures of an evaluation, exact or from games. `weights` are those of our own agent."""
    from yahtzee_agents.evaluation.results import number
    from yahtzee_env.goals import goal_of

    quote = "for points" if "target" in result else "the score to quote"
    gap = max(result["optimal_score"] - result["expected_score"], 0)
    if "distribution" in result:
        say(f"{name}: exact, under {result['rules']}", "bold")
        say(f"  Mean score      {result['mean_score']:.4f}  ({quote}: it has no error)")
        say(f"  Perfect play    {result['optimal_score']:.4f}  (the agent gives up {gap:.4f} a game)")
        illegal = f"{result['illegal_moves']:.4g} a game"
    else:
        say(f"{name}: {result['games']:,} games under {result['rules']}, seed {result['seed']}", "bold")
        expected = with_error(result["expected_score"], result["expected_score_error"])
        mean = with_error(result["mean_score"], result["mean_score_error"])
        say(f"  Expected score  {expected}  ({quote}: perfect play less regret)")
        say(f"  Mean score      {mean}  (raw, luck included)")
        say(f"  Perfect play    {result['optimal_score']:.2f}  (the agent gives up {gap:.2f} a game)")
        illegal = f"{result['illegal_moves']:,}"
    if "target" in result:
        figure = goal_of(result["target"]).figure
        value, best = number(result, figure.key), number(result, figure.best_key)
        shown = quoted_figure(figure, value, number(result, f"{figure.key}_error") or None)
        lost = f"{figure.written(best)}, less {figure.written(best - value)} given up"
        say(f"  {figure.title:<15} {shown}  (the figure to quote: perfect play's {lost})")
    if result["standard_deviation"] is not None:
        say(
            f"  One game        median {result['median_score']}, deviation {result['standard_deviation']:.2f}"
        )
    say(f"  Moves           {result['mode']}")
    if result["illegal_moves"]:
        illegal += "  (each forfeits its turn)"
    say(f"  Illegal moves   {illegal}")
    if "unreadable_replies" in result:
        bad = f"{result['unreadable_replies']:,} of {result['replies']:,}"
        say(f"  Bad replies     {bad}  (they gave no legal move)")
    if "logged_moves" in result:
        say(f"  From the log    {result['logged_moves']:,} moves")
    print_origin(weights)
    if result["mean_score_error"]:
        say("  Errors are standard errors.")
    say(f"  {REGRET}")


def print_origin(weights: "Weights | None") -> None:
    """For our own trained agents: which weights were scored, and whether they used the odds of the dice."""
    if weights:
        say(f"  Weights         {_which(weights) or 'as saved'}, after {weights.header.steps:,} steps")
        say(f"  Recipe          {_recipe(weights)}")


def origin_notes(agents: Iterable[tuple[str, "BaseAgent"]]) -> list[str]:
    """The same for several named agents, as sentences."""
    from yahtzee_agents.players.loading import weights_of

    trained = [(name, weights) for name, agent in agents if (weights := weights_of(agent))]
    chosen = names_by_fact((name, which) for name, weights in trained if (which := _which(weights)))
    recipes = names_by_fact((name, _recipe(weights)) for name, weights in trained)
    return [
        *(f"Weights of {', '.join(names)}: {fact}." for fact, names in chosen.items()),
        *(f"The recipe of {', '.join(names)} {fact}." for fact, names in recipes.items()),
    ]


def names_by_fact(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Turn (name, fact) pairs into the names of which each fact is true."""
    names: dict[str, list[str]] = {}
    for name, fact in dict.fromkeys(pairs):
        names.setdefault(fact, []).append(name)
    return names


def _which(weights: "Weights") -> str | None:
    """Which of a run's weights these are, if they are in its folder."""
    from yahtzee_agents.configuration.run_files import BEST, LAST

    names = {BEST: "the run's best by validation", LAST: "the run's last"}
    return names.get(weights.path.name) if weights.path else None


def _recipe(weights: "Weights") -> str:
    from yahtzee_agents.configuration.settings import HOOK_KEYS

    config = weights.header.config
    hooks = [key for key in HOOK_KEYS if ":" in config.get(key, "")]
    own = f", with its own {' and '.join(hooks)}" if hooks else ""
    return use_of_odds(config.get("average_rolls", True), config.get("start_from", "")) + own


def use_of_odds(used_odds: bool, start_from: str) -> str:
    if used_odds:
        return "used the odds of the dice"
    if start_from:
        return "did not use the odds of the dice, but began from other weights"
    return "did not use the odds of the dice"


def print_win_share(first: str, second: str, result: "Duel") -> None:
    """The headline figures of a duel."""
    played = f"{result['games']:,} games under {result['rules']}, seed {result['seed']}"
    win_share = percent(result["win_share"], result["win_share_error"])
    say(f"{first} against {second}: {played}", "bold")
    say(f"  Win share       {win_share}  (the first agent's; a tie counts as half)")
    say(f"  Ties            {percent(result['tie_rate'], result['tie_rate_error'])}")
    say("  Errors are standard errors, over the pairs of games.")


def percent(share: float, error: float | None) -> str:
    return with_error(100 * share, error and 100 * error).replace(" +/-", "% +/-") + "%"


def quoted_figure(figure: "Figure", value: float, error: float | None) -> str:
    """A goal's figure with its error, as a percentage if it is a chance."""
    return (percent if figure.is_chance else with_error)(value, error)
