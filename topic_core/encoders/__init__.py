"""From texts to document vectors."""

from topic_core.encoders.encoder import embed

__all__ = ["embed"]
