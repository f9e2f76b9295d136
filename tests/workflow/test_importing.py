import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from made_up import arrays
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler

import whyso
from whyso.core.errors import DataError, ModelFileError, OptionError

TOWNS = [
    "Zürich",
    "北京",
    "a'b",
    "Oslo",
    "Rome",
    "Lima",
    "Kiev",
    "Bonn",
    "Nice",
    "Pisa",
    "Graz",
    "Bern",
]
NUMBERS = ["first size", "b", "c", "d", "e"]


def table(n_classes, seed=0, missing=0.1, words=True, n=700):
    X, y = arrays(n, n_classes, seed, missing)
    frame = pd.DataFrame(X[:, :5].round(1), columns=NUMBERS)
    if words:
        frame["town"] = pd.Categorical.from_codes(np.nan_to_num(X[:, 5], nan=-1).astype(int), TOWNS)
    return frame, y if n_classes else np.exp(y / 3)


def assert_same(original, model, X, tolerance=1e-9):
    found = model.predict(X, force=True)
    if model.task == "regression":
        np.testing.assert_allclose(
            found["prediction"], original.predict(X), rtol=tolerance, atol=tolerance
        )
        return
    assert found["prediction"].to_list() == original.predict(X).tolist()
    if hasattr(original, "predict_proba") and getattr(original, "loss", "") != "hinge":
        chances = found.select("^p_.*$").to_numpy()
        np.testing.assert_allclose(chances, original.predict_proba(X), atol=tolerance)


def check(original, n_classes, tmp_path, tolerance=1e-9, **kinds):
    """Saved, reopened, and on new rows, whose values often fall on a threshold."""
    (X, y), new = table(n_classes, **kinds), table(n_classes, 1, **kinds)[0]
    new[NUMBERS] += np.random.default_rng(0).choice([0, 0.05], (len(new), 5))
    whyso.import_model(original.fit(X, y), X.assign(y=y), target="y").save(tmp_path / "m")
    model = whyso.load(tmp_path / "m")
    assert_same(original, model, new, tolerance)
    why, first = model.why(new, 3), model.predict(new, force=True).row(3, named=True)
    moved = sum(one.data.get("points", one.data["contribution"]) for one in why.because)
    if n_classes:
        chance = first["p_1" if n_classes == 2 else f"p_{first['prediction']}"]
        assert why.data["base_probability"] + moved / 100 == pytest.approx(chance, abs=1e-6)
    else:
        total = why.data["base"] + moved
        assert (np.exp(total) if why.data["scale"] == "log" else total) == pytest.approx(
            first["prediction"]
        )
    return model


def lgb(kind, **settings):
    return getattr(lightgbm, f"LGBM{kind}")(
        n_estimators=15, verbose=-1, min_data_per_group=5, n_jobs=1, **settings
    )


def xgb(kind, **settings):
    return getattr(xgboost, f"XGB{kind}")(
        n_estimators=15, enable_categorical=True, n_jobs=1, **settings
    )


@pytest.mark.parametrize(
    ("original", "n_classes"),
    [
        *[(lgb("Classifier"), n) for n in (2, 3)],
        (lgb("Classifier", sigmoid=0.5, zero_as_missing=True), 2),
        (lgb("Classifier", use_missing=False), 2),
        (lgb("Classifier", boosting_type="rf", subsample=0.7, subsample_freq=1), 3),
        (lgb("Regressor", boosting_type="dart"), 0),
        (lgb("Regressor", objective="tweedie"), 0),
        *[(xgb("Classifier"), n) for n in (2, 3)],
        (xgb("Classifier", booster="dart", rate_drop=0.3, max_cat_to_onehot=20), 2),
        (xgb("Regressor", objective="count:poisson", missing=-0.5), 0),
        (xgb("Regressor", num_parallel_tree=2, subsample=0.8, gamma=1), 0),
        *[(ensemble.HistGradientBoostingClassifier(max_iter=15), n) for n in (2, 3)],
        (ensemble.HistGradientBoostingRegressor(max_iter=15, loss="gamma"), 0),
    ],
    ids=lambda one: type(one).__name__,
)
def test_boosters_predict_as_the_original_on_blanks_and_categories(original, n_classes, tmp_path):
    check(original, n_classes, tmp_path, 2e-5 if "XGB" in type(original).__name__ else 1e-9)


