"""Pages and figures. They need the `plots` extra, and are not public."""

from yahtzee_env.support.extras import require_extra

require_extra("plots")
