"""What rules will do, would have done, and did not do. All of it runs through `loop`."""
