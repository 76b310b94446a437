"""Our readings of the models that the DESTM paper compares with and that no Python library offers.

`dstm`, `satm` and `sptm` each have `Priors`, and three pure functions: `init`, `sweep` and `estimates`.
They draw one token or text at a time, in 64-bit floats, and `chain` runs them.
"""