@pytest.mark.parametrize(
    ("original", "n_classes", "missing"),
    [
        (tree.DecisionTreeClassifier(), 3, 0.1),
        (tree.DecisionTreeRegressor(), 0, 0.1),
        *[(ensemble.RandomForestClassifier(10), n, 0.1) for n in (2, 3)],
        (ensemble.ExtraTreesRegressor(10), 0, 0.1),
        *[(ensemble.GradientBoostingClassifier(n_estimators=10), n, 0) for n in (2, 3)],
        (ensemble.GradientBoostingClassifier(n_estimators=10, loss="exponential"), 2, 0),
        (ensemble.GradientBoostingRegressor(n_estimators=10, loss="huber"), 0, 0),
        *[(ensemble.AdaBoostClassifier(n_estimators=10), n, 0) for n in (2, 3)],
        *[(linear_model.LogisticRegression(), n, 0) for n in (2, 3)],
        (linear_model.RidgeClassifier(), 3, 0),
        (linear_model.SGDClassifier(loss="log_loss"), 2, 0),
        (svm.LinearSVC(), 2, 0),
        (linear_model.Lasso(0.1), 0, 0),
        (linear_model.PoissonRegressor(), 0, 0),
        (GridSearchCV(linear_model.Ridge(), {"alpha": [1, 10]}), 0, 0),
    ],
    ids=lambda one: type(one).__name__,
)
def test_scikit_learns_models_predict_as_the_original(original, n_classes, missing, tmp_path):
    check(original, n_classes, tmp_path, missing=missing, words=False)


@pytest.mark.parametrize(
    ("encoder", "last", "n_classes"),
    [
        (OneHotEncoder(handle_unknown="ignore"), linear_model.LogisticRegression(), 3),
        (OneHotEncoder(drop="first", max_categories=6), linear_model.Ridge(), 0),
        (OneHotEncoder(handle_unknown="ignore"), ensemble.RandomForestClassifier(5), 2),
        (
            make_pipeline(
                SimpleImputer(strategy="most_frequent"), OrdinalEncoder(), MinMaxScaler()
            ),
            tree.DecisionTreeRegressor(),
            0,
        ),
        (
            OrdinalEncoder(),
            ensemble.HistGradientBoostingClassifier(max_iter=9, categorical_features=[0]),
            2,
        ),
        (OneHotEncoder(sparse_output=False), xgb("Regressor"), 0),
    ],
)
def test_a_pipeline_is_folded_into_the_model(encoder, last, n_classes, tmp_path):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    steps = make_column_transformer((encoder, ["town"]), (numbers, NUMBERS[:4]), sparse_threshold=0)
    model = check(make_pipeline(steps, last), n_classes, tmp_path, 2e-5)
    assert set(model.columns) == {"town", *NUMBERS[:4]}


@pytest.mark.parametrize("name", ["m.txt", "m.json", "m.ubj"])
def test_native_files_need_no_table(name, tmp_path):
    X, y = table(2)
    X["town"] = X["town"].cat.rename_categories(lambda town: town.encode().hex())
    X = X.rename(columns={"first size": "a"})
    original = (lgb if name == "m.txt" else xgb)("Classifier").fit(X, y)
    getattr(original, "booster_", original).save_model(tmp_path / name)
    assert_same(original, whyso.import_model(tmp_path / name), X, 2e-5)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:900])
    with pytest.raises(ModelFileError, match="damaged"):
        whyso.import_model(tmp_path / name)


def test_unseen_categories_ordered_ones_and_blanks_new_to_the_model():
    X, y = table(2, missing=0)
    X["band"] = pd.cut(X["b"], [-9, 0, 1, 9], labels=["low", "mid", "high"])
    X["code"] = X["town"].cat.codes * 3
    original = lgb("Classifier").fit(X.drop(columns="b"), y, categorical_feature=["town", "code"])
    model = whyso.import_model(original, X)
    new = X.drop(columns="b").astype({"code": float})
    new["town"] = new["town"].cat.rename_categories({"Oslo": "Mars"})
    new.loc[::3, ["c", "town"]], new.loc[::4, "code"] = np.nan, 999
    assert_same(original, model, new)


