"""Pure JAX functions that both models use. They import only jax and numpy, and never print."""
