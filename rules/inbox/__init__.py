"""What the rules cannot settle without a person."""
