"""The actions that change only our own database."""
