"""Run every experiment of the DESTM paper."""

from experiments.destm_paper import comparison, table3, table4, thresholds
from experiments.destm_paper.options import command

command(
    table4.main, table3.main, thresholds.main, comparison.main
)  # timings first, before anything is compiled
