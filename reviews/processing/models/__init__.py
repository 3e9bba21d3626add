from reviews.processing.models.heartbeat import Heartbeat, Sweeper
from reviews.processing.models.job import Job, Stage
from reviews.processing.models.learning import Fingerprint, KnownWording, SupplierLesson
from reviews.processing.models.llm import ModelCall, ModelEndpoint

__all__ = [
    "Fingerprint",
    "Heartbeat",
    "Job",
    "KnownWording",
    "ModelCall",
    "ModelEndpoint",
    "Stage",
    "SupplierLesson",
    "Sweeper",
]
