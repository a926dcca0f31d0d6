"""Holds today's code to every release in releases/. `python -m tests.compatibility` adds one.

freezing      writes a release's folder
sample        the two companies in it
release       reads the folder
openapi       what the API's description promises
names         what else scripts, links and rules rely on
python_names  what programs can import
"""
