"""From a spreadsheet to records. `run` takes a file through `files`, `values` and `records`.

Before anything is written, `survey` looks at all rows to settle how each column is spelt.
"""
