"""The `whyso` command, a module per command group."""
