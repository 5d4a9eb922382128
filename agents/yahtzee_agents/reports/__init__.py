"""Pages and figures. They need the `plots` extra, and are not public."""

from yahtzee_agents.extras import require_extra

require_extra("plots")
