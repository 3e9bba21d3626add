from reviews.companies.models.company import Company
from reviews.companies.models.controls import Controls

__all__ = ["Company", "Controls"]
