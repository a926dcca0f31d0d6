"""The runs of workflows, as everyone in the company may see them."""
