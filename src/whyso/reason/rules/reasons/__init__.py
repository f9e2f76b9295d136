"""Why a fact holds, and why it does not."""
