"""Models that other libraries fitted, in our forms. None of those libraries is imported."""
