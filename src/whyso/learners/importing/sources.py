"""Tell which library a model or a file is from, and have it read."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.core.errors import DataError, ModelFileError, WhysoError
from whyso.core.files import StrPath, reading
from whyso.learners.importing import from_lightgbm, from_sklearn, from_xgboost
from whyso.learners.importing.folding import folded
from whyso.learners.importing.foreign import Foreign, Hints, unsupported
from whyso.learners.linear.form import Linear
from whyso.learners.trees.form import Trees

MAX_BYTES = 2**30


def read_foreign(source: Any, hints: Hints) -> Foreign:
    if isinstance(source, str | os.PathLike):
        return _from_file(source, hints)
    library = type(source).__module__.partition(".")[0]
    if library not in ("sklearn", "lightgbm", "xgboost"):
        raise unsupported(f"a {type(source).__name__}")
    if hasattr(source, "fit"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(source)
        except NotFittedError:
            raise DataError(f"The {type(source).__name__} is not fitted. Fit it first.") from None
    if hasattr(source, "best_estimator_"):
        return read_foreign(source.best_estimator_, hints)
    if type(source).__name__ == "Pipeline":
        if not any(hasattr(step, "n_features_in_") for _, step in source.steps[:-1]):
            return read_foreign(source[-1], hints)
        return folded(source[:-1], read_foreign(source[-1], Hints(*[lambda *_: None] * 4)), hints)
    if library == "sklearn":
        return from_sklearn.from_live(source)
    foreign = (from_lightgbm if library == "lightgbm" else from_xgboost).from_live(source, hints)
    if foreign.n_classes and "Regressor" in type(source).__name__:
        raise unsupported("a regressor with a classifier's objective")
    return foreign


def _from_file(path: StrPath, hints: Hints) -> Foreign:
    with reading(path) as file:
        data = file.read(MAX_BYTES + 1).removeprefix(b"\xef\xbb\xbf").lstrip()
    if len(data) > MAX_BYTES:
        raise ModelFileError(f"{path} is over {MAX_BYTES >> 30} GB, which is the limit.")
    if not data.startswith((b"tree", b"{")):
        raise ModelFileError(
            f"{path} is neither LightGBM's text nor XGBoost's JSON or UBJSON. Write it with "
            "`save_model`. A pickle is never opened: load it yourself, and call whyso.import_model."
        )
    try:
        if data.startswith(b"tree"):
            return from_lightgbm.from_text(data.decode(), hints)
        return from_xgboost.from_bytes(data, hints)
    except WhysoError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, AttributeError, RecursionError):
        raise ModelFileError(
            f"{path} is damaged, or is not what LightGBM's or XGBoost's `save_model` writes."
        ) from None


def used_only(foreign: Foreign) -> tuple[Foreign, list[int]]:
    """Without the inputs that have no effect. Also gives the places of those that stay."""
    form = foreign.form
    if isinstance(form, Trees):
        used = np.unique(form.feature[form.feature >= 0])
        used = used if len(used) else np.zeros(1, int)
        feature = np.where(form.feature >= 0, np.searchsorted(used, form.feature), -1)
        form = replace(form, n_columns=len(used), feature=feature)
    else:
        assert isinstance(form, Linear)
        sizes = np.diff(form.level_starts)
        used = np.flatnonzero(form.slopes.any(axis=1) | form.blanks.any(axis=1) | (sizes > 0))
        used = used if len(used) else np.zeros(1, int)
        form = replace(
            form,
            centres=form.centres[used],
            slopes=form.slopes[used],
            blanks=form.blanks[used],
            level_starts=np.cumsum([0, *sizes[used]]),
        )
    places = used.tolist()
    blind = np.flatnonzero(np.isin(used, foreign.blind)).tolist()
    return replace(
        foreign, form=form, inputs=[foreign.inputs[at] for at in places], blind=blind
    ), places


def centred(form: Linear, X: np.ndarray, blind: list[int]) -> Linear:
    """The same scores, measured from a typical row of `X`. The `blind` take a blank for typical."""
    centres, levels, blanks = form.centres.copy(), form.levels.copy(), form.blanks.copy()
    intercept = form.intercept.copy()
    for feature, x in enumerate(X.T):
        present, own = x[~np.isnan(x)], levels[slice(*form.level_starts[feature : feature + 2])]
        if not len(present):
            continue
        centres[feature] = 0 if len(own) else np.quantile(present, 0.5, method="lower")
        usual = (
            own[present.astype(int)].mean(axis=0)
            if len(own)
            else centres[feature] * form.slopes[feature]
        )
        own -= usual
        intercept += usual
        blanks[feature] = 0 if feature in blind else blanks[feature] - usual
    return replace(form, intercept=intercept, centres=centres, levels=levels, blanks=blanks)
