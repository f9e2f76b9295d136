"""The methods. Each is one kernel that breeds a batch, has it scored, and picks who lives on."""
