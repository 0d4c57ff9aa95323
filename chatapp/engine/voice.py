"""Who speaks in a request."""

from dataclasses import dataclass, field

from chatapp.engine.job import Job
from chatapp.engine.model import Model, Parameters


@dataclass(frozen=True)
class Voice:
    model: Model
    instructions: str = ""
    parameters: Parameters = field(default_factory=Parameters)
    fallback: Model | None = None

    def model_for(self, job: Job) -> Model:
        return self.fallback if self.fallback and job.fell_back else self.model
