"""Run every experiment of the DESTM paper."""

from experiments.destm_paper import comparison, sttm, table3, table4, thresholds
from experiments.destm_paper.options import command

if __name__ == "__main__":
    command(table4.main, table3.main, thresholds.main, comparison.main, sttm.main)
