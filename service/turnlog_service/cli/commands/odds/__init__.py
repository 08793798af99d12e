"""Commands that work out odds and simulate fights."""
