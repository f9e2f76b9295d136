"""The page for rules: edit them, unfold a proof, and consult."""
