"""Where the original is live and its rows are a frame, ask it, and refuse to differ from it."""

import warnings
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.workflow.scorer import Scorer

_ROWS = 500
_TOLERANCE = 1e-3  # XGBoost adds in single precision.


def check_against(original: Any, model: Scorer, table: Any, target: str | None) -> None:
    if not hasattr(original, "fit") or not hasattr(table, "columns"):
        return
    rows, labels = table[:: len(table) // _ROWS + 1], model.card.target.labels
    names = [name for name in rows.columns if name != target]
    wanted = [str(name).replace(" ", "_") for name in getattr(original, "feature_names_in_", ())]
    spelt = {str(name).replace(" ", "_"): name for name in names}
    try:
        with warnings.catch_warnings(action="ignore"):
            X = rows[[spelt[name] for name in wanted] or names]
            theirs = original.predict_proba(X) if labels else original.predict(X)
    except Exception:  # Each library has errors of its own for rows that it cannot take.
        return
    found = model.predict(rows, force=True)
    ours = found.select([f"p_{label}" for label in labels] or "prediction").to_numpy()
    theirs = np.reshape(theirs, ours.shape)
    differs = (np.abs(ours - theirs) > _TOLERANCE * np.abs(theirs).mean()).any(axis=1)
    if differs.any():
        raise DataError(
            f"The imported model would differ from the original on {differs.sum()} of "
            f"{len(differs)} rows, so it is refused. Check that the table is as the "
            "model takes it, "
            "with no infinities, and no categories that differ only in case or spaces."
        )
