"""From a spreadsheet to records. `run` takes a file through the four packages here:
`files`, `placing`, `values` and `records`.

Before anything is written, `survey` looks at all rows to settle how each column is spelt.
"""
