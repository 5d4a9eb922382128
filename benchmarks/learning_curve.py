"""`python -m benchmarks.learning_curve RUN...` draws the docs' figure from runs of the default recipe."""

import sys
from pathlib import Path

from yahtzee_agents.reports.learning import curve_of, learning_curves
from yahtzee_env import solve

PUBLISHED = {  # as their authors report them
    "Pape, 2025 (A2C)": 241.78,
    "Yahtzotron (other rules)": 236.2,
    "hbeadles/yahtzee-rl (MaskablePPO)": 200.4,
}

curves = [curve for run in sys.argv[1:] if (curve := curve_of(Path(run))) is not None]
if not curves or len(curves) < len(sys.argv[1:]):
    sys.exit(__doc__)
drawn = learning_curves({"yahtzee train": curves}, PUBLISHED, solve().expected_score, "png")
(Path(__file__).parents[1] / "docs" / "learning-curve.png").write_bytes(drawn)
