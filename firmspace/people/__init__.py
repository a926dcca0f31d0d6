"""Founding a company, and its members joining, logging in and leaving."""
