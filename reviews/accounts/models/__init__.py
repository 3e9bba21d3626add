from reviews.accounts.models.api_token import MAX_NAME_LENGTH, ApiToken, Scope
from reviews.accounts.models.signin import AttemptCount, SecondFactor
from reviews.accounts.models.user import STAFF, Role, User

__all__ = [
    "MAX_NAME_LENGTH",
    "STAFF",
    "ApiToken",
    "AttemptCount",
    "Role",
    "Scope",
    "SecondFactor",
    "User",
]