def test_early_stopping_single_precision_and_unnamed_inputs():
    X, y = arrays(900, 2, missing=0.1)
    X = X.round(1).astype(np.float32)
    frame = pd.DataFrame(X + np.float32(0.05), columns=list("abcdef"))
    stopped = xgboost.XGBClassifier(early_stopping_rounds=3, n_jobs=1)
    stopped.fit(X[:600], y[:600], eval_set=[(X[600:], y[600:])], verbose=False)
    for original in (stopped, lgb("Classifier").fit(X, y).booster_):
        model = whyso.import_model(original, columns=list("abcdef"), labels=["stay", "go"])
        expected = getattr(original, "predict_proba", original.predict)(frame.to_numpy())
        np.testing.assert_allclose(
            model.predict(frame)["p_go"], expected.reshape(900, -1)[:, -1], atol=1e-6
        )


def test_reasons_are_the_originals_shap_values_and_monitoring_works():
    X, y = table(0, words=False)
    original = lgb("Regressor").fit(X, y)
    model = whyso.import_model(original, X.assign(y=y), target="y")
    ours = {one.data["column"]: one.data["contribution"] for one in model.why(X, 0).because}
    theirs = dict(zip(X.columns, shap.TreeExplainer(original).shap_values(X[:1])[0], strict=True))
    assert ours == pytest.approx({name: theirs[name] for name in ours}, abs=1e-9)
    new = table(0, 1, words=False)[0]
    assert model.monitor(new).alarms == []
    assert model.monitor(new.assign(b=new["b"] * 100)).alarms[0].column == "b"


def test_what_cannot_be_imported_faithfully_is_refused(tmp_path):
    X, y = table(2, missing=0, words=False)
    cased = X.assign(plan=pd.Categorical(np.where(y, "Gold", "gold")))
    (tmp_path / "m.pkl").write_bytes(b"\x80\x04\x95")
    for model, keywords, error, words in [
        (svm.SVC().fit(X, y), {}, OptionError, "a SVC"),
        (tree.DecisionTreeClassifier(), {}, DataError, "not fitted"),
        (make_pipeline(PCA(), linear_model.Ridge()).fit(X, y), {}, OptionError, "PCA"),
        (lgb("Regressor", linear_tree=True).fit(X, y), {}, OptionError, "linear trees"),
        (lgb("Classifier").fit(cased, y), {}, DataError, "letter case"),
        (svm.LinearSVC().fit(X, y), {"table": X}, OptionError, "no probabilities"),
        (
            lgb("Classifier").fit(X, y),
            {"table": X.assign(y=np.where(y, "a", "b")), "target": "y"},
            OptionError,
            "--labels",
        ),
        (tmp_path / "m.pkl", {}, ModelFileError, "never opened"),
    ]:
        with pytest.raises(error, match=words):
            whyso.import_model(model, **keywords)


def test_frames_as_pandas_users_have_them_also_predict_from_their_csv(tmp_path):
    X, y = table(2)
    X = X.astype(dict.fromkeys(NUMBERS, "float32")).assign(rich=X["b"] > 0, y=y * 1.0)
    X["goes out"], X["stars"] = pd.Categorical(y + X.index % 4, ordered=True), X.index % 5
    X = X[["stars", *X.columns[:-1]]].assign(note=np.where(X["c"] > 0, "a", ""))
    X.assign(town=X["town"].astype(object).fillna("None")).to_csv(
        tmp_path / "rows.csv", index=False
    )
    steps = make_column_transformer(
        (StandardScaler(), NUMBERS),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["town"]),
        (OneHotEncoder(), ["note"]),
        ("passthrough", ["rich"]),
        sparse_threshold=0,
    )
    for original, rows in [
        (make_pipeline(steps, xgb("Classifier")), X),
        (lgb("Classifier"), X.drop(columns=["note", *NUMBERS])),
    ]:
        original.fit(rows.drop(columns="y"), rows["y"])
        model = whyso.import_model(original, rows, target="y")
        found = model.predict(tmp_path / "rows.csv")
        np.testing.assert_allclose(
            found["p_1"], original.predict_proba(rows.drop(columns="y"))[:, 1], atol=2e-5
        )
        assert model.monitor(tmp_path / "rows.csv").alarms == []


def test_an_import_that_would_differ_from_the_live_original_is_refused():
    X, y = table(2, words=False)
    original = lgb("Classifier").fit(X, y)
    with pytest.raises(DataError, match="would differ from the original"):
        whyso.import_model(original, X, missing=0)
    with pytest.raises(DataError, match="far worse than chance"):
        whyso.import_model(
            original, X.assign(y=np.where(y, "b", "a")), target="y", labels=["b", "a"]
        )
