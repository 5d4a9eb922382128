"""`yahtzee sweep`: many runs, over seeds and settings. It needs the `sweep` extra, and is not public."""

from yahtzee_env.support.extras import require_extra

require_extra("sweep")
