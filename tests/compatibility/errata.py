"""Where a frozen description of the API is not what its release did. What it did must hold."""

AMOUNT = {"type": "string"}
# 0.1.0 had two schemas called Line, and described a document's lines as those of the journal.
DOCUMENT_LINE = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "text": {"type": "string"},
        "quantity": AMOUNT,
        "unit_price": AMOUNT,
        "tax_rate": {"anyOf": [AMOUNT, {"type": "null"}]},
    },
    "required": ["text", "quantity", "unit_price"],
}


def true_description(release):
    description = release.read("openapi")
    if str(release) == "0.1.0":
        for schema in description["components"]["schemas"].values():
            lines = schema.get("properties", {}).get("lines", {})
            for choice in lines.get("anyOf", [lines]):
                if "items" in choice:
                    choice["items"] = DOCUMENT_LINE
    return description
