"""Make raw scores into honest log-odds, from scores for rows that were not learned from."""

import numpy as np

from whyso.learners.losses import Loss, probabilities

_PRIOR_ROWS = 10.0  # How firmly calibration is held to "no change" when rows are few.
_SLOPES = (0.01, 10.0)


def calibration(loss: Loss, y: np.ndarray, raw: np.ndarray) -> tuple[float, list[float]]:
    """One slope and a shift for each output, so that contributions still add up."""
    from scipy.optimize import minimize

    centre = raw.mean(axis=0)
    centred, outputs = raw - centre, raw.shape[1]
    truth = loss.truth(y)
    unchanged = np.array([1.0, *centre])

    def objective(guess: np.ndarray) -> tuple[float, np.ndarray]:
        scores, moved = guess[0] * centred + guess[1:], guess - unchanged
        errors = probabilities(scores)[:, -outputs:] - truth
        gradient = np.array([(errors * centred).sum(), *errors.sum(axis=0)]) + _PRIOR_ROWS * moved
        return (loss.each(y, scores).sum() + _PRIOR_ROWS * moved @ moved / 2) / len(
            y
        ), gradient / len(y)

    bounds = [_SLOPES, *[(None, None)] * outputs]
    slope, *levels = minimize(objective, unchanged, jac=True, bounds=bounds, tol=1e-9).x
    return float(slope), (levels - slope * centre).tolist()
