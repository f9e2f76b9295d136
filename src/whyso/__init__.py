"""whyso: AI that shows its work."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.core.errors import WhysoError as WhysoError
    from whyso.core.result import Result as Result
    from whyso.core.why import Why as Why
    from whyso.tables.typed import read_table as read_table
    from whyso.workflow.groups.model import Clustering as Clustering
    from whyso.workflow.groups.project import cluster as cluster
    from whyso.workflow.importing.model import ImportedModel as ImportedModel
    from whyso.workflow.importing.project import import_model as import_model
    from whyso.workflow.labels.outcome import Labelling as Labelling
    from whyso.workflow.labels.project import label as label
    from whyso.workflow.loading import load as load
    from whyso.workflow.model import Model as Model
    from whyso.workflow.project import audit as audit
    from whyso.workflow.project import learn as learn
    from whyso.workflow.rulebook.scoring import score_rules as score_rules

__version__ = "0.3.0"

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    WhysoError="core.errors",
    Result="core.result",
    Why="core.why",
    read_table="tables.typed",
    Model="workflow.model",
    ImportedModel="workflow.importing.model",
    import_model="workflow.importing.project",
    load="workflow.loading",
    cluster="workflow.groups.project",
    Clustering="workflow.groups.model",
    label="workflow.labels.project",
    Labelling="workflow.labels.outcome",
    audit="workflow.project",
    learn="workflow.project",
    score_rules="workflow.rulebook.scoring",
)
