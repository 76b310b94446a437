"""Plotly figures. None needs WebGL."""

from topic_core.lazy import exports

__getattr__, __all__ = exports(__name__, {"_grid": ["grid_scores"]})
