"""The optional adapter for OpenAI-compatible chat endpoints. `suggestions` states what a model may change."""

from extraction.llm.calls import Call, Endpoint, Outcome
from extraction.llm.consultation import BudgetSpentError, Consultation, consult
from extraction.llm.prompt import PROMPT_VERSION
from extraction.llm.suggestions import ASKABLE_FIELDS

__all__ = [
    "ASKABLE_FIELDS",
    "PROMPT_VERSION",
    "BudgetSpentError",
    "Call",
    "Consultation",
    "Endpoint",
    "Outcome",
    "consult",
]
