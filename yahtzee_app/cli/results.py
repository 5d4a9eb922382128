"""Scores and duels as several subcommands print them, with what a reader needs to quote them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from yahtzee_app.cli.console import say, with_error

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.duels import Duel
    from yahtzee_agents.evaluation.results import Evaluation
    from yahtzee_agents.players.learned import Origin
    from yahtzee_env.agent.base import BaseAgent

REGRET = "Regret is the expected points that a move gives up against the best move."


def print_scores(agent: "BaseAgent", result: "Evaluation") -> None:
    """The headline figures of an evaluation, exact or from games."""
    gap = max(result["optimal_score"] - result["expected_score"], 0)
    if "distribution" in result:
        say(f"{agent.name}: exact, under {result['rules']}", "bold")
        say(f"  Mean score      {result['mean_score']:.4f}  (the score to quote: it has no error)")
        say(f"  Perfect play    {result['optimal_score']:.4f}  (the agent gives up {gap:.4f} a game)")
        illegal = f"{result['illegal_moves']:.4g} a game"
    else:
        say(f"{agent.name}: {result['games']:,} games under {result['rules']}, seed {result['seed']}", "bold")
        expected = with_error(result["expected_score"], result["expected_score_error"])
        mean = with_error(result["mean_score"], result["mean_score_error"])
        say(f"  Expected score  {expected}  (the score to quote: perfect play less regret)")
        say(f"  Mean score      {mean}  (raw, luck included)")
        say(f"  Perfect play    {result['optimal_score']:.2f}  (the agent gives up {gap:.2f} a game)")
        illegal = f"{result['illegal_moves']:,}"
    if "chance" in result:
        chance = percent(result["chance"], result["chance_error"] or None)
        label = f"Chance of {result['target']}"
        say(f"  {label:<16}{chance}  (the best, {result['optimal_chance']:.2%}, less regret in chance)")
    if result["standard_deviation"] is not None:
        say(
            f"  One game        median {result['median_score']}, deviation {result['standard_deviation']:.2f}"
        )
    say(f"  Moves           {result['mode']}")
    if result["illegal_moves"]:
        illegal += "  (each forfeits its turn)"
    say(f"  Illegal moves   {illegal}")
    if "unreadable_replies" in result:
        say(f"  Bad replies     {result['unreadable_replies']:,}  (they gave no legal move)")
    if "logged_moves" in result:
        say(f"  From the log    {result['logged_moves']:,} moves")
    print_origin(agent)
    if result["mean_score_error"]:
        say("  Errors are standard errors.")
    say(f"  {REGRET}")


def print_origin(agent: "BaseAgent") -> None:
    """For our own trained agents: which weights were scored, and whether they used the odds of the dice."""
    if origin := _origin_of(agent):
        say(f"  Weights         {_which_weights(origin)}, after {origin.steps:,} steps")
        say(f"  Recipe          {_recipe(origin)}")


def origin_notes(agents: Iterable[tuple[str, "BaseAgent"]]) -> list[str]:
    """The same for several named agents, as sentences."""
    origins = [(name, origin) for name, agent in agents if (origin := _origin_of(agent))]
    weights = names_by_fact((name, _which_weights(origin)) for name, origin in origins if origin.which)
    recipes = names_by_fact((name, _recipe(o)) for name, o in origins)
    return [
        *(f"Weights of {', '.join(names)}: {fact}." for fact, names in weights.items()),
        *(f"The recipe of {', '.join(names)} {fact}." for fact, names in recipes.items()),
    ]


def names_by_fact(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Turn (name, fact) pairs into the names of which each fact is true."""
    names: dict[str, list[str]] = {}
    for name, fact in dict.fromkeys(pairs):
        names.setdefault(fact, []).append(name)
    return names


def _origin_of(agent: "BaseAgent") -> "Origin | None":
    return getattr(agent, "origin", None)


def _which_weights(origin: "Origin") -> str:
    return {"best": "the run's best by validation", "last": "the run's last"}.get(
        origin.which or "", "as saved"
    )


def _recipe(origin: "Origin") -> str:
    own = f", with its own {' and '.join(origin.hooks)}" if origin.hooks else ""
    return use_of_odds(origin.used_odds, origin.start_from) + own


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
