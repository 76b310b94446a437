"""Run every experiment of the ProSiT paper."""

from experiments.prosit_paper import comparison, doc2vec, table6, thresholds, topic_map
from experiments.prosit_paper.options import command

command(table6.main, topic_map.main, thresholds.main, comparison.main, doc2vec.main)
