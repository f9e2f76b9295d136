"""Open a saved model of any kind."""

from typing import Any

import msgspec

from whyso.core.container import open_container
from whyso.core.files import StrPath
from whyso.learners.forms import form_named
from whyso.workflow.card import Card
from whyso.workflow.groups import card as groups
from whyso.workflow.model import KIND, Model


def load(path: StrPath) -> Any:
    """A `Model` or a `Clustering`. No code in the file is run, since it holds none."""
    with open_container(path, KIND, groups.KIND) as (kind, content, arrays):
        if kind == groups.KIND:
            from whyso.workflow.groups.model import Clustering

            return Clustering.restored(content, arrays)
        card = msgspec.convert(content, Card)
        return Model(card, form_named(card.form).from_arrays(arrays))
