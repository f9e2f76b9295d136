"""Turn what scikit-learn users pass as X into the float matrix that the forms take."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from whyso.core.errors import DataError, OptionError, suggest
from whyso.learners.trees.binning import MOST_CATEGORIES

_MOST_DENSE_CELLS = 2**30
_WORD_TYPES = ("category", "categorical", "enum", "str")
_TIME_TYPES = ("date", "time", "duration", "period")


def column_names(X: Any) -> list[str] | None:
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def column_mask(chosen: Any, X: Any, n_columns: int, option: str) -> np.ndarray:
    """Columns given by a mask, by positions or by names."""
    items, mask = list(chosen), np.zeros(n_columns, bool)
    if len(items) == n_columns and all(isinstance(item, bool | np.bool_) for item in items):
        return np.array(items)
    mask[[position(item, X, n_columns, option) for item in items]] = True
    return mask


def position(column: Any, X: Any, n_columns: int, option: str) -> int:
    names = column_names(X) or []
    if isinstance(column, str):
        if column not in names:
            fix = suggest(column, names) if names else "X has no names, so give positions."
            raise OptionError(f"{option} names a column {column!r} that X does not have. {fix}")
        return names.index(column)
    if (
        isinstance(column, bool | np.bool_)
        or not isinstance(column, int | np.integer)
        or not 0 <= column < n_columns
    ):
        raise OptionError(
            f"{option} holds {column!r}. Give names, or positions from 0 to {n_columns - 1}."
        )
    return int(column)


def by_column(
    given: Any, X: Any, n_columns: int, default: float, option: str
) -> list[float] | None:
    """A number for each column, from a list of them all or a dict of some."""
    if given is None:
        return None
    values = [default] * n_columns if isinstance(given, dict) else list(given)
    for column, value in given.items() if isinstance(given, dict) else ():
        values[position(column, X, n_columns, option)] = value
    if not all(isinstance(value, Real) for value in values):
        raise OptionError(f"{option} must hold numbers.")
    if len(values) != n_columns:
        raise OptionError(f"{option} has {len(values)} values, and X has {n_columns} columns.")
    return values


def find_categories(X: Any, chosen: Any) -> dict[int, Sequence[Any]]:
    """For each categorical column, its commonest values. A value's code is its place there."""
    if chosen is None or (isinstance(chosen, str) and not hasattr(X, "dtypes")):
        return {}
    if isinstance(chosen, str):
        mask = np.array(
            [_holds_words(X, place, dtype) for place, dtype in enumerate(X.dtypes)], bool
        )
    else:
        X = _table(X)
        mask = column_mask(chosen, X, X.shape[1], "categorical_features")
    if _is_numbers(X):
        columns = X.T[mask]
        highest = np.fmax.reduce(columns, axis=1, initial=0)
        if (highest < MOST_CATEGORIES).all() and not (
            (columns < 0) | (np.floor(columns) < columns)
        ).any():
            return {
                place: range(int(most) + 1)
                for place, most in zip(np.flatnonzero(mask).tolist(), highest, strict=True)
            }
    found: dict[int, Sequence[Any]] = {}
    for place in np.flatnonzero(mask).tolist():
        codes, values = _factorized(X, place)
        rows = np.bincount(codes[codes >= 0], minlength=len(values))
        order = sorted(
            np.flatnonzero(rows), key=lambda at: (isinstance(values[at], str), values[at])
        )
        kept = set(sorted(order, key=lambda at: -rows[at])[: MOST_CATEGORIES - 1])
        found[place] = [values[at] for at in order if at in kept]
    return found


def as_matrix(X: Any, categories: dict[int, Sequence[Any]], estimator: Any) -> np.ndarray:
    """A rare or unseen category gets an unused code. Columns that are codes already stay as is."""
    for name, dtype in zip(X.columns, X.dtypes, strict=True) if hasattr(X, "columns") else ():
        if str(dtype).lower().startswith(_TIME_TYPES):
            raise DataError(
                f"The column {name!r} holds dates or times. Turn it into numbers, or use "
                "whyso.learn."
            )
    if not categories or (
        _is_numbers(X) and all(isinstance(own, range) for own in categories.values())
    ):
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            estimator=estimator,
            input_name="X",
        )
        return dense(X)
    X = _table(X)
    if max(categories) >= X.shape[1] or not X.shape[0]:
        raise DataError(f"X has shape {X.shape}, which lacks rows or the categorical columns.")
    matrix = np.empty(X.shape, order="F")
    for place in range(X.shape[1]):
        if place in categories:
            known = {value: code for code, value in enumerate(categories[place])}
            codes, values = _factorized(X, place)
            matrix[:, place] = np.array(
                [*(known.get(value, len(known)) for value in values), np.nan]
            )[codes]
        else:
            column = X.iloc[:, place] if hasattr(X, "iloc") else X[:, place]
            matrix[:, place] = (
                column.to_numpy(float, na_value=np.nan)
                if hasattr(X, "iloc")
                else np.asarray(column, float)
            )
    return matrix


def dense(matrix: Any) -> np.ndarray:
    return np.asarray(_table(matrix))


def _holds_words(X: Any, place: int, dtype: Any) -> bool:
    if str(dtype) == "object":  # pandas keeps numbers so, too, such as Decimals.
        return any(isinstance(value, str) for value in X.iloc[:, place])
    return str(dtype).lower().startswith(_WORD_TYPES)


def _is_numbers(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "fiu"


def _table(X: Any) -> Any:
    if hasattr(X, "toarray"):
        if X.shape[0] * X.shape[1] > _MOST_DENSE_CELLS:
            raise DataError(
                f"This needs X dense, and a sparse X of shape {X.shape} is too large. Reduce "
                "its columns."
            )
        return X.toarray()
    X = X if hasattr(X, "shape") else np.array(X, object)
    if len(X.shape) != 2:
        raise DataError(f"X has shape {X.shape}. Reshape your data to (rows, columns).")
    return X


def _factorized(X: Any, place: int) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the column's distinct values, or -1 where it is missing."""
    if hasattr(X, "iloc"):
        codes, values = X.iloc[:, place].factorize()
        return codes, values.tolist()
    column = X[:, place]
    if hasattr(column, "replace_strict"):
        column = (
            column.fill_nan(None)
            if column.dtype.is_float()
            else column
            if column.dtype.is_numeric()
            else column.cast(str)
        )
        values = column.drop_nulls().unique()
        return column.replace_strict(values, np.arange(len(values)), default=-1).cast(
            int
        ).to_numpy(), values.to_list()
    if column.dtype.kind in "fiu":
        values, codes = np.unique(column, return_inverse=True)
        return np.where(column == column, codes, -1), values.tolist()
    seen: dict[Any, int] = {}
    codes = [
        -1 if value is None or value != value else seen.setdefault(value, len(seen))
        for value in column.tolist()
    ]
    return np.array(codes, np.intp), list(seen)
