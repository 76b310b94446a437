"""What scikit-learn's pipelines, searches and checks expect of a transformer of texts."""

from copy import deepcopy
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.metadata_routing import UNUSED

from topic_core.errors import check_choice

# Where scikit-learn keeps, and looks for, what `set_output` and the `set_*_request` methods were told.
_CONFIGURATION = ("_sklearn_output_config", "_metadata_request")


class TextTransformer(BaseEstimator):
    """`TransformerMixin` cannot serve: it names the columns by a bare `get_feature_names_out()`."""

    __metadata_request__fit: ClassVar = {"texts": UNUSED}
    __metadata_request__predict: ClassVar = {"texts": UNUSED}
    __metadata_request__transform: ClassVar = {"texts": UNUSED, "out": UNUSED}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags

    def __sklearn_clone__(self) -> Self:
        """The options are shared: a deep copy would duplicate an encoder's weights, and fails on devices."""
        twin = type(self)(**self.get_params(deep=False))
        for name in vars(self).keys() & _CONFIGURATION:
            setattr(twin, name, deepcopy(getattr(self, name)))
        return twin

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return.

        Args:
            transform: "pandas" or "polars" for a DataFrame, "default" for an array, or None for no change.

        Returns:
            The model.
        """
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}
        return self

    def _column_names(self, n_topics: int) -> np.ndarray:
        return np.array([f"{type(self).__name__.lower()}{topic}" for topic in range(n_topics)], object)

    def _as_output(self, shares: np.ndarray, texts: Any) -> Any:
        """The shares in the container that `set_output`, or else `sklearn.set_config`, asks for."""
        own = getattr(self, "_sklearn_output_config", {})
        container = own.get("transform", get_config()["transform_output"])
        if container == "default":
            return shares
        columns = self._column_names(shares.shape[1])
        if container == "polars":
            return import_module("polars").DataFrame(shares, schema=columns.tolist(), orient="row")
        index = texts.index if isinstance(texts, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(shares, index, columns, copy=False)
