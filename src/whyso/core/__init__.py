"""What every engine stands on: reasons, results, sliced running, kernels and safe files."""
