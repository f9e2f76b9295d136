"""Groups without labels: k-means, and Gaussian mixtures by EM. Both end in the Gaussian form."""
