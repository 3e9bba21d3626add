from reviews.notifications.models.outbox import Delivery, Notice
from reviews.notifications.models.webhook import Webhook

__all__ = ["Delivery", "Notice", "Webhook"]
