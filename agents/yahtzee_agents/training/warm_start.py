"""A run that starts from another agent's weights: the config key `start_from`."""

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.configuration.settings import NETWORK_KEYS, Config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.loading import weights_named
from yahtzee_env.agent.learned_under import rules_to_play
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules


def starting_weights(config: Config) -> Weights | None:
    """The weights that `start_from` names, if it is set."""
    if not config.start_from:
        return None
    try:
        weights = weights_named(config.start_from, config.rules)
        rules_to_play(Rules(config.rules), Rules(weights.header.rules))  # refuses another card
    except InputError as error:
        raise InputError("Config key 'start_from': ", error) from None
    return weights


def with_network_of(weights: Weights | None, config: Config) -> Config:
    """The config with the network's shape taken from the starting weights, if there are any.

    A key of that shape that is set to neither the weights' value nor the default is a mistake.
    """
    if weights is None:
        return config
    network = {key: value for key, value in weights.header.config.items() if key in NETWORK_KEYS}
    for key, theirs in network.items():
        if getattr(config, key) not in (theirs, getattr(Config(), key)):
            raise InputError(f"Config key {key!r}: the weights in start_from have {theirs}. Leave it out.")
    return validated(config.model_dump() | network)
