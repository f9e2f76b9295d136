"""Classifiers that weigh evidence: naive Bayes and discriminant analysis."""
