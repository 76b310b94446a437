"""Files as people, spreadsheets and other programs save them, read into tables and written back."""

from topic_core.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "dates": ["parse_dates"],
        "plain": ["read_words"],
        "sources": ["read_table"],
        "table": ["Table"],
        "vectors": ["read_vectors"],
        "writing": ["write_csv"],
    },
)
