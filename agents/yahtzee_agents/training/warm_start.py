"""A run that starts from another agent's weights: the config key `start_from`."""

from yahtzee_agents.config import NETWORK_KEYS, Config
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.loading import weights_named
from yahtzee_agents.recipes import validated
from yahtzee_agents.weights import Weights
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules


def starting_weights(config: Config) -> Weights | None:
    if not config.start_from:
        return None
    try:
        weights = weights_named(config.start_from, config.rules)
        LearnedAgent(weights, Rules(config.rules))  # refuses another card
    except InputError as error:
        raise InputError(f"Config key 'start_from': {error}") from None
    return weights


def with_network_of(weights: Weights | None, config: Config) -> Config:
    """The weights decide the network's shape. A key that is neither theirs nor the default is a mistake."""
    if weights is None:
        return config
    network = {key: value for key, value in weights.header.config.items() if key in NETWORK_KEYS}
    for key, theirs in network.items():
        if getattr(config, key) not in (theirs, getattr(Config(), key)):
            raise InputError(f"Config key {key!r}: the weights in start_from have {theirs}. Leave it out.")
    return validated(config.model_dump() | network)
