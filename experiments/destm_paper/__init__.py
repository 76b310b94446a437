"""The experiments of the DESTM paper. docs/destm-reproduced.md has the findings."""
