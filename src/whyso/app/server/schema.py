"""The OpenAPI description of a served model, typed from its columns."""

from typing import Any, NamedTuple

import numpy as np

from whyso import __version__
from whyso.tables.columns import show_date
from whyso.tables.features.dates import Date
from whyso.tables.features.plain import Number
from whyso.workflow.card import Predicting

MOST_ROWS = 10_000
MOST_BYTES = 4 * 2**20
MOST_REASONS = 20
_MOST_LEVELS = 200


class Field(NamedTuple):
    name: str
    kind: str
    example: float | str | None
    levels: list[str]
    usual: tuple[float, float] | None  # Of a number: nearly all of training's.

    @property
    def hint(self) -> str:
        if self.usual:
            return "Usually from {:g} to {:g}.".format(*self.usual)
        return {"date": "As 2024-04-25 or 2024-04-25 13:30.", "text": "Free text."}.get(
            self.kind, ""
        )


def fields_of(card: Predicting) -> list[Field]:
    """Those that the model relies on most come first."""
    kinds = {one.name: one.kind for one in card.readings}
    known = {one.name: one for one in card.reference.columns} if card.reference else {}
    found = []
    for name in (one.name for one in card.profiles):
        encoder = card.features.encoder_of(name)
        levels = list(getattr(encoder, "levels", None) or (known[name].levels if known else []))
        example: float | str | None = None
        usual = None
        if isinstance(encoder, Number) and (
            points := known[name].points if known else encoder.edges
        ):
            low, middle, high = np.quantile(points, [0.01, 0.5, 0.99], method="nearest").tolist()
            example, usual = int(middle) if middle % 1 == 0 else middle, (low, high)
        elif isinstance(encoder, Date):
            example = show_date(encoder.last)
        elif levels:
            example = encoder.typical if encoder.typical in levels else max(levels)
        found.append(Field(name, kinds[name], example, levels[:_MOST_LEVELS], usual))
    return found


def example_row(card: Predicting) -> dict[str, Any]:
    return {field.name: field.example for field in fields_of(card)}


def outputs_of(card: Predicting) -> dict[str, dict[str, Any]]:
    target = card.target
    found: dict[str, dict[str, Any]] = {
        "prediction": {"type": "number", "description": f"The predicted {target.name}."}
    }
    if target.labels:
        kinds = {bool: "boolean", int: "integer", float: "number", str: "string"}
        found["prediction"] |= {"type": kinds[type(target.labels[0])], "enum": target.labels}
    for label in target.labels:
        found[f"p_{label}"] = {"type": "number", "description": f"The chance that it is {label}."}
    for end in ("low", "high") if card.decision.bands else ():
        found[end] = {"type": "number", "description": f"The {end} end of a 90% range."}
    found["flag"] = {
        "type": ["string", "null"],
        "description": "What is odd about the row's cells.",
    }
    return found


def openapi(card: Predicting, needs_token: bool) -> dict[str, Any]:
    def of(name: str) -> dict[str, Any]:
        return {"$ref": f"#/components/schemas/{name}"}

    def one_or_many(name: str) -> dict[str, Any]:
        return {"oneOf": [of(name), {"type": "array", "items": of(name), "maxItems": MOST_ROWS}]}

    def content(description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def query(name: str, description: str, **schema: object) -> dict[str, Any]:
        return {"name": name, "in": "query", "description": description, "schema": schema}

    def post(summary: str, body: Any, result: Any, *parameters: Any) -> dict[str, Any]:
        responses = {
            "200": content("The answer.", result),
            "413": {"description": f"The body is over {MOST_BYTES:,} bytes or {MOST_ROWS:,} rows."},
            "422": content("A field is missing or cannot be read.", of("Faults")),
        }
        request = {"required": True, **content("A row's fields.", body)}
        operation = {"summary": summary, "parameters": list(parameters), "requestBody": request}
        return {"post": operation | {"responses": responses}}

    def record(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": list(properties)}

    text, many = {"type": "string"}, {"type": "array"}
    fault = record({"loc": many, "field": {"type": ["string", "null"]}, "msg": text})
    row = {
        field.name: {
            "type": ["number" if field.kind == "number" else "string", "null"],
            "description": field.hint or "A level that is not listed is flagged, not refused.",
            "examples": field.levels if field.levels else (field.example,),
        }
        for field in fields_of(card)
    }
    schemas = {
        "Row": record(row) | {"examples": [example_row(card)]},
        "Prediction": record(outputs_of(card)),
        "Why": record({"claim": text, "kind": text, "data": {"type": "object"}}),
        "Faults": record({"detail": many | {"items": fault}}),
    }
    schemas["Why"]["properties"]["because"] = many | {"items": of("Why")}
    reasons = query(
        "reasons", "Adds reason_1 and so on.", type="integer", minimum=0, maximum=MOST_REASONS
    )
    change = query(
        "change", "A column that may change, to find what would flip it.", **many, items=text
    )
    to = query("to", "With change: the label or the number to reach.", **text)
    health = content(
        "The model in service.", record({"status": text, "version": {"type": "integer"}})
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Predict {card.target.name}", "version": __version__},
        "paths": {
            "/predict": post(
                "Predict a row, or a list of rows.",
                one_or_many("Row"),
                one_or_many("Prediction"),
                reasons,
            ),
            "/why": post(
                "Give the reason for one row's prediction.", of("Row"), of("Why"), change, to
            ),
            "/health": {
                "get": {"summary": "Say which model is served.", "responses": {"200": health}}
            },
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if needs_token else [],
    }
