"""Open a saved model of any kind."""

from typing import Any

import msgspec

from whyso.core.container import open_container
from whyso.core.errors import OptionError
from whyso.core.files import StrPath
from whyso.learners.forms import form_named
from whyso.workflow.card import Card, ImportedCard
from whyso.workflow.groups import card as groups
from whyso.workflow.importing.model import ImportedModel
from whyso.workflow.model import Model
from whyso.workflow.scorer import Scorer


def load(path: StrPath) -> Any:
    """A `Model`, an `ImportedModel` or a `Clustering`. The file holds no code, and none is run."""
    kinds = Model.kind, ImportedModel.kind, groups.KIND
    with open_container(path, *kinds) as (kind, content, arrays):
        if kind == groups.KIND:
            from whyso.workflow.groups.model import Clustering

            return Clustering.restored(content, arrays)
        form = form_named(content["form"]).from_arrays(arrays)
        if kind == ImportedModel.kind:
            return ImportedModel(msgspec.convert(content, ImportedCard), form)
        return Model(msgspec.convert(content, Card), form)


def load_scorer(path: StrPath, purpose: str) -> Scorer:
    """A model that predicts a target. `purpose` names what needs one."""
    model = load(path)
    if not isinstance(model, Scorer):
        raise OptionError(
            f"{path} holds a clustering, and {purpose} needs a model from `whyso learn` or "
            "`whyso import`."
        )
    return model
