"""The pages for games: a tree to prune, and boards to play on."""
