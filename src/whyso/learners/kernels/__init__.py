"""Kernel machines: the form, our SVM solver, and kernel ridge on pooled centres."""
