"""The actions that need another system."""
