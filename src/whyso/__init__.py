"""whyso: AI that shows its work."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.core.errors import WhysoError as WhysoError
    from whyso.core.result import Result as Result
    from whyso.core.why import Why as Why
    from whyso.tables.typed import read_table as read_table
    from whyso.workflow.model import Model as Model
    from whyso.workflow.model import load as load
    from whyso.workflow.project import audit as audit
    from whyso.workflow.project import learn as learn

__version__ = "0.1.0"

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    WhysoError="core.errors",
    Result="core.result",
    Why="core.why",
    read_table="tables.typed",
    Model="workflow.model",
    load="workflow.model",
    audit="workflow.project",
    learn="workflow.project",
)
