"""The tree engine: binning, histograms, growing, prediction and SHAP."""
