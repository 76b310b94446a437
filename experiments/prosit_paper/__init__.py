"""The experiments of Fornaciari, Hovy and Bianchi, "ProSiT!". docs/prosit-reproduced.md has the findings."""
