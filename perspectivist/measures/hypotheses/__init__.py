"""Whether disagreement or sparsity explains annotators' errors."""
